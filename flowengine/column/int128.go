package column

import (
	"cmp"
	"math/big"
	"math/bits"
)

// Int128 is a signed integer in two's complement.
type Int128 struct {
	Hi int64
	Lo uint64
}

// Wide returns v as an Int128.
func Wide(v int64) Int128 { return Int128{Hi: v >> 63, Lo: uint64(v)} }

// Add returns a + b, wrapping.
func (a Int128) Add(b Int128) Int128 {
	lo, carry := bits.Add64(a.Lo, b.Lo, 0)
	return Int128{Hi: a.Hi + b.Hi + int64(carry), Lo: lo}
}

// Neg returns -a, wrapping.
func (a Int128) Neg() Int128 { return Int128{Hi: ^a.Hi, Lo: ^a.Lo}.Add(Int128{Lo: 1}) }

// Abs returns the magnitude of a.
func (a Int128) Abs() Int128 {
	if a.Hi < 0 {
		return a.Neg()
	}
	return a
}

// MulAdd returns a*m + c, wrapping.
func (a Int128) MulAdd(m, c uint64) Int128 {
	hi, lo := bits.Mul64(a.Lo, m)
	return Int128{Hi: int64(hi + uint64(a.Hi)*m), Lo: lo}.Add(Int128{Lo: c})
}

// Compare returns -1, 0 or 1 as a is less than, equal to or greater than b.
func (a Int128) Compare(b Int128) int {
	if a.Hi != b.Hi {
		return cmp.Compare(a.Hi, b.Hi)
	}
	return cmp.Compare(a.Lo, b.Lo)
}

// Int64 returns a as an int64, and whether it fits one.
func (a Int128) Int64() (int64, bool) { return int64(a.Lo), a.Hi == int64(a.Lo)>>63 }

// Big returns a as a big.Int.
func (a Int128) Big() *big.Int {
	n := big.NewInt(a.Hi)
	return n.Add(n.Lsh(n, 64), new(big.Int).SetUint64(a.Lo))
}

// Fits reports whether a has at most that many decimal digits.
func (a Int128) Fits(digits int) bool {
	return a.Compare(Pow10(digits)) < 0 && a.Compare(Pow10(digits).Neg()) > 0
}

// Pow10 returns ten to the n, for n up to MaxDecimalPrecision.
func Pow10(n int) Int128 { return powersOfTen[n] }

var powersOfTen = func() (powers [MaxDecimalPrecision + 1]Int128) {
	powers[0] = Wide(1)
	for i := 1; i < len(powers); i++ {
		powers[i] = powers[i-1].MulAdd(10, 0)
	}
	return powers
}()
