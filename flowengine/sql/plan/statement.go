package plan

import (
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/extension"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/sqlstate"
)

// MaxParams is the most parameters that a statement may have, as in PostgreSQL's protocol.
const MaxParams = 1<<16 - 1

// StoredTables finds a stored table and its indexes, or says why there is none. others are the
// further names that the statement could have meant.
type StoredTables func(script *syntax.Script, name syntax.Name, others []string) (*stored.Table, []*stored.Index, error)

// Statement is one about stored rows that has been checked.
type Statement struct {
	Params []column.Type
	// Fields are the columns of a SELECT, or those that a COPY takes.
	Fields []column.Field
	// Query gives a SELECT's rows, or those to insert. For an UPDATE or a DELETE it has no stages,
	// and says only where the rows may be.
	Query *Query
	// Target is the table that is written to, if any is.
	Target *stored.Table
	// Inserts says that rows are proposed. Each of Values, or of Query's, has all visible columns.
	Inserts bool
	Values  [][]*expr.Expr
	// Copied computes a row's visible columns from the Fields of a COPY.
	Copied []*expr.Expr
	// Change is what becomes of a row that is there. With none, an insert refuses it.
	Change *Change
	// Shape is a hash of the views and the added columns that the statement depends on, or 0 if there are none.
	Shape uint64
}

// statementScope is what a binder needs for a statement, and lacks for a stream.
type statementScope struct {
	find StoredTables
	// params has the zero type for those that are not known yet.
	params []column.Type
	// shape has what goes into a Statement's.
	shape map[string]bool
}

func (b *binder) findStored(name syntax.Name, others []string) (*stored.Table, []*stored.Index, error) {
	t, indexes, err := b.stored.find(b.script, name, others)
	if err == nil && t.Fields[t.Visible-1].Added != "" {
		b.stored.shape[fmt.Sprint(t.Name, " ", t.Visible)] = true
	}
	return t, indexes, err
}

// NewStatement plans a SELECT, INSERT, UPDATE, DELETE or COPY. hints has the types of any
// parameters; those that are missing or zero are found from their surroundings, or else are text.
func NewStatement(script *syntax.Script, s syntax.Statement, find StoredTables, library catalog.Library, hints []column.Type) (_ *Statement, err error) {
	defer containFault(&err)
	scope := &statementScope{find: find, params: slices.Clone(hints), shape: map[string]bool{}}
	b := &binder{script: script, stored: scope, library: library, functions: map[string]*extension.Function{}}
	bound, err := b.statement(s)
	// What was bound with placeholders serves only to find their types.
	if b.guessed || slices.Contains(scope.params, column.Type{}) {
		for i, t := range scope.params {
			if t.Kind == column.Null {
				scope.params[i] = column.Of(column.Text)
			}
		}
		bound, err = b.statement(s)
	}
	if err != nil {
		return nil, err
	}
	bound.Params = scope.params
	for part := range scope.shape {
		bound.Shape ^= xxhash.Sum64String(part)
	}
	return bound, nil
}

func (b *binder) statement(s syntax.Statement) (*Statement, error) {
	switch s := s.(type) {
	case *syntax.Query:
		r, err := b.query(s, nil)
		if err != nil {
			return nil, err
		}
		bound := &Statement{Query: newQuery(r.step, len(r.columns))}
		for i, c := range r.columns {
			bound.Fields = append(bound.Fields, column.Field{Name: c.name, Type: r.step.types[i]})
		}
		return bound, nil
	case *syntax.Insert:
		return b.insert(s)
	case *syntax.Copy:
		return b.copyFrom(s)
	case *syntax.Update:
		return b.change(s.Table, s.Set, s.Where)
	case *syntax.Delete:
		return b.change(s.Table, nil, s.Where)
	default:
		return nil, b.unsupported(s, "", "this is no statement about a stored table's rows")
	}
}

func (b *binder) unsupported(at syntax.Node, hint, format string, args ...any) error {
	return b.script.Errorf(at, hint, format, args...).Coded(sqlstate.FeatureNotSupported)
}

func (b *binder) param(p *syntax.Param) (*expr.Expr, error) {
	if b.stored == nil {
		return nil, b.unsupported(p, "write the value itself", "a query over a stream takes no parameters")
	} else if p.Number < 1 || p.Number > MaxParams {
		return nil, b.script.Errorf(p, "", "there is no parameter $%d: they run from $1 to $%d", p.Number, MaxParams).Coded(sqlstate.UndefinedParameter)
	}
	scope, i := b.stored, p.Number-1
	scope.params = append(scope.params, make([]column.Type, max(0, p.Number-len(scope.params)))...)
	if t := scope.params[i]; t.Kind != column.Null {
		return expr.Argument(i, t), nil
	}
	b.guessed = true
	return expr.Placeholder(func(t column.Type) {
		if scope.params[i].Kind == column.Null {
			scope.params[i] = widened(t)
		}
	}), nil
}

// widened returns the type of a parameter that stands beside a t. It has digits to spare, so
// that 1.234 does not equal the 1.23 of a column.
func widened(t column.Type) column.Type {
	if element, ok := t.Element(); ok {
		return column.ArrayOf(widened(element))
	} else if t.IsNested() {
		return t
	}
	wide := column.Of(t.Kind)
	if t.Kind == column.Decimal {
		wide.Scale = max(t.Scale, min(wide.Scale, wide.Precision-(t.Precision-t.Scale)))
	}
	return wide
}

// storedRelation returns a stored table as a query sees it, or with none, one row of no columns.
func storedRelation(t *stored.Table, indexes []*stored.Index) relation {
	r := relation{step: newStep(rows{table: t, indexes: indexes}, nil, nil), time: operator.NoTime}
	if t == nil {
		return r
	}
	for i, f := range t.Fields {
		r.step.types, r.step.names = append(r.step.types, f.Type), append(r.step.names, f.Name)
		if i < t.Visible {
			r.columns = append(r.columns, relationColumn{name: f.Name})
		}
	}
	return r
}
