// Package table owns the sink of a streaming table that is stored in the cluster. Keeping
// the rows is the job of a stored.Rows.
package table

import (
	"cmp"
	"context"
	"math"
	"sync/atomic"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/rowcodec"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/extsort"
)

// Sink writes what an Encoder makes. An epoch's changes are its receipts, and so part of its
// checkpoint. That is a stored format.
type Sink struct {
	connector.Unclaimed
	rows    stored.Rows
	table   *stored.Table
	attempt atomic.Uint64
}

// NewSink returns a table's.
func NewSink(rows stored.Rows, t *stored.Table) *Sink { return &Sink{rows: rows, table: t} }

// Begin implements connector.Sink.
func (s *Sink) Begin(run connector.Run, _ [][]byte) error {
	s.attempt.Store(run.Attempt)
	return nil
}

// Join implements connector.Sink.
func (s *Sink) Join(_ context.Context, run connector.Run) error { return s.Begin(run, nil) }

// Publish implements connector.Sink. Of the changes to one key, the last counts.
func (s *Sink) Publish(ctx context.Context, receipts [][]byte) (err error) {
	changes := extsort.New("", math.MaxInt64) // They are all in memory already.
	defer func() { err = cmp.Or(err, changes.Close()) }()
	for _, rest := range receipts {
		for len(rest) > 0 {
			var key, row []byte
			key, rest = rowcodec.CutSized(rest)
			row, rest = rowcodec.CutSized(rest)
			if err := changes.Add(key, row); err != nil {
				return err
			}
		}
	}
	if changes.Len() == 0 {
		return nil
	}
	_, err = s.rows.Write(ctx, stored.Write{Table: s.table, Attempt: s.attempt.Load(), Rows: changes.Latest})
	return err
}

// NewWriter implements connector.Sink.
func (*Sink) NewWriter() connector.Writer { return &writer{} }

type writer struct{ connector.Held }

func (w *writer) Write(rows connector.Rows) (full bool, err error) {
	w.Receipt = append(w.Receipt, rows.Lines...)
	return w.Full(), nil
}
