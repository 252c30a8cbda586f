package operator

import (
	"slices"
	"time"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/hotkey"
	"github.com/weirstream/weir/flowengine/rowcodec"
	"github.com/weirstream/weir/flowengine/rowkey"
	"github.com/weirstream/weir/flowengine/state"
	"github.com/weirstream/weir/partition"
)

// Join pairs the rows of two inputs that have equal keys. Pack stands before the
// exchange on each side, and Final after it. The output has the left side's
// columns, then the right's and, for a join of windows, the event time.
type Join struct {
	Sides [2]JoinSide
	// Windowed joins each window's rows when it closes, and then frees them.
	// Otherwise pairs are made as rows come, and rows are kept until TTL.
	Windowed bool
	// Interval, if it is set, keeps rows only for as long as they can have a partner.
	Interval *Interval
	// Residual is the rest of ON, for a join of windows or an outer one; its Expr may be nil.
	Residual Condition
	// TTL is how long rows are kept at least; 0 is for ever. It is measured on
	// event time, or on the clock if the sides have none.
	TTL int64
}

// JoinSide is one input of a Join.
type JoinSide struct {
	// Keys are the input's columns that must be equal, and Columns those that are
	// kept, which have these Types.
	Keys, Columns []int
	Types         []column.Type
	// Time is the column of the event time, or NoTime.
	Time int
	// Outer keeps rows that match nothing.
	Outer bool
}

// NoTime is the event time column of an input that needs none.
const NoTime = -1

// Shapes returns the shape of each space of Final's state. Each side is a space,
// in which a key's value is its rows.
func (j Join) Shapes() []state.Shape {
	shapes := []state.Shape{{Tail: true}, {Tail: true}}
	if j.Interval != nil {
		return append(shapes, agendaShape, agendaShape)
	}
	return shapes
}

// Final returns the half that stands after the exchange.
func (j Join) Final(env Env) Operator {
	if j.Windowed {
		return newWindowJoin(j, env)
	} else if j.Interval != nil {
		return newIntervalJoin(j, env)
	}
	return &streamJoin{Join: j, Env: env, out: Batch{Batch: column.NewBatch(j.types()...)}}
}

func (j Join) types() []column.Type { return slices.Concat(j.Sides[0].Types, j.Sides[1].Types) }

// side returns one side's part of a batch of pairs.
func (j Join) side(pairs *Batch, side state.Space) []*column.Vector {
	return pairs.Cols[int(side)*len(j.Sides[0].Types):][:len(j.Sides[side].Types)]
}

// pack encodes one side's rows as the join will keep them.
type pack struct {
	Operator
	JoinSide
	space      state.Space
	nullsMatch bool
	keys       []*column.Vector
	nullKeys   column.Bitmap
	matchable  narrower
	kept, out  Batch
	sampler    *hotkey.Sampler
}

// Pack returns the half that stands before the exchange on a side. Its output is Keyed.
func (j Join) Pack(side int, env Env) Operator {
	return &pack{Operator: env.Next, JoinSide: j.Sides[side], space: state.Space(side), out: NewKeyedBatch(), sampler: env.Sampler}
}

func (p *pack) Process(b *Batch) error {
	p.keys, p.nullKeys = pick(p.keys, b, p.Keys), p.nullKeys[:0]
	for _, key := range p.keys {
		if !p.nullsMatch {
			p.nullKeys.Union(key.Nulls)
		}
	}
	if !p.Outer {
		b, p.nullKeys = p.matchable.except(b, p.nullKeys), p.nullKeys[:0]
		p.keys = pick(p.keys, b, p.Keys)
	}
	out, now := p.out.Keyed(), time.Now().UnixMicro()
	p.encodeKeys(out.Keys, b.Len)
	p.kept.Len, p.kept.Cols = b.Len, pick(p.kept.Cols, b, p.Columns)
	rowcodec.AppendBatch(out.Values, &p.kept.Batch)
	p.out.Len = b.Len
	out.Spaces.Ints = fill(out.Spaces.Ints, int64(p.space), b.Len)
	if p.Time == NoTime {
		out.Times.Ints = fill(out.Times.Ints, now, b.Len)
	} else {
		out.Times.Ints = append(out.Times.Ints, b.Cols[p.Time].Ints...)
	}
	hashes := fill(out.Hashes.Ints, 0, b.Len)
	for row := range hashes {
		hashes[row] = int64(partition.Hash(out.Keys.Text(row)))
	}
	out.Hashes.Ints = hashes
	p.sampler.Observe(p.keys, b.Len, func(row int) uint64 { return uint64(hashes[row]) })
	return p.out.emit(p.Operator)
}

// encodeKeys makes a key with a NULL, which matches nothing, one that the other side cannot have.
func (p *pack) encodeKeys(keys *column.Vector, count int) {
	if len(p.nullKeys) == 0 {
		rowkey.Encode(keys, p.keys, count)
		return
	}
	for row := range count {
		if keys.Bytes = rowkey.Append(keys.Bytes, p.keys, row); p.nullKeys.Has(row) {
			keys.Bytes = partition.AppendInt(keys.Bytes, int64(p.space))
		}
		keys.EndText()
	}
}

// keep adds a packed row to its key's rows in a table.
func keep(t *state.Table, in Keyed, row int) {
	key := in.Keys.Text(row)
	e, _ := t.Upsert(uint64(in.Hashes.Ints[row]), key, len(key))
	t.AppendTail(e, in.Values.Text(row))
}

// rowsOf returns the rows that a key has in a table, which may be nil.
func rowsOf(t *state.Table, hash uint64, key []byte) []byte {
	if t != nil {
		if e, ok := t.Find(hash, key); ok {
			return t.Tail(e)
		}
	}
	return nil
}
