package plan

import (
	"slices"

	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/operator"
)

// and joins boolean terms, of which there is at least one.
func and(terms []*expr.Expr) *expr.Expr {
	if len(terms) == 1 {
		return terms[0]
	}
	joined, _ := expr.Call("and", terms...) // Booleans always join.
	return joined
}

// filtered returns the rows for which all terms are true. The terms that cannot fail
// go first, and each of the others sees only the rows that passed those before it.
func (s *step) filtered(terms []*expr.Expr, clause string) *step {
	if safe := slices.DeleteFunc(slices.Clone(terms), (*expr.Expr).CanFail); len(safe) > 0 {
		s = s.then(filter{operator.Condition{Expr: and(safe), Clause: clause}})
	}
	for _, term := range terms {
		if term.CanFail() {
			s = s.then(filter{operator.Condition{Expr: term, Clause: clause}})
		}
	}
	return s
}

// pushDown returns the rows of s for which the terms are true, with those and its own
// conditions as near to the sources as they can go. Only terms that cannot fail move,
// since an earlier place would show them rows that the query guards them from.
func pushDown(s *step, terms []*expr.Expr) *step {
	below := make([][]*expr.Expr, len(s.inputs))
	var above []*expr.Expr
	if f, ok := s.op.(filter); ok && !f.Expr.CanFail() {
		return pushDown(s.inputs[0], append(conjuncts(f.Expr), terms...))
	}
	for _, term := range terms {
		if input, moved := s.below(term); moved != nil {
			below[input] = append(below[input], moved)
		} else {
			above = append(above, term)
		}
	}
	inputs := make([]*step, len(s.inputs))
	for i, input := range s.inputs {
		inputs[i] = pushDown(input, below[i])
	}
	return s.over(inputs...).filtered(above, "WHERE")
}

// below returns a term as it reads over one of the step's inputs, or nil if it must
// stay after the step.
func (s *step) below(term *expr.Expr) (input int, moved *expr.Expr) {
	input, ok := -1, true
	moved = renumbered(term, func(i int) int {
		from, col, passes := s.passes(i)
		ok, input = ok && passes && (input < 0 || input == from), from
		return col
	})
	if !ok || input < 0 {
		return 0, nil
	}
	return input, moved
}

// passes returns the input and the column there that an output column is, if leaving
// out rows by that column comes to the same before the step as after it.
func (s *step) passes(i int) (input, col int, ok bool) {
	switch op := s.op.(type) {
	case filter:
		return 0, i, true
	case late:
		return 0, i, !op.Raise || i != op.Column
	case project:
		col, ok = op.exprs[i].AsColumn()
		return 0, col, ok
	case unnest:
		return 0, i, i < len(op.Columns)
	case lookup:
		return 0, i, i < len(s.inputs[0].types)
	case join:
		input, col = op.source(i)
		return input, col, input < len(op.Sides) && !op.Sides[1-input].Outer
	default:
		return 0, 0, false
	}
}
