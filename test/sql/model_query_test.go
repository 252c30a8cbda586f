package sql_test

import (
	"fmt"
	"slices"
	"strings"
)

// maxPairs bounds the work of a join, which the model does by nested loops.
const maxPairs = 40_000

// stream makes a query with no window.
func (m *model) stream(depth int) relation { return m.project(m.where(m.streamInput(depth))) }

// streamInput makes a FROM clause with no window.
func (m *model) streamInput(depth int) relation {
	switch {
	case depth == 0 || m.oneIn(4):
		return m.aliased(pick(m, m.tables...).relation)
	case m.oneIn(3):
		return m.timedInput(depth).relation
	case m.oneIn(4):
		other := m.streamInput(depth - 1)
		if m.oneIn(3) {
			other = m.windowedInput(m.window(), 0)
		}
		return m.subquery(m.union(m.narrow(m.streamInput(depth-1), false), m.narrow(other, false)))
	case m.oneIn(3): //nolint:gocritic // Each draws again.
		return m.subquery(m.stream(depth - 1))
	default:
		return m.streamJoin(m.streamInput(depth-1), m.subquery(m.stream(depth-1)))
	}
}

// windowed makes a query whose rows have a given window.
func (m *model) windowed(w *window, depth int) relation {
	switch choice := m.IntN(11); {
	case depth > 0 && choice == 8:
		return m.union(m.narrow(m.windowedInput(w, depth-1), true), m.narrow(m.windowedInput(w, 0), true))
	case depth > 0 && choice > 8:
		return m.rank(m.where(m.windowedInput(w, depth-1)), pick(m, "ROW_NUMBER", "RANK", "DENSE_RANK"), m.Int64N(4))
	case depth > 0 && choice < 2:
		return m.project(m.where(m.windowedInput(w, depth-1)))
	case depth > 0 && choice < 3:
		return m.group(m.where(m.windowedInput(w, depth-1)), nil)
	case depth > 0 && choice < 5:
		return m.applyWindow(m.where(m.windowedInput(m.window(), depth-1)), w)
	default:
		return m.applyWindow(m.where(m.streamInput(depth)), w)
	}
}

// windowedInput makes a FROM clause whose rows have a given window.
func (m *model) windowedInput(w *window, depth int) relation {
	first := m.windowed(w, depth)
	r := m.subquery(first)
	for !w.session && len(r.fields) < 15 && m.IntN(3) > len(r.fields)/7 {
		other := first
		if !m.oneIn(4) {
			other = m.windowed(w, depth)
		}
		r = m.windowJoin(r, m.subquery(other))
	}
	return r
}

func (m *model) subquery(r relation) relation {
	if r.sql = "(" + r.sql + ")"; m.oneIn(3) {
		name := m.name("q")
		m.with, r.sql = append(m.with, name+" AS "+r.sql), name
	}
	return m.aliased(r)
}

func (m *model) aliased(r relation) relation {
	alias := m.name("r")
	r.sql, r.fields = r.sql+" "+alias, slices.Clone(r.fields)
	for i := range r.fields {
		r.fields[i].name = alias + "." + r.fields[i].name
	}
	return r
}

func (m *model) where(r relation) relation {
	if m.oneIn(2) {
		return r
	}
	return r.filtered("WHERE", m.condition(r, 1))
}

func (r relation) filtered(clause string, condition expression) relation {
	r.sql += "\n" + clause + " " + condition.sql
	r.rows = slices.DeleteFunc(slices.Clone(r.rows), func(row row) bool { return condition.of(row) != truth(true) })
	return r
}

// project gives a FROM clause a select list.
func (m *model) project(r relation) relation {
	var list []expression
	if r.window != nil {
		list = append(list, m.windowColumn(r))
	}
	list = append(list, m.scalar(r, integer, 2), m.scalar(r, text, 1))
	for range m.IntN(3) {
		if e := pick(m, r.field(m.IntN(len(r.fields))), m.condition(r, 1)); e.kind != span {
			list = append(list, e)
		}
	}
	if r.window == nil || !m.oneIn(4) {
		return m.selected("SELECT", r, list)
	}
	r = m.selected("SELECT DISTINCT", r, list)
	var rows []row
	for _, same := range groupBy(r.rows, func(row row) string { return fmt.Sprint(row.time, row.values) }) {
		rows = append(rows, same[0])
	}
	r.rows = rows
	return r
}

