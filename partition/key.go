// Package partition owns how a key finds its partition: the key encoding, the
// hash and the map. It is pure: it keeps no state and does no I/O.
package partition

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/cespare/xxhash/v2"
)

// A key is its values one after another. Keys compare as bytes in the order of
// their values, and none is a prefix of another with the same types. This is a
// stored format: docs/formats.md specifies it.
const (
	nullTag  = 0x00
	valueTag = 0x01

	escape      = 0x00
	escapedZero = 0xff
	endOfText   = 0x01

	signBit = 1 << 63
	oneNaN  = 0x7ff8 << 48
)

// Hash returns the hash that places an encoded key.
func Hash(key []byte) uint64 { return xxhash.Sum64(key) }

// AppendNull appends a NULL of any type, which sorts first.
func AppendNull(key []byte) []byte { return append(key, nullTag) }

// IntSize is that of an integer in a key.
const IntSize = 9

// PutInt writes an integer at the start of key.
func PutInt(key []byte, v int64) {
	binary.BigEndian.PutUint64(key[1:IntSize], uint64(v)^signBit)
	key[0] = valueTag
}

// AppendInt appends an integer.
func AppendInt(key []byte, v int64) []byte {
	key = append(key, 0, 0, 0, 0, 0, 0, 0, 0, 0)
	PutInt(key[len(key)-IntSize:], v)
	return key
}

// AppendWide appends a 128-bit integer, given as its halves.
func AppendWide(key []byte, hi int64, lo uint64) []byte {
	return binary.BigEndian.AppendUint64(AppendInt(key, hi), lo)
}

// AppendFloat appends a float. Both zeros are one key, and so are all NaNs.
func AppendFloat(key []byte, v float64) []byte { return AppendInt(key, FloatRank(v)) }

// FloatRank maps floats to integers in SQL's order, where NaN is greatest.
func FloatRank(v float64) int64 {
	switch {
	case math.IsNaN(v):
		return oneNaN
	case v == 0:
		return 0
	default:
		return flipNegative(int64(math.Float64bits(v)))
	}
}

// RankedFloat undoes FloatRank.
func RankedFloat(rank int64) float64 { return math.Float64frombits(uint64(flipNegative(rank))) }

func flipNegative(bits int64) int64 { return bits ^ (bits>>63)&math.MaxInt64 }

// AppendText appends a string of any bytes.
func AppendText(key, text []byte) []byte {
	key = append(key, valueTag)
	for {
		zero := bytes.IndexByte(text, 0)
		if zero < 0 {
			return append(append(key, text...), escape, endOfText)
		}
		key = append(append(key, text[:zero]...), escape, escapedZero)
		text = text[zero+1:]
	}
}

// KeyReader takes the values off the front of a well-formed key.
type KeyReader []byte

// Null takes the next value if it is NULL, and reports whether it was.
func (r *KeyReader) Null() bool {
	if (*r)[0] != nullTag {
		return false
	}
	*r = (*r)[1:]
	return true
}

// Int takes an integer.
func (r *KeyReader) Int() int64 {
	v := binary.BigEndian.Uint64((*r)[1:])
	*r = (*r)[IntSize:]
	return int64(v ^ signBit)
}

// Wide takes a 128-bit integer.
func (r *KeyReader) Wide() (hi int64, lo uint64) {
	hi = r.Int()
	lo = binary.BigEndian.Uint64(*r)
	*r = (*r)[8:]
	return hi, lo
}

// Float takes a float.
func (r *KeyReader) Float() float64 { return RankedFloat(r.Int()) }

// Text takes a string and appends it to dst.
func (r *KeyReader) Text(dst []byte) []byte {
	rest := (*r)[1:]
	for {
		at := bytes.IndexByte(rest, escape)
		if rest[at+1] == endOfText {
			*r = rest[at+2:]
			return append(dst, rest[:at]...)
		}
		dst, rest = append(dst, rest[:at+1]...), rest[at+2:]
	}
}
