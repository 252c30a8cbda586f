package rowcodec

import (
	"errors"

	"github.com/weirstream/weir/flowengine/column"
)

// ErrDamaged is the error for bytes that are not a row of the given columns.
var ErrDamaged = errors.New("a stored row is damaged")

// Decoder gathers some columns of many rows. It does not look past the last that is wanted.
type Decoder struct {
	// Batch has the rows since its last Reset, and a nil for each column that is not wanted.
	Batch column.Batch
	// first has the columns that were not added, and layouts those of them that Add goes through.
	first   []*column.Vector
	layouts []column.Layout
	added   []addedColumn
}

// NewDecoder returns one for rows with some fields. A nil wanted is all of them, and a
// short one leaves out the rest.
func NewDecoder(fields []column.Field, wanted []bool) *Decoder {
	d := &Decoder{Batch: column.Batch{Cols: make([]*column.Vector, len(fields))}}
	for i, f := range fields {
		if wanted == nil || i < len(wanted) && wanted[i] {
			d.Batch.Cols[i] = column.NewVector(f.Type)
		}
	}
	d.layOut(fields)
	return d
}

// Add adds a row to the batch, or else leaves the batch as it was.
func (d *Decoder) Add(row []byte) error {
	cols := d.first
	at := nullBytes(len(cols))
	if len(row) < at {
		return ErrDamaged
	}
	for i, layout := range d.layouts {
		if isNull(row, i) {
			if cols[i] != nil {
				cols[i].AppendNull()
			}
		} else if n := take(cols[i], layout, row[at:]); n >= 0 {
			at += n
		} else {
			return d.undo(cols[:i])
		}
	}
	if d.added != nil && !d.takeAdded(row[at:]) {
		return d.undo(d.Batch.Cols)
	}
	d.Batch.Len++
	return nil
}

// AddNulls adds a row that has no values.
func (d *Decoder) AddNulls() {
	for _, col := range d.Batch.Cols {
		if col != nil {
			col.AppendNull()
		}
	}
	d.Batch.Len++
}

func (d *Decoder) undo(cols []*column.Vector) error {
	for _, col := range cols {
		if col != nil {
			col.Truncate(d.Batch.Len)
		}
	}
	return ErrDamaged
}
