package plan

import (
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/sqlstate"
)

// union binds UNION ALL. The result has what all its queries have of event time and windows.
func (b *binder) union(q *syntax.Query, scope *cte) (relation, error) {
	if b.stored != nil {
		return relation{}, b.unsupported(q.Union[1], "run each query by itself", "UNION ALL is for streams, and a stored table is none")
	}
	branches := make([]relation, len(q.Union))
	var out relation
	var types []column.Type
	for i, branch := range q.Union {
		r, err := b.query(branch, scope)
		if err == nil {
			err = b.appending(r, branch, "UNION ALL")
		}
		if branches[i] = r; err != nil {
			return r, err
		} else if i == 0 {
			out = relation{columns: slices.Clone(r.columns), time: len(r.columns), window: r.window}
			types = make([]column.Type, len(r.columns))
		} else if len(r.columns) != len(types) {
			return r, b.script.Errorf(branch, "select NULL where one has no value", "this query has %d columns, and the first of its UNION ALL has %d", len(r.columns), len(types)).
				Coded(sqlstate.SyntaxError)
		}
		if err := b.widen(types, r); err != nil {
			return r, err
		}
		out.meet(r)
	}
	var inputs []*step
	for _, r := range branches {
		var exprs []*expr.Expr
		for i, t := range types {
			cast, err := expr.Cast(r.step.column(i), t, false)
			if exprs = append(exprs, cast); err != nil {
				return r, b.placed(r.columns[i].at, err)
			}
		}
		names := slices.Clone(branches[0].step.names[:len(types)])
		if out.time != operator.NoTime {
			exprs, names = append(exprs, r.step.column(r.time)), append(names, timeName)
		}
		inputs = append(inputs, newProject(r.step, exprs, names))
	}
	out.step = newUnion(inputs)
	return out, b.checkSize(out, q)
}

// widen makes each type one that also holds a relation's column.
func (b *binder) widen(types []column.Type, r relation) error {
	for i, t := range types {
		common, _, err := expr.Unify(expr.Column(0, t), r.step.column(i))
		if err != nil {
			return b.script.Errorf(r.columns[i].at, "CAST one of them; UNION ALL matches columns by their position", "this column is %s, and in the queries before it is %s", r.step.types[i], t).
				Coded(sqlstate.DatatypeMismatch)
		}
		types[i] = common.Type()
	}
	return nil
}

// meet leaves a union only what one more of its queries has too.
func (r *relation) meet(other relation) {
	if r.horizon = r.horizon.and(other.horizon); other.time == operator.NoTime {
		r.time, r.untimed = operator.NoTime, other.untimed
	}
	if r.window != nil && (other.window == nil || !r.window.equal(other.window)) {
		r.window = nil
	}
	for i, theirs := range other.columns {
		c := &r.columns[i]
		c.optional = c.optional || theirs.optional
		if c.timed, c.behind = c.timed && theirs.timed, max(c.behind, theirs.behind); r.window == nil || c.part != theirs.part {
			c.part = notWindow
		}
	}
}

func newUnion(inputs []*step) *step {
	return newStep(union{}, inputs[0].types, inputs[0].names, inputs...)
}

func (p *Plan) pruneUnion(s *step, needed []int) *step {
	inputs := make([]*step, len(s.inputs))
	for i, input := range s.inputs {
		inputs[i] = p.pruneProject(input.picked(all(len(s.types))), needed)
	}
	return newUnion(inputs)
}
