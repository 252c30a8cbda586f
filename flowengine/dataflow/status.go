package dataflow

import "time"

// Phase is where a pipeline is in its life.
type Phase string

// The phases.
const (
	Recovering Phase = "recovering"
	Running    Phase = "running"
	// Paused is for a pipeline that waits for memory, was interrupted, or was told to pause.
	Paused   Phase = "paused"
	Failed   Phase = "failed"
	Finished Phase = "finished"
)

// Counts are numbers of rows.
type Counts struct {
	// In counts all the rows read, late and bad ones too.
	In   int64 `json:"in"`
	Out  int64 `json:"out"`
	Late int64 `json:"late"`
	Bad  int64 `json:"bad"`
	// Future counts the rows dated too far ahead to move the watermark.
	Future int64 `json:"future"`
	// Skipped counts the messages with no value, which are not among In.
	Skipped int64 `json:"skipped,omitempty"`
}

func (c *Counts) add(more Counts) {
	c.In += more.In
	c.Out += more.Out
	c.Late += more.Late
	c.Bad += more.Bad
	c.Future += more.Future
	c.Skipped += more.Skipped
}

// Status is a pipeline as of its last commit.
type Status struct {
	Phase Phase
	// Reason says why the pipeline is not running, or what is amiss while it is.
	Reason string
	// Counts are those of all attempts, and Before those of the earlier ones.
	Counts
	Before     Counts
	Restarts   uint64
	Partitions int
	Watermark  int64
	// Idle says that every split is idle, so that the watermark rests.
	Idle bool
	// StateBytes is the memory that state takes, and Sizes each partition's part of it.
	StateBytes int64
	Sizes      []int64
	// Rows counts those that have reached each partition under this coordinator.
	Rows []int64
	// HotKeys has an entry for each keyed operator, inputs first, once any has had rows under this coordinator.
	HotKeys []HotKeys
	Traffic Traffic
	// LagBytes is about how much input is waiting, and LagRows how many rows of it in Kafka.
	LagBytes, LagRows int64
	// Checkpoints counts this coordinator's, which took CheckpointTime from barrier to commit.
	Checkpoints    uint64
	CheckpointTime time.Duration
	// DroppedSteps describes those that the last checkpoint had and the plan has not.
	DroppedSteps []string
	// BytesRead is how much of BytesToRead a Pipeline has read, committed or not.
	BytesRead, BytesToRead int64
}

func (s *Status) resume(saved progress) {
	s.Counts, s.Before, s.Watermark = saved.Counts, saved.Counts, saved.Watermark
}
