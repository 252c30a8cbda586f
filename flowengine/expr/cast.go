package expr

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/internal/sqlstate"
)

// Cast converts e to a type. A value that does not convert is a fault, or NULL if
// try is set. A string literal that does not convert is an error at once.
func Cast(e *Expr, to column.Type, try bool) (*Expr, error) {
	if e.settle != nil && to.Kind != column.Null {
		e.settle(to)
	}
	switch {
	case e.untyped && !try:
		return parseLiteral(e.value.Text(0), to)
	case e.typ == to && !e.untyped:
		return e, nil
	}
	k := castKernel(e.typ, to, try)
	if k.run == nil {
		return nil, &Error{Message: fmt.Sprintf("cannot cast %s to %s", e.typ, to), Hint: conversionHint(e.typ, to), Code: sqlstate.DatatypeMismatch}
	}
	name, args := "cast", []*Expr{e}
	if try {
		name, k.lenient = "try_cast", true
	}
	return newCall(name, args, k.safeIf(try).apply(to, parameters(args)...)), nil
}

func parseLiteral(text []byte, to column.Type) (*Expr, error) {
	v := column.NewVector(to)
	if err := v.AppendParsed(text); err != nil {
		return nil, &Error{
			Message: fmt.Sprintf("cannot cast %s to %s: %v", quoteValue(string(text)), to, err),
			Hint:    literalHint(to),
			Code:    to.ParseCode(err),
		}
	}
	return Constant(v), nil
}

func literalHint(t column.Type) string {
	switch t.Kind {
	case column.Bool:
		return "write TRUE or FALSE"
	case column.Timestamp:
		return "write a timestamp such as '2026-03-01 10:00:00'"
	case column.Date:
		return "write a date such as '2026-03-01'"
	case column.Interval:
		return "write an interval such as '2 seconds' or '1 day 02:00:00'"
	case column.Window:
		return windowHint
	case column.Time:
		return "write a time of day such as '10:00:00'"
	case column.Bytes:
		return `write bytes in hexadecimal, such as '\x00ff'`
	case column.JSON:
		return `write JSON such as '{"a": 1}', or '"text"' for a string`
	case column.Array:
		return "write an array such as ARRAY[1, 2] or '{1,2}'"
	case column.Struct:
		return `write a struct such as {'a': 1} or '{"a": 1}'`
	default:
		return fmt.Sprintf("write a number that fits %s", t)
	}
}

const windowHint = "use the window's start or end, as in w.start"

// conversionHint says how to bring two types together.
func conversionHint(a, b column.Type) string {
	if a.Kind != column.Text && (b.Kind == column.Text || b.IsNumber()) {
		a, b = b, a
	}
	switch {
	case a.Kind == column.Window || b.Kind == column.Window:
		return windowHint
	case a.IsNumber() && isInstant(b):
		return "to_timestamp(n) and to_timestamp_millis(n) make a timestamp of a number; epoch(t) and epoch_ms(t) do the reverse"
	case a.IsNumber() && b.Kind == column.Interval:
		return "n * INTERVAL '1' SECOND makes an interval of a number; epoch(i) does the reverse"
	case a.Kind == column.Text && b.Kind == column.JSON:
		return "->> gives text where -> gives JSON; CAST(… AS JSON) reads a text as JSON"
	case a.Kind == column.Struct && b.Kind == column.Struct:
		return "the fields of structs are paired by name or, if they share none and are as many, by position; each pair must convert"
	case canCast(a, b):
		return fmt.Sprintf("to convert the %s, write CAST(… AS %s)", a, b)
	default:
		return fmt.Sprintf("nothing converts between %s and %s; check that these are the values that you meant", a, b)
	}
}

func canCast(from, to column.Type) bool { return castKernel(from, to, false).run != nil }

// castKernel returns the zero kernel if there is no such cast.
func castKernel(from, to column.Type, lenient bool) kernel {
	counts := isExact(from) || from.Kind == column.Bool
	switch {
	case from.Kind == column.Null:
		return kernel{run: fillWithNulls}
	case to.Kind == column.Text:
		return eachText(func(dst []byte, r row) []byte {
			arg := r.n.args[0]
			return arg.out.Format(dst, r.i&arg.mask)
		})
	case from.Kind == column.Text && to.Kind != column.Window:
		return eachRow(func(out *column.Vector, r row) error { return out.AppendParsed(r.text(0)) })
	case to.Kind == column.JSON:
		return eachText(func(dst []byte, r row) []byte { return r.appendJSON(dst, 0) })
	case from.Kind == column.JSON && to.Kind != column.Window:
		return eachRow(func(out *column.Vector, r row) error { return out.AppendFromJSON(r.text(0)) })
	case from.IsNested() && from.Kind == to.Kind:
		return castNested(from, to, lenient)
	case from.Kind == column.Time || to.Kind == column.Time:
		return castTime(from, to)
	case counts && isExact(to):
		return castExact(from, to)
	case counts && to.IsFloat():
		return castExactToFloat(from, to)
	case from.IsFloat() && to.IsFloat():
		return try(func(r row) (float64, error) { return fitFloat(r, r.float(0)) }).safeIf(to == doubleType)
	case from.IsFloat() && to.IsInteger():
		return tryExact(to, func(r row) (column.Int128, error) { return floatToInteger(r.float(0)) })
	case from.IsFloat() && to.Kind == column.Decimal:
		return tryExact(to, func(r row) (column.Int128, error) {
			return floatToDigits(r.float(0), floatBits(from), int(to.Scale))
		})
	case from.IsFloat() && to.Kind == column.Bool:
		return each(func(r row) int64 { return bit(r.float(0) != 0) })
	case isExact(from) && to.Kind == column.Bool:
		return each(func(r row) int64 {
			digits, _ := r.exact(0)
			return bit(sign(digits) != 0)
		})
	case isInstant(from) && isInstant(to):
		return castInstant(from, to)
	default:
		return kernel{}
	}
}

