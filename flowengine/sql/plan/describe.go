package plan

import (
	"fmt"
	"strings"

	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/catalog"
)

// namer spells a column of a step.
type namer func(s *step, column int) string

func (name namer) of(s *step) func(int) string { return func(i int) string { return name(s, i) } }

func (name namer) list(s *step, columns []int) string {
	var names []string
	for _, i := range columns {
		names = append(names, name(s, i))
	}
	return strings.Join(names, ", ")
}

func (op scan) describe(*step, namer) string {
	return fmt.Sprintf("read %s from %s as %s", catalog.Fold(op.table.Name), op.table.Place(), op.table.Format)
}

func (op filter) describe(s *step, name namer) string {
	return "filter " + op.Expr.Format(name.of(s.inputs[0]))
}

func (op project) describe(s *step, name namer) string {
	var exprs []string
	for _, e := range op.exprs {
		exprs = append(exprs, e.Format(name.of(s.inputs[0])))
	}
	return "project " + strings.Join(exprs, ", ")
}

func (op late) describe(s *step, name namer) string {
	time := name(s.inputs[0], op.Column)
	switch {
	case op.Raise:
		return "raise " + time + " to the watermark"
	case op.Bucket == 1:
		return "set aside rows whose " + time + " the watermark has passed"
	default:
		return fmt.Sprintf("set aside rows whose %s bucket of %s the watermark has passed", span(op.Bucket), time)
	}
}

func (op group) describe(s *step, name namer) string {
	var calls []string
	for _, call := range op.Aggregates {
		arg := "*"
		if call.Arg != operator.NoArg {
			arg = name(s.inputs[0], call.Arg)
		}
		if call.Distinct {
			arg = "DISTINCT " + arg
		}
		if call.Func == "string_agg" {
			arg += fmt.Sprintf(", %q", call.Separator)
		} else if strings.Contains(call.Func, "percentile") {
			arg += fmt.Sprint(", ", call.Fraction)
		}
		if call.Order != nil {
			arg += " ORDER BY " + name.order(s.inputs[0], call.Order)
		}
		if call.Guard != call.Arg && call.Guard != operator.NoArg {
			arg += " WHERE " + name(s.inputs[0], call.Guard)
		}
		calls = append(calls, strings.ToUpper(call.Func)+"("+arg+")")
	}
	window := " in " + describeWindow(op.Grouping)
	if op.Whole {
		window = ""
	} else if op.Size == 1 && !op.Session {
		window = " in each window"
	}
	text := fmt.Sprintf("aggregate [%s]%s by [%s]", strings.Join(calls, ", "), window, name.list(s.inputs[0], all(len(op.Keys))))
	if op.having.Expr != nil {
		text += " having " + op.having.Expr.Format(name.of(s))
	}
	return text
}

func (rows) describe(*step, namer) string { return "read" }

func (op order) describe(s *step, name namer) string {
	return "sort by " + name.order(s.inputs[0], op.keys)
}

func (name namer) order(s *step, order []SortKey) string {
	var keys []string
	for _, key := range order {
		text := name(s, key.Column)
		if key.Descending {
			text += " DESC"
		}
		if key.NullsFirst && !key.Descending {
			text += " NULLS FIRST"
		} else if !key.NullsFirst && key.Descending {
			text += " NULLS LAST"
		}
		keys = append(keys, text)
	}
	return strings.Join(keys, ", ")
}

func (op rank) describe(s *step, name namer) string {
	in := s.inputs[0]
	text := fmt.Sprintf("%s by [%s] in the order [%s]", strings.ToUpper(string(op.Func)), name.list(in, op.Keys), name.order(in, op.Order))
	if op.Limit > 0 {
		text += fmt.Sprintf(" up to %d", op.Limit)
	}
	text = [...]string{operator.InWindow: "rank each window: ", operator.Earliest: "de-duplicate: ", operator.Updating: "keep ranking: "}[op.Kind] + text
	if text += fmt.Sprintf(", keeping [%s]", name.list(in, op.Columns)); op.TTL > 0 {
		text += fmt.Sprintf(", and keys for %s", span(op.TTL))
	}
	return text
}

func (op unnest) describe(s *step, name namer) string {
	kind := map[bool]string{false: "unnest", true: "left unnest"}[op.Outer]
	return fmt.Sprintf("%s %s, keeping [%s]", kind, name(s.inputs[0], op.Array), name.list(s.inputs[0], op.Columns))
}

func (union) describe(*step, namer) string { return "union all" }

func (op changes) describe(s *step, name namer) string {
	return fmt.Sprintf("compare with the last result by [%s]", name.list(s.inputs[0], op.Keys))
}

func (op lookup) describe(s *step, name namer) string {
	var wanted []string
	for _, i := range op.Wanted {
		wanted = append(wanted, catalog.Fold(op.Fields[i].Name))
	}
	kind := map[bool]string{false: "inner", true: "left"}[op.Outer]
	text := fmt.Sprintf("%s lookup join of [%s] in %s for [%s]", kind, name.list(s.inputs[0], op.Keys), catalog.Fold(op.table.Name), strings.Join(wanted, ", "))
	if op.Residual.Expr != nil {
		text += " and " + op.Residual.Expr.Format(name.of(s))
	}
	return text
}

func (op limit) describe(*step, namer) string {
	absent := func(e *expr.Expr) bool {
		v, ok := e.AsConstant()
		return ok && v.Nulls.Has(0)
	}
	count := func(e *expr.Expr) string {
		if v, ok := e.AsConstant(); ok {
			return string(v.Format(nil, 0))
		}
		return e.Format(nil)
	}
	text := "limit all"
	if !absent(op.Count) {
		text = "limit " + count(op.Count)
	}
	if !absent(op.Offset) {
		text += " offset " + count(op.Offset)
	}
	return text
}

func (op join) describe(s *step, name namer) string {
	left, right := op.Sides[0], op.Sides[1]
	kind := map[[2]bool]string{{false, false}: "inner", {true, false}: "left", {false, true}: "right", {true, true}: "full"}[[2]bool{left.Outer, right.Outer}]
	if op.Windowed {
		kind += " window"
	} else if op.Interval != nil {
		kind += " interval"
	}
	text := fmt.Sprintf("%s join on [%s] = [%s]", kind, name.list(s.inputs[0], left.Keys), name.list(s.inputs[1], right.Keys))
	if i := op.Interval; i != nil {
		text += fmt.Sprintf(" and %s - %s from %s to %s", name(s.inputs[1], right.Time), name(s.inputs[0], left.Time), span(i.Low), span(i.High))
	}
	if op.Residual.Expr != nil {
		text += " and " + op.Residual.Expr.Format(name.of(s))
	}
	text += fmt.Sprintf(", keeping [%s] and [%s]", name.list(s.inputs[0], left.Columns), name.list(s.inputs[1], right.Columns))
	if op.TTL > 0 {
		text += fmt.Sprintf(" for %s", span(op.TTL))
		if left.Time == operator.NoTime {
			text += " by the clock"
		}
	}
	return text
}
