package operator

import (
	"slices"

	"github.com/weirstream/weir/flowengine/column"
)

// Lateness says how to judge rows against the watermark of their own split, which
// makes the verdict the same whatever the timing.
type Lateness struct {
	// Column is the event time, and Name its name in its table.
	Column int
	Name   string
	// Bucket is a length of time. A row is late once the watermark has reached the
	// end of its bucket; with 1, once the watermark has passed the row.
	Bucket int64
	// Raise keeps late rows, with the watermark for their event time.
	Raise bool
}

type late struct {
	narrower
	Lateness
	reject  func(Rejection) error
	dropped column.Bitmap
	raised  Batch
	times   *column.Vector
}

// NewLate returns an operator that lets only rows that are on time through. It
// must stand before any exchange.
func NewLate(l Lateness, env Env) Operator {
	return &late{Operator: env.Next, Lateness: l, reject: env.Reject}
}

func (l *late) Process(b *Batch) error {
	times := b.Cols[l.Column]
	if b.Len > 0 && len(times.Nulls) == 0 && slices.Min(times.Ints) >= b.Origin.Highest() {
		return l.Operator.Process(b)
	}
	watermarks := b.Origin.Watermarks()
	l.dropped = l.dropped[:0]
	for row, time := range times.Ints {
		var r Rejection
		switch watermark := watermarks[b.Rows[row]]; {
		case times.Nulls.Has(row):
			r = b.Rejection(int32(row), l.Name, "the event time is null or missing, and the query needs it")
		case time >= watermark || l.Raise || column.Floor(time, l.Bucket)+l.Bucket > watermark:
			continue
		default:
			reason := column.AppendTimestamp([]byte("event time "), time)
			reason = column.AppendTimestamp(append(reason, " came when the watermark was at "...), watermark)
			r = b.Rejection(int32(row), l.Name, string(reason))
			r.Late = true
		}
		l.dropped.Set(row)
		if err := l.reject(r); err != nil {
			return err
		}
	}
	if l.Raise {
		b = l.raise(b)
	}
	return l.passExcept(b, l.dropped)
}

func (l *late) raise(b *Batch) *Batch {
	times, watermarks := b.Cols[l.Column], b.Origin.Watermarks()
	if l.times == nil {
		l.times = column.NewVector(times.Type)
	}
	l.times.Reset()
	for row, time := range times.Ints {
		l.times.Ints = append(l.times.Ints, max(time, watermarks[b.Rows[row]]))
	}
	l.raised.Len, l.raised.Origin, l.raised.Rows = b.Len, b.Origin, b.Rows
	l.raised.Cols = append(l.raised.Cols[:0], b.Cols...)
	l.raised.Cols[l.Column] = l.times
	return &l.raised
}
