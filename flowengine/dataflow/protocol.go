package dataflow

import (
	"errors"
	"time"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/runs"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/fault"
	"github.com/weirstream/weir/partition"
)

// A coordinator and each of its workers talk over a link. The coordinator sends an
// assignment and then orders, and the worker notices. An epoch goes:
//
//	order.Barrier → notice.Report → (commit) → order.Publish → notice.Done → (commit)
//
// An attempt that is interrupted ends with order.Leave → notice.Done.
// Fields are exported for gob, which passes over those that a peer does not know.

// A watermark costs an order to every worker, and then a frame between each two. So standings and
// plain orders are spaced by about a millisecond for each worker, and no process handles more than
// a thousand of either in a second. Longer would let splits run further ahead, and the windows
// that they open then crowd the caches. Up to three workers, the standings alone set the pace.
func standingPace(workers int) time.Duration { return time.Duration(workers+1) * time.Millisecond }
func orderPace(workers int) time.Duration    { return time.Duration(max(workers-3, 0)) * time.Millisecond }

// assignment is a worker's share of an attempt.
type assignment struct {
	Run     connector.Run
	Workers int
	// Owners has each partition's worker.
	Owners []int
	Splits []position
	// The rest is where the pipeline stands.
	Epoch             uint64
	Manifest          []checkpoint.Object
	Watermark, Latest int64
	Watermarks        map[uint64]int64
}

// position is where a split stands.
type position struct {
	// Source and Index number the split's source and the split within the pipeline.
	Source, Index   int
	Name            string
	Line, Watermark int64
	Reader          []byte
	// Idle is not stored. It only passes from one attempt to the next of the same coordinator.
	Idle bool
}

// order gives the pipeline's watermark and whether it is paused, and may ask for more.
type order struct {
	Assignment       *assignment
	Watermark, Front int64
	// Paused stops all reading, and Throttled all but an inbox's.
	Paused, Throttled bool
	// Barrier ends the epoch at exactly this watermark, and Last the attempt with it.
	Barrier, Last bool
	// These are the barrier's.
	Drained   bool
	Questions []runs.Question
	// Publish says that the epoch has committed.
	Publish bool
	// Leave says that the last epoch has too, and that its state is that of the commit's Epoch.
	Leave bool
	Epoch uint64
}

// isDuty reports whether an order must be answered.
func (o order) isDuty() bool { return o.Barrier || o.Publish || o.Leave }

// notice is what a worker has to tell.
type notice struct {
	Standing *standing
	// With a standing, Hurry asks for a barrier now, and Trouble says what a connector waits for.
	Hurry   bool
	Trouble string
	Report  *report
	// Done answers Publish and Leave.
	Done    bool
	Failure *failure
}

// report is a worker's part of an epoch.
type report struct {
	Counts
	Rejected          []operator.Rejection
	Positions         []position
	Watermark, Latest int64
	Watermarks        map[uint64]int64
	// The changes are in Uploaded or in Sections. Receipts is the size of those for output.
	Uploaded []checkpoint.Object
	Sections []checkpoint.Section
	Receipts int64
	// Sizes has the memory that each partition with any takes.
	Sizes map[partition.ID]int64
	// Rows has the number that each took in the epoch.
	Rows     map[partition.ID]int64
	LagBytes int64
	// Tallies has the heaviest keys of each keyed operator that rows were bound for.
	Tallies []keyTally
	// Steps is what each has done on the worker, which has Threads in each stage.
	Steps   stepTallies
	Threads int
	// Full says why the worker has no room for more state, and Hopeless that waiting will not help.
	Full     string
	Hopeless bool
	Flow     operator.Standing
}

// failure is why a worker has stopped.
type failure struct {
	Message         string
	Passing, Memory bool
	err             error // within a process
}

func failureOf(err error) *failure {
	return &failure{err.Error(), fault.IsPassing(err), LacksMemory(err), err}
}

func (f *failure) asError() error {
	switch {
	case f.err != nil:
		return f.err
	case f.Memory:
		return MemoryError(f.Message)
	case f.Passing:
		return fault.Passing(errors.New(f.Message))
	default:
		return errors.New(f.Message)
	}
}
