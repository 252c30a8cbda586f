package sql_test

import (
	"fmt"
	"slices"
	"strings"
)

// aggregate is a call, which is the field's name, with what it means.
type aggregate struct {
	field
	of func(group []row) value
}

// reducers take a group's arguments, of which there is at least one, and none NULL.
var reducers = map[string]func([]value) value{
	"COUNT": func(args []value) value { return intValue(int64(len(args))) },
	"SUM":   func(args []value) value { return intValue(sum(args)) },
	"AVG":   func(args []value) value { return value{kind: double, f: float64(sum(args)) / float64(len(args))} },
	"MIN":   func(args []value) value { return slices.MinFunc(args, value.compare) },
	"MAX":   func(args []value) value { return slices.MaxFunc(args, value.compare) },
}

func sum(args []value) (total int64) {
	for _, arg := range args {
		total += arg.n
	}
	return total
}

// ordered makes an aggregate that keeps items, and whose result depends on their order.
func (m *model) ordered(r relation, result kind) aggregate {
	arg, order := m.scalar(r, map[bool]kind{true: text, false: integer}[result == text], 1), []sortKey{m.sortKey(m.scalar(r, integer, 1))}
	order = append(order, sortKey{expression: arg})
	_, by, _ := strings.Cut(over(nil, order[:1]), "ORDER BY ")
	sql, reduce := "FIRST_VALUE(%s ORDER BY "+strings.ReplaceAll(by, "%", "%%"), func(args []value) value { return args[0] }
	sorted := func(args []value) []value { return slices.SortedFunc(slices.Values(args), value.compare) }
	switch choice := m.IntN(4); {
	case result == double:
		sql, reduce = "MEDIAN(%s)", func(args []value) value {
			return value{kind: double, f: float64(sorted(args)[(len(args)-1)/2].n+sorted(args)[len(args)/2].n) / 2}
		}
	case choice == 0:
		sql, reduce = strings.Replace(sql, "FIRST", "LAST", 1), func(args []value) value { return args[len(args)-1] }
	case choice == 1:
		sql, reduce = "PERCENTILE_DISC(0.25) WITHIN GROUP (ORDER BY %s)", func(args []value) value { return sorted(args)[(len(args)-1)/4] }
	case choice == 2 && result == text:
		sql, reduce = strings.Replace(sql, "FIRST_VALUE(%s", "STRING_AGG(left(%s, 2), '|'", 1), func(args []value) value {
			var texts []string
			for _, arg := range args {
				texts = append(texts, string([]rune(arg.s)[:min(len([]rune(arg.s)), 2)]))
			}
			return value{kind: text, s: strings.Join(texts, "|")}
		}
	}
	return aggregate{field{fmt.Sprintf(sql, arg.sql), result}, func(group []row) value {
		var args []value
		for _, row := range slices.SortedFunc(slices.Values(group), func(a, b row) int { return compareBy(order, a, b) }) {
			if v := arg.of(row); v.kind != null {
				args = append(args, v)
			}
		}
		if len(args) == 0 {
			return value{}
		}
		return reduce(args)
	}}
}

func (m *model) aggregate(r relation, result kind) aggregate {
	if m.oneIn(5) {
		return m.ordered(r, result)
	}
	name, arg, distinct := pick(m, "COUNT", "COUNT", "SUM", "SUM", "MIN", "MAX"), m.scalar(r, integer, 1), m.oneIn(2)
	switch {
	case result == text:
		name, arg = pick(m, "MIN", "MAX"), m.scalar(r, text, 1)
	case result == double:
		name = "AVG"
	case name == "COUNT" && m.oneIn(3):
		arg, distinct = expression{"*", integer, constant(intValue(1)).of}, false
	case name == "COUNT":
		arg = r.field(m.IntN(len(r.fields)))
	}
	sql, filter := name+"("+arg.sql+")", constant(truth(true))
	if distinct {
		sql = name + "(DISTINCT " + arg.sql + ")"
	}
	if m.oneIn(3) {
		filter = m.condition(r, 1)
		sql += " FILTER (WHERE " + filter.sql + ")"
	}
	return aggregate{field{sql, result}, func(group []row) value {
		var args []value
		for _, row := range group {
			if v := arg.of(row); v.kind != null && filter.of(row) == truth(true) && (!distinct || !slices.Contains(args, v)) {
				args = append(args, v)
			}
		}
		if len(args) == 0 && name != "COUNT" {
			return value{}
		}
		return reducers[name](args)
	}}
}
