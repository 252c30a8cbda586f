// Package connector owns the contracts between a pipeline and the systems that it
// reads and writes. Each connector is a subpackage. Connectors move bytes: they
// know nothing of columns, watermarks or epochs.
package connector

import (
	"context"
	"strings"
	"time"
)

// MaxLine is the size of the longest line that a source hands over whole.
const MaxLine = 64 << 20

// Source is the input of one table for one run of a pipeline.
type Source interface {
	// Open returns the splits, each at the position saved under its name, if any.
	// It fails if going on from those positions would lose or repeat rows. A split whose
	// Position is empty is not to be read, and what is saved under its name is to be forgotten.
	Open(saved map[string][]byte) ([]Split, error)
	// Resume returns one of those splits at its Position, in any process.
	Resume(name string, position []byte) (Split, error)
}

// Tended is a source that others keep writing, and that its coordinator looks at now and then.
type Tended interface {
	// Tend is given the committed position of each split, by name. With an error, the
	// survey may still hold.
	Tend(ctx context.Context, committed map[string][]byte) (Survey, error)
	// Close frees what Tend holds.
	Close()
}

// Survey is how a source stands against some positions.
type Survey struct {
	// Lag is about how many rows come after them.
	Lag int64
	// Changed says that Open would give other splits.
	Changed bool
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

// Vacancy is the name of the split that a watched source has for those still to come. It is
// never read, and never ends.
const Vacancy = ""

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
	// Unsure says, with no Data, that lines may be on their way, so that the split must not
	// become idle until it has called wake. Expecting says that there is cause to
	// think so, and then it must not stay idle either.
	Unsure, Expecting bool
	// Messages is set if each line stands for a message. It is valid until the split is closed.
	Messages Messages
	// Layout is set if Data is records of a Framing, each of which may have several lines.
	Layout Layout
	// Lost, if set, tells of input that is gone unread, and that the user has chosen to do without.
	Lost string
}

// Messages describes the lines of a chunk, which count from 0.
type Messages interface {
	// Place says where a message is, for an error.
	Place(line int) string
	// Envelope may be called only if the source was asked for envelopes.
	Envelope(line int) Envelope
}

// Envelope is what a message has beside its value.
type Envelope struct {
	Topic     string
	Partition int32
	Offset    int64
	// Millis is the timestamp, which is negative if there is none.
	Millis int64
	// Key and a header's value are nil if they are null.
	Key     []byte
	Headers []Header
}

// Header is one of a message's. Names may repeat.
type Header struct {
	Name  string
	Value []byte
}

// Run identifies one attempt to run a pipeline, and one of its workers.
type Run struct {
	// Incarnation is the pipeline's id. That of one which has been restored is from Reincarnate.
	Incarnation string
	Attempt     uint64
	Worker      int
	// Epoch is the last that was committed before the attempt.
	Epoch uint64
}

// Reincarnate returns the incarnation of a restored pipeline, from its id and a new one.
func Reincarnate(id, fresh string) string { return id + "_" + fresh }

// PipelineOf returns the id of the pipeline that has had an incarnation.
func PipelineOf(incarnation string) string {
	id, _, _ := strings.Cut(incarnation, "_")
	return id
}

// Sink is the output of one run of a pipeline. Rows are staged where no one sees
// them, and published once the epoch that holds their receipts has committed.
type Sink interface {
	// Check reports whether the run after the last one may write here. It changes no data.
	Check(last Run) error
	// Begin claims the sink, and discards what earlier attempts staged, except for
	// the receipts that are committed and may not have been published.
	Begin(run Run, committed [][]byte) error
	// Join says whose the writers are. A worker calls it, after the coordinator has
	// called Begin on its own Sink, which in one process is the same.
	// The writers wait for nothing once ctx has ended.
	Join(ctx context.Context, run Run) error
	// NewWriter returns a writer for one thread.
	NewWriter() Writer
	// Publish shows some rows of one epoch. After a crash it is called again, maybe elsewhere.
	// It may reuse the memory of its writers' receipts.
	Publish(ctx context.Context, receipts [][]byte) error
	// Close lets go of the sink, and of rows that no commit can have named. It may be called again.
	Close() error
}

// Limited is a sink that cannot take every row. The others are bad rows, since one that
// was committed could never be published.
type Limited interface{ Limits() Limits }

// Limits says what a sink takes.
type Limits struct {
	// MaxLine counts the newline and the key too.
	MaxLine int
	// NeedsKey refuses a key that is NULL.
	NeedsKey bool
}

// Writer stages one thread's rows.
type Writer interface {
	// Write keeps none of the rows' memory. It reports whether the writer now holds so
	// much that the epoch should end.
	Write(rows Rows) (full bool, err error)
	// Stage ends the epoch, and is called for each. It returns nil if there is nothing to do.
	Stage() (Staged, error)
}

// Rows are encoded results.
type Rows struct {
	// Lines has one for each row. In them, a Break stands for a line break.
	Lines []byte
	// Order has one number for all lines or one for each, by which a sink that people
	// read can sort an epoch.
	Order []int64
	// Keys has each line's, if the sink has a key. That of a NULL is nil.
	Keys [][]byte
}

// Staged makes an epoch's rows durable, off the thread that wrote them, and returns
// the receipt with which Publish can show them, or nil if they need no showing.
type Staged func() (receipt []byte, err error)
