package stored

import (
	"context"
	"time"

	"github.com/weirstream/weir/partition"
)

// Rows is the cluster's stored tables, as a statement sees them. Its calls find the owners,
// and wait through moves and failures. Their errors are sqlstate's, or the context's.
type Rows interface {
	// Scan gives take each page that the task's sieves make of the rows in some spans, until
	// it returns false. Calls of take never overlap, and a page is its own only until it returns.
	Scan(ctx context.Context, s Scan, take func(page []byte) (more bool, err error)) (Staleness, error)
	// Revision returns a number that changes with every commit of a table's rows.
	Revision(ctx context.Context, t *Table) (int64, error)
	// Get gives found the rows at some Single spans, which are in order. They have every commit
	// from before the call, also one that has yet to be acknowledged. Calls of found never overlap.
	Get(ctx context.Context, t *Table, keys []partition.Span, found func(key, row []byte)) error
	// Write returns how many rows it has changed. After an error that is how many it has
	// changed all the same, which the error says too.
	Write(ctx context.Context, w Write) (changed int64, err error)
	// Ready reports whether an index is complete, so that a scan may use it.
	Ready(index *Index) bool
	// Partitions returns those of a table, or of its global index if that is not nil, in order.
	Partitions(t *Table, global *Index) []Partition
}

// Partition is one as it is now.
type Partition struct {
	ID partition.ID
	partition.Span
	// Name is the declared partition that it is, or is a part of; there may be none.
	Name, Owner string
}

// Staleness is how old, at most, the rows were that a scan read. It is 0 if they were current.
type Staleness = time.Duration

// Scan is the reading of some rows.
type Scan struct {
	Table *Table
	// Index, if it is set, is the keyspace that Spans are of. The task's filter must imply them.
	Index *Index
	// OneTerm says that they have only one value of the index's columns.
	OneTerm bool
	// Spans are in order and do not overlap. A Single one is a cheap lookup.
	Spans []partition.Span
	// Within narrows a scan of a local index to some spans of the table; nil is all of it.
	Within []partition.Span
	// InOrder has pages come one after another in the order of their keys, which Reverse turns
	// round. Otherwise partitions are read side by side. It is not for a local index.
	InOrder, Reverse bool
	// Each, if it is not 0, is how many rows that pass the sieve are enough from each span, taken
	// from its start or, with Reverse, from its end. A scan may give more.
	Each int64
	Task Task
	// Stale is how old the rows may be. With 0 they have every write that has been acknowledged.
	Stale time.Duration
	// Whole is for Get, in place of a Task.
	Whole bool
}

// Write is a change to some rows.
type Write struct {
	Table *Table
	// Rows calls yield with each key, in order and once, and the row that is proposed for it, if
	// any. They are yield's only until it returns. It may be called again.
	Rows func(yield func(key, row []byte) bool) error
	// Task decides what becomes of each row. With none, a proposed row is put and a missing one deleted.
	Task Task
	// Check says that the task may refuse a row that is there. A write that cannot be made in one
	// step is then tried in full before any of it is made.
	Check bool
	// Attempt is that of a streaming table's pipeline. Once a later one has written, it cannot.
	Attempt uint64
}

// Task is the part of a statement, with its arguments, that runs where the rows are.
type Task interface {
	// Recipe is what another node makes the same task from.
	Recipe() []byte
	// NewSieve is for a scan, and NewEditor for a write. Any goroutine may call them.
	NewSieve() Sieve
	NewEditor() Editor
}

// Sieve makes one page of a scan: it filters, projects and partly aggregates.
type Sieve interface {
	// Add takes a row, which is its own only until it returns. It may only gather it for now.
	// It reports whether the page has grown so large that it should end.
	Add(row []byte) (full bool, err error)
	// Passed deals with what has been gathered, and counts the rows so far that have passed the filter.
	Passed() (int64, error)
	// Page ends it, and is the last call.
	Page() ([]byte, error)
}

// Editor decides what becomes of the rows of a write.
type Editor interface {
	// Edit sets New or Skip in each. Those are valid until its next call.
	Edit(rows []Edit) error
}

// Edit is one key of a write.
type Edit struct {
	// Old is the row that is there, or nil. New is first the row that was proposed, and then the
	// one to put; nil deletes.
	Old, New []byte
	// Skip leaves the row as it is, and does not count it.
	Skip bool
}
