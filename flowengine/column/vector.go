package column

import "slices"

// Vector is one column of a batch. Only the slices of its type's Layout are in
// use. A NULL row still has a slot there, whose value means nothing.
type Vector struct {
	Type   Type
	Nulls  Bitmap
	Ints   []int64
	Floats []float64
	Wides  []Int128
	// Row i of a text vector is Bytes[Offsets[i]:Offsets[i+1]]. Offsets[0] is 0.
	Offsets []int
	Bytes   []byte
}

// NewVector returns an empty vector.
func NewVector(t Type) *Vector {
	v := &Vector{Type: t}
	v.Reset()
	return v
}

// Len returns the number of rows.
func (v *Vector) Len() int {
	switch v.Type.Layout() {
	case Ints:
		return len(v.Ints)
	case Floats:
		return len(v.Floats)
	case Wides:
		return len(v.Wides)
	default:
		return len(v.Offsets) - 1
	}
}

// Reset empties the vector and keeps its memory.
func (v *Vector) Reset() {
	v.Nulls, v.Ints, v.Floats, v.Wides, v.Bytes = v.Nulls[:0], v.Ints[:0], v.Floats[:0], v.Wides[:0], v.Bytes[:0]
	if v.Type.Layout() == Texts {
		v.Offsets = append(v.Offsets[:0], 0)
	}
}

// Truncate keeps the first n rows.
func (v *Vector) Truncate(n int) {
	v.Nulls.Truncate(n)
	switch v.Type.Layout() {
	case Ints:
		v.Ints = v.Ints[:n]
	case Floats:
		v.Floats = v.Floats[:n]
	case Wides:
		v.Wides = v.Wides[:n]
	case Texts:
		v.Offsets, v.Bytes = v.Offsets[:n+1], v.Bytes[:v.Offsets[n]]
	}
}

// Text returns a row of a text vector, without copying it.
func (v *Vector) Text(row int) []byte { return v.Bytes[v.Offsets[row]:v.Offsets[row+1]] }

// AppendText adds a row to a text vector.
func (v *Vector) AppendText(text []byte) {
	v.Bytes = append(v.Bytes, text...)
	v.EndText()
}

// EndText makes a row of what was appended to Bytes since the last row.
func (v *Vector) EndText() { v.Offsets = append(v.Offsets, len(v.Bytes)) }

// AppendNull adds a NULL row.
func (v *Vector) AppendNull() {
	v.Nulls.Set(v.Len())
	switch v.Type.Layout() {
	case Ints:
		v.Ints = append(v.Ints, 0)
	case Floats:
		v.Floats = append(v.Floats, 0)
	case Wides:
		v.Wides = append(v.Wides, Int128{})
	case Texts:
		v.EndText()
	}
}

// AppendRows adds the given rows of from, which has the same layout.
func (v *Vector) AppendRows(from *Vector, rows []int32) {
	if len(from.Nulls) > 0 {
		base := v.Len()
		for i, row := range rows {
			if from.Nulls.Has(int(row)) {
				v.Nulls.Set(base + i)
			}
		}
	}
	switch v.Type.Layout() {
	case Ints:
		v.Ints = Gather(v.Ints, from.Ints, rows)
	case Floats:
		v.Floats = Gather(v.Floats, from.Floats, rows)
	case Wides:
		v.Wides = Gather(v.Wides, from.Wides, rows)
	case Texts:
		offsets, bytes := v.Offsets, v.Bytes
		for _, row := range rows {
			start := from.Offsets[row]
			bytes = AppendShort(bytes, from.Bytes[start:], from.Offsets[row+1]-start)
			offsets = append(offsets, len(bytes))
		}
		v.Offsets, v.Bytes = offsets, bytes
	}
}

// Gather appends the given rows of from to dst.
func Gather[T any](dst, from []T, rows []int32) []T {
	base := len(dst)
	dst = slices.Grow(dst, len(rows))[:base+len(rows)]
	added := dst[base:][:len(rows)]
	for i, row := range rows {
		added[i] = from[row]
	}
	return dst
}

// ShortBytes is the most that is copied without a call.
const ShortBytes = 32

// AppendShort appends text[:n]. If that is short and both sides have room it copies
// a fixed size, which takes no call and no branch on the length.
func AppendShort(dst, text []byte, n int) []byte {
	if at := len(dst); n <= ShortBytes && len(text) >= ShortBytes && cap(dst)-at >= ShortBytes {
		short := [ShortBytes]byte(text)
		*(*[ShortBytes]byte)(dst[at : at+ShortBytes]) = short
		return dst[:at+n]
	}
	return append(dst, text[:n]...)
}
