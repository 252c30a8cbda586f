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
	bundler    *bundler // nil if each row needs its own time
}

// Pack returns the half that stands before the exchange on a side. Its output is Keyed.
func (j Join) Pack(side int, env Env) Operator {
	p := &pack{Operator: env.Next, JoinSide: j.Sides[side], space: state.Space(side), out: NewKeyedBatch(), sampler: env.Sampler}
	if j.Interval == nil {
		p.bundler = &bundler{span: j.TTL, keys: state.NewTable(wordShape), out: NewKeyedBatch()}
		if j.Windowed {
			p.bundler.span = 1
		}
	}
	return p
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
	p.sampler.Observe(p.keys, b.Len, func(row int) uint64 { return partition.Hash(out.Keys.Text(row)) })
	packed := &p.out
	if p.bundler != nil && b.Len > 1 {
		packed = p.bundler.bundle(packed)
	}
	sent := packed.Keyed()
	sent.Hashes.Ints = fill(sent.Hashes.Ints, 0, packed.Len)
	for row := range sent.Hashes.Ints {
		sent.Hashes.Ints[row] = int64(partition.Hash(sent.Keys.Text(row)))
	}
	return packed.emit(p.Operator)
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

// bundler puts a batch's rows that have one key into one value, so that the key is routed
// and probed once. It is for joins what a partial aggregate is for groups.
type bundler struct {
	// span is the time that a table of the join covers, or 0 for all. A bundle lies in one.
	span int64
	// keys has the size of each bundle, and then where its next row goes.
	keys    *state.Table
	entries []state.Entry
	// rest counts the batches to pass as they are, since the last had few keys that repeat.
	rest int
	out  Batch
}

const bundlerRest = 15

// bundle returns a Keyed batch with its rows bundled, or as it is if that is not worth while.
func (u *bundler) bundle(b *Batch) *Batch {
	in := b.Keyed()
	if u.rest > 0 {
		u.rest--
		return b
	} else if u.span > 0 && column.Floor(slices.Min(in.Times.Ints), u.span)+u.span <= slices.Max(in.Times.Ints) {
		return b
	}
	defer u.keys.Reset()
	if u.entries = u.keys.InsertAll(u.entries, in.Keys, 0); 2*u.keys.Len() > b.Len {
		u.rest = bundlerRest
		return b
	}
	offsets := in.Values.Offsets
	for row, e := range u.entries {
		only.add(u.keys.Value(e), int64(offsets[row+1]-offsets[row]))
	}
	out := u.out.Keyed()
	out.Values.Bytes = slices.Grow(out.Values.Bytes, len(in.Values.Bytes))
	for e := range u.keys.All() {
		start := len(out.Values.Bytes)
		out.Values.Bytes = out.Values.Bytes[:start+int(only.get(u.keys.Value(e)))]
		only.set(u.keys.Value(e), int64(start))
		out.Keys.Bytes = append(out.Keys.Bytes, u.keys.Key(e)...)
		u.out.endKeyed(0, state.Space(in.Spaces.Ints[0]), in.Times.Ints[0])
	}
	for row, e := range u.entries {
		next := u.keys.Value(e)
		only.add(next, int64(copy(out.Values.Bytes[only.get(next):], in.Values.Text(row))))
	}
	b.Reset()
	return &u.out
}
