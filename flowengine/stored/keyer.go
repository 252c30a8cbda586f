package stored

import (
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/rowcodec"
	"github.com/weirstream/weir/flowengine/rowkey"
	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/partition"
)

// Keyer makes the keys of rows. Only one thread may use it. An index refuses no row that its
// table takes, however long the term.
type Keyer struct {
	space *Keyspace
	// programs has a nil for each of By that is a plain column.
	programs []*expr.Program
	rows     *Keyer
	decoder  *rowcodec.Decoder
	keys     *column.Vector
	scratch  []byte

	// These are of the batch at hand. faults has the rows whose By could not be computed.
	by, columns []*column.Vector
	faults      []expr.Fault
	faulted     column.Bitmap
}

// NewKeyer returns one.
func (k *Keyspace) NewKeyer() *Keyer {
	r := &Keyer{
		space: k, programs: make([]*expr.Program, len(k.By)), keys: column.NewVector(column.Of(column.Text)),
		by: make([]*column.Vector, len(k.By)), columns: make([]*column.Vector, len(k.Columns)),
	}
	for i, e := range k.By {
		if _, plain := e.AsColumn(); !plain {
			r.programs[i] = expr.Compile(e)
		}
	}
	if k.rows != nil {
		r.rows = k.rows.NewKeyer()
	}
	return r
}

// Keys returns a text vector with the key of each row of a batch, which needs only the columns
// that the keyspace Reads. It is valid until the next call. With an error, it has the keys of
// the rows before the one at fault.
func (r *Keyer) Keys(b *column.Batch) (*column.Vector, error) {
	r.keys.Reset()
	r.look(b)
	for row := range b.Len {
		keys, err := r.appendKey(r.keys.Bytes, row)
		if err != nil {
			return r.keys, err
		}
		r.keys.Bytes = keys
		r.keys.EndText()
	}
	return r.keys, nil
}

// AppendKey appends the key of an encoded row.
func (r *Keyer) AppendKey(dst, row []byte) ([]byte, error) {
	if r.decoder == nil {
		wanted := make([]bool, len(r.space.Fields))
		for i := range wanted {
			wanted[i] = r.space.Reads(i)
		}
		r.decoder = rowcodec.NewDecoder(r.space.Fields, wanted)
	}
	r.decoder.Batch.Reset()
	if err := r.decoder.Add(row); err != nil {
		return dst, sqlstate.Errorf(sqlstate.InternalError, "%s: %v", r.space.table, err)
	}
	r.look(&r.decoder.Batch)
	return r.appendKey(dst, 0)
}

// look makes a batch the one at hand.
func (r *Keyer) look(b *column.Batch) {
	r.faults, r.faulted = r.faults[:0], r.faulted[:0]
	for i, e := range r.space.By {
		if field, plain := e.AsColumn(); plain {
			r.by[i] = b.Cols[field]
			continue
		}
		var faults []expr.Fault
		r.by[i], faults = r.programs[i].Eval(b)
		for _, f := range faults {
			r.faults = append(r.faults, f)
			r.faulted.Set(int(f.Row))
		}
	}
	for i, field := range r.space.Columns {
		r.columns[i] = b.Cols[field]
	}
	if r.rows != nil {
		r.rows.look(b)
	}
}

// home returns a row's slot or list, or 0 for a range, and whether it has a partition at all.
func (r *Keyer) home(row int) (int, bool) {
	k := r.space
	if k.Kind == "" || k.Kind == partition.ByRange && k.limit() == nil {
		return 0, true
	}
	r.scratch = rowkey.Append(r.scratch[:0], r.by, row)
	if k.Kind == partition.ByHash {
		slot, _ := bits.Mul64(partition.Hash(r.scratch), uint64(k.Prefixes))
		return int(slot), !r.faulted.Has(row)
	}
	list, ok := k.locate(r.scratch)
	if k.Kind == partition.ByRange {
		return 0, ok
	}
	return int(list), ok
}

func (r *Keyer) appendKey(dst []byte, row int) ([]byte, error) {
	k, start := r.space, len(dst)
	home, ok := r.home(row)
	if !ok {
		return dst, r.homeless(row)
	}
	dst = rowkey.Append(k.appendPrefix(dst, home), r.columns, row)
	if k.Buckets > 1 {
		binary.BigEndian.PutUint16(dst[start:], uint16(k.prefix(home, k.bucket(dst[start+prefixSize:]))))
	}
	if r.rows != nil {
		return r.rows.appendKey(dst, row)
	}
	if size := len(dst) - start; size > MaxKey {
		return dst[:start], &sqlstate.Error{
			Code:    sqlstate.ProgramLimitExceeded,
			Message: fmt.Sprintf("a key of %s has %d bytes, and the most is %d", k.table, size, MaxKey),
			Hint:    "key the table by a shorter value, such as a hash of this one",
		}
	}
	return dst, nil
}

func (r *Keyer) homeless(row int) error {
	k := r.space
	for _, f := range r.faults {
		if int(f.Row) == row {
			return sqlstate.Errorf(sqlstate.DataException, "cannot compute the partition key of a row of %s: %s", k.table, f.Reason())
		}
	}
	last := map[partition.Kind]string{partition.ByRange: "VALUES LESS THAN MAXVALUE", partition.ByList: "DEFAULT"}[k.Kind]
	return &sqlstate.Error{
		Code:    sqlstate.CheckViolation,
		Message: fmt.Sprintf("no partition of %s takes the row with %s", k.table, k.equation(k.byColumns, r.scratch)),
		Hint:    "a table takes every value if it is created with a PARTITION name " + last,
	}
}
