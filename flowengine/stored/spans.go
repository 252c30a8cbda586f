package stored

import (
	"bytes"
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/rowkey"
	"github.com/weirstream/weir/partition"
)

// maxSpans bounds what combining columns and prefixes may make of a query's lists. Past it,
// fewer columns are used, and so more rows are read.
const maxSpans = 1 << 16

// Known is what a WHERE says of one column. Its vectors have the column's layout and scale.
// The zero Known says nothing.
type Known struct {
	// Values, if it is not nil, has all that the column can be, in any order. A NULL is IS NULL.
	Values *column.Vector
	// Low and High count only if there are no Values. Either rules out NULL.
	Low, High Bound
}

// Bound is the first row of Value, which is not NULL. There is none if Value is nil.
type Bound struct {
	Value *column.Vector
	// Open leaves the value itself out.
	Open bool
}

// Reach is where the rows can be that a WHERE lets through. Others may be there too.
type Reach struct {
	// Spans are in order and do not overlap. That of a whole key of a table is Single.
	Spans []partition.Span
	// Pinned is how many of the first Columns have one value within each span, and Bounded says
	// that the next has narrowed them too.
	Pinned  int
	Bounded bool
	// Ordered says that the rows of each span are in the order of Columns, with NULLs first, and
	// Together that those of one span after another are.
	Ordered, Together bool
}

// Spans takes a Known for each field, or for the first few. With ordered, it keeps prefixes
// apart that would otherwise be one span, so that the Reach is Ordered, unless it is a local index's.
func (k *Keyspace) Spans(known []Known, ordered bool) Reach {
	r, ok := k.spanners.Get().(*spanner)
	if !ok {
		r = &spanner{Keyer: k.NewKeyer(), batch: column.Batch{Cols: make([]*column.Vector, len(k.Fields))}}
		r.rows = nil // Spans end before an index's keys reach the row's.
	}
	r.known = known
	reach := r.reach(ordered)
	clear(r.batch.Cols)
	r.known = nil
	k.spanners.Put(r)
	return reach
}

// A spanner has a batch with a row for each combination of some columns' values.
type spanner struct {
	*Keyer
	known []Known
	batch column.Batch
	used  []int
	key   []byte
}

func (s *spanner) of(field int) Known {
	if field < len(s.known) {
		return s.known[field]
	}
	return Known{}
}

func (s *spanner) reach(ordered bool) Reach {
	k := s.space
	pinned, homed, ok := s.choose()
	if !ok {
		return Reach{Ordered: true, Together: true}
	}
	s.combine()
	if homed {
		s.look(&s.batch)
	}
	for i, field := range k.Columns[:pinned] {
		s.columns[i] = s.batch.Cols[field]
	}
	r := Reach{Pinned: pinned, Ordered: k.Kind != "", Together: k.Kind != ""}
	whole := pinned == len(k.Columns) && k.rows == nil
	var next Known
	if pinned < len(k.Columns) {
		next = s.of(k.Columns[pinned])
		r.Bounded = next.Values == nil && (next.Low.Value != nil || next.High.Value != nil)
	}
	var homes []int
	if !homed {
		homes = s.homes()
	}
	for row := range s.batch.Len {
		if homed {
			home, ok := s.home(row)
			if !ok {
				continue
			}
			homes = []int{home}
		}
		s.key = rowkey.Append(s.key[:0], s.columns[:pinned], row)
		r.Spans = s.appendSpans(r.Spans, homes, whole, next)
	}
	if len(r.Spans) > 1 {
		slices.SortFunc(r.Spans, func(a, b partition.Span) int { return bytes.Compare(a.From, b.From) })
		r.Spans = slices.CompactFunc(r.Spans, partition.Span.Equal)
		if k.Prefixes > 0 && prefixOf(r.Spans[0].From) != prefixOf(r.Spans[len(r.Spans)-1].From) {
			r.Together = false
		}
	}
	if !ordered && pinned == 0 && !r.Bounded && !r.Together {
		r.Spans, r.Ordered = joined(r.Spans), false
	}
	return r
}

