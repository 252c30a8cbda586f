package table

import (
	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/format"
	"github.com/weirstream/weir/flowengine/rowcodec"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/sqlstate"
)

// Encoder turns results into changes, which take the place of lines. It gives rows their hidden
// ids and their time, so that publishing them twice changes nothing. One thread uses it.
type Encoder struct {
	encoder *stored.Encoder
	// columns is how many of the table's fields a batch has.
	columns  int
	updating bool
	unfit    []format.Unfit
	one      column.Batch
}

// NewEncoder returns one for batches that begin with the table's fields, less those that it
// fills itself. If updating, the column after those is true for a key that is to be deleted.
func NewEncoder(t *stored.Table, updating bool) *Encoder {
	e := &Encoder{encoder: t.NewEncoder(), columns: t.Written, updating: updating}
	if t.HiddenID >= 0 {
		e.columns = t.HiddenID
	}
	return e
}

// Encode implements format.Encoder. It leaves out the rows that are Unfit.
func (e *Encoder) Encode(dst []byte, b *column.Batch) []byte {
	e.unfit = e.unfit[:0]
	results := column.Batch{Len: b.Len, Cols: b.Cols[:e.columns]}
	keys, rows, err := e.encoder.Encode(&results)
	done := rows.Len()
	for row := range done {
		dst = e.appendChange(dst, keys.Text(row), rows.Text(row), b, row)
	}
	// One at a time, or a batch of many that are unfit would be encoded as often.
	for row := done; err != nil && row < b.Len; row++ {
		e.one.Reset()
		e.one.AppendRows(&results, []int32{int32(row)})
		if keys, rows, err := e.encoder.Encode(&e.one); err == nil {
			dst = e.appendChange(dst, keys.Text(0), rows.Text(0), b, row)
		} else if !e.deletes(b, row) {
			e.unfit = append(e.unfit, format.Unfit{Row: row, Reason: sqlstate.Of(err, sqlstate.DataException).Message})
		}
	}
	return dst
}

// Unfit implements format.PickyEncoder.
func (e *Encoder) Unfit() []format.Unfit { return e.unfit }

func (e *Encoder) deletes(b *column.Batch, row int) bool {
	return e.updating && b.Cols[e.columns].Ints[row] != 0
}

// A change is a key and then its row, each after its length. A deletion's row is empty.
func (e *Encoder) appendChange(dst, key, encoded []byte, b *column.Batch, row int) []byte {
	if e.deletes(b, row) {
		encoded = nil
	}
	return rowcodec.AppendSized(rowcodec.AppendSized(dst, key), encoded)
}
