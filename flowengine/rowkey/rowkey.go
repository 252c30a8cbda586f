// Package rowkey turns rows of columns into keys and back. The encoding of each value
// is package partition's.
package rowkey

import (
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/partition"
)

// Append appends the key encoding of one row of some columns.
func Append(key []byte, cols []*column.Vector, row int) []byte {
	for _, col := range cols {
		if col.Nulls.Has(row) {
			key = partition.AppendNull(key)
			continue
		}
		switch col.Type.Layout() {
		case column.Ints:
			key = partition.AppendInt(key, col.Ints[row])
		case column.Floats:
			key = partition.AppendFloat(key, col.Floats[row])
		case column.Wides:
			v := col.Wides[row]
			if col.Type.Kind == column.Interval {
				v = column.IntervalOf(0, v.Hi) // A month equals thirty days, so they are one key.
			}
			key = partition.AppendWide(key, v.Hi, v.Lo)
		case column.Texts:
			key = partition.AppendText(key, col.Text(row))
		}
	}
	return key
}

// Encode makes keys, a text vector, those of the first count rows of some columns.
func Encode(keys *column.Vector, cols []*column.Vector, count int) {
	keys.Reset()
	if slices.ContainsFunc(cols, func(col *column.Vector) bool { return col.Type.Layout() != column.Ints || len(col.Nulls) > 0 }) {
		for row := range count {
			keys.Bytes = Append(keys.Bytes, cols, row)
			keys.EndText()
		}
		return
	}
	// Each value's place is known, so the keys can be filled in column by column.
	width := len(cols) * partition.IntSize
	bytes, offsets := slices.Grow(keys.Bytes, count*width)[:count*width], slices.Grow(keys.Offsets, count)[:count+1]
	for i, col := range cols {
		for row, v := range col.Ints[:count] {
			partition.PutInt(bytes[row*width+i*partition.IntSize:], v)
		}
	}
	for row := range offsets {
		offsets[row] = row * width
	}
	keys.Bytes, keys.Offsets = bytes, offsets
}

// Decode adds a row to each of the columns from which a key was made.
func Decode(cols []*column.Vector, key []byte) {
	r := partition.KeyReader(key)
	for _, col := range cols {
		if r.Null() {
			col.AppendNull()
			continue
		}
		switch col.Type.Layout() {
		case column.Ints:
			col.Ints = append(col.Ints, r.Int())
		case column.Floats:
			col.Floats = append(col.Floats, r.Float())
		case column.Wides:
			hi, lo := r.Wide()
			col.Wides = append(col.Wides, column.Int128{Hi: hi, Lo: lo})
		case column.Texts:
			col.Bytes = r.Text(col.Bytes)
			col.EndText()
		}
	}
}
