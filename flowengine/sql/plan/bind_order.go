package plan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/sqlstate"
)

// sortKeys finds the item that each key of ORDER BY is, and adds hidden items for the others.
// As in PostgreSQL, a name of the result goes before a column.
func (b *binder) sortKeys(q *syntax.Query, items []item, r *relation) (keys []SortKey, _ []item, err error) {
	selected := items
	for _, key := range q.OrderBy {
		i := -1
		switch e := key.Expr.(type) {
		case *syntax.Literal:
			i, err = b.position(e, "ORDER BY", len(selected))
		case *syntax.Ref:
			if len(e.Parts) == 1 {
				i, err = b.itemNamed(e.Parts[0], selected, r)
			}
		}
		if err != nil {
			return nil, nil, err
		} else if i < 0 {
			i, items = len(items), append(items, item{at: key.Expr.At(), expr: key.Expr, name: strings.Join(strings.Fields(b.script.Source(key.Expr)), " "), hidden: true})
		}
		keys = append(keys, SortKey{Column: i, Descending: key.Descending, NullsFirst: key.NullsFirst})
	}
	return keys, items, nil
}

// position returns the index of the item that a number stands for.
func (b *binder) position(e *syntax.Literal, clause string, items int) (int, error) {
	i, err := strconv.Atoi(e.Text)
	if e.Kind != syntax.NumberLiteral || err != nil || i < 1 || i > items {
		return 0, b.script.Errorf(e, "write a column, or a number from 1 to "+strconv.Itoa(items), "%s %s is no position in the select list", clause, b.script.Source(e)).
			Coded(sqlstate.InvalidColumnReference)
	}
	return i - 1, nil
}

// itemNamed returns the index of the item with a name, or -1. Several may have it if they are one column.
func (b *binder) itemNamed(name syntax.Name, items []item, r *relation) (found int, err error) {
	found = -1
	for i, it := range items {
		if !strings.EqualFold(it.name, name.Text) {
			continue
		} else if found < 0 {
			found = i
		} else if c := it.source(r); c < 0 || c != items[found].source(r) {
			return 0, b.script.Errorf(name, "write its position in the select list", "ORDER BY %q is ambiguous", name.Text).Coded(sqlstate.AmbiguousColumn)
		}
	}
	return found, nil
}

// source returns the column of r that an item is, or -1.
func (it item) source(r *relation) int {
	if it.expr == nil {
		return it.column
	} else if ref, ok := it.expr.(*syntax.Ref); ok {
		if table, name, fields := r.split(ref); len(fields) == 0 && len(r.find(table, name.Text)) == 1 {
			return r.find(table, name.Text)[0]
		}
	}
	return -1
}

// hide takes the hidden items out of the columns of r, which is a select list's. A key that
// equals a selected item becomes that.
func (b *binder) hide(q *syntax.Query, r relation, items []item, keys []SortKey) (relation, error) {
	r.columns = r.columns[:len(visible(items))]
	exprs := r.step.op.(project).exprs
	for k, key := range keys {
		text := exprs[key.Column].Format(numbered)
		keys[k].Column = slices.IndexFunc(exprs, func(e *expr.Expr) bool { return e.Format(numbered) == text })
		if q.Distinct && keys[k].Column >= len(r.columns) {
			return r, b.script.Errorf(items[key.Column].at, "add it to the select list", "SELECT DISTINCT can be ordered only by what it selects").
				Coded(sqlstate.InvalidColumnReference)
		}
	}
	return r, nil
}

func visible(items []item) []item {
	if i := slices.IndexFunc(items, func(it item) bool { return it.hidden }); i >= 0 {
		return items[:i]
	}
	return items
}

// ended adds a query's ORDER BY, LIMIT and OFFSET.
func (b *binder) ended(q *syntax.Query, r relation, keys []SortKey) (_ relation, err error) {
	if keys != nil {
		r.step = r.step.then(order{keys})
	}
	if q.Limit == nil && q.Offset == nil {
		return r, nil
	}
	var l Limit
	if l.Count, err = b.rowCount(q.Limit, "LIMIT"); err == nil {
		l.Offset, err = b.rowCount(q.Offset, "OFFSET")
	}
	r.step = r.step.then(limit{l})
	return r, err
}

func (b *binder) rowCount(e syntax.Expr, clause string) (count *expr.Expr, err error) {
	if count = expr.Null(); e != nil {
		if count, err = b.rowless(clause).bind(e); err != nil {
			return nil, err
		}
	}
	return catalog.Assigned(b.script, count, column.Field{Name: clause, Type: column.Of(column.Int64)}, e)
}

// rowless returns what binds the expressions of a clause that has no columns.
func (b *binder) rowless(clause string) *names {
	return &names{binder: b, input: new(storedRelation(nil, nil)), clause: clause}
}
