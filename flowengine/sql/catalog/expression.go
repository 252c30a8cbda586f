package catalog

import (
	"errors"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/sqlstate"
)

// A definition's expression has only built-in functions, since every node must compute it for
// as long as the table lasts. A DEFAULT may read the clock, and a partition key the row.
type expressionUse string

const (
	forDefault   expressionUse = "a DEFAULT"
	forPartition expressionUse = "a partition key"
)

func (t *Table) bind(e syntax.Expr, use expressionUse) (bound *expr.Expr, err error) {
	switch e := e.(type) {
	case *syntax.Literal:
		bound, err = Literal(e)
	case *syntax.Ref:
		return t.bindRef(e, use)
	case *syntax.Cast:
		if bound, err = t.bind(e.Of, use); err == nil {
			bound, err = expr.Cast(bound, e.To, e.Try)
		}
	case *syntax.Call:
		bound, err = t.bindCall(e, use)
	default:
		return nil, t.invalid(e, "write the value", "this cannot stand in %s", use)
	}
	return bound, t.placed(e, err)
}

// Literal returns one as an expression.
func Literal(l *syntax.Literal) (*expr.Expr, error) {
	switch l.Kind {
	case syntax.BoolLiteral:
		return expr.Bool(l.Text == "true"), nil
	case syntax.NumberLiteral:
		return expr.Number(l.Text)
	case syntax.StringLiteral:
		return expr.String(l.Text), nil
	default:
		return expr.Null(), nil
	}
}

// placed gives an error of package expr its place in the script.
func (t *Table) placed(at syntax.Node, err error) error {
	e, ok := errors.AsType[*expr.Error](err)
	if !ok {
		return err
	}
	code := e.Code
	if code == "" {
		code = sqlstate.UndefinedFunction
	}
	return t.script.Errorf(at, e.Hint, "%s", e.Message).Coded(code)
}

// invalid returns an error in how the table is divided or filled.
func (t *Table) invalid(at syntax.Node, hint, format string, args ...any) error {
	return t.script.Errorf(at, hint, format, args...).Coded(sqlstate.InvalidObjectDefinition)
}

func (t *Table) bindRef(ref *syntax.Ref, use expressionUse) (*expr.Expr, error) {
	if use == forDefault {
		return nil, t.script.Errorf(ref, "write a constant or now(); text goes in 'single quotes'", "a DEFAULT cannot read a column").Coded(sqlstate.FeatureNotSupported)
	} else if len(ref.Parts) > 1 {
		return nil, t.invalid(ref, "name one of the table's own columns", "a name with a dot cannot stand in %s", use)
	}
	i, err := t.column(ref.Parts[0], "name one of the table's columns")
	if err != nil {
		return nil, err
	}
	return expr.Column(i, t.Fields[i].Type), nil
}

func (t *Table) bindCall(call *syntax.Call, use expressionUse) (_ *expr.Expr, err error) {
	if call.Star || call.Distinct || call.Filter != nil {
		return nil, t.invalid(call, "remove it", "an aggregate cannot stand in %s", use)
	}
	args := make([]*expr.Expr, len(call.Args))
	for i, arg := range call.Args {
		if args[i], err = t.bind(arg, use); err != nil {
			return nil, err
		}
	}
	bound, err := expr.Call(call.Name.Text, args...)
	if err != nil {
		return nil, err
	}
	if _, constant := bound.AsConstant(); use == forPartition && len(args) == 0 && !constant {
		return nil, t.invalid(call, "keep the time in a column with DEFAULT now(), and use that", "a partition key cannot read the clock: a row must always have the same one")
	}
	return bound, nil
}

// defaultOf returns a column's, or nil.
func (t *Table) defaultOf(def syntax.ColumnDef) (*expr.Expr, error) {
	if def.Default == nil {
		return nil, nil
	}
	e, err := t.bind(def.Default, forDefault)
	if err == nil {
		e, err = expr.Cast(e, def.Type, false)
	}
	return e, t.placed(def.Default, err)
}

// hasTwins reports whether two values of a type can be one key, and yet differ to a function.
func hasTwins(t column.Type) bool { return t.IsFloat() || t.Kind == column.Interval }
