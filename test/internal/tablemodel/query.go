package tablemodel

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// ending returns the ORDER BY of some terms, and any LIMIT and OFFSET.
func (m *Model) ending(terms []string) (sql string, r *result) {
	r = &result{limit: math.MaxInt}
	descending := m.chance(40)
	for i, term := range terms {
		key := sortKey{descending: descending != m.chance(10)}
		if key.nullsFirst = key.descending; key.descending {
			term += " DESC"
		}
		if m.chance(30) {
			key.nullsFirst = !key.nullsFirst
			term += map[bool]string{true: " NULLS FIRST", false: " NULLS LAST"}[key.nullsFirst]
		}
		terms[i], r.order = term, append(r.order, key)
	}
	if terms != nil {
		sql = " ORDER BY " + strings.Join(terms, ", ")
	}
	if m.chance(55) {
		r.limit = m.pick(0, 1, 1, 2, 3, 5, 20)
		sql += " LIMIT " + m.spell(whole(r.limit))
	}
	if m.chance(20) {
		r.offset = m.random.IntN(6)
		sql += " OFFSET " + m.spell(whole(r.offset))
	}
	return sql, r
}

// from returns a FROM with its WHERE, and the rows that they give.
func (m *Model) from() (string, []row) {
	sql, rows := " FROM "+m.name, slices.Clone(m.rows)
	if m.chance(15) {
		where, passes := m.where(100)
		sql, rows = " FROM (SELECT n, e, d, c, b, a"+sql+where+") AS s", slices.DeleteFunc(rows, func(r row) bool { return !passes(r) })
	}
	where, passes := m.where(80)
	return sql + where, slices.DeleteFunc(rows, func(r row) bool { return !passes(r) })
}

func (m *Model) someColumns(most int) []int { return m.random.Perm(columns)[:m.random.IntN(most+1)] }

func picked(r row, list []int) (values []value) {
	for _, i := range list {
		values = append(values, r[i])
	}
	return values
}

func (m *Model) selection() statement {
	from, rows := m.from()
	shown := append(m.someColumns(4), m.pick(a, b))
	by := m.pick(nil, m.someColumns(3), m.key, m.key, []int{a}, []int{a, b}, []int{b, a}, []int{e, d}, []int{d}, []int{n})
	distinct := m.chance(12)
	if distinct {
		shown = append(shown, by...)
	}
	var terms []string
	for _, i := range by {
		switch at := slices.Index(shown, i); {
		case at >= 0 && m.chance(20):
			terms = append(terms, fmt.Sprint(at+1))
		case !distinct && !isText(i) && m.chance(10):
			terms = append(terms, name(i)+" + 1")
		default:
			terms = append(terms, name(i))
		}
	}
	ending, r := m.ending(terms)
	for _, row := range rows {
		values := picked(row, shown)
		if !distinct || !slices.ContainsFunc(r.rows, func(other resultRow) bool { return slices.Equal(other.shown, values) }) {
			r.rows = append(r.rows, resultRow{values, picked(row, by)})
		}
	}
	return statement{sql: map[bool]string{false: "SELECT ", true: "SELECT DISTINCT "}[distinct] + names(shown) + from + ending, result: r}
}

// aggregate returns a call, and what computes it.
func (m *Model) aggregate() (string, func([]row) value) {
	function, i, distinct := m.pick("count", "sum", "min", "max"), m.random.IntN(columns), m.chance(30)
	if function == "sum" && isText(i) {
		i = d
	}
	sql, passes := function+"("+map[bool]string{true: "DISTINCT "}[distinct]+name(i)+")", func(row) bool { return true }
	if m.chance(25) {
		var where string
		where, passes = m.where(100)
		sql += " FILTER (" + where + ")"
	}
	return sql, func(rows []row) value {
		var values []value
		for _, r := range rows {
			if passes(r) && !r[i].null && (!distinct || !slices.Contains(values, r[i])) {
				values = append(values, r[i])
			}
		}
		return computed(function, values)
	}
}

func computed(function string, values []value) value {
	switch {
	case function == "count":
		return whole(len(values))
	case values == nil:
		return null
	case function == "min":
		return slices.MinFunc(values, value.compare)
	case function == "max":
		return slices.MaxFunc(values, value.compare)
	}
	sum := values[0]
	for _, v := range values[1:] {
		sum.number += v.number
	}
	return sum
}

func (m *Model) aggregation() statement {
	from, rows := m.from()
	keys, groups := m.someColumns(2), map[string][]row{}
	if len(keys) == 0 {
		groups["[]"] = nil
	} else {
		from += " GROUP BY " + names(keys)
	}
	for _, r := range rows {
		key := fmt.Sprintf("%q", spelled(picked(r, keys)))
		groups[key] = append(groups[key], r)
	}
	firstSQL, first := m.aggregate()
	secondSQL, second := m.aggregate()
	least := m.pick(0, 0, 0, 2)
	if least > 0 {
		from += " HAVING count(*) >= " + m.spell(whole(least))
	}
	ending, r := m.ending(m.pick(nil, []string{"x"}, []string{"x", "count(*)"}))
	for _, group := range groups {
		if len(group) < least {
			continue
		}
		shown := []value{first(group), second(group)}
		if len(keys) > 0 {
			shown = append(shown, picked(group[0], keys)...)
		}
		r.rows = append(r.rows, resultRow{shown, []value{shown[0], whole(len(group))}})
	}
	return statement{sql: strings.TrimSuffix("SELECT "+firstSQL+" AS x, "+secondSQL+", "+names(keys), ", ") + from + ending, result: r}
}
