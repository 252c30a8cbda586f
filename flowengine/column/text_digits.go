package column

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
)

const eightZeros = 0x30303030_30303030

// eightDigits spreads n, which is below 1e8, over the bytes of a word: one digit
// in each, the first in the lowest. It halves all the lanes at once, three times.
func eightDigits(n uint64) uint64 {
	high := n / 1e4
	n = high | (n-high*1e4)<<32
	high = (n * 10486 >> 20) & 0x0000007f_0000007f // each lane / 100
	n = high | (n-high*100)<<16
	high = (n * 103 >> 10) & 0x000f000f_000f000f // each lane / 10
	return high | (n-high*10)<<8
}

// appendPadded appends n, which has at most width digits, in exactly that many.
func appendPadded(dst []byte, n uint64, width int) []byte {
	if width > 8 {
		dst, n, width = appendPadded(dst, n/1e8, width-8), n%1e8, 8
	}
	word := (eightDigits(n) | eightZeros) >> (uint(8-width) * 8 & 63)
	return binary.LittleEndian.AppendUint64(dst, word)[:len(dst)+width]
}

func appendUint(dst []byte, n uint64) []byte {
	if n >= 1e8 {
		return appendPadded(appendUint(dst, n/1e8), n%1e8, 8)
	}
	word := eightDigits(n)
	zeros := bits.TrailingZeros64(word|1<<56) / 8
	return binary.LittleEndian.AppendUint64(dst, (word|eightZeros)>>(zeros*8&63))[:len(dst)+8-zeros]
}

// AppendInt appends n in decimal. Like the other formatters here, it may write
// to the spare capacity of its result.
func AppendInt(dst []byte, n int64) []byte {
	if n < 0 {
		dst, n = append(dst, '-'), -n
	}
	return appendUint(dst, uint64(n))
}

func appendDecimal(dst []byte, value Int128, scale int) []byte {
	if value.Hi < 0 {
		dst, value = append(dst, '-'), value.Neg()
	}
	start := len(dst)
	if value.Hi == 0 {
		dst = appendUint(dst, value.Lo)
	} else {
		high, low := bits.Div64(uint64(value.Hi), value.Lo, 1e19)
		dst = appendPadded(appendUint(dst, high), low, 19)
	}
	if scale == 0 {
		return dst
	}
	for len(dst)-start <= scale {
		dst = slices.Insert(dst, start, '0')
	}
	return slices.Insert(dst, len(dst)-scale, '.')
}

// appendFloat appends the shortest digits that read back, with an exponent where
// PostgreSQL has one.
func appendFloat(dst []byte, value float64, t Type) []byte {
	small, large := 1e-4, 1e15
	if t.Kind == Float32 {
		small, large = float64(float32(small)), 1e6
	}
	switch size := math.Abs(value); {
	case math.IsInf(value, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(value, -1):
		return append(dst, "-Infinity"...)
	case size != 0 && size < small, size >= large:
		return strconv.AppendFloat(dst, value, 'e', -1, t.floatBits())
	default:
		return strconv.AppendFloat(dst, value, 'f', -1, t.floatBits())
	}
}
