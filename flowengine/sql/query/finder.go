package query

import (
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/stored"
)

// finder chooses the keys that a run reads.
type finder struct {
	*run
	table *stored.Table
	// known has an entry for each field, and lists has memory for each bound.
	known []stored.Known
	lists []*column.Vector
}

// find returns a scan with no task. enough is how many rows the query needs, or 0 for all.
func (r *run) find(enough int64) (stored.Scan, stored.Reach) {
	if r.finder == nil {
		t := r.plan.Query.Table
		r.finder = &finder{run: r, table: t, known: make([]stored.Known, len(t.Fields))}
		for _, b := range r.bounds {
			r.finder.lists = append(r.finder.lists, column.NewVector(t.Fields[b.column].Type))
		}
	}
	f := r.finder
	clear(f.known)
	for i, b := range r.bounds {
		r.learn(b, &f.known[b.column], f.lists[i])
	}
	return f.scan(f.choose(enough), enough)
}

func (f *finder) scan(index *stored.Index, enough int64) (stored.Scan, stored.Reach) {
	scan, space := stored.Scan{Table: f.table, Index: index}, f.table.Keyspace
	if index != nil {
		space = index.Keyspace
	}
	reach := space.Spans(f.known, enough > 0 && f.orders(space, f.pinned(space)))
	scan.OneTerm = index != nil && len(reach.Spans) == 1 && reach.Pinned >= len(index.Columns)
	if scan.Spans = reach.Spans; index != nil && !index.Global {
		if scan.Within = f.table.Keyspace.Spans(f.known, false).Spans; len(scan.Within) == 0 {
			scan.Spans = nil
		}
	}
	if f.order == nil {
		scan.Each = enough
	} else if reverse, ok := f.direction(space, 0); ok && reach.Together {
		scan.InOrder, scan.Reverse, scan.Each = true, reverse, enough
	} else if reverse, ok := f.direction(space, reach.Pinned); ok && reach.Ordered && enough > 0 {
		scan.Reverse, scan.Each = reverse, enough
	}
	return scan, reach
}

// choose returns the index to read through, or nil. The keyspace wins that the WHERE narrows by
// the most columns, then one that spares a LIMIT its sort, and then the table, a global index and
// a local one, in that order. A whole primary key beats all.
func (f *finder) choose(enough int64) (best *stored.Index) {
	indexes := f.plan.Query.Indexes
	if len(indexes) == 0 || f.pinned(f.table.Keyspace) == len(f.table.Keyspace.Columns) {
		return nil
	}
	score := func(space *stored.Keyspace, preference int) int {
		pinned := f.pinned(space)
		score := 16*pinned + preference
		if pinned < len(space.Columns) && f.bounded(space.Columns[pinned]) {
			score += 8
		}
		if enough > 0 && f.orders(space, pinned) {
			score += 4
		}
		return score
	}
	highest := score(f.table.Keyspace, 2)
	for _, index := range indexes {
		preference := 0
		if index.Global {
			preference = 1
		}
		if s := score(index.Keyspace, preference); s > highest && f.env.Rows.Ready(index) {
			best, highest = index, s
		}
	}
	return best
}

// pinned counts the first columns of a keyspace whose values are listed.
func (f *finder) pinned(space *stored.Keyspace) (n int) {
	for n < len(space.Columns) && f.known[space.Columns[n]].Values != nil {
		n++
	}
	return n
}

func (f *finder) bounded(field int) bool {
	return f.known[field].Low.Value != nil || f.known[field].High.Value != nil
}

func (f *finder) single(field int) bool {
	return f.known[field].Values != nil && f.known[field].Values.Len() == 1
}

func (f *finder) neverNull(field int) bool {
	values := f.known[field].Values
	return f.table.Fields[field].NotNull || f.bounded(field) || values != nil && len(values.Nulls) == 0
}

func (f *finder) orders(space *stored.Keyspace, pinned int) bool {
	_, ok := f.direction(space, pinned)
	return ok
}

// direction reports whether rows that agree in a keyspace's first pinned columns are in the
// query's order when they are in that of their keys, or in its reverse.
func (f *finder) direction(space *stored.Keyspace, pinned int) (reverse, ok bool) {
	if f.byColumns == nil || space.Kind == "" {
		return false, false
	}
	columns, at, first := space.Columns, pinned, true
	for _, key := range f.byColumns {
		for at < len(columns) && f.single(columns[at]) {
			at++
		}
		switch {
		case f.single(key.Column) || slices.Contains(columns[:at], key.Column):
			continue
		case at == len(columns) && space == f.table.Keyspace:
			return reverse, true // No two rows are left to tell apart.
		case at == len(columns) || columns[at] != key.Column:
			return false, false
		case first:
			first, reverse = false, key.Descending
		}
		if at++; key.Descending != reverse || key.NullsFirst == reverse && !f.neverNull(key.Column) {
			return false, false
		}
	}
	return reverse, true
}
