package operator

import (
	"bytes"
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/rowcodec"
	"github.com/weirstream/weir/flowengine/state"
)

// Changes gives each update of a result together with the row that it replaces, and leaves out
// those that change nothing. Its input has some columns and then the mark of a deletion. Its
// output has those columns, the same as they were before, and a Change.
type Changes struct {
	// Keys are the input's columns that tell rows apart. They may come after the mark.
	Keys  []int
	Types []column.Type
}

// Change is what has become of a row.
type Change int64

// The changes. A row that is created has no columns before, and one that is deleted only its key after.
const (
	Created Change = iota
	Updated
	Deleted
)

// Shapes returns that of the one space, which has each key's row.
func (Changes) Shapes() []state.Shape { return []state.Shape{{Tail: true}} }

// Pack returns the half that stands before the exchange. Its output is Keyed.
func (c Changes) Pack(env Env) Operator {
	side := JoinSide{Keys: c.Keys, Time: NoTime}
	for i := range len(c.Types) + 1 {
		side.Columns = append(side.Columns, i)
	}
	return &pack{Operator: env.Next, JoinSide: side, nullsMatch: true, out: NewKeyedBatch(), sampler: env.Sampler}
}

type changes struct {
	Operator
	state *state.Keyed
	out   Batch
	// after and before are parts of out, each with a mark that is not.
	after, before []*column.Vector
}

// Final returns the half that stands after it.
func (c Changes) Final(env Env) Operator {
	n, mark := len(c.Types), column.NewVector(column.Of(column.Bool))
	out := column.NewBatch(slices.Concat(c.Types, c.Types, []column.Type{column.Of(column.Int8)})...)
	return &changes{
		Operator: env.Next, state: env.State, out: Batch{Batch: out},
		after: append(out.Cols[:n:n], mark), before: append(out.Cols[n:2*n:2*n], mark),
	}
}

func (c *changes) Process(b *Batch) error {
	in, mark := b.Keyed(), c.after[len(c.after)-1]
	for i, hash := range in.Hashes.Ints {
		t, key, row := c.state.Of(uint64(hash)).Table(0, 0), in.Keys.Text(i), in.Values.Text(i)
		e, there := t.Find(uint64(hash), key)
		if there && bytes.Equal(t.Tail(e), row) {
			continue
		}
		mark.Reset()
		rowcodec.Decode(c.after, row)
		switch gone := mark.Ints[0] != 0; {
		case !there && gone:
			for _, col := range c.after[:len(c.after)-1] {
				col.Truncate(c.out.Len)
			}
		case !there:
			c.end(Created, nil)
			e, _ = t.Upsert(uint64(hash), key, len(key))
			t.SetTail(e, row)
		case gone:
			c.end(Deleted, t.Tail(e))
			t.Delete(e)
		default:
			c.end(Updated, t.Tail(e))
			t.Touch(e)
			t.SetTail(e, row)
		}
	}
	return c.out.emit(c.Operator)
}

// end completes a row of out.
func (c *changes) end(change Change, before []byte) {
	if before != nil {
		rowcodec.Decode(c.before, before)
	} else {
		for _, col := range c.before {
			col.AppendNull()
		}
	}
	last := c.out.Cols[len(c.out.Cols)-1]
	last.Ints, c.out.Len = append(last.Ints, int64(change)), c.out.Len+1
}
