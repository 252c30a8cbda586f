// Package connector owns the contracts between a pipeline and the systems that it
// reads and writes. Each connector is a subpackage. Connectors move bytes: they
// know nothing of columns, watermarks or epochs.
package connector

import "time"

// MaxLine is the size of the longest line that a source hands over whole.
const MaxLine = 64 << 20

// Source is the input of one table for one run of a pipeline.
type Source interface {
	// Open returns the splits, each at the position saved under its name, if any.
	// It fails if going on from those positions would lose or repeat rows.
	Open(saved map[string][]byte) ([]Split, error)
	// Resume returns one of those splits at its Position, in any process.
	Resume(name string, position []byte) (Split, error)
}

// Split is a part of a source that is read in order. Calls to it never overlap.
type Split interface {
	// Name is the same in every run, and is how errors refer to the split.
	Name() string
	// Read returns the next whole lines, in buf's memory if that is large enough.
	// It stops at about limit bytes, but gives a line if there is one. It does not
	// wait: with no line for now, it returns no data and calls wake when one comes.
	Read(buf []byte, limit int, wake func()) (Chunk, error)
	// Position returns where the next Read begins, in a form that can be stored.
	Position() []byte
	// Remaining returns about how many bytes are left, or 0 if that is not known.
	Remaining() int64
	// Close frees what the split holds. Position still works.
	Close() error
}

// Numbered is a split that may begin after its first line.
type Numbered interface {
	// LinesBefore returns the number of lines before Position.
	LinesBefore() int64
}

// Chunk is some lines of a split.
type Chunk struct {
	Data []byte
	// End says that the split has no lines after these.
	End bool
	// TooLong says that Data is only the start of one line longer than MaxLine.
	TooLong bool
	// Silent may say, with no Data, since when no line has come to the split. That is long
	// ago for one that has just caught up with a backlog.
	Silent time.Time
}

// Run identifies one attempt to run a pipeline, and one of its workers.
type Run struct {
	Incarnation string
	Attempt     uint64
	Worker      int
}

// Sink is the output of one run of a pipeline. Rows are staged where no one sees
// them, and published once the epoch that holds their receipts has committed.
type Sink interface {
	// Check reports whether the run after the last one may write here. It changes nothing.
	Check(last Run) error
	// Begin claims the sink, and discards what earlier attempts staged, except for
	// the receipts that are committed and may not have been published.
	Begin(run Run, committed [][]byte) error
	// Join says whose the writers are. A worker calls it, after the coordinator has
	// called Begin on its own Sink, which in one process is the same.
	Join(run Run)
	// NewWriter returns a writer for one thread.
	NewWriter() Writer
	// Publish shows some rows of one epoch. After a crash it is called again, maybe elsewhere.
	Publish(receipts [][]byte) error
	// Close lets go of the sink, and of rows that no commit can have named. It may be called again.
	Close() error
}

// Limited is a sink that takes no line beyond a size, newline included. A longer one is a bad row.
type Limited interface{ MaxLine() int }

// Writer stages one thread's rows.
type Writer interface {
	// Write takes encoded lines. order has one number for them all or one for each,
	// by which a sink that people read can sort an epoch. Write reports whether the
	// writer now holds so much in memory that the epoch should end.
	Write(lines []byte, order []int64) (full bool, err error)
	// Stage ends the epoch. It returns nil if there were no rows.
	Stage() (Staged, error)
}

// Staged makes an epoch's rows durable, off the thread that wrote them, and returns
// the receipt with which Publish can show them.
type Staged func() (receipt []byte, err error)
