package stored

import (
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/rowcodec"
	"github.com/weirstream/weir/internal/sqlstate"
)

// The hidden columns.
var (
	IDField      = column.Field{Name: "hidden id", Type: column.DecimalOf(column.MaxDecimalPrecision, 0), NotNull: true}
	WrittenField = column.Field{Name: "time of writing", Type: column.Of(column.Timestamp), NotNull: true}
)

// An id's high half is a count that keeps up with the clock's microseconds. Its low half is
// drawn once by each process, so that gateways need not agree on anything.
var (
	nextID  atomic.Int64
	process = sync.OnceValue(func() uint64 {
		var b [8]byte
		rand.Read(b[:])
		return binary.LittleEndian.Uint64(b[:])
	})
)

// AppendIDs adds n new hidden ids to a vector of IDField's type.
func AppendIDs(v *column.Vector, n int) {
	for {
		next := nextID.Load()
		if first := max(next, time.Now().UnixMicro()); nextID.CompareAndSwap(next, first+int64(n)) {
			lo := process()
			for i := range int64(n) {
				v.Wides = append(v.Wides, column.Int128{Hi: first + i, Lo: lo})
			}
			return
		}
	}
}

// Encoder makes a table's rows and keys, and checks them. Only one thread may use it.
type Encoder struct {
	table        *Table
	keyer        *Keyer
	codec        *rowcodec.Encoder
	whole        column.Batch
	ids, written *column.Vector
	rows         *column.Vector
}

// NewEncoder returns one.
func (t *Table) NewEncoder() *Encoder {
	return &Encoder{
		table: t, keyer: t.Keyspace.NewKeyer(), codec: rowcodec.NewEncoder(t.Fields), whole: column.Batch{Cols: make([]*column.Vector, len(t.Fields))},
		ids: column.NewVector(IDField.Type), written: column.NewVector(WrittenField.Type), rows: column.NewVector(column.Of(column.Text)),
	}
}

// Encode returns two text vectors, which are valid until its next call. The batch has the visible
// columns, or all of them; hidden ones that it lacks get new ids, and the time. With an error,
// rows has those before the one at fault.
func (e *Encoder) Encode(b *column.Batch) (keys, rows *column.Vector, err error) {
	e.complete(b)
	err = e.checkNulls()
	keys, keyErr := e.keyer.Keys(&e.whole)
	if keyErr != nil {
		e.whole.Len, err = keys.Len(), keyErr
	}
	e.rows.Reset()
	e.codec.AppendBatch(e.rows, &e.whole)
	if len(e.rows.Bytes) <= MaxRow {
		return keys, e.rows, err
	}
	for row := range e.whole.Len {
		if size := len(e.rows.Text(row)); size > MaxRow {
			e.rows.Truncate(row)
			return keys, e.rows, sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "a row of %s has %d bytes, and the most is %d", e.table.Name, size, MaxRow)
		}
	}
	return keys, e.rows, err
}

func (e *Encoder) complete(b *column.Batch) {
	t, cols := e.table, e.whole.Cols
	e.whole.Len = b.Len
	clear(cols[copy(cols, b.Cols):])
	if t.HiddenID >= 0 && cols[t.HiddenID] == nil {
		e.ids.Reset()
		AppendIDs(e.ids, b.Len)
		cols[t.HiddenID] = e.ids
	}
	if t.Written >= 0 && cols[t.Written] == nil {
		e.written.Reset()
		now := time.Now().UnixMicro()
		for range b.Len {
			e.written.Ints = append(e.written.Ints, now)
		}
		cols[t.Written] = e.written
	}
}

// checkNulls ends the batch before its first row with a NULL that cannot be.
func (e *Encoder) checkNulls() (err error) {
	for i, f := range e.table.Fields {
		nulls := e.whole.Cols[i].Nulls
		if !f.NotNull || len(nulls) == 0 {
			continue
		}
		for row := 0; row < e.whole.Len; row++ {
			if nulls.Has(row) {
				e.whole.Len, err = row, &sqlstate.Error{
					Code:    sqlstate.NotNullViolation,
					Message: fmt.Sprintf("null value in column %q of %s violates its NOT NULL constraint", f.Name, e.table.Name),
					Hint:    "give it a value; the columns of a primary key are NOT NULL too",
				}
			}
		}
	}
	return err
}
