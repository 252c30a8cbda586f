package plan

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/sqlstate"
)

// aggregateForm is how a name in SQL comes to an operator.Aggregate.
type aggregateForm struct {
	// of is the operator's function, if that has another name, and usage the arguments, if they are more than one value.
	of, usage string
	summary   string
	second    secondArgument
	// floats has numbers converted to DOUBLE, and texts all values to VARCHAR.
	floats, texts bool
	// ordered says that it takes ORDER BY, and last that it is read from the end.
	ordered, last bool
	// nulls says that it does not skip them.
	nulls bool
}

type secondArgument uint8

const (
	nothing secondArgument = iota
	// aFraction may also be the only argument, with the value in WITHIN GROUP.
	aFraction
	oneHalf
	aSeparator
	anOrder
)

var aggregateForms = map[string]aggregateForm{
	"count":    {summary: "The number of values. `COUNT(*)` counts rows."},
	"sum":      {summary: "Their sum: a `DECIMAL(38, s)` of integers and decimals, a `DOUBLE` of floats, or an `INTERVAL`."},
	"avg":      {summary: "Their mean, as a `DOUBLE` or an `INTERVAL`."},
	"min":      {summary: "The least."},
	"max":      {summary: "The greatest."},
	"bool_and": {summary: "Whether all are true."},
	"bool_or":  {summary: "Whether any is true."},

	"var_samp":    {floats: true, summary: "The variance of a sample, which is NULL of one value."},
	"var_pop":     {floats: true, summary: "The variance of a population."},
	"stddev_samp": {floats: true, summary: "The square root of `VAR_SAMP`."},
	"stddev_pop":  {floats: true, summary: "The square root of `VAR_POP`."},

	"median":            {of: "percentile_cont", second: oneHalf, floats: true, summary: "`PERCENTILE_CONT` at 0.5."},
	"percentile_cont":   {usage: "x, fraction", second: aFraction, floats: true, summary: "The number, timestamp or interval at a fraction of the way from the least to the greatest, between two if need be."},
	"percentile_disc":   {usage: "x, fraction", second: aFraction, summary: "The first value that has at least that fraction of them at or below it."},
	"approx_percentile": {usage: "x, fraction", second: aFraction, floats: true, summary: "`PERCENTILE_DISC` of numbers: exact up to 256, and beyond that a DDSketch, within 1% of the true value if that is finite."},
	"approx_distinct":   {summary: "`COUNT(DISTINCT x)`: exact up to 2,048, and beyond that a HyperLogLog of 16 KiB, with a standard error of 0.81%."},

	"first_value": {ordered: true, summary: "The value with the earliest event time."},
	"last_value":  {of: "first_value", ordered: true, last: true, summary: "The value with the latest event time."},
	"min_by":      {of: "first_value", usage: "x, y", second: anOrder, summary: "The x of the row with the least y."},
	"max_by":      {of: "first_value", usage: "x, y", second: anOrder, last: true, summary: "The x of the row with the greatest y."},
	"array_agg":   {ordered: true, nulls: true, summary: "The values as an array, with their NULLs."},
	"string_agg":  {usage: "x[, separator]", second: aSeparator, texts: true, ordered: true, summary: "The values as text, with a constant between them, which is a comma by default."},
}

var aggregateAliases = map[string]string{
	"every": "bool_and", "variance": "var_samp", "stddev": "stddev_samp", "quantile_cont": "percentile_cont", "quantile_disc": "percentile_disc",
	"approx_quantile": "approx_percentile", "approx_count_distinct": "approx_distinct", "arg_min": "min_by", "arg_max": "max_by", "listagg": "string_agg",
}

var aggregateNames = slices.Concat(slices.Sorted(maps.Keys(aggregateForms)), slices.Sorted(maps.Keys(aggregateAliases)))

// AggregateDoc describes an aggregate function.
type AggregateDoc struct {
	Name, Usage, Summary string
	Aliases              []string
}

// Aggregates lists them all, by name.
func Aggregates() (docs []AggregateDoc) {
	for _, name := range slices.Sorted(maps.Keys(aggregateForms)) {
		doc := AggregateDoc{Name: name, Usage: aggregateForms[name].written(name), Summary: aggregateForms[name].summary}
		doc.Aliases = slices.DeleteFunc(slices.Sorted(maps.Keys(aggregateAliases)), func(alias string) bool { return aggregateAliases[alias] != name })
		docs = append(docs, doc)
	}
	return docs
}

