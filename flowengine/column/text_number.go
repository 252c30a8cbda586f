package column

import (
	"errors"
	"math"
	"strconv"
)

var (
	errNotNumber = errors.New("it is not a number")
	errFraction  = errors.New("it has a fraction")
)

// numeral is a decimal number as it was written, so that nothing is rounded yet.
type numeral struct {
	negative        bool
	whole, fraction []byte
	exponent        int
}

// hugeExponent is where exponents saturate: no text has digits enough to make up for it.
const hugeExponent = 1 << 27

func (c *cursor) numeral() (n numeral, ok bool) {
	n.negative = c.sign()
	n.whole = c.span(isDigit)
	if c.take('.') {
		n.fraction = c.span(isDigit)
	}
	if c.take('e') || c.take('E') {
		negative, digits := c.sign(), c.span(isDigit)
		if len(digits) == 0 {
			return n, false
		}
		for _, digit := range digits {
			n.exponent = min(n.exponent*10+int(digit-'0'), hugeExponent)
		}
		if negative {
			n.exponent = -n.exponent
		}
	}
	return n, len(n.whole)+len(n.fraction) > 0
}

func parseNumeral(text []byte) (numeral, bool) {
	c := cursor{text: text}
	n, ok := c.numeral()
	return n, ok && c.done()
}

// remainder says how much of a unit was cut off a number.
type remainder uint8

const (
	exact remainder = iota
	belowHalf
	halfOrMore
)

// scaled returns the magnitude of n times ten to the scale, less its fraction.
// It fails if that has more than MaxDecimalPrecision digits.
func (n *numeral) scaled(scale int) (magnitude Int128, cut remainder, ok bool) {
	full := Pow10(MaxDecimalPrecision - 1)
	room := len(n.whole) + n.exponent + scale // digits before the point
	for _, digits := range [...][]byte{n.whole, n.fraction} {
		for _, digit := range digits {
			switch {
			case room > 0 && magnitude.Hi != 0 && magnitude.Compare(full) >= 0:
				return Int128{}, exact, false
			case room > 0:
				magnitude = magnitude.MulAdd(10, uint64(digit-'0'))
			case room == 0 && digit >= '5':
				return magnitude, halfOrMore, true
			case digit != '0':
				return magnitude, belowHalf, true
			}
			room--
		}
	}
	for ; room > 0 && magnitude != (Int128{}); room-- {
		if magnitude.Compare(full) >= 0 {
			return Int128{}, exact, false
		}
		magnitude = magnitude.MulAdd(10, 0)
	}
	return magnitude, exact, true
}

// signed gives a magnitude the sign of n.
func (n *numeral) signed(magnitude Int128) Int128 {
	if n.negative {
		return magnitude.Neg()
	}
	return magnitude
}

var integerRanges = [...]struct{ least, greatest Int128 }{
	Int8:   {Wide(math.MinInt8), Wide(math.MaxInt8)},
	Int16:  {Wide(math.MinInt16), Wide(math.MaxInt16)},
	Int32:  {Wide(math.MinInt32), Wide(math.MaxInt32)},
	Int64:  {Wide(math.MinInt64), Wide(math.MaxInt64)},
	Uint8:  {greatest: Wide(math.MaxUint8)},
	Uint16: {greatest: Wide(math.MaxUint16)},
	Uint32: {greatest: Wide(math.MaxUint32)},
	Uint64: {greatest: Int128{Lo: math.MaxUint64}},
}

// IntegerRange returns the least and the greatest value of an integer type.
func (t Type) IntegerRange() (least, greatest Int128) {
	return integerRanges[t.Kind].least, integerRanges[t.Kind].greatest
}

func parseInteger(text []byte, t Type) (Int128, error) {
	n, ok := parseNumeral(text)
	if !ok {
		return Int128{}, errNotNumber
	}
	magnitude, cut, ok := n.scaled(0)
	value := n.signed(magnitude)
	least, greatest := t.IntegerRange()
	switch {
	case cut != exact:
		return Int128{}, errFraction
	case !ok || value.Compare(least) < 0 || value.Compare(greatest) > 0:
		return Int128{}, outOfRange(t)
	}
	return value, nil
}

func parseDecimal(text []byte, t Type) (Int128, error) {
	n, ok := parseNumeral(text)
	if !ok {
		return Int128{}, errNotNumber
	}
	magnitude, cut, ok := n.scaled(int(t.Scale))
	if cut == halfOrMore {
		magnitude = magnitude.Add(Wide(1))
	}
	if !ok || magnitude.Compare(Pow10(int(t.Precision))) >= 0 {
		return Int128{}, outOfRange(t)
	}
	return n.signed(magnitude), nil
}

func parseFloat(text []byte, t Type) (float64, error) {
	// strconv reads Go's spellings too, such as 0x1p-2.
	if _, ok := parseNumeral(text); !ok && !isNonFinite(text) {
		return 0, errNotNumber
	}
	value, err := strconv.ParseFloat(string(text), t.floatBits())
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, outOfRange(t)
	case err != nil:
		return 0, errNotNumber
	}
	return value, nil
}

func isNonFinite(text []byte) bool {
	c := cursor{text: text}
	c.sign()
	return (c.takeWord("nan") || c.takeWord("infinity") || c.takeWord("inf")) && c.done()
}

func (t Type) floatBits() int {
	if t.Kind == Float32 {
		return 32
	}
	return 64
}
