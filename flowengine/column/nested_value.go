package column

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/weirstream/weir/partition"
)

// An array or a struct is its elements or fields, packed one after another. Packed values compare
// as bytes in SQL's order, with NULL last, and none is a prefix of another of its type. An inner array
// or struct is not escaped again, so depth adds two bytes a level at most. This is a stored format:
// docs/formats.md specifies it.
const (
	// packedEnd follows a text or an inner array.
	packedEnd = 0x00
	// packedStart comes before a text, an inner array or an inner struct. Inside a text, it and one more
	// byte stand for a 0 or a 1.
	packedStart = 0x01
	// An integer begins with packedZero plus the count of its bytes or, if negative, packedZero-1 less that.
	packedZero = 0x80
	// PackedNull is a NULL of any type.
	PackedNull = 0xff
)

// Pack appends a row as an element of an array or a field of a struct.
func (v *Vector) Pack(dst []byte, row int) []byte {
	if v.Nulls.Has(row) {
		return append(dst, PackedNull)
	}
	switch v.Type.Layout() {
	case Ints:
		return packInt(dst, v.Ints[row])
	case Floats:
		return packInt(dst, partition.FloatRank(v.Floats[row]))
	case Wides:
		return binary.BigEndian.AppendUint64(packInt(dst, v.Wides[row].Hi), v.Wides[row].Lo)
	}
	switch v.Type.Kind {
	case Array:
		return append(append(append(dst, packedStart), v.Text(row)...), packedEnd)
	case Struct:
		return append(append(dst, packedStart), v.Text(row)...)
	default:
		return PackText(dst, v.Text(row))
	}
}

func packInt(dst []byte, n int64) []byte {
	size := (bits.Len64(uint64(n^n>>63)) + 7) >> 3
	first := byte(packedZero+size) ^ byte(n>>63)
	return binary.BigEndian.AppendUint64(append(dst, first), uint64(n)<<(64-8*size))[:len(dst)+1+size]
}

func intSize(first byte) int { return int(first^byte(^int8(first)>>7)) - packedZero }

func unpackInt(packed []byte) (n int64, rest []byte) {
	size := 1 + intSize(packed[0])
	n = int64(^int8(packed[0]) >> 7)
	for _, b := range packed[1:size] {
		n = n<<8 | int64(b)
	}
	return n, packed[size:]
}

// PackText is Pack for a VARCHAR, a BYTEA or JSON.
func PackText(dst, text []byte) []byte {
	dst = append(dst, packedStart)
	start := 0
	for i := plainPrefix(text); i < len(text); i++ {
		if text[i] <= packedStart {
			dst, start = append(append(dst, text[start:i]...), packedStart, text[i]+1), i+1
		}
	}
	return append(append(dst, text[start:]...), packedEnd)
}

// plainPrefix returns a length within which a text has no 0 or 1.
func plainPrefix(text []byte) (length int) {
	const eachByte = 0x01010101_01010101
	for ; length+8 <= len(text); length += 8 {
		if word := binary.LittleEndian.Uint64(text[length:]); (word-2*eachByte)&^word&(0x80*eachByte) != 0 {
			break
		}
	}
	return length
}

// UnpackText appends the VARCHAR, BYTEA or JSON that packed begins with, which is not NULL.
func UnpackText(dst, packed []byte) (_, rest []byte) {
	end := bytes.IndexByte(packed, packedEnd)
	for text := packed[1:end]; ; {
		i := bytes.IndexByte(text, packedStart)
		if i < 0 {
			return append(dst, text...), packed[end+1:]
		}
		dst, text = append(append(dst, text[:i]...), text[i+1]-1), text[i+2:]
	}
}

// Unpack adds the value that packed begins with as a row, and returns what follows it.
func (v *Vector) Unpack(packed []byte) (rest []byte) {
	if packed[0] == PackedNull {
		v.AppendNull()
		return packed[1:]
	}
	if layout := v.Type.Layout(); layout != Texts {
		n, rest := unpackInt(packed)
		switch layout {
		case Ints:
			v.Ints = append(v.Ints, n)
		case Floats:
			v.Floats = append(v.Floats, partition.RankedFloat(n))
		default:
			v.Wides, rest = append(v.Wides, Int128{Hi: n, Lo: binary.BigEndian.Uint64(rest)}), rest[8:]
		}
		return rest
	}
	if !v.Type.IsNested() {
		v.Bytes, rest = UnpackText(v.Bytes, packed)
		v.EndText()
		return rest
	}
	size := v.Type.PackedSize(packed)
	if v.Type.Kind == Array {
		v.AppendText(packed[1 : size-1])
	} else {
		v.AppendText(packed[1:size])
	}
	return packed[size:]
}

// PackedSize returns that of the value of this type that packed begins with.
func (t Type) PackedSize(packed []byte) int {
	switch first := packed[0]; {
	case first == PackedNull:
		return 1
	case first != packedStart && t.Layout() == Wides:
		return 1 + intSize(first) + 8
	case first != packedStart:
		return 1 + intSize(first)
	case t.shape == nil:
		return bytes.IndexByte(packed, packedEnd) + 1
	}
	size, fields := 1, t.shape.fields
	if t.Kind == Struct {
		for i := range fields {
			size += fields[i].Type.PackedSize(packed[size:])
		}
		return size
	}
	for packed[size] != packedEnd {
		size += fields[0].Type.PackedSize(packed[size:])
	}
	return size + 1
}

// AppendArray adds one row to a vector of arrays, made of all the rows of elements.
func (v *Vector) AppendArray(elements *Vector) {
	for row := range elements.Len() {
		v.Bytes = elements.Pack(v.Bytes, row)
	}
	v.EndText()
}

// AppendElements adds the elements of one of some arrays as rows. A NULL array has none.
func (v *Vector) AppendElements(arrays *Vector, row int) (count int) {
	if arrays.Nulls.Has(row) {
		return 0
	}
	for packed := arrays.Text(row); len(packed) > 0; count++ {
		packed = v.Unpack(packed)
	}
	return count
}