func (f aggregateForm) written(name string) string {
	arguments := cmp.Or(f.usage, "x")
	if f.ordered {
		arguments += " [ORDER BY …]"
	}
	return strings.ToUpper(name) + "(" + arguments + ")"
}

// aggregating is a call of an aggregate, being bound.
type aggregating struct {
	*groups
	names
	aggregateForm
	call *syntax.Call
	operator.Aggregate
}

// aggregate returns the column that has a call's result.
func (g *groups) aggregate(call *syntax.Call) (*expr.Expr, error) {
	name := cmp.Or(aggregateAliases[call.Name.Text], call.Name.Text)
	a := &aggregating{groups: g, names: g.rows, aggregateForm: aggregateForms[name], call: call}
	a.clause, a.Func, a.Arg, a.Guard = "another aggregate", cmp.Or(a.of, name), operator.NoArg, operator.NoArg
	if err := a.bindAll(); err != nil {
		return nil, err
	}
	result, ok := a.Type()
	if !ok {
		hint := "CAST it to a number"
		if strings.HasPrefix(a.Func, "bool_") {
			hint = "compare it with something"
		}
		return nil, a.script.Errorf(call, hint, "%s cannot take %s", a.shown(), a.ArgType).Coded(sqlstate.UndefinedFunction)
	}
	i := slices.IndexFunc(g.calls, func(other operator.Aggregate) bool { return reflect.DeepEqual(other, a.Aggregate) })
	if i < 0 {
		i, g.calls, g.callNames = len(g.calls), append(g.calls, a.Aggregate), append(g.callNames, a.label(call))
	}
	return expr.Column(g.keys+2+i, result), nil
}

func (a *aggregating) shown() string { return strings.ToUpper(a.call.Name.Text) }

// parts returns the value, the second argument and the order, wherever they were written. Each may be missing.
func (a *aggregating) parts() (value, second syntax.Expr, order []syntax.OrderKey, err error) {
	call, args := a.call, a.call.Args
	if order = call.Order; call.Within && a.second == aFraction && len(args) == 1 && len(order) == 1 {
		args = []syntax.Expr{order[0].Expr, args[0]}
	} else if order != nil && !a.ordered {
		return nil, nil, nil, a.script.Errorf(call, "write "+a.written(call.Name.Text), "%s takes no ORDER BY here", a.shown())
	}
	switch {
	case call.Star && a.Func == "count" && !call.Distinct:
		return nil, nil, nil, nil
	case len(args) == 1 && a.second != aFraction && a.second != anOrder:
		return args[0], nil, order, nil
	case len(args) == 2 && a.second == anOrder:
		return args[0], nil, []syntax.OrderKey{{Expr: args[1]}}, nil
	case len(args) == 2 && a.second != nothing && a.second != oneHalf:
		return args[0], args[1], order, nil
	case a.usage == "":
		return nil, nil, nil, a.script.Errorf(call, "write "+a.shown()+"(column)", "%s takes one argument", a.shown()).Coded(sqlstate.UndefinedFunction)
	default:
		return nil, nil, nil, a.script.Errorf(call, "write "+a.written(call.Name.Text), "%s has the wrong arguments", a.shown()).Coded(sqlstate.UndefinedFunction)
	}
}

func (a *aggregating) bindAll() error {
	value, second, order, err := a.parts()
	if err != nil {
		return err
	} else if err := a.bindConstant(second); err != nil {
		return err
	}
	var arg, guard *expr.Expr
	if value != nil {
		if arg, err = a.bindValue(value); err != nil {
			return err
		}
	}
	if a.call.Filter != nil {
		rows := a.names
		rows.clause = "FILTER"
		if guard, err = rows.condition(a.call.Filter); err != nil {
			return err
		}
		arg = cmp.Or(arg, expr.Bool(true))
	}
	if arg == nil {
		return nil
	} else if a.second == anOrder {
		known, err := a.bind(&syntax.Call{Span: a.call.Span, Name: syntax.Name{Text: "is null"}, Args: []syntax.Expr{order[0].Expr}})
		if err != nil {
			return err
		}
		known, _ = expr.Call("not", known) // It is a boolean.
		guard = and([]*expr.Expr{cmp.Or(guard, expr.Bool(true)), known})
	}
	// What a FILTER leaves out becomes NULL, and so is neither computed nor aggregated.
	input := func(e *expr.Expr) int {
		if guard != nil {
			e, _ = expr.Call("case", guard, e) // NULL combines with any type.
		}
		return a.groups.input(e, a.label(a.call))
	}
	a.Arg, a.ArgType = input(arg), arg.Type()
	a.Guard, a.Distinct = a.Arg, a.call.Distinct && a.Func != "min" && a.Func != "max"
	if a.nulls && guard == nil {
		a.Guard = operator.NoArg
	} else if a.nulls {
		a.Guard = input(expr.Bool(true))
	}
	return a.bindOrder(value, order, input)
}

