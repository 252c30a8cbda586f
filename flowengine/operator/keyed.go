package operator

import (
	"iter"
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/state"
)

// ExchangeVersion changes whenever the meaning of a Keyed row does. Nodes that differ in it refuse to work together.
const ExchangeVersion = 2

// Keyed is the one form in which rows cross an exchange. Each row is already what
// its operator will store: a key and a value, for a space and a time.
type Keyed struct {
	// Hashes are those of the encoded routing keys, with which the Keys begin.
	Hashes, Keys, Spaces, Times, Values *column.Vector
}

// NewKeyedBatch returns an empty batch with the columns of Keyed.
func NewKeyedBatch() Batch {
	number, bytes := column.Of(column.Int64), column.Of(column.Text)
	return Batch{Batch: column.NewBatch(number, bytes, number, number, bytes)}
}

// Keyed names the columns of a batch that NewKeyedBatch made.
func (b *Batch) Keyed() Keyed {
	return Keyed{Hashes: b.Cols[0], Keys: b.Cols[1], Spaces: b.Cols[2], Times: b.Cols[3], Values: b.Cols[4]}
}

// endKeyed ends a row whose key and value have been appended to their Bytes.
func (b *Batch) endKeyed(hash uint64, space state.Space, time int64) {
	k := b.Keyed()
	k.Hashes.Ints = append(k.Hashes.Ints, int64(hash))
	k.Spaces.Ints = append(k.Spaces.Ints, int64(space))
	k.Times.Ints = append(k.Times.Ints, time)
	k.Keys.EndText()
	k.Values.EndText()
	b.Len++
}

// tables yields each row with the table for its space and time, which it adds if there is none.
// It finds them some rows ahead, so that their memory is on its way when they are probed for hashes.
func (k Keyed) tables(s *state.Keyed, hashes []int64) iter.Seq2[int, *state.Table] {
	return func(yield func(int, *state.Table) bool) {
		var ahead [state.WarmRows]*state.Table
		for first := 0; first < len(hashes); first += len(ahead) {
			some := ahead[:min(len(ahead), len(hashes)-first)]
			for i := range some {
				some[i] = s.Of(uint64(k.Hashes.Ints[first+i])).Table(state.Space(k.Spaces.Ints[first+i]), k.Times.Ints[first+i])
			}
			state.Warm(some, hashes[first:])
			for i, t := range some {
				if !yield(first+i, t) {
					return
				}
			}
		}
	}
}

// pick returns the given columns of a batch, in dst's memory.
func pick(dst []*column.Vector, b *Batch, columns []int) []*column.Vector {
	dst = dst[:0]
	for _, i := range columns {
		dst = append(dst, b.Cols[i])
	}
	return dst
}

// fill returns so many of one value, in dst's memory.
func fill[T ~int | ~int64](dst []T, value T, count int) []T {
	dst = slices.Grow(dst[:0], count)[:count]
	for i := range dst {
		dst[i] = value
	}
	return dst
}
