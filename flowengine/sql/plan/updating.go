package plan

import (
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/syntax"
)

// updatingBy marks a relation as one whose rows a part of the query keeps updating. They have no event time.
func (r relation) updatingBy(cause syntax.Node) relation {
	r.updating, r.time, r.window, r.columns = cause, operator.NoTime, nil, slices.Clone(r.columns)
	for i := range r.columns {
		r.columns[i].part, r.columns[i].timed = notWindow, false
	}
	return r
}

// appending refuses an updating relation as the input of something that cannot take a row back.
func (b *binder) appending(r relation, at syntax.Node, what string) error {
	if r.updating == nil {
		return nil
	}
	return b.unsupported(at, "give that a window; or keep its results in a streaming table of their own, and query that",
		"%s cannot take back a row, and its input keeps updating its results, for want of a window in %.60q", what, b.label(r.updating))
}

func (b *binder) label(n syntax.Node) string {
	return strings.Join(strings.Fields(b.script.Source(n)), " ")
}

// where returns the rows for which all terms are true. If those are updates, one that no longer passes becomes a deletion.
func (r relation) where(terms []*expr.Expr, clause string) relation {
	fixed := func(term *expr.Expr) bool {
		return r.updating == nil || !slices.ContainsFunc(reading(nil, term), func(i int) bool { return !slices.Contains(r.key, i) })
	}
	if !slices.ContainsFunc(terms, func(term *expr.Expr) bool { return !fixed(term) }) {
		r.step = r.step.filtered(terms, clause)
		return r
	}
	mark := len(r.step.types) - 1
	r.step = r.step.picked(all(mark + 1))
	gone, _ := expr.Call("case", r.step.column(mark), expr.Bool(true), and(terms), expr.Bool(false), expr.Bool(true)) // All are booleans.
	r.step.op.(project).exprs[mark], r.step.names[mark] = gone, clause
	return r
}

// checkUpdates refuses a sink whose key is not the one that results are updated by.
func (p *Plan) checkUpdates() error {
	if !p.Updating || p.Connector != "kafka" {
		return nil
	}
	key, at, err := p.MessageKey(p.Fields[:p.visible])
	if err != nil {
		return err
	}
	var names []string
	for _, i := range p.key {
		names = append(names, p.Fields[i].Name)
	}
	hint := "write 'key' = '" + strings.Join(names, ", ") + "'"
	if slices.ContainsFunc(p.key, func(i int) bool { return i >= p.visible }) {
		hint = "select " + strings.Join(names, " and ") + ", and name them as the 'key'"
	}
	if key != nil && slices.Equal(asSet(slices.DeleteFunc(key, p.isConstant)), asSet(slices.DeleteFunc(slices.Clone(p.key), p.isConstant))) {
		return nil
	} else if len(p.key) == 0 {
		hint = "select a constant, as in 'all' AS scope, and name that as the 'key'"
	}
	return p.Script.Errorf(at, hint, "the results are updated by (%s), so that must be the topic's 'key', or one update would not replace the last", strings.Join(names, ", "))
}

// isConstant reports whether one of the results never changes.
func (p *Plan) isConstant(result int) bool {
	for s, ok := p.root, true; ok; s = s.inputs[0] {
		op, projects := s.op.(project)
		if !projects {
			break
		} else if _, constant := op.exprs[result].AsConstant(); constant {
			return true
		}
		result, ok = op.exprs[result].AsColumn()
	}
	return false
}

func asSet(numbers []int) []int { return slices.Compact(slices.Sorted(slices.Values(numbers))) }

// withChanges returns the step that tells how a root's updates change its rows.
func (p *Plan) withChanges(root *step) *step {
	mark := len(p.Fields)
	input := root.picked(slices.Concat(all(p.visible), []int{mark}, p.key))
	op := changes{Keys: all(len(input.types))[p.visible+1:], Types: root.types[:p.visible]}
	names := root.names[:p.visible]
	return newStep(op, slices.Concat(op.Types, op.Types, []column.Type{column.Of(column.Int8)}), slices.Concat(names, names, []string{"op"}), input)
}