func (a *aggregating) bindValue(value syntax.Expr) (*expr.Expr, error) {
	arg, err := a.bind(value)
	switch {
	case err != nil:
		return nil, err
	case a.floats && (arg.Type().IsNumber() || arg.Type().Kind == column.Null):
		arg, err = expr.Cast(arg, column.Of(column.Float64), false)
	case a.texts:
		arg, err = expr.Cast(arg, column.Of(column.Text), false)
	}
	return arg, a.placed(value, err)
}

func (a *aggregating) bindConstant(e syntax.Expr) error {
	switch a.second {
	case oneHalf:
		a.Fraction = 0.5
	case aSeparator:
		a.Separator = ","
	}
	if e == nil {
		return nil
	}
	to, what := column.Of(column.Float64), "a constant from 0 to 1, such as 0.95"
	if a.second == aSeparator {
		to, what = column.Of(column.Text), "a constant, such as ', '"
	}
	bound, err := a.bind(e)
	if err != nil {
		return err
	}
	if bound, err = expr.Cast(bound, to, true); err == nil {
		switch v, ok := bound.AsConstant(); {
		case !ok || v.Nulls.Has(0):
		case a.second == aSeparator:
			a.Separator = string(v.Text(0))
			return nil
		case v.Floats[0] >= 0 && v.Floats[0] <= 1:
			a.Fraction = v.Floats[0]
			return nil
		}
	}
	return a.script.Errorf(e, "write "+a.written(a.call.Name.Text), "this argument of %s must be %s", a.shown(), what).Coded(sqlstate.InvalidParameterValue)
}

// bindOrder gives the call an order that depends on nothing but its rows: that which was
// written, or else that of event time, and among rows that tie, that of the values.
func (a *aggregating) bindOrder(value syntax.Expr, written []syntax.OrderKey, input func(*expr.Expr) int) error {
	own := SortKey{Column: a.Arg}
	if a.second == aFraction || a.second == oneHalf {
		if own.Descending = written != nil && written[0].Descending; own.Descending && a.Func == "approx_percentile" {
			own.Descending, a.Fraction = false, 1-a.Fraction
		}
		a.Order = []SortKey{own}
		return nil
	} else if !a.ordered && a.second != anOrder {
		return nil
	}
	for _, key := range written {
		bind := a.bind
		if a.label(key.Expr) == a.label(value) && a.Distinct {
			bind = a.bindValue
		}
		e, err := bind(key.Expr)
		if err != nil {
			return err
		}
		by := SortKey{Column: input(e), Descending: key.Descending, NullsFirst: key.NullsFirst}
		if a.Order = append(a.Order, by); a.Distinct && by.Column != a.Arg {
			return a.script.Errorf(key.Expr, "remove DISTINCT, or order by the argument", "with DISTINCT, %s can be ordered only by its argument", a.shown()).Coded(sqlstate.InvalidColumnReference)
		}
	}
	if r := a.names.input; written == nil && !a.Distinct && r.time != operator.NoTime {
		a.Order = []SortKey{{Column: a.groups.input(r.step.column(r.time), r.step.names[r.time]), NullsFirst: a.last}}
	} else if written == nil && a.Func == "first_value" {
		return a.script.Errorf(a.call, "write "+a.shown()+"(x ORDER BY y), or give the table a WATERMARK", "%s goes by event time, and these rows have none", a.shown())
	}
	a.Order = append(a.Order, own)
	for i, key := range a.Order {
		a.Order[i].Descending, a.Order[i].NullsFirst = key.Descending != a.last, key.NullsFirst != a.last
	}
	return nil
}