// choose sets used to the columns whose values are to be combined. Those are the first pinned
// of Columns and, if homed, all that By reads. It reports whether any row can pass at all.
func (s *spanner) choose() (pinned int, homed, ok bool) {
	k := s.space
	longest := 0
	for _, known := range s.known {
		if known.Values != nil {
			if known.Values.Len() == 0 {
				return 0, false, false
			}
			longest = max(longest, known.Values.Len())
		}
	}
	for pinned < len(k.Columns) && s.of(k.Columns[pinned]).Values != nil {
		pinned++
	}
	canHome := (k.Kind == partition.ByHash || k.Kind == partition.ByList) &&
		!slices.ContainsFunc(k.byColumns, func(field int) bool { return s.of(field).Values == nil })
	for ; ; pinned-- {
		for _, homed := range [...]bool{canHome, false} {
			if s.use(pinned, homed) <= float64(max(maxSpans, longest)) {
				return pinned, homed, true
			}
		}
	}
}

// use sets used, and returns how many spans that would make.
func (s *spanner) use(pinned int, homed bool) float64 {
	k := s.space
	s.used = append(s.used[:0], k.Columns[:pinned]...)
	count := 1.0
	if pinned < len(k.Columns) {
		count = float64(k.Buckets)
	}
	switch {
	case homed:
		for _, field := range k.byColumns {
			s.used = appendNew(s.used, field)
		}
	case k.Kind == partition.ByHash:
		count = float64(k.Prefixes)
	case k.Kind == partition.ByList:
		count *= float64(k.scheme.Len())
	}
	for _, field := range s.used {
		count *= float64(s.known[field].Values.Len())
	}
	return count
}

func (s *spanner) combine() {
	b := &s.batch
	b.Len = 1
	for _, field := range s.used {
		b.Len *= s.known[field].Values.Len()
	}
	run := 1
	for _, field := range s.used {
		values := s.known[field].Values
		if b.Cols[field] = values; values.Len() < b.Len {
			rows := make([]int32, b.Len)
			for row := range rows {
				rows[row] = int32(row / run % values.Len())
			}
			b.Cols[field] = column.NewVector(values.Type)
			b.Cols[field].AppendRows(values, rows)
		}
		run *= values.Len()
	}
}

// homes returns those that a row can have when the values of By are not known.
func (s *spanner) homes() (homes []int) {
	switch k := s.space; k.Kind {
	case partition.ByHash:
		for slot := range k.Prefixes {
			homes = append(homes, slot)
		}
	case partition.ByList:
		within, ok := s.of(k.byColumns[0]).span(nil)
		for list, keys := range k.scheme.Keys {
			if ok && (keys == nil || slices.ContainsFunc(keys, within.Has)) {
				homes = append(homes, list)
			}
		}
	default:
		return []int{0}
	}
	return homes
}

// appendSpans adds those of the keys in some homes whose columns begin with s.key.
func (s *spanner) appendSpans(spans []partition.Span, homes []int, whole bool, next Known) []partition.Span {
	k := s.space
	first, end := 0, k.Buckets
	if k.Kind == partition.ByHash && len(homes) > 1 {
		end = 1 // They are all the slots.
	} else if whole {
		first = k.bucket(s.key)
		end = first + 1
	}
	for _, home := range homes {
		for bucket := first; bucket < end; bucket++ {
			key := k.appendPrefix(make([]byte, 0, prefixSize+len(s.key)+1), k.prefix(home, bucket))
			if key = append(key, s.key...); whole {
				spans = append(spans, partition.Span{From: slices.Clip(key), To: append(key, 0)})
			} else if span, ok := next.span(slices.Clip(key)); ok {
				spans = append(spans, span)
			}
		}
	}
	return spans
}

// span returns that of the keys that have a value within the bounds after a prefix.
func (known Known) span(prefix []byte) (_ partition.Span, ok bool) {
	s := partition.Prefixed(prefix)
	if known.Values != nil || known.Low.Value == nil && known.High.Value == nil {
		return s, true
	}
	edge := func(b Bound, after bool) []byte {
		key := rowkey.Append(prefix, []*column.Vector{b.Value}, 0)
		if after {
			return partition.Prefixed(key).To
		}
		return key
	}
	if known.Low.Value != nil {
		s.From = edge(known.Low, known.Low.Open)
	} else {
		s.From = partition.Prefixed(partition.AppendNull(prefix)).To
	}
	if known.High.Value != nil {
		s.To = edge(known.High, !known.High.Open)
	}
	return s, s.Below(s.From)
}

// joined makes one span of those that touch.
func joined(spans []partition.Span) []partition.Span {
	out := spans[:0]
	for _, s := range spans {
		if n := len(out); n > 0 && bytes.Equal(out[n-1].To, s.From) {
			out[n-1].To = s.To
		} else {
			out = append(out, s)
		}
	}
	return out
}
