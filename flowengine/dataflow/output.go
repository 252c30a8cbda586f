package dataflow

import (
	"bytes"
	"fmt"
	"math"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/format"
	"github.com/weirstream/weir/flowengine/operator"
)

// output is the operator that encodes rows and stages them in the sink.
type output struct {
	thread  *thread
	encoder format.Encoder
	keyer   format.Keyer // nil if the sink takes no keys
	writer  connector.Writer
	limits  connector.Limits
	rows    connector.Rows
	order   [1]int64
}

func newOutput(t *thread) *output {
	o := &output{thread: t, encoder: t.plan.NewEncoder(), writer: t.plan.Sink.NewWriter()}
	o.limits.MaxLine = math.MaxInt
	if sink, ok := t.plan.Sink.(connector.Limited); ok {
		o.limits = sink.Limits()
	}
	if t.plan.NewKeyer != nil {
		o.keyer = t.plan.NewKeyer()
	}
	return o
}

func (o *output) Process(b *operator.Batch) error {
	o.rows = connector.Rows{Lines: o.encoder.Encode(o.rows.Lines[:0], &b.Batch), Order: o.order[:]}
	if c, ok := b.Origin.(*chunk); ok {
		o.order[0] = c.order
	} else if time := o.thread.plan.Time; time != operator.NoTime {
		o.rows.Order = b.Cols[time].Ints
	}
	size, count, keyless := len(o.rows.Lines), b.Len, false
	if picky, ok := o.encoder.(format.PickyEncoder); ok {
		for _, unfit := range picky.Unfit() {
			if err := o.thread.reject(b.Rejection(int32(unfit.Row), "", unfit.Reason)); err != nil {
				return err
			}
			count--
		}
	}
	if o.keyer != nil {
		o.rows.Keys = o.keyer.Keys(&b.Batch)
		for _, key := range o.rows.Keys {
			size, keyless = size+len(key), keyless || key == nil
		}
	}
	if size > o.limits.MaxLine || keyless && o.limits.NeedsKey {
		var err error
		if count, err = o.rejectUnfit(b); err != nil || count == 0 {
			return err
		}
	}
	o.thread.report.Out += int64(count)
	full, err := o.writer.Write(o.rows)
	if full {
		o.thread.scheduler.hurry()
	}
	return sinkError(err)
}

// unfit says why the sink cannot take a row, if it cannot.
func (o *output) unfit(line, key []byte) string {
	if size := len(line) + len(key); size > o.limits.MaxLine {
		return fmt.Sprintf("the result is too large for its sink: it takes %d bytes, and may take %d", size, o.limits.MaxLine)
	} else if key == nil && o.limits.NeedsKey {
		return "the result's 'key' is NULL, and a compacted topic takes no message without one"
	}
	return ""
}

// rejectUnfit takes out the rows that the sink cannot take, and returns how many are left.
func (o *output) rejectUnfit(b *operator.Batch) (count int, err error) {
	all, row := o.rows, 0
	o.rows = connector.Rows{Order: all.Order[:1]}
	for line := range bytes.Lines(all.Lines) {
		var key []byte
		if all.Keys != nil {
			key = all.Keys[row]
		}
		if reason := o.unfit(line, key); reason == "" {
			if o.rows.Lines, count = append(o.rows.Lines, line...), count+1; all.Keys != nil {
				o.rows.Keys = append(o.rows.Keys, key)
			}
		} else {
			r := operator.Rejection{Reason: reason, Row: string(line[:min(len(line)-1, maxRejectedText+1)])}
			if b.Origin != nil {
				r.Place, r.Row = b.Origin.Describe(b.Rows[row])
			}
			if err := o.thread.reject(r); err != nil {
				return 0, err
			}
		}
		row++
	}
	return count, nil
}

func (*output) Advance(int64) error { return nil }
func (*output) Flush() error        { return nil }
