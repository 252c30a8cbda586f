package plan

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/internal/suggest"
)

// names binds the expressions of one clause.
type names struct {
	*binder
	input  *relation
	clause string
	// aliases serve for names that the input does not have.
	aliases []item
	// expanded counts the aliases that stand in for the one being bound, if any.
	expanded *int
	// window is the value of the query's window call, if the clause may have one.
	window *expr.Expr
	// groups is set after GROUP BY, where an expression is made of keys and aggregates.
	groups *groups
	// ranking takes a call with OVER, if the clause may have one.
	ranking *ranking
}

func (n *names) items(items []item) (exprs []*expr.Expr, err error) {
	exprs = make([]*expr.Expr, len(items))
	for i, it := range items {
		if exprs[i], err = n.item(it); err != nil {
			return nil, err
		}
	}
	return exprs, nil
}

func (n *names) item(it item) (*expr.Expr, error) {
	if it.expr == nil {
		return n.column(it.column, it.at)
	}
	return n.bind(it.expr)
}

func (n *names) condition(e syntax.Expr) (*expr.Expr, error) {
	bound, err := n.bind(e)
	if err != nil {
		return nil, err
	}
	if kind := bound.Type().Kind; kind != column.Bool && kind != column.Null {
		return nil, n.script.Errorf(e, "compare it with something", "%s needs a BOOLEAN, and this is %s", n.clause, bound.Type()).Coded(sqlstate.DatatypeMismatch)
	}
	return expr.Cast(bound, column.Of(column.Bool), false)
}

func (n *names) bind(e syntax.Expr) (*expr.Expr, error) {
	if n.groups != nil {
		if key := n.groups.key(e); key != nil {
			return key, nil
		}
	}
	switch e := e.(type) {
	case *syntax.Literal:
		literal, err := Literal(e)
		return literal, n.placed(e, err)
	case *syntax.Param:
		return n.param(e)
	case *syntax.Ref:
		return n.ref(e)
	case *syntax.Field:
		of, err := n.bind(e.Of)
		if err != nil {
			return nil, err
		}
		return n.fields(of, e.Name)
	case *syntax.Cast:
		of, err := n.bind(e.Of)
		if err != nil {
			return nil, err
		}
		cast, err := expr.Cast(of, e.To, e.Try)
		return cast, n.placed(e, err)
	case *syntax.Call:
		return n.call(e)
	default:
		return nil, n.script.Errorf(e, "", "this is not an expression")
	}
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

func (b *binder) placed(at syntax.Node, err error) error { return catalog.Placed(b.script, at, err) }

func (n *names) ref(ref *syntax.Ref) (*expr.Expr, error) {
	table, name, fields := n.input.split(ref)
	var bound *expr.Expr
	i, err := n.resolve(n.input, table, name, len(fields) > 0)
	if err == nil {
		bound, err = n.column(i, ref.Span)
	}
	if err != nil && table == "" {
		if alias, ok := n.alias(ref); ok {
			bound, err = n.expand(alias, ref)
		}
	}
	if err != nil {
		return nil, err
	}
	return n.fields(bound, fields...)
}

func (n *names) column(i int, at syntax.Span) (*expr.Expr, error) {
	bound := n.input.step.column(i)
	if n.groups == nil {
		return bound, nil
	}
	if key := n.groups.find(bound); key != nil {
		return key, nil
	}
	name := n.input.columns[i].name
	return nil, n.script.Errorf(at, "add it to GROUP BY, or write an aggregate such as MAX("+name+")", "the column %q is neither grouped nor aggregated", name).
		Coded(sqlstate.GroupingError)
}

func (n *names) fields(of *expr.Expr, fields ...syntax.Name) (*expr.Expr, error) {
	for _, field := range fields {
		switch {
		case of.Type().Kind != column.Window:
			var err error
			if of, err = expr.Field(of, field.Text); err != nil {
				return nil, n.placed(field, err)
			}
		case sameName(field.Text, "start"):
			of = expr.WindowStart(of)
		case sameName(field.Text, "end"):
			of = expr.WindowEnd(of)
		default:
			return nil, n.script.Errorf(field, "its fields are start and end", "a window has no field %q", field.Text)
		}
	}
	return of, nil
}

func isAggregate(call *syntax.Call) bool {
	return call.Over == nil && slices.Contains(aggregateNames, call.Name.Text)
}

// findCall returns the first call in e for which match is true, or nil.
func findCall(e syntax.Expr, match func(*syntax.Call) bool) (found *syntax.Call) {
	syntax.Walk(e, func(e syntax.Expr) bool {
		if call, ok := e.(*syntax.Call); ok && found == nil && match(call) {
			found = call
		}
		return found == nil
	})
	return found
}

func (it item) aggregates() bool { return findCall(it.expr, isAggregate) != nil }

func (n *names) call(call *syntax.Call) (*expr.Expr, error) {
	name := strings.ToUpper(call.Name.Text)
	switch {
	case call.Over != nil || isRank(call):
		return n.over(call)
	case call.Order != nil && !isAggregate(call):
		return nil, n.unsupported(call, "remove it", "%s takes no ORDER BY", name)
	case isAggregate(call) && n.groups != nil:
		return n.groups.aggregate(call)
	case isAggregate(call):
		return nil, n.script.Errorf(call, "aggregates go in the select list or in HAVING; a subquery lets you go on from them", "%s cannot stand in %s", name, n.clause).
			Coded(sqlstate.GroupingError)
	case isWindow(call) && n.window != nil:
		return n.window, nil
	case isWindow(call):
		return nil, n.script.Errorf(call, "a window goes in the select list or in GROUP BY", "%s cannot stand in %s", name, n.clause)
	}
	// The name goes first, since the arguments of an aggregate that there is not would be blamed for not being grouped.
	if _, registered := n.library.Functions[call.Name.Text]; !registered && !expr.IsBuiltIn(call.Name.Text) {
		_, err := n.function(call.Name, nil)
		if e, ok := errors.AsType[*expr.Error](err); ok && e.Unknown {
			return nil, n.script.Errorf(call.Name, n.unknownFunctionHint(call.Name.Text, e.Hint), "%s", e.Message).Coded(sqlstate.UndefinedFunction)
		}
	}
	args := make([]*expr.Expr, len(call.Args))
	for i, arg := range call.Args {
		var err error
		if args[i], err = n.bind(arg); err != nil {
			return nil, err
		}
	}
	bound, err := n.function(call.Name, args)
	if call.Star || call.Distinct || call.Filter != nil {
		return nil, n.script.Errorf(call, listing("aggregates", aggregateNames), "%s is not an aggregate, so it takes no *, DISTINCT or FILTER", name)
	}
	return bound, n.placed(call, err)
}

func (b *binder) unknownFunctionHint(name, otherwise string) string {
	if kind, part, _ := strings.Cut(name, "_"); windowKinds[kind] != "" {
		return "name the window, as in " + strings.ToUpper(kind) + "(…) AS w, and write w." + part
	} else if name == "proctime" {
		return "a lookup join needs no such column, and windows and de-duplication go by the WATERMARK's; for the clock, write now()"
	}
	return suggest.Hint(name, slices.Concat(slices.Sorted(maps.Keys(b.library.Functions)), []string{"tumble", "hop", "session"}, aggregateNames), otherwise)
}
