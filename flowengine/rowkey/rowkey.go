// Package rowkey turns rows of columns into keys and back. The encoding of each value
// is package partition's.
package rowkey

import (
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
