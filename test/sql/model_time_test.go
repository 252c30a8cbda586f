package sql_test

import (
	"cmp"
	"fmt"
	"slices"
)

// timed is a FROM clause with no window, and those of its fields that are times which the watermark bounds.
type timed struct {
	relation
	times []int
}

// tableFields are those of a table, the last of which is its event time.
const tableFields = 4

// timedTable makes a FROM clause that has a table's fields.
func (m *model) timedTable(depth int) relation {
	switch {
	case depth == 0 || m.oneIn(2):
		return m.aliased(pick(m, m.tables...).relation)
	case m.oneIn(2):
		return m.subquery(m.union(m.whole(m.where(m.timedTable(depth-1))), m.whole(m.timedTable(depth-1))))
	default:
		return m.subquery(m.deduplicate(m.timedTable(depth - 1)))
	}
}

// whole selects all the fields of a FROM clause.
func (m *model) whole(r relation) relation { return m.selected("SELECT", r, r.all()) }

func (r relation) all() (list []expression) {
	for i := range r.fields {
		list = append(list, r.field(i))
	}
	return list
}

// union joins queries that have the same kinds of field.
func (m *model) union(first, other relation) relation {
	m.uncounted = true
	first.sql = fmt.Sprintf(pick(m, "%s\nUNION ALL %s", "(%s)\nUNION ALL (%s)"), first.sql, other.sql)
	first.rows = slices.Concat(first.rows, other.rows)
	return first
}

// narrow selects the fields that any query has, so that it can stand in a union with any other.
func (m *model) narrow(r relation, window bool) relation {
	list := []expression{m.scalar(r, integer, 1), m.scalar(r, text, 1)}
	if window {
		list = slices.Insert(list, 0, m.windowColumn(r))
	} else {
		r.window = nil
	}
	return m.selected("SELECT", r, list)
}

// onTime leaves out the rows that are behind their file's watermark, and judges the rest no more.
func (m *model) onTime(r relation) relation {
	m.uncounted = true
	r.rows = slices.DeleteFunc(slices.Clone(r.rows), func(row row) bool {
		return row.lacksTime() || slices.ContainsFunc(row.arrivals, (&window{session: true}).isLate)
	})
	for i := range r.rows {
		r.rows[i].arrivals = nil
	}
	return r
}

func (m *model) deduplicate(r relation) relation {
	r = m.onTime(r)
	key, order := m.scalar(r, pick(m, integer, text), 1), []sortKey{{expression: r.field(tableFields - 1)}}
	for i := range tableFields - 1 {
		order = append(order, m.sortKey(r.field(i)))
	}
	var first []row
	for _, same := range groupBy(r.rows, func(row row) string { return fmt.Sprint(key.of(row)) }) {
		slices.SortFunc(same, func(a, b row) int { return compareBy(order, a, b) })
		for i, row := range same {
			if i == 0 || m.ttl > 0 && row.time-first[len(first)-1].time > m.ttl {
				first = append(first, row)
			}
		}
	}
	r.sql, r.rows = fmt.Sprintf("%s\nQUALIFY ROW_NUMBER() %s = 1", r.sql, over([]expression{key}, order)), first
	return m.whole(r)
}

// timedInput makes a FROM clause that may be a chain of interval joins.
func (m *model) timedInput(depth int) timed {
	if depth == 0 || m.oneIn(4) {
		return timed{m.timedTable(depth), []int{tableFields - 1}}
	}
	left, right := m.timedInput(depth-1), m.onTime(m.timedTable(depth-1))
	if len(left.rows)*len(right.rows) > maxPairs {
		return left
	}
	left.relation = m.onTime(left.relation)
	how := pick(m, "INNER", "INNER", "LEFT", "RIGHT", "FULL")
	within := m.within(left.field(pick(m, left.times...)), shifted(right.field(tableFields-1), left.relation))
	out := timed{relation: join(left.relation, how, right, and(m.keyCondition(left.relation, right), within), nil)}
	out.times = append(slices.Clone(left.times), len(out.fields)-1)
	return out
}

// within bounds one time by another, in any of the ways that people write that.
func (m *model) within(a, b expression) expression {
	low := pick[int64](m, -9, -2, 0, 0, 1)
	high := low + pick[int64](m, 1, 2, 5, 12)
	form := pick(m,
		"%[2]s BETWEEN %[1]s + INTERVAL '%[3]d' SECOND AND %[1]s + INTERVAL '%[4]d' SECOND",
		"%[2]s - %[1]s >= INTERVAL '%[3]d' SECOND AND %[1]s >= %[2]s - INTERVAL '%[4]d' SECOND",
		"%[1]s + INTERVAL '%[3]d' SECOND < %[2]s AND %[2]s < INTERVAL '%[4]d' SECOND + %[1]s",
	)
	open := int64(0)
	if slices.Contains([]byte(form), '<') {
		open = 1
	}
	return expression{fmt.Sprintf(form, a.sql, b.sql, low, high), boolean, func(r row) value {
		if a.of(r).kind == null {
			return value{}
		}
		later := b.of(r).n - a.of(r).n
		return truth(low*second+open <= later && later <= high*second-open)
	}}
}

type sortKey struct {
	expression
	descending, nullsFirst bool
}

func (m *model) sortKey(e expression) sortKey { return sortKey{e, m.oneIn(2), m.oneIn(2)} }

func compareBy(order []sortKey, a, b row) (c int) {
	for _, key := range order {
		x, y := key.of(a), key.of(b)
		by := x.compare(y)
		if (x.kind == null) != (y.kind == null) {
			by = map[bool]int{true: -1, false: 1}[(x.kind == null) == key.nullsFirst]
		} else if key.descending {
			by = -by
		}
		c = cmp.Or(c, by)
	}
	return c
}