func (m *model) windowColumn(r relation) expression {
	if m.oneIn(2) {
		return m.column(r, span)
	}
	return coalesce(m.column(r, span), m.column(r, span))
}

func (m *model) selected(keyword string, r relation, list []expression) relation {
	out := relation{window: r.window}
	var items []string
	for _, e := range list {
		name := m.name("c")
		out.fields, items = append(out.fields, field{name, e.kind}), append(items, e.sql+" AS "+name)
	}
	out.sql = keyword + " " + strings.Join(items, ", ") + "\nFROM " + r.sql
	for _, row := range r.rows {
		row.values = evaluate(list, row)
		out.rows = append(out.rows, row)
	}
	return out
}

func (m *model) streamJoin(left, right relation) relation {
	if m.uncounted = true; len(left.rows)*len(right.rows) > maxPairs {
		return left
	}
	if m.ttl > 0 {
		left, right = raised(left), raised(right)
	}
	return join(left, "INNER", right, m.keyCondition(left, right), func(l, r row) bool { return m.ttl > 0 && max(l.time-r.time, r.time-l.time) > m.ttl })
}

// raised gives rows their event times under a TTL, where no line counts as older than its watermark.
func raised(r relation) relation {
	r.rows = slices.DeleteFunc(slices.Clone(r.rows), row.lacksTime)
	for i, row := range r.rows {
		for _, a := range row.arrivals {
			r.rows[i].time = max(r.rows[i].time, a.watermark)
		}
	}
	return r
}

func (r row) lacksTime() bool {
	return slices.ContainsFunc(r.arrivals, func(a arrival) bool { return a.time.kind == null })
}

func (m *model) windowJoin(left, right relation) relation {
	if m.uncounted = true; len(left.rows)*len(right.rows) > maxPairs {
		return left
	}
	a, b := m.column(left, span), shifted(m.column(right, span), left)
	if end := pick(m, "", "", "start", "end"); end != "" {
		a, b = bound(end, a), bound(end, b)
	}
	on := equal(a, b)
	if !m.oneIn(5) {
		on = and(on, m.keyCondition(left, right))
	}
	return join(left, pick(m, "INNER", "LEFT", "RIGHT", "FULL"), right, on, nil)
}

// keyCondition makes an equality between the sides, and perhaps more.
func (m *model) keyCondition(left, right relation) expression {
	of := pick(m, integer, integer, text)
	a, b := m.scalar(left, of, m.IntN(2)), shifted(m.scalar(right, of, m.IntN(2)), left)
	on := pick(m, equal(a, b), equal(b, a))
	more := m.condition(relation{fields: slices.Concat(left.fields, right.fields)}, 1)
	return pick(m, on, on, and(on, more), and(more, on))
}

// shifted makes an expression over the right side read a joined row.
func shifted(e expression, left relation) expression {
	return expression{e.sql, e.kind, func(both row) value { return e.of(row{values: both.values[len(left.fields):]}) }}
}

func join(left relation, how string, right relation, on expression, expired func(l, r row) bool) relation {
	out := relation{
		sql:    fmt.Sprintf("%s\n%s JOIN %s ON %s", left.sql, how, right.sql, on.sql),
		fields: slices.Concat(left.fields, right.fields), window: left.window,
	}
	rightMatched := make([]bool, len(right.rows))
	for _, l := range left.rows {
		matched := false
		for i, r := range right.rows {
			pair := row{slices.Concat(l.values, r.values), max(l.time, r.time), slices.Concat(l.arrivals, r.arrivals)}
			if on.of(pair) == truth(true) && (expired == nil || !expired(l, r)) {
				out.rows, matched, rightMatched[i] = append(out.rows, pair), true, true
			}
		}
		if !matched && (how == "LEFT" || how == "FULL") {
			out.rows = append(out.rows, row{values: slices.Concat(l.values, make([]value, len(right.fields))), time: l.time})
		}
	}
	for i, r := range right.rows {
		if !rightMatched[i] && (how == "RIGHT" || how == "FULL") {
			out.rows = append(out.rows, row{values: slices.Concat(make([]value, len(left.fields)), r.values), time: r.time})
		}
	}
	return out
}
