package catalog

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/sqlstate"
)

// A Binder gives an expression its meaning over the Fields of input. clause says where it stands,
// for errors. It is the planner's, which builds on this package.
type Binder func(script *syntax.Script, e syntax.Expr, clause string, input *Table) (*expr.Expr, error)

// A DEFAULT may read the clock, and a partition key the row.
const (
	forDefault   = "a DEFAULT"
	forPartition = "a partition key"
	forGenerated = "a generated column"
)

// bind binds one of the definition's expressions, if all its parts may stand in the clause.
func (t *Table) bind(e syntax.Expr, clause string, input *Table) (_ *expr.Expr, err error) {
	syntax.Walk(e, func(part syntax.Expr) bool {
		err = cmp.Or(err, t.checkPart(part, clause))
		return err == nil
	})
	if err != nil {
		return nil, err
	}
	return t.binder(t.script, e, clause, input)
}

func (t *Table) checkPart(e syntax.Expr, clause string) error {
	switch e := e.(type) {
	case *syntax.Param:
		return t.invalid(e, "write the value", "this cannot stand in %s", clause)
	case *syntax.Ref:
		switch {
		case clause == forDefault:
			return t.script.Errorf(e, "write a constant or now(); text goes in 'single quotes'", "a DEFAULT cannot read a column").Coded(sqlstate.FeatureNotSupported)
		case clause == forGenerated && t.generates(e.Parts[0].Text):
			return t.invalid(e, "write its expression again", "a generated column cannot read a generated one, which %s is", e.Parts[0].Text)
		case clause == forPartition && len(e.Parts) > 1:
			return t.invalid(e, "name one of the table's own columns", "a name with a dot cannot stand in %s", clause)
		}
	case *syntax.Call:
		if clause == forPartition && len(e.Args) == 0 && readsClock(e.Name.Text) {
			return t.invalid(e, "keep the time in a column with DEFAULT now(), and use that", "a partition key cannot read the clock: a row must always have the same one")
		}
	}
	return nil
}

// readsClock reports whether a function with no arguments is not a constant.
func readsClock(function string) bool {
	call, err := expr.Call(function)
	if err != nil {
		return false
	}
	_, constant := call.AsConstant()
	return !constant
}

// Placed gives an error of package expr its place in a script.
func Placed(script *syntax.Script, at syntax.Node, err error) error {
	if e, ok := errors.AsType[*expr.Error](err); ok {
		return script.Errorf(at, e.Hint, "%s", e.Message).Coded(cmp.Or(e.Code, sqlstate.UndefinedFunction))
	}
	return err
}

// Assigned converts a value for a column, by the casts that PostgreSQL makes unasked.
func Assigned(script *syntax.Script, e *expr.Expr, to column.Field, at syntax.Node) (*expr.Expr, error) {
	if !e.Assignable(to.Type) {
		return nil, script.Errorf(at, fmt.Sprintf("to convert it, write CAST(… AS %s)", to.Type), "%s is of type %s, and this is %s", to.Name, to.Type, e.Type()).
			Coded(sqlstate.DatatypeMismatch)
	}
	cast, err := expr.Cast(e, to.Type, false)
	return cast, Placed(script, at, err)
}

// invalid returns an error in how the table is divided or filled.
func (t *Table) invalid(at syntax.Node, hint, format string, args ...any) error {
	return t.script.Errorf(at, hint, format, args...).Coded(sqlstate.InvalidObjectDefinition)
}

// defaultOf returns a column's, or nil.
func (t *Table) defaultOf(def syntax.ColumnDef) (*expr.Expr, error) {
	if def.Default == nil {
		return nil, nil
	}
	e, err := t.bind(def.Default, forDefault, t)
	if err == nil {
		e, err = expr.Cast(e, def.Type, false)
	}
	return e, Placed(t.script, def.Default, err)
}
