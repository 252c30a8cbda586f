package operator

import (
	"encoding/binary"
	"math"

	"github.com/weirstream/weir/flowengine/column"
)

var le = binary.LittleEndian

// A join stores a row as a bitmap of its NULLs and then its other values, about
// half the size of a key. The bitmap has at least one byte, so that rows with no
// columns can be counted. This is a stored format.
func nullBytes(cols []*column.Vector) int { return len(cols)/8 + 1 }

// appendRow appends one row of some columns.
func appendRow(dst []byte, cols []*column.Vector, row int) []byte {
	nulls := len(dst)
	for range nullBytes(cols) {
		dst = append(dst, 0)
	}
	for i, col := range cols {
		if col.Nulls.Has(row) {
			dst[nulls+i/8] |= 1 << (i % 8)
			continue
		}
		switch col.Type.Layout() {
		case column.Ints:
			dst = binary.AppendVarint(dst, col.Ints[row])
		case column.Floats:
			dst = le.AppendUint64(dst, math.Float64bits(col.Floats[row]))
		case column.Wides:
			dst = le.AppendUint64(binary.AppendVarint(dst, col.Wides[row].Hi), col.Wides[row].Lo)
		case column.Texts:
			dst = appendSized(dst, col.Text(row))
		}
	}
	return dst
}

// decodeRow adds the first of some stored rows to cols, and returns the others.
func decodeRow(cols []*column.Vector, rows []byte) []byte {
	nulls, rows := rows, rows[nullBytes(cols):]
	for i, col := range cols {
		if nulls[i/8]&(1<<(i%8)) != 0 {
			col.AppendNull()
			continue
		}
		switch col.Type.Layout() {
		case column.Ints:
			v, n := binary.Varint(rows)
			col.Ints, rows = append(col.Ints, v), rows[n:]
		case column.Floats:
			col.Floats, rows = append(col.Floats, math.Float64frombits(le.Uint64(rows))), rows[8:]
		case column.Wides:
			hi, n := binary.Varint(rows)
			col.Wides, rows = append(col.Wides, column.Int128{Hi: hi, Lo: le.Uint64(rows[n:])}), rows[n+8:]
		case column.Texts:
			var text []byte
			text, rows = cutSized(rows)
			col.AppendText(text)
		}
	}
	return rows
}

func appendSized(dst, text []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

// cutSized undoes appendSized. Where there are no bytes left, it finds empty text.
func cutSized(b []byte) (text, rest []byte) {
	size, n := binary.Uvarint(b)
	return b[n:][:size], b[n:][size:]
}
