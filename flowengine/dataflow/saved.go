package dataflow

import (
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/store"
)

// Saved is what a pipeline's last commit says of it.
type Saved struct {
	commit checkpoint.Commit
	ledger *ledger
}

// ReadSaved reads the last commit, whether or not the pipeline is running.
func ReadSaved(s store.Store, committer checkpoint.Committer) (saved Saved, err error) {
	err = checkpoint.Read(s, committer.Last, func(c checkpoint.Commit, snapshot *checkpoint.Snapshot) (err error) {
		saved.commit = c
		saved.ledger, err = readLedger(snapshot)
		return err
	})
	return saved, err
}

// Status returns the counts and the watermark, in the phase Finished or Recovering.
func (s Saved) Status() Status {
	status := Status{Phase: Recovering, Restarts: s.commit.Restarts(), Partitions: s.commit.Partitions}
	if status.resume(s.ledger.progress); s.ledger.progress.Finished && len(s.ledger.tables[receiptTable]) == 0 {
		status.Phase = Finished
	}
	return status
}

// Positions returns the connector's position of each of a table's splits that has been read.
func (s Saved) Positions(table string) map[string][]byte {
	return readerPositions(s.ledger.positions(table))
}

// Rejected returns the latest bad and late rows, oldest first.
func (s Saved) Rejected() ([]operator.Rejection, error) {
	return decodeRejected(s.ledger.values(rejectedTable))
}
