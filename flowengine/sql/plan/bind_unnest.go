package plan

import (
	"cmp"
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/sqlstate"
)

// unnested returns r with two more columns, which have no names: an element of an array, and its place.
func (b *binder) unnested(r relation, of syntax.Expr, outer bool) (relation, error) {
	if b.stored != nil {
		return r, b.unsupported(of, "select the array, or test it with x = ANY(array)", "UNNEST is for a stream, and a stored table is none")
	} else if err := cmp.Or(b.streaming(r, of), b.appending(r, of, "UNNEST")); err != nil {
		return r, err
	}
	array, err := (&names{binder: b, input: &r, clause: "UNNEST"}).bind(of)
	if err != nil {
		return r, err
	} else if _, ok := array.Type().Element(); !ok {
		return r, b.script.Errorf(of, "declare it as one, such as VARCHAR[], or CAST it to one", "UNNEST needs an array, and this is %s", array.Type()).Coded(sqlstate.DatatypeMismatch)
	}
	width := len(r.step.types)
	s := newUnnest(unnest{Array: width, Columns: all(width), Outer: outer}, r.step.extended(b.label(of), array))
	return r.widened(s, append(slices.Clone(r.columns), relationColumn{}, relationColumn{}), append(all(len(r.columns)), width, width+1)), nil
}

// unnest binds a join with UNNEST. Its names are for the element or, if there are as many, for a struct's fields.
func (b *binder) unnest(t *syntax.Join, u *syntax.Unnest, scope *cte) (relation, error) {
	left, err := b.side(t.Left, scope)
	if err != nil {
		return left, err
	}
	r, err := b.unnested(left, u.Of, t.KeepLeft)
	if err != nil {
		return r, err
	}
	first, table := len(left.columns), cmp.Or(u.Alias.Text, "unnest")
	exprs, names := []*expr.Expr{r.step.column(first)}, []string{table}
	named := len(u.Columns)
	if u.Ordinality {
		named--
	}
	if fields := len(exprs[0].Type().Fields()); fields > 1 && named >= fields {
		if exprs, names, err = b.spread(exprs[0], u); err != nil {
			return r, err
		}
	}
	if u.Ordinality {
		exprs, names = append(exprs, r.step.column(first+1)), append(names, "ordinality")
	}
	if len(u.Columns) > len(names) {
		return r, b.script.Errorf(u.Columns[len(names)], "remove this name, or write WITH ORDINALITY for the element's place", "there are %d names for %d columns", len(u.Columns), len(names))
	}
	columns, places := slices.Clone(left.columns), all(first)
	for i, name := range names {
		if i < len(u.Columns) {
			name = u.Columns[i].Text
		}
		columns, places, names[i] = append(columns, relationColumn{table: table, name: name}), append(places, len(r.step.types)+i), name
	}
	s := r.step.extended("", exprs...)
	copy(s.names[len(r.step.types):], names)
	return b.unnestedOn(t, r.widened(s, columns, places))
}

// spread returns the fields of a struct.
func (b *binder) spread(of *expr.Expr, at syntax.Node) (fields []*expr.Expr, called []string, err error) {
	for _, f := range of.Type().Fields() {
		field, err := (&names{binder: b}).fields(of, syntax.Name{Span: at.At(), Text: f.Name})
		if fields, called = append(fields, field), append(called, f.Name); err != nil {
			return nil, nil, err
		}
	}
	return fields, called, nil
}

func (b *binder) unnestedOn(t *syntax.Join, r relation) (relation, error) {
	if t.KeepRight {
		return r, b.unsupported(t, "write LEFT JOIN, or CROSS JOIN", "every element has the row that it is from, so there is none to keep")
	} else if t.On == nil {
		return r, nil
	}
	on, err := (&names{binder: b, input: &r, clause: "ON"}).condition(t.On)
	if err != nil {
		return r, err
	} else if v, ok := on.AsConstant(); ok && !v.Nulls.Has(0) && v.Ints[0] != 0 {
		return r, nil
	} else if t.KeepLeft {
		return r, b.unsupported(t.On, "write ON TRUE, and filter in WHERE", "LEFT JOIN UNNEST takes no condition")
	}
	return r.where(conjuncts(on), "ON"), nil
}

// unnestItems takes an item of a select list that is UNNEST(array) as a join with that.
func (b *binder) unnestItems(r relation, items []item) (_ relation, _ []item, err error) {
	isUnnest := func(call *syntax.Call) bool { return call.Name.Text == "unnest" }
	seen := false
	for i, it := range items {
		call := findCall(it.expr, isUnnest)
		if call == nil {
			continue
		} else if seen || it.expr != call || len(call.Args) != 1 || findCall(call.Args[0], isAggregate) != nil {
			return r, nil, b.unsupported(call, "write FROM t, UNNEST(array) AS u(item)", "a select list can have one UNNEST, of one array of its input, as a whole item")
		}
		seen, items[i].expr, items[i].column = true, nil, len(r.columns)
		if r, err = b.unnested(r, call.Args[0], false); err != nil {
			return r, nil, err
		}
	}
	return r, items, nil
}

func newUnnest(op unnest, input *step) *step {
	kept := input.picked(op.Columns)
	element, _ := input.types[op.Array].Element()
	return newStep(op, append(kept.types, element, column.Of(column.Int64)), append(kept.names, "element", "ordinality"), input)
}

func (p *Plan) pruneUnnest(s *step, op unnest, needed []int) (*step, moved) {
	// Its columns are the first of its input's, until it is pruned.
	width := len(op.Columns)
	kept := slices.DeleteFunc(slices.Clone(needed), func(i int) bool { return i >= width })
	input, m := p.prune(s.inputs[0], append(slices.Clone(kept), op.Array))
	op.Unnest = operator.Unnest{Array: m[op.Array], Columns: m.each(kept), Outer: op.Outer}
	return newUnnest(op, input), inOrder(append(kept, width, width+1))
}
