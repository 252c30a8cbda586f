package tablemodel

import (
	"slices"
	"strings"
)

// truth is ordered so that AND is the least of some, OR the greatest, and NOT the opposite.
type truth int

const no, unknown, yes truth = -1, 0, 1

func truthOf(b bool) truth {
	if b {
		return yes
	}
	return no
}

type condition struct {
	sql string
	of  func(row) truth
}

// where returns a clause, which may be empty, and the test of a row.
func (m *Model) where(percent int) (string, func(row) bool) {
	if !m.chance(percent) {
		return "", func(row) bool { return true }
	}
	c := m.condition(2)
	if m.key != nil && m.chance(25) {
		c = m.and(c, m.wholeKey())
	}
	return " WHERE " + c.sql, func(r row) bool { return c.of(r) == yes }
}

func (m *Model) wholeKey() condition {
	c := condition{"TRUE", func(row) truth { return yes }}
	for _, i := range m.key {
		v := m.value(i)
		if len(m.rows) > 0 {
			v = m.rows[len(m.rows)/2][i]
		}
		c = m.and(c, condition{name(i) + " = " + m.spell(v), func(r row) truth { return compared(r[i], "=", v) }})
	}
	return c
}

func (*Model) and(x, y condition) condition {
	return condition{x.sql + " AND " + y.sql, func(r row) truth { return min(x.of(r), y.of(r)) }}
}

func (m *Model) condition(depth int) condition {
	column := m.pick(a, a, a, b, b, c, d, e, n)
	switch kind := m.random.IntN(20); {
	case depth == 0 || kind < 9:
		return m.term(column)
	case kind < 16:
		return m.and(m.condition(depth-1), m.condition(depth-1))
	case kind < 19:
		x, y := m.term(column), m.term(m.pick(column, column, a))
		if m.chance(30) {
			y = m.and(y, m.condition(depth-1))
		}
		return condition{"(" + x.sql + " OR " + y.sql + ")", func(r row) truth { return max(x.of(r), y.of(r)) }}
	default:
		x := m.condition(depth - 1)
		return condition{"NOT (" + x.sql + ")", func(r row) truth { return -x.of(r) }}
	}
}

func compared(x value, operator string, y value) truth {
	if x.null || y.null {
		return unknown
	}
	return truthOf(strings.Contains(operator, "<=>"[x.compare(y)+1:][:1]))
}

func (m *Model) term(i int) condition {
	switch kind := m.random.IntN(20); {
	case kind < 1:
		return condition{name(i) + " IS NULL", func(r row) truth { return truthOf(r[i].null) }}
	case kind < 4:
		return m.in(i)
	case kind < 6:
		lowSQL, low := m.operand(i)
		highSQL, high := m.operand(i)
		return condition{name(i) + " BETWEEN " + lowSQL + " AND " + highSQL, func(r row) truth { return min(compared(r[i], ">=", low), compared(r[i], "<=", high)) }}
	case kind < 9 && isText(i):
		return m.like(i)
	}
	operator := m.pick("=", "=", "=", "=", "<", "<=", ">", ">=", "<>")
	sql, v := m.operand(i)
	if m.chance(15) {
		return condition{sql + " " + operator + " " + name(i), func(r row) truth { return compared(v, operator, r[i]) }}
	}
	return condition{name(i) + " " + operator + " " + sql, func(r row) truth { return compared(r[i], operator, v) }}
}

func (m *Model) in(i int) condition {
	texts, values := make([]string, m.pick(1, 2, 3, 4, 10)), []value(nil)
	for k := range texts {
		var v value
		texts[k], v = m.operand(i)
		values = append(values, v)
	}
	return condition{name(i) + " IN (" + strings.Join(texts, ", ") + ")", func(r row) truth {
		found := no
		for _, v := range values {
			found = max(found, compared(r[i], "=", v))
		}
		return found
	}}
}

func (m *Model) like(i int) condition {
	type pattern struct {
		text    string
		matches []string
	}
	p := m.pick(
		pattern{"a%", []string{"a", "ab", "abc", "a_"}}, pattern{"ab%", []string{"ab", "abc"}}, pattern{"a_", []string{"ab", "a_"}},
		pattern{`a\_`, []string{"a_"}}, pattern{"%a", []string{"a", "ba"}}, pattern{"é%", []string{"é"}}, pattern{"b", []string{"b"}},
	)
	return condition{name(i) + " LIKE " + m.spell(value{isText: true, text: p.text}), func(r row) truth {
		if r[i].null {
			return unknown
		}
		return truthOf(slices.Contains(p.matches, r[i].text))
	}}
}
