package dataflow

import (
	"bytes"
	"fmt"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/format"
	"github.com/weirstream/weir/flowengine/operator"
)

// output is the operator that encodes rows and stages them in the sink.
type output struct {
	thread  *thread
	encoder format.Encoder
	writer  connector.Writer
	lines   []byte
	order   [1]int64
}

func (o *output) Process(b *operator.Batch) error {
	order := o.order[:]
	if c, ok := b.Origin.(*chunk); ok {
		order[0] = c.order
	} else if time := o.thread.plan.Time; time != operator.NoTime {
		order = b.Cols[time].Ints
	}
	o.lines = o.encoder.Encode(o.lines[:0], &b.Batch)
	rows := b.Len
	if sink, ok := o.thread.plan.Sink.(connector.Limited); ok && len(o.lines) > sink.MaxLine() {
		var err error
		if rows, err = o.rejectLong(b, sink.MaxLine()); err != nil || rows == 0 {
			return err
		}
		order = order[:1]
	}
	o.thread.report.Out += int64(rows)
	full, err := o.writer.Write(o.lines, order)
	if full {
		o.thread.scheduler.hurry()
	}
	return sinkError(err)
}

// rejectLong takes the lines that are longer than a limit out, and returns how many are left.
func (o *output) rejectLong(b *operator.Batch, limit int) (rows int, err error) {
	all, row := o.lines, 0
	o.lines = nil
	for line := range bytes.Lines(all) {
		if len(line) <= limit {
			o.lines, rows = append(o.lines, line...), rows+1
		} else {
			r := operator.Rejection{Row: string(line[:maxRejectedText+1])}
			r.Reason = fmt.Sprintf("the result takes %d bytes, and a row of its sink may take %d MiB", len(line), limit>>20)
			if b.Origin != nil {
				r.Place, r.Row = b.Origin.Describe(b.Rows[row])
			}
			if err := o.thread.reject(r); err != nil {
				return 0, err
			}
		}
		row++
	}
	return rows, nil
}

func (*output) Advance(int64) error { return nil }
func (*output) Flush() error        { return nil }