func fillWithNulls(n *node) {
	for range n.rows {
		n.out.AppendNull()
	}
}

// relabel gives the values of its argument another type, and copies nothing.
var relabel = kernel{run: func(n *node) {
	from := n.args[0].out
	n.out.Ints, n.out.Wides = from.Ints, from.Wides
}}

func castExact(from, to column.Type) kernel {
	safe := holds(to, from)
	if safe && from.Layout() == to.Layout() && from.Scale == to.Scale {
		return relabel
	}
	return tryExact(to, func(r row) (column.Int128, error) {
		digits, scale := r.exact(0)
		return orOverflow(rescale(digits, int(to.Scale)-scale, nearest))
	}).safeIf(safe)
}

func castExactToFloat(from, to column.Type) kernel {
	if from.Layout() == column.Ints {
		if to == doubleType {
			return each(func(r row) float64 { return float64(r.int(0)) })
		}
		return each(func(r row) float64 { return float64(float32(r.int(0))) })
	}
	// The quotient of two doubles that are exact is correctly rounded.
	const exactDigits, exactPower = 15, 22
	divides, divisor := to == doubleType && from.Scale <= exactPower, math.Pow10(int(from.Scale))
	return each(func(r row) float64 {
		if digits := r.wide(0); divides && digits.Fits(exactDigits) {
			return float64(int64(digits.Lo)) / divisor
		}
		r.n.scratch = r.n.args[0].out.Format(r.n.scratch[:0], r.i)
		value, _ := strconv.ParseFloat(string(r.n.scratch), floatBits(to)) // 38 digits fit even a REAL.
		return value
	})
}

func floatBits(t column.Type) int {
	if t.Kind == column.Float32 {
		return 32
	}
	return 64
}

// fitFloat rounds x to the kernel's result type. An infinity that no argument
// brought with it is an overflow.
func fitFloat(r row, x float64) (float64, error) {
	if r.result().Kind == column.Float32 {
		x = float64(float32(x))
	}
	if !math.IsInf(x, 0) {
		return x, nil
	}
	for i := range r.n.args {
		if math.IsInf(r.float(i), 0) {
			return x, nil
		}
	}
	return 0, errOverflow
}

func floatToInteger(x float64) (column.Int128, error) {
	x = math.RoundToEven(x)
	size := math.Abs(x)
	return orOverflow(negateIf(x < 0, column.Int128{Lo: uint64(size)}), size < 1<<64)
}

// floatToDigits converts the shortest decimal that reads back as x, so that 0.1
// gives 0.1 at any scale.
func floatToDigits(x float64, bits, scale int) (column.Int128, error) {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return column.Int128{}, errOverflow
	}
	var buffer [32]byte
	mantissa, exponent, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], math.Abs(x), 'e', -1, bits), []byte("e"))
	shift, _ := strconv.Atoi(string(exponent))
	digits := int64(mantissa[0] - '0')
	for _, digit := range bytes.TrimPrefix(mantissa[1:], []byte(".")) {
		digits, shift = digits*10+int64(digit-'0'), shift-1
	}
	return orOverflow(rescale(negateIf(x < 0, column.Wide(digits)), shift+scale, nearest))
}

func castInstant(from, to column.Type) kernel {
	switch {
	case from.Kind == column.Date:
		return each(func(r row) int64 { return r.int(0) * column.Day })
	case to.Kind == column.Date:
		return each(func(r row) int64 { return floorDiv(r.int(0), column.Day) })
	case to.Precision >= from.Precision:
		return relabel
	default:
		step := int64(column.Pow10(column.MaxTimestampPrecision - int(to.Precision)).Lo)
		return each(func(r row) int64 { return column.Floor(r.int(0), step) })
	}
}

// Assignable reports whether e converts to a column's type without a CAST being written.
func (e *Expr) Assignable(to column.Type) bool {
	return e.isPliable() || assignable(e.typ, to)
}

func assignable(from, to column.Type) bool {
	if from.IsNested() && from.Kind == to.Kind {
		return assignableParts(from, to)
	}
	return from == to || from.Kind == column.Null || to.Kind == column.Text || from == jsonType && to.IsNested() || from.IsNumber() && to.IsNumber() || isInstant(from) && isInstant(to)
}
