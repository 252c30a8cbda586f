package expr

import (
	"math"
	"slices"

	"github.com/weirstream/weir/flowengine/column"
)

func arithmeticOperators() []function {
	numbers := func(op operation) []form { return []form{takes(op.bind, aNumber, aNumber)} }
	return []function{
		{
			name: "+", usage: "a + b",
			summary: "The sum of two numbers or intervals, a timestamp, date or time and an interval, or a date and a time or a number of days. A time wraps at midnight.",
			forms:   slices.Concat(numbers(addition), timeAdditions(), clockAdditions()),
		},
		{
			name: "-", usage: "a - b",
			summary: "The reverse of `+`. Two timestamps or times differ by an interval, and two dates by a number of days.",
			forms:   slices.Concat(numbers(subtraction), timeSubtractions(), clockSubtractions()),
		},
		{
			name: "*", usage: "a * b", summary: "The product of two numbers, or of an interval and a number.",
			forms: slices.Concat(numbers(multiplication), intervalMultiplications()),
		},
		{
			name: "/", usage: "a / b", summary: "A number or an interval divided by a number. Integers divide toward zero.",
			forms: append(numbers(division), takes(bindIntervalDivision, anInterval, aDouble)),
		},
		{
			name: "%", aliases: []string{"mod"}, usage: "a % b", summary: "The remainder, which has the sign of a.",
			forms: numbers(remainder),
		},
		{
			name: "neg", usage: "-a", summary: "The opposite of a number or an interval.",
			forms: []form{takes(bindNegation, aNumber), takes(try(negateInterval).gives(intervalType), anInterval)},
		},
	}
}

// operation is a binary operator on numbers, with a kernel for each layout.
type operation struct {
	ints   func(n *node)
	floats func(a, b float64) float64
	wides  func(r row) (column.Int128, error)
	// size returns the digits that a decimal result needs before and after the point.
	size func(a, b column.Type) (whole, scale int)
	// divides is set if a right operand of zero is a fault.
	divides bool
	// truncates is set if two integers give a whole number even as decimals.
	truncates bool
}

var (
	addition = operation{
		ints: addInts, floats: func(a, b float64) float64 { return a + b },
		wides: addDecimals, size: sumSize,
	}
	subtraction = operation{
		ints: subtractInts, floats: func(a, b float64) float64 { return a - b },
		wides: subtractDecimals, size: sumSize,
	}
	multiplication = operation{
		ints: multiplyInts, floats: func(a, b float64) float64 { return a * b },
		wides: multiplyDecimals, size: productSize,
	}
	division = operation{
		ints: divideInts, floats: func(a, b float64) float64 { return a / b },
		wides: divideDecimals, size: quotientSize, divides: true, truncates: true,
	}
	remainder = operation{
		ints: remainderInts, floats: math.Mod,
		wides: remainderDecimals, size: remainderSize, divides: true,
	}
)

func (op operation) bind(b *binder, args []*Expr) *Expr {
	left, right := args[0].typ, args[1].typ
	t, _ := commonType(left, right)
	divisor := knownFloat(b, args[1])
	// A remainder never outgrows its operands, and a quotient only if the divisor is
	// small, or is the -1 that negates the least integer.
	shrinks := op.divides && (!op.truncates && divisor != 0 || divisor >= 1 || divisor < -1)
	switch {
	case t.IsFloat():
		return try(op.computeFloats).safeIf(shrinks).apply(t, b.castAll(args, t)...)
	case t.Layout() == column.Ints:
		return kernel{run: op.ints, traits: canFail}.safeIf(shrinks).apply(t, args...)
	case op.truncates && left.IsInteger() && right.IsInteger():
		return tryExact(t, divideWideIntegers).safeIf(shrinks).apply(t, args...)
	case t.IsInteger():
		return tryExact(t, op.wides).safeIf(shrinks).apply(t, args...)
	}
	whole, scale := op.size(left, right)
	t = decimalOf(whole, scale)
	safe := whole+scale <= column.MaxDecimalPrecision && (!op.divides || divisor != 0)
	return tryExact(t, op.wides).safeIf(safe).apply(t, args...)
}

// knownFloat returns roughly the value of a constant number, or else 0.
func knownFloat(b *binder, e *Expr) float64 {
	if !e.isKnown() {
		return 0
	}
	return b.cast(e, doubleType).value.Floats[0]
}

func (op operation) computeFloats(r row) (float64, error) {
	a, b := r.float(0), r.float(1)
	if op.divides && b == 0 && !math.IsNaN(a) {
		return 0, errDivisionByZero
	}
	return fitFloat(r, op.floats(a, b))
}

func bindNegation(_ *binder, args []*Expr) *Expr {
	t := args[0].typ
	if t.IsFloat() {
		return each(func(r row) float64 { return -r.float(0) }).apply(t, args...)
	}
	if least, _ := exactRange(t); sign(least) == 0 {
		t, _ = commonType(t, column.Of(column.Int8))
	}
	return tryExact(t, func(r row) (column.Int128, error) {
		digits, _ := r.exact(0)
		return digits.Neg(), nil
	}).safeIf(t != args[0].typ || t.Kind == column.Decimal).apply(t, args...)
}

// intRange is the values of an integer type whose layout is Ints.
type intRange struct{ least, span uint64 }

func resultRange(n *node) intRange {
	least, greatest := n.expr.typ.IntegerRange()
	return intRange{least.Lo, greatest.Lo - least.Lo}
}

func (r intRange) excludes(v int64) bool { return uint64(v)-r.least > r.span }

func addInts(n *node) {
	out, a, b := operands[int64, int64](n)
	limits := resultRange(n)
	for i := range out {
		sum := a[i] + b[i]
		out[i] = sum
		if (sum^a[i])&(sum^b[i]) < 0 || limits.excludes(sum) {
			n.fail(i, errOverflow)
		}
	}
}

func subtractInts(n *node) {
	out, a, b := operands[int64, int64](n)
	limits := resultRange(n)
	for i := range out {
		difference := a[i] - b[i]
		out[i] = difference
		if (a[i]^b[i])&(a[i]^difference) < 0 || limits.excludes(difference) {
			n.fail(i, errOverflow)
		}
	}
}

func multiplyInts(n *node) {
	out, a, b := operands[int64, int64](n)
	limits := resultRange(n)
	for i := range out {
		product, ok := multiply64(a[i], b[i]).Int64()
		out[i] = product
		if !ok || limits.excludes(product) {
			n.fail(i, errOverflow)
		}
	}
}

func divideInts(n *node) {
	out, a, b := operands[int64, int64](n)
	limits := resultRange(n)
	for i := range out {
		switch x, y := a[i], b[i]; {
		case y == 0:
			n.fail(i, errDivisionByZero)
		case y == -1 && (x == math.MinInt64 || limits.excludes(-x)):
			n.fail(i, errOverflow)
		default:
			out[i] = x / y
		}
	}
}

func remainderInts(n *node) {
	out, a, b := operands[int64, int64](n)
	for i := range out {
		switch x, y := a[i], b[i]; {
		case y == 0:
			n.fail(i, errDivisionByZero)
		case uint64(x|y) <= math.MaxUint32:
			out[i] = int64(uint32(x) % uint32(y)) // Several times faster on many processors.
		default:
			out[i] = x % y
		}
	}
}
