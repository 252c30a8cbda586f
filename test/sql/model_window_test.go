package sql_test

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// window is a HOP, unless its slide is its size. A session's gap is both.
type window struct {
	slide, size int64
	session     bool
}

func (m *model) window() *window {
	slide := pick[int64](m, 1, 2, 3, 5, 10) * second
	return pick(m, &window{slide, slide, true}, &window{slide, slide, false}, &window{slide, slide * (2 + m.Int64N(3)), false})
}

func (w *window) sql() string {
	switch {
	case w.session:
		return fmt.Sprintf("SESSION(INTERVAL '%d' SECOND)", w.size/second)
	case w.slide == w.size:
		return fmt.Sprintf("TUMBLE(INTERVAL '%d' SECOND)", w.size/second)
	default:
		return fmt.Sprintf("HOP(INTERVAL '%d' SECOND, INTERVAL '%d' SECOND)", w.slide/second, w.size/second)
	}
}

// bucket returns the start of the slide-long stretch that has a time.
func (w *window) bucket(time int64) int64 { return time - (time%w.slide+w.slide)%w.slide }

func (w *window) isLate(a arrival) bool {
	if w.session {
		return a.time.n < a.watermark
	}
	return a.watermark >= w.bucket(a.time.n)+w.slide
}

// assign returns each of one key's rows once for each window that it is in, with
// that window as a last value.
func (w *window) assign(rows []row) (out []row) {
	add := func(r row, start, end int64) {
		out = append(out, row{values: append(slices.Clone(r.values), value{kind: span, n: start, end: end}), time: end - 1})
	}
	if !w.session {
		for _, r := range rows {
			for start := w.bucket(r.time); start+w.size > r.time; start -= w.slide {
				add(r, start, start+w.size)
			}
		}
		return out
	}
	rows = slices.SortedFunc(slices.Values(rows), func(a, b row) int { return cmp.Compare(a.time, b.time) })
	for len(rows) > 0 {
		n := 1
		for n < len(rows) && rows[n].time-rows[n-1].time <= w.size {
			n++
		}
		for _, r := range rows[:n] {
			add(r, rows[0].time, rows[n-1].time+w.size)
		}
		rows = rows[n:]
	}
	return out
}

// call is the window as an expression over the rows that assign returns.
func (w *window) call() expression {
	return expression{w.sql(), span, func(r row) value { return r.values[len(r.values)-1] }}
}

// applyWindow makes a query with a new window over a FROM clause.
func (m *model) applyWindow(r relation, w *window) relation {
	r.rows = slices.DeleteFunc(slices.Clone(r.rows), func(row row) bool {
		switch {
		case row.lacksTime():
			m.counts.Bad++
		case slices.ContainsFunc(row.arrivals, w.isLate):
			m.counts.Late++
		default:
			return false
		}
		return true
	})
	if r.window = w; w.session || w.slide != w.size || !m.oneIn(4) {
		return m.group(r, w)
	}
	r.rows, m.uncounted = w.assign(r.rows), true
	return m.selected("SELECT", r, []expression{w.call(), m.scalar(r, integer, 1), m.scalar(r, text, 1)})
}

// group aggregates by a new window or, if that is nil, by the one that the rows have.
func (m *model) group(r relation, w *window) relation {
	var keys []expression
	for range m.IntN(3) {
		keys = append(keys, m.scalar(r, pick(m, integer, text), 1))
	}
	rows := r.rows
	if w == nil {
		keys = slices.Insert(keys, 0, m.windowColumn(r))
	} else {
		rows = nil
		for _, same := range groupBy(r.rows, func(row row) string { return fmt.Sprint(evaluate(keys, row)) }) {
			rows = append(rows, w.assign(same)...)
		}
		keys = slices.Insert(keys, 0, w.call())
	}
	aggregates := []aggregate{m.aggregate(r, integer), m.aggregate(r, text)}
	for range m.IntN(3) {
		aggregates = append(aggregates, m.aggregate(r, pick(m, integer, double)))
	}

	// The groups are a relation whose fields are spelt as the keys and the aggregates are.
	groups := relation{window: r.window}
	var list []expression
	var by []string
	for i, key := range keys {
		groups.fields, by = append(groups.fields, field{key.sql, key.kind}), append(by, pick(m, key.sql, strconv.Itoa(i+1)))
	}
	for _, a := range aggregates {
		groups.fields = append(groups.fields, a.field)
	}
	for i := range groups.fields {
		list = append(list, groups.field(i))
	}
	for _, same := range groupBy(rows, func(row row) string { return fmt.Sprint(row.time, evaluate(keys, row)) }) {
		values := evaluate(keys, same[0])
		for _, a := range aggregates {
			values = append(values, a.of(same))
		}
		groups.rows = append(groups.rows, row{values: values, time: same[0].time})
	}
	if groups.sql = r.sql + "\nGROUP BY " + pick(m, strings.Join(by, ", "), strings.Join(by, ", "), "ALL"); m.oneIn(3) {
		groups = groups.filtered("HAVING", m.condition(groups, 1))
	}
	if m.oneIn(3) {
		list = append(list, m.scalar(groups, integer, 1))
	}
	return m.selected("SELECT", groups, list)
}

// groupBy keeps the order in which keys first come, so that a seed gives one history.
func groupBy(rows []row, key func(row) string) (groups [][]row) {
	places := map[string]int{}
	for _, row := range rows {
		k := key(row)
		if _, ok := places[k]; !ok {
			places[k], groups = len(groups), append(groups, nil)
		}
		groups[places[k]] = append(groups[places[k]], row)
	}
	return groups
}
