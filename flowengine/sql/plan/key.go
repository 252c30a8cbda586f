package plan

import (
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
)

// keyed adds to a select list over r what a stored table needs beside it: the columns of the key
// that are not selected, and the mark of a deletion. It notes their places in out.
func (r relation) keyed(out *relation, exprs []*expr.Expr, names []string, window *expr.Expr) ([]*expr.Expr, []string) {
	selected := len(out.columns)
	out.key = nil
	for _, k := range r.key {
		is := func(e *expr.Expr) bool {
			i, ok := e.AsColumn()
			return ok && i == k
		}
		at := slices.IndexFunc(exprs[:selected], is)
		// One end of the window does as well as all of it, and is what the table will be asked for.
		if at < 0 && window != nil && is(window) {
			at = slices.IndexFunc(all(selected), func(i int) bool { return out.identifies(expr.Column(i, exprs[i].Type())) })
		}
		if at < 0 {
			at, exprs, names = len(exprs), append(exprs, r.step.column(k)), append(names, r.step.names[k])
		}
		out.key = append(out.key, at)
	}
	if r.updating == nil {
		return exprs, names
	}
	gone := r.step.column(len(r.step.types) - 1)
	for i, e := range exprs {
		if e.CanFail() { // HAVING guards the select list.
			exprs[i], _ = expr.Call("case", gone, expr.Null(), e) // NULL combines with any type.
		}
	}
	return append(exprs, gone), append(names, goneName)
}

// addKey adds the hidden columns of a stored table to the Fields, and what computes them to outputs.
func (p *Plan) addKey(r relation, outputs []*expr.Expr, names []string) ([]*expr.Expr, []string) {
	hide := func(e *expr.Expr, name string) int {
		outputs, names = append(outputs, e), append(names, name)
		p.Fields = append(p.Fields, column.Field{Name: name, Type: e.Type()})
		return len(outputs) - 1
	}
	for _, k := range r.key {
		if k >= len(r.columns) {
			k = hide(r.step.column(k), r.step.names[k])
		}
		p.key = append(p.key, k)
	}
	if p.Updating = r.updating != nil; p.Updating {
		if p.key == nil && p.IsStored() {
			p.key = []int{hide(expr.Bool(true), "all")}
		}
		outputs, names = append(outputs, r.step.column(len(r.step.types)-1)), append(names, goneName)
	}
	return outputs, names
}
