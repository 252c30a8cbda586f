package expr

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/internal/sqlstate"
)

var (
	errOverflow       = errors.New("overflow")
	errDivisionByZero = errors.New("division by zero")
)

// Fault is a row that could not be computed.
type Fault struct {
	Row   int32
	at    *node
	cause error
}

// Reason names the cause and the values. It is valid until the program's next Eval.
func (f Fault) Reason() string {
	in, to := f.at.call, f.at.expr.typ
	value := func(arg int) string { return in.describe(arg, int(f.Row), f.at.program.args) }
	cause, overflow := f.cause.Error(), errors.Is(f.cause, errOverflow)
	if overflow {
		cause = family(to) + " overflow"
	}
	if in.call.name == "cast" {
		return fmt.Sprintf("cannot cast %s to %s: %s", value(0), to, cause)
	}
	call := Expr{name: in.call.name}
	for i, arg := range in.call.args {
		call.args = append(call.args, Column(i, arg.typ))
	}
	if overflow {
		return fmt.Sprintf("%s: %s does not fit %s", cause, call.Format(value), to)
	}
	return cause + ": " + call.Format(value)
}

// Code returns the fault's SQLSTATE.
func (f Fault) Code() sqlstate.Code {
	switch {
	case errors.Is(f.cause, errDivisionByZero):
		return sqlstate.DivisionByZero
	case errors.Is(f.cause, errOverflow):
		return sqlstate.NumericValueOutOfRange
	case errors.Is(f.cause, errNoCode):
		return sqlstate.UndefinedFunction
	case f.at.call.call.name == "cast":
		return f.at.expr.typ.ParseCode(f.cause)
	default:
		return sqlstate.DataException
	}
}

// describe spells the value that an argument has in a row.
func (f *frame) describe(arg, row int, given *Arguments) string {
	v, index := f.call.args[arg].value, 0
	if n := f.args[arg]; n != nil {
		v, index = n.out, row&n.mask
	} else if i, ok := f.call.args[arg].AsArgument(); ok {
		v = given.Values[i]
	}
	switch {
	case v == nil || v.Nulls.Has(index):
		return "NULL"
	case v.Type.IsNumber() || v.Type.Kind == column.Bool:
		return string(v.Format(nil, index))
	default:
		return quoteValue(string(v.Format(nil, index)))
	}
}

// quoteValue quotes a text for a message, or its beginning if it is long.
func quoteValue(text string) string {
	const longest = 60
	if short := fmt.Sprintf("%.*s", longest, text); short != text {
		return strconv.Quote(short + "…")
	}
	return strconv.Quote(text)
}

func family(t column.Type) string {
	switch {
	case t.IsInteger():
		return "integer"
	case t.IsFloat():
		return "floating-point"
	case t.Kind == column.Decimal:
		return "decimal"
	default:
		return "time"
	}
}

// fail faults a row, unless it is NULL, in which case its operands meant nothing.
func (n *node) fail(row int, cause error) {
	switch {
	case n.out.Nulls.Has(row):
	case n.expr.kernel.lenient:
		n.out.Nulls.Set(row)
	default:
		n.record(Fault{Row: int32(row), at: n, cause: cause})
	}
}

func (n *node) record(f Fault) {
	n.faults = append(n.faults, f)
	n.faulted.Set(int(f.Row))
	n.out.Nulls.Set(int(f.Row))
}
