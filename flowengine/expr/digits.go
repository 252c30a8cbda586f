package expr

import (
	"math/big"
	"math/bits"

	"github.com/weirstream/weir/flowengine/column"
)

// This file computes with the digits of exact numbers, which number 38 at most.

// rounding says where a quotient goes that lies between two integers.
type rounding uint8

const (
	nearest rounding = iota // with halves away from zero
	towardZero
	down
	up
)

// movesAway reports whether an inexact quotient is rounded away from zero.
func (mode rounding) movesAway(negative, halfOrMore bool) bool {
	return mode == nearest && halfOrMore || mode == down && negative || mode == up && !negative
}

func sign(a column.Int128) int { return a.Compare(column.Int128{}) }

func negateIf(negative bool, a column.Int128) column.Int128 {
	if negative {
		return a.Neg()
	}
	return a
}

func orOverflow[T slot](value T, ok bool) (T, error) {
	if !ok {
		return value, errOverflow
	}
	return value, nil
}

// multiply64 returns the whole product of a and b.
func multiply64(a, b int64) column.Int128 {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	return column.Int128{Hi: int64(hi) - (a>>63)&b - (b>>63)&a, Lo: lo}
}

// multiply returns a*b, and whether that has at most 38 digits.
func multiply(a, b column.Int128) (column.Int128, bool) {
	if x, ok := a.Int64(); ok {
		if y, ok := b.Int64(); ok {
			return multiply64(x, y), true
		}
	}
	long, short := a.Abs(), b.Abs()
	if short.Hi != 0 {
		long, short = short, long
	}
	excess, middle := bits.Mul64(uint64(long.Hi), short.Lo)
	hi, lo := bits.Mul64(long.Lo, short.Lo)
	hi, carry := bits.Add64(hi, middle, 0)
	product := column.Int128{Hi: int64(hi), Lo: lo}
	ok := short.Hi == 0 && excess == 0 && carry == 0 && product.Hi >= 0 && product.Fits(column.MaxDecimalPrecision)
	return negateIf(a.Hi^b.Hi < 0, product), ok
}

// divide returns a/b, for a b other than zero.
func divide(a, b column.Int128, mode rounding) column.Int128 {
	x, y, negative := a.Abs(), b.Abs(), a.Hi^b.Hi < 0
	quotient := divideMagnitudes(x, y)
	product, _ := multiply(quotient, y)
	rest := x.Add(product.Neg())
	if sign(rest) != 0 && mode.movesAway(negative, rest.Compare(y.Add(rest.Neg())) >= 0) {
		quotient = quotient.Add(column.Wide(1))
	}
	return negateIf(negative, quotient)
}

func divideMagnitudes(x, y column.Int128) column.Int128 {
	switch {
	case x.Hi == 0 && y.Hi == 0:
		return column.Int128{Lo: x.Lo / y.Lo}
	case y.Hi == 0:
		lo, _ := bits.Div64(uint64(x.Hi)%y.Lo, x.Lo, y.Lo)
		return column.Int128{Hi: int64(uint64(x.Hi) / y.Lo), Lo: lo}
	}
	// The top 64 bits of y give an estimate that is right or one too great
	// (Hacker's Delight, 9-5).
	shift := bits.LeadingZeros64(uint64(y.Hi))
	estimate, _ := bits.Div64(uint64(x.Hi), x.Lo, uint64(y.Hi)<<shift|y.Lo>>(64-shift))
	quotient := max(estimate>>(64-shift), 1) - 1
	if x.Add(y.MulAdd(quotient, 0).Neg()).Compare(y) >= 0 {
		quotient++
	}
	return column.Int128{Lo: quotient}
}

// rescale returns a times ten to the shift, and whether that has at most 38 digits.
func rescale(a column.Int128, shift int, mode rounding) (column.Int128, bool) {
	switch {
	case shift == 0 || sign(a) == 0:
		return a, true
	case shift > column.MaxDecimalPrecision:
		return a, false
	case shift > 0:
		return multiply(a, column.Pow10(shift))
	case -shift > column.MaxDecimalPrecision:
		return column.Wide(int64(sign(a)) * bit(mode.movesAway(a.Hi < 0, false))), true
	default:
		return divide(a, column.Pow10(-shift), mode), true
	}
}

// fraction returns digits at a scale as a rational number.
func fraction(digits column.Int128, scale int) *big.Rat {
	return new(big.Rat).SetFrac(digits.Big(), column.Pow10(scale).Big())
}

// digitsOf is the inverse of fraction. It rounds halves away from zero.
func digitsOf(x *big.Rat, scale int) (column.Int128, error) {
	half := big.NewRat(int64(x.Sign()), 2)
	x.Add(x.Mul(x, fraction(column.Pow10(scale), 0)), half)
	n := new(big.Int).Quo(x.Num(), x.Denom())
	size := new(big.Int).Abs(n)
	hi, lo := new(big.Int).DivMod(size, column.Int128{Hi: 1}.Big(), new(big.Int))
	return orOverflow(negateIf(n.Sign() < 0, column.Int128{Hi: hi.Int64(), Lo: lo.Uint64()}), hi.IsInt64())
}
