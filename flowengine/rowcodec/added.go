package rowcodec

import (
	"slices"

	"github.com/weirstream/weir/flowengine/column"
)

// Encoder encodes a table's rows. Each column that was added to the table follows the others as a
// row of its own, so older rows just end sooner. This is a stored format.
type Encoder struct {
	fields      []column.Field
	first, late []*column.Vector
}

// NewEncoder returns one.
func NewEncoder(fields []column.Field) *Encoder { return &Encoder{fields: fields} }

// AppendBatch adds each row of a batch to a text vector.
func (e *Encoder) AppendBatch(rows *column.Vector, b *column.Batch) {
	e.first, e.late = e.first[:0], e.late[:0]
	for i, f := range e.fields {
		if isAdded(f) {
			e.late = append(e.late, b.Cols[i])
		} else {
			e.first = append(e.first, b.Cols[i])
		}
	}
	for row := range b.Len {
		rows.Bytes = Append(rows.Bytes, e.first, row)
		for i := range e.late {
			rows.Bytes = Append(rows.Bytes, e.late[i:i+1], row)
		}
		rows.EndText()
	}
}

// AddedNull is the Added of a field that is NULL in older rows.
const AddedNull = "\x01"

func isAdded(f column.Field) bool { return f.Added != "" }

// addedColumn is one that a Decoder finds after the others.
type addedColumn struct {
	// col is nil if it is not wanted.
	col    *column.Vector
	layout column.Layout
	// before stands in for what an older row lacks.
	before []byte
}

// layOut decides which values Add goes through.
func (d *Decoder) layOut(fields []column.Field) {
	for i, f := range fields {
		if col := d.Batch.Cols[i]; isAdded(f) {
			d.added = append(d.added, addedColumn{col, f.Type.Layout(), []byte(f.Added)})
		} else {
			d.first, d.layouts = append(d.first, col), append(d.layouts, f.Type.Layout())
		}
	}
	if slices.ContainsFunc(d.added, func(c addedColumn) bool { return c.col != nil }) {
		return
	}
	for d.added = nil; len(d.layouts) > 0 && d.first[len(d.layouts)-1] == nil; {
		d.layouts = d.layouts[:len(d.layouts)-1]
	}
}

// takeAdded reports whether the rest of a row is well formed.
func (d *Decoder) takeAdded(rest []byte) bool {
	for _, c := range d.added {
		if len(rest) == 0 {
			rest = c.before
		}
		size := 0
		if !isNull(rest, 0) {
			size = take(c.col, c.layout, rest[1:])
		} else if c.col != nil {
			c.col.AppendNull()
		}
		if size < 0 {
			return false
		}
		rest = rest[1+size:]
	}
	return true
}
