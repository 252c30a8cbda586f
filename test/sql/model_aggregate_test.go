package sql_test

import "slices"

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

func (m *model) aggregate(r relation, result kind) aggregate {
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
