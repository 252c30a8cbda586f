package plan

import (
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/sqlstate"
)

// Change is what becomes of a row that is there. Its expressions read the row's columns; in ON
// CONFLICT those are the visible ones, and then the visible ones of the row that was proposed.
type Change struct {
	// Where picks the rows that change, and is nil for all.
	Where *expr.Expr
	// Set has the new value of each visible column, or nil for one that stays. With no Set the row
	// is deleted, or in ON CONFLICT, left alone.
	Set []*expr.Expr
}

// change binds an UPDATE, or with no assignments, a DELETE.
func (b *binder) change(name *syntax.TableName, set []syntax.Assignment, where syntax.Expr) (*Statement, error) {
	t, err := b.target(name)
	if err != nil {
		return nil, err
	}
	c, err := b.assignments(t, &t.relation, set, where)
	if err != nil {
		return nil, err
	}
	return changing(t.Table, t.step.op.(rows).indexes, c), nil
}

func changing(t *stored.Table, indexes []*stored.Index, c *Change) *Statement {
	q := &Query{Table: t, Indexes: indexes}
	if c.Where != nil {
		q.Where = conjuncts(c.Where)
		// As in a SELECT, the terms that cannot fail guard the others.
		failing := slices.DeleteFunc(slices.Clone(q.Where), func(e *expr.Expr) bool { return !e.CanFail() })
		c.Where = and(append(slices.DeleteFunc(slices.Clone(q.Where), (*expr.Expr).CanFail), failing...))
	}
	return &Statement{Target: t, Query: q, Change: c}
}

// Expiry returns the DELETE of the rows of a table that were Written before $1.
func Expiry(t *stored.Table) *Statement {
	instant := column.Of(column.Timestamp)
	old, _ := expr.Call("<", expr.Column(t.Written, t.Fields[t.Written].Type), expr.Argument(0, instant)) // Timestamps always compare.
	s := changing(t, nil, &Change{Where: old})
	s.Params = []column.Type{instant}
	return s
}

func (b *binder) onConflict(on *syntax.OnConflict, t target) (*Change, error) {
	if len(on.Columns) > 0 {
		columns, err := b.listed(t, on.Columns)
		if err != nil {
			return nil, err
		} else if !slices.Equal(slices.Sorted(slices.Values(columns)), slices.Sorted(slices.Values(t.Key))) {
			hint := t.Name + " has no primary key, so no row can conflict"
			if t.Key[0] < t.Visible {
				hint = "write ON CONFLICT (" + namer(shownName).list(t.step, t.Key) + ")"
			}
			return nil, b.script.Errorf(on.Columns[0], hint, "ON CONFLICT must name the primary key, which is all that is unique").Coded(sqlstate.InvalidColumnReference)
		}
	}
	both := t.relation
	both.columns = slices.Concat(t.columns, t.called(syntax.Name{Text: "excluded"}).columns)
	both.step = newStep(nil, slices.Repeat(t.step.types[:t.Visible], 2), slices.Repeat(t.step.names[:t.Visible], 2))
	return b.assignments(t, &both, on.Set, on.Where)
}

func (b *binder) assignments(t target, input *relation, set []syntax.Assignment, where syntax.Expr) (c *Change, err error) {
	c = new(Change)
	if where != nil {
		if c.Where, err = (&names{binder: b, input: input, clause: "WHERE"}).condition(where); err != nil {
			return nil, err
		}
	}
	if len(set) == 0 {
		return c, nil
	}
	var list []syntax.Name
	for _, a := range set {
		list = append(list, a.Column)
	}
	columns, err := b.listed(t, list)
	if err != nil {
		return nil, err
	}
	c.Set = make([]*expr.Expr, t.Visible)
	n, defaults := &names{binder: b, input: input, clause: "SET"}, t.defaults()
	for k, i := range columns {
		if c.Set[i] = defaults[i]; set[k].Value != nil {
			if c.Set[i], err = n.valueFor(set[k].Value, t.Fields[i]); err != nil {
				return nil, err
			}
		}
		// Tools write SET id = excluded.id, which changes nothing.
		if from, ok := c.Set[i].AsColumn(); t.Keyspace.Reads(i) && (!ok || from%t.Visible != i) {
			return nil, b.unsupported(list[k], "INSERT the row with its new value, and then DELETE the old one",
				"%s cannot be changed, since it is part of the %s of %s", list[k].Text, placingRole(t.Table, i), t.Name)
		}
	}
	return c, nil
}

func placingRole(t *stored.Table, i int) string {
	if slices.Contains(t.Key, i) {
		return "primary key"
	}
	return "partitioning"
}
