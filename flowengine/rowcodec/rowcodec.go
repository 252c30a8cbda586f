// Package rowcodec turns rows of columns into bytes and back, for joins and stored tables.
// Those bytes have no order: keys are package rowkey's.
package rowcodec

import (
	"encoding/binary"
	"math"

	"github.com/weirstream/weir/flowengine/column"
)

var le = binary.LittleEndian

// A row is a bitmap of its NULLs and then its other values, about half the size of a
// key. The bitmap has at least one byte, so that rows with no columns can be counted.
// This is a stored format: docs/formats.md specifies it.
func nullBytes(columns int) int { return columns/8 + 1 }

// Append appends one row of some columns.
func Append(dst []byte, cols []*column.Vector, row int) []byte {
	nulls := len(dst)
	for range nullBytes(len(cols)) {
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
			start, end := col.Offsets[row], col.Offsets[row+1]
			dst = column.AppendShort(binary.AppendUvarint(dst, uint64(end-start)), col.Bytes[start:], end-start)
		}
	}
	return dst
}

// AppendBatch adds each row of a batch to a text vector.
func AppendBatch(rows *column.Vector, b *column.Batch) {
	bytes, offsets := rows.Bytes, rows.Offsets
	for row := range b.Len {
		bytes = Append(bytes, b.Cols, row)
		offsets = append(offsets, len(bytes))
	}
	rows.Bytes, rows.Offsets = bytes, offsets
}

// Decode adds the first of some well-formed rows to cols, and returns the others.
func Decode(cols []*column.Vector, rows []byte) []byte {
	nulls, rows := rows, rows[nullBytes(len(cols)):]
	for i, col := range cols {
		if isNull(nulls, i) {
			col.AppendNull()
		} else {
			rows = rows[take(col, col.Type.Layout(), rows):]
		}
	}
	return rows
}

func isNull(nulls []byte, i int) bool { return nulls[i>>3]&(1<<(i&7)) != 0 }

// take returns the size of the value at the start of b, or -1 if it is cut short. It adds
// the value to col, unless that is nil.
func take(col *column.Vector, layout column.Layout, b []byte) int {
	if layout == column.Floats {
		if len(b) < 8 {
			return -1
		} else if col != nil {
			col.Floats = append(col.Floats, math.Float64frombits(le.Uint64(b)))
		}
		return 8
	}
	u, n := binary.Uvarint(b)
	signed := int64(u>>1) ^ -int64(u&1)
	switch {
	case n <= 0:
		return -1
	case layout == column.Ints:
		if col != nil {
			col.Ints = append(col.Ints, signed)
		}
		return n
	case layout == column.Wides && len(b)-n >= 8:
		if col != nil {
			col.Wides = append(col.Wides, column.Int128{Hi: signed, Lo: le.Uint64(b[n:])})
		}
		return n + 8
	case layout == column.Texts && uint64(len(b)-n) >= u:
		if col != nil {
			col.AppendText(b[n:][:u])
		}
		return n + int(u)
	default:
		return -1
	}
}

// AppendSized appends some text after its length.
func AppendSized(dst, text []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

// CutSized undoes AppendSized. Where there are no bytes left, it finds empty text.
func CutSized(b []byte) (text, rest []byte) {
	size, n := binary.Uvarint(b)
	return b[n:][:size], b[n:][size:]
}
