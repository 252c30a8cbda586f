// Package update owns the ways in which results that replace earlier ones are written as
// lines. It builds on the encoder of a format.
package update

import (
	"bytes"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/format"
	"github.com/weirstream/weir/flowengine/operator"
)

// Upserts is a format.Encoder that gives an empty line, which is a tombstone, for each row that is deleted.
type Upserts struct {
	Rows format.Encoder
	// Mark is the column that is true for those.
	Mark  int
	lines []byte
}

// Encode implements format.Encoder.
func (u *Upserts) Encode(dst []byte, b *column.Batch) []byte {
	u.lines = u.Rows.Encode(u.lines[:0], b)
	rest := u.lines
	for _, deleted := range b.Cols[u.Mark].Ints {
		var line []byte
		if line, rest = cutLine(rest); deleted == 0 {
			dst = append(dst, line...)
		}
		dst = append(dst, '\n')
	}
	return dst
}

func cutLine(lines []byte) (line, rest []byte) {
	line, rest, _ = bytes.Cut(lines, []byte("\n"))
	return line, rest
}

// Debezium is a format.Encoder of Debezium's envelopes, with no schema.
type Debezium struct {
	// Rows writes JSON, of so many Columns.
	Rows    format.Encoder
	Columns int
	// Updating says that batches are the output of operator.Changes. Otherwise every row is new.
	Updating      bool
	before, after []byte
}

var (
	operations = [...]byte{operator.Created: 'c', operator.Updated: 'u', operator.Deleted: 'd'}
	null       = []byte("null")
)

// Encode implements format.Encoder.
func (d *Debezium) Encode(dst []byte, b *column.Batch) []byte {
	if d.after = d.Rows.Encode(d.after[:0], b); d.Updating {
		d.before = d.Rows.Encode(d.before[:0], &column.Batch{Len: b.Len, Cols: b.Cols[d.Columns:]})
	}
	befores, afters := d.before, d.after
	for row := range b.Len {
		var before, after []byte
		before, befores = cutLine(befores)
		after, afters = cutLine(afters)
		change := operator.Created
		if d.Updating {
			change = operator.Change(b.Cols[2*d.Columns].Ints[row])
		}
		switch change {
		case operator.Created:
			before = null
		case operator.Deleted:
			after = null
		}
		dst = append(append(dst, `{"before":`...), before...)
		dst = append(append(dst, `,"after":`...), after...)
		dst = append(append(append(dst, `,"op":"`...), operations[change]), "\"}\n"...)
	}
	return dst
}
