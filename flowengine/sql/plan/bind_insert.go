package plan

import (
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/sqlstate"
)

// target is a table that a statement writes to.
type target struct {
	*stored.Table
	relation
}

func (b *binder) target(name *syntax.TableName) (target, error) {
	t, indexes, err := b.findStored(name.Name, nil)
	if err != nil {
		return target{}, err
	} else if t.Streaming {
		return target{}, b.script.Errorf(name.Name, "write to the tables that its query reads, or copy it with INSERT … SELECT",
			"%s is a streaming table, so only its query writes to it", t.Name).Coded(sqlstate.WrongObjectType)
	}
	return target{t, storedRelation(t, indexes).called(calledBy(name))}, nil
}

// listed returns the columns that a list names. With no list that is all of them.
func (b *binder) listed(t target, list []syntax.Name) ([]int, error) {
	if len(list) == 0 {
		return all(t.Visible), nil
	}
	var columns []int
	for _, name := range list {
		i, err := b.resolve(&t.relation, "", name, false)
		if err != nil {
			return nil, err
		} else if slices.Contains(columns, i) {
			return nil, b.script.Errorf(name, "remove one", "the column %q is named twice", name.Text).Coded(sqlstate.DuplicateColumn)
		}
		columns = append(columns, i)
	}
	return columns, nil
}

// defaults returns a row of the values that columns have when none is given.
func (t target) defaults() []*expr.Expr {
	row := make([]*expr.Expr, t.Visible)
	copy(row, t.Defaults)
	for i, e := range row {
		if e == nil {
			row[i], _ = expr.Cast(expr.Null(), t.Fields[i].Type, false) // NULL converts to any type.
		}
	}
	return row
}

func (b *binder) copyFrom(c *syntax.Copy) (*Statement, error) {
	t, err := b.target(c.Into)
	if err != nil {
		return nil, err
	}
	columns, err := b.listed(t, c.Columns)
	s := &Statement{Target: t.Table, Inserts: true, Copied: t.defaults()}
	for i, at := range columns {
		s.Fields, s.Copied[at] = append(s.Fields, t.Fields[at]), expr.Column(i, t.Fields[at].Type)
	}
	return s, err
}

func (b *binder) insert(in *syntax.Insert) (*Statement, error) {
	t, err := b.target(in.Into)
	if err != nil {
		return nil, err
	}
	columns, err := b.listed(t, in.Columns)
	if err != nil {
		return nil, err
	}
	s := &Statement{Target: t.Table, Inserts: true}
	if in.Query != nil {
		s.Query, err = b.insertedQuery(in, t, columns)
	} else {
		s.Values, err = b.insertedValues(in, t, columns)
	}
	if err == nil && in.OnConflict != nil {
		s.Change, err = b.onConflict(in.OnConflict, t)
	}
	return s, err
}

// counted checks how many values a row has. Without a list of columns, the last may be left out.
func (b *binder) counted(at syntax.Node, in *syntax.Insert, values, columns int) error {
	if values == columns || values < columns && len(in.Columns) == 0 {
		return nil
	}
	return b.script.Errorf(at, "give one value for each column", "INSERT has %d values for %d columns", values, columns).Coded(sqlstate.SyntaxError)
}

func (b *binder) insertedValues(in *syntax.Insert, t target, columns []int) (values [][]*expr.Expr, err error) {
	n, defaults := b.rowless("VALUES"), t.defaults()
	for _, given := range in.Values {
		if first := len(in.Values[0].Values); len(given.Values) != first {
			return nil, b.script.Errorf(given, "write DEFAULT for a value that is left out", "this row has %d values, and the first has %d", len(given.Values), first).
				Coded(sqlstate.SyntaxError)
		} else if err := b.counted(given, in, first, len(columns)); err != nil {
			return nil, err
		}
		row := slices.Clone(defaults)
		for i, value := range given.Values {
			if value == nil {
				continue
			} else if row[columns[i]], err = n.valueFor(value, t.Fields[columns[i]]); err != nil {
				return nil, err
			}
		}
		values = append(values, row)
	}
	return values, nil
}

func (n *names) valueFor(e syntax.Expr, to column.Field) (*expr.Expr, error) {
	bound, err := n.bind(e)
	if err != nil {
		return nil, err
	}
	return catalog.Assigned(n.script, bound, to, e)
}

func (b *binder) insertedQuery(in *syntax.Insert, t target, columns []int) (*Query, error) {
	r, err := b.query(in.Query, nil)
	if err != nil {
		return nil, err
	} else if err := b.counted(in.Query, in, len(r.columns), len(columns)); err != nil {
		return nil, err
	}
	row := t.defaults()
	for i, c := range r.columns {
		if row[columns[i]], err = catalog.Assigned(b.script, r.step.literalOr(i), t.Fields[columns[i]], c.at); err != nil {
			return nil, err
		}
	}
	return newQuery(newProject(r.step, row, t.step.names[:t.Visible]), t.Visible), nil
}

// literalOr returns a column of the step, or the constant that it was selected as, which may
// still take its type from its surroundings.
func (s *step) literalOr(i int) *expr.Expr {
	from := s
	for from.ends() {
		from = from.inputs[0]
	}
	if op, ok := from.op.(project); ok {
		if _, constant := op.exprs[i].AsConstant(); constant {
			return op.exprs[i]
		}
	}
	return s.column(i)
}

func (s *step) ends() bool {
	_, ordered := s.op.(order)
	_, limited := s.op.(limit)
	return ordered || limited
}
