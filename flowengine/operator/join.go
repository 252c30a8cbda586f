package operator

import (
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/state"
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

// keep adds a packed row, or a bundle, to its key's rows in a table.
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
