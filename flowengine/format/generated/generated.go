// Package generated owns the columns that a table computes from its others as they are decoded.
package generated

import (
	"cmp"
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/format"
)

// Column is one of a table's, with its value over the decoded columns, or nil if it is not wanted.
type Column struct {
	column.Field
	Value *expr.Expr
}

// Decoder gives a table's columns from those that another decodes.
type Decoder struct {
	input    format.Decoder
	columns  []Column
	programs []*expr.Program

	out    format.Decoded
	failed column.Bitmap
	rows   []int32
	// kept and places have the rows that are left, if some have failed.
	kept   []*column.Vector
	places []format.Place
}

// NewDecoder returns one.
func NewDecoder(input format.Decoder, columns []Column) *Decoder {
	d := &Decoder{input: input, columns: columns, programs: make([]*expr.Program, len(columns))}
	d.out.Cols = make([]*column.Vector, len(columns))
	for i, c := range columns {
		if d.kept = append(d.kept, column.NewVector(c.Type)); c.Value != nil {
			d.programs[i] = expr.Compile(c.Value)
		}
	}
	return d
}

// Decode implements format.Decoder.
func (d *Decoder) Decode(data []byte) *format.Decoded { return d.compute(d.input.Decode(data)) }

// DecodeMessages implements format.MessageDecoder.
func (d *Decoder) DecodeMessages(data []byte, messages connector.Messages) *format.Decoded {
	if input, ok := d.input.(format.MessageDecoder); ok {
		return d.compute(input.DecodeMessages(data, messages))
	}
	return d.Decode(data)
}

// Use implements format.LaidOutDecoder.
func (d *Decoder) Use(layout connector.Layout) {
	if input, ok := d.input.(format.LaidOutDecoder); ok {
		input.Use(layout)
	}
}

func (d *Decoder) compute(in *format.Decoded) *format.Decoded {
	cols, bad := d.out.Cols, d.out.Bad[:0]
	d.out, d.failed = *in, d.failed[:0]
	bad = append(bad, in.Bad...)
	d.out.Cols, d.out.Bad = cols, bad
	for i, program := range d.programs {
		if program == nil {
			continue
		}
		var faults []expr.Fault
		cols[i], faults = program.Eval(&in.Batch)
		for _, fault := range faults {
			d.fail(int(fault.Row), i, fault.Reason())
		}
		if !d.columns[i].NotNull || len(cols[i].Nulls) == 0 {
			continue
		}
		for row := range in.Len {
			if cols[i].Nulls.Has(row) {
				d.fail(row, i, "its expression gives NULL, and the column is NOT NULL")
			}
		}
	}
	if len(d.out.Bad) > len(in.Bad) {
		d.dropFailed()
	}
	return &d.out
}

func (d *Decoder) fail(row, col int, reason string) {
	if !d.failed.Has(row) {
		d.failed.Set(row)
		d.out.Bad = append(d.out.Bad, format.BadLine{Place: d.out.Places[row], Column: d.columns[col].Name, Reason: reason})
	}
}

func (d *Decoder) dropFailed() {
	slices.SortStableFunc(d.out.Bad, func(a, b format.BadLine) int { return cmp.Compare(a.Offset, b.Offset) })
	d.rows = d.rows[:0]
	for row := range d.out.Len {
		if !d.failed.Has(row) {
			d.rows = append(d.rows, int32(row))
		}
	}
	for i, col := range d.out.Cols {
		if col != nil {
			d.kept[i].Reset()
			d.kept[i].AppendRows(col, d.rows)
			d.out.Cols[i] = d.kept[i]
		}
	}
	d.places = column.Gather(d.places[:0], d.out.Places, d.rows)
	d.out.Len, d.out.Places = len(d.rows), d.places
}
