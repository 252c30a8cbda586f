package pgvalue

import (
	"bytes"
	"errors"

	"github.com/weirstream/weir/flowengine/column"
)

// A binary numeric is four 16-bit words, and then its digits in base 10,000. The words are the
// count of digits, the power of 10,000 that the first has, the sign, and the scale to show.
const (
	numericHeader   = 8
	numericNegative = 0x4000
	maxNumericBytes = numericHeader + 2*(column.MaxDecimalPrecision/4+3)
)

var errNotFinite = errors.New("it is NaN or infinite, which only REAL and DOUBLE can be")

// appendNumeric appends the binary form of a plain decimal, such as -12.50.
func appendNumeric(dst, text []byte) []byte {
	text, negative := bytes.CutPrefix(text, []byte("-"))
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	start := len(dst)
	dst = append(dst, make([]byte, numericHeader)...)
	first, weight := len(dst), (len(whole)+3)/4-1
	// Places count from the first after the point.
	for from := -4 * (weight + 1); from < len(fraction); from += 4 {
		var digit uint16
		for place := from; place < from+4; place++ {
			if digit *= 10; -len(whole) <= place && place < 0 {
				digit += uint16(whole[len(whole)+place] - '0')
			} else if 0 <= place && place < len(fraction) {
				digit += uint16(fraction[place] - '0')
			}
		}
		if digit == 0 && len(dst) == first {
			weight--
		} else {
			dst = wire.AppendUint16(dst, digit)
		}
	}
	for len(dst) > first && wire.Uint16(dst[len(dst)-2:]) == 0 {
		dst = dst[:len(dst)-2]
	}
	if len(dst) > first {
		wire.PutUint16(dst[start:], uint16((len(dst)-first)/2))
		wire.PutUint16(dst[start+2:], uint16(weight))
	}
	if negative {
		wire.PutUint16(dst[start+4:], numericNegative)
	}
	wire.PutUint16(dst[start+6:], uint16(len(fraction)))
	return dst
}

// spellNumeric appends a binary numeric as digits and an exponent.
func spellNumeric(dst, data []byte) ([]byte, error) {
	if len(data) < numericHeader || len(data) != numericHeader+2*int(wire.Uint16(data)) {
		return dst, errMalformed
	}
	switch wire.Uint16(data[4:]) {
	case 0:
	case numericNegative:
		dst = append(dst, '-')
	default:
		return dst, errNotFinite
	}
	exponent := 4 * (int64(int16(wire.Uint16(data[2:]))) + 1)
	dst = append(dst, '0')
	for data = data[numericHeader:]; len(data) > 0; data, exponent = data[2:], exponent-4 {
		digit := wire.Uint16(data)
		if digit > 9999 {
			return dst, errMalformed
		}
		dst = append(dst, '0'+byte(digit/1000), '0'+byte(digit/100%10), '0'+byte(digit/10%10), '0'+byte(digit%10))
	}
	return column.AppendInt(append(dst, 'e'), exponent), nil
}

// NumericType returns a decimal type that holds a numeric as it was sent, if any does. A client
// declares no scale, and a fixed one would round.
func NumericType(data []byte, inBinary bool) column.Type {
	scale, whole := 0, 0
	if !inBinary {
		digits, power, _ := bytes.Cut(bytes.ToLower(bytes.Trim(data, "+- ")), []byte("e"))
		before, after, _ := bytes.Cut(digits, []byte("."))
		exponent, _ := plainInteger(bytes.TrimPrefix(power, []byte("+")))
		whole, scale = len(before)+int(exponent), len(after)-int(exponent)
		whole -= len(before) - len(bytes.TrimLeft(before, "0"))
	} else if len(data) >= numericHeader+2 {
		scale = int(wire.Uint16(data[6:]))
		whole = 4*int(int16(wire.Uint16(data[2:]))) + len(column.AppendInt(nil, int64(wire.Uint16(data[numericHeader:]))))
	}
	whole = min(max(whole, 0), column.MaxDecimalPrecision)
	scale = min(max(scale, 0), column.MaxDecimalPrecision-whole)
	// Few precisions make few plans.
	if whole+scale <= 18 {
		return column.DecimalOf(18, scale)
	}
	return column.DecimalOf(column.MaxDecimalPrecision, scale)
}
