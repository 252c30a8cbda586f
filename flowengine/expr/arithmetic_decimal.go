package expr

import (
	"math/big"

	"github.com/weirstream/weir/flowengine/column"
)

// Each operation here works in 128 bits, and falls back on math/big only when a
// value on the way to the result has more than 38 digits.

// quotientScale is the least number of places that a decimal quotient has.
const quotientScale = 16

func sumSize(a, b column.Type) (whole, scale int) {
	return max(wholeDigits(a), wholeDigits(b)) + 1, int(max(a.Scale, b.Scale))
}

func productSize(a, b column.Type) (whole, scale int) {
	whole, scale = wholeDigits(a)+wholeDigits(b), int(a.Scale)+int(b.Scale)
	if scale > column.MaxDecimalPrecision {
		scale = int(max(a.Scale, b.Scale))
	}
	return whole, scale
}

func quotientSize(a, b column.Type) (whole, scale int) {
	return wholeDigits(a) + int(b.Scale), max(int(a.Scale), quotientScale)
}

func remainderSize(a, b column.Type) (whole, scale int) {
	return min(wholeDigits(a), wholeDigits(b)), int(max(a.Scale, b.Scale))
}

// aligned returns both operands at the greater of their scales, if they fit.
func (r row) aligned() (a, b column.Int128, ok bool) {
	a, aScale := r.exact(0)
	b, bScale := r.exact(1)
	switch ok = true; {
	case aScale < bScale:
		a, ok = rescale(a, bScale-aScale, nearest)
	case aScale > bScale:
		b, ok = rescale(b, aScale-bScale, nearest)
	}
	return a, b, ok
}

func (r row) computeBig(op func(result, a, b *big.Rat) *big.Rat) (column.Int128, error) {
	return digitsOf(op(new(big.Rat), fraction(r.exact(0)), fraction(r.exact(1))), int(r.result().Scale))
}

// A sum of two 38-digit numbers that wraps still has 39 digits, and so is caught.
func addDecimals(r row) (column.Int128, error) {
	if a, b, ok := r.aligned(); ok {
		return a.Add(b), nil
	}
	return r.computeBig((*big.Rat).Add)
}

func subtractDecimals(r row) (column.Int128, error) {
	if a, b, ok := r.aligned(); ok {
		return a.Add(b.Neg()), nil
	}
	return r.computeBig((*big.Rat).Sub)
}

func multiplyDecimals(r row) (column.Int128, error) {
	a, aScale := r.exact(0)
	b, bScale := r.exact(1)
	if product, ok := multiply(a, b); ok {
		return orOverflow(rescale(product, int(r.result().Scale)-aScale-bScale, nearest))
	}
	return r.computeBig((*big.Rat).Mul)
}

func divideDecimals(r row) (column.Int128, error) {
	a, aScale := r.exact(0)
	b, bScale := r.exact(1)
	if sign(b) == 0 {
		return b, errDivisionByZero
	}
	if a, ok := rescale(a, int(r.result().Scale)-aScale+bScale, nearest); ok {
		return divide(a, b, nearest), nil
	}
	return r.computeBig((*big.Rat).Quo)
}

func divideWideIntegers(r row) (column.Int128, error) {
	a, b, _ := r.aligned()
	if sign(b) == 0 {
		return b, errDivisionByZero
	}
	return divide(a, b, towardZero), nil
}

func remainderDecimals(r row) (column.Int128, error) {
	a, b, ok := r.aligned()
	switch {
	case ok && sign(b) != 0:
		multiple, _ := multiply(divide(a, b, towardZero), b)
		return a.Add(multiple.Neg()), nil
	case fraction(r.exact(1)).Sign() == 0:
		return b, errDivisionByZero
	}
	return r.computeBig(func(result, a, b *big.Rat) *big.Rat {
		result.Quo(a, b)
		result.SetInt(new(big.Int).Quo(result.Num(), result.Denom()))
		return result.Sub(a, result.Mul(result, b))
	})
}
