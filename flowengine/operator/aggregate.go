package operator

import (
	"maps"
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/state"
)

// Aggregate is a call of an aggregate function. It skips rows whose argument is
// NULL, which is also how a FILTER reaches it.
type Aggregate struct {
	Func string
	// Arg is the argument's column, or NoArg for COUNT(*).
	Arg      int
	ArgType  column.Type
	Distinct bool
}

// NoArg is the argument of COUNT(*).
const NoArg = -1

// aggregateFuncs makes each function's accumulator, at the next free place of a
// group's value. It gives nil for an argument that the function does not take.
var aggregateFuncs = map[string]func(arg column.Type, v *valueLayout) accumulator{
	"count": newCount,
	"sum":   func(arg column.Type, v *valueLayout) accumulator { return newSum(arg, false, v) },
	"avg":   func(arg column.Type, v *valueLayout) accumulator { return newSum(arg, true, v) },
	"min":   func(arg column.Type, v *valueLayout) accumulator { return newExtreme(arg, -1, v) },
	"max":   func(arg column.Type, v *valueLayout) accumulator { return newExtreme(arg, 1, v) },
}

// AggregateFuncs returns the names of the aggregate functions.
func AggregateFuncs() []string { return slices.Sorted(maps.Keys(aggregateFuncs)) }

// Type returns the type of the result, or false if the function cannot take the argument.
func (a Aggregate) Type() (column.Type, bool) {
	acc := aggregateFuncs[a.Func](a.ArgType, new(valueLayout))
	if acc == nil {
		return column.Type{}, false
	}
	return acc.resultType(), true
}

// An accumulator keeps one aggregate in part of each group's value. Zero bytes are
// its empty state, and the same bytes cross the exchange and go into checkpoints.
type accumulator interface {
	resultType() column.Type
	// update takes in the given rows of arg, none of them NULL; groups[row] is a row's group.
	update(t *state.Table, groups []state.Entry, arg *column.Vector, rows []int32)
	// merge takes in another value of the same group.
	merge(t *state.Table, group state.Entry, fixed, tail []byte)
	// result adds the aggregate to out. If that overflows, it adds NULL and returns false.
	result(out *column.Vector, fixed, tail []byte) bool
}

// valueLayout hands out the parts of a group's value.
type valueLayout struct {
	width int
	texts int
}

func (v *valueLayout) fixed(size int) (at int) {
	v.width += size
	return v.width - size
}

func (v *valueLayout) text() (index int) {
	v.texts++
	return v.texts - 1
}

func (v *valueLayout) shape() state.Shape { return state.Shape{Width: v.width, Tail: v.texts > 0} }

// word is the place of an int64 in the fixed part of a value.
type word int

func (w word) get(fixed []byte) int64    { return int64(le.Uint64(fixed[w:])) }
func (w word) set(fixed []byte, v int64) { le.PutUint64(fixed[w:], uint64(v)) }
func (w word) add(fixed []byte, v int64) { w.set(fixed, w.get(fixed)+v) }

func (v *valueLayout) word() word { return word(v.fixed(8)) }

type count struct{ n word }

func newCount(_ column.Type, v *valueLayout) accumulator { return count{v.word()} }

func (count) resultType() column.Type { return column.Of(column.Int64) }

func (c count) update(t *state.Table, groups []state.Entry, _ *column.Vector, rows []int32) {
	for _, row := range rows {
		c.n.add(t.Value(groups[row]), 1)
	}
}

func (c count) merge(t *state.Table, group state.Entry, fixed, _ []byte) {
	c.n.add(t.Value(group), c.n.get(fixed))
}

func (c count) result(out *column.Vector, fixed, _ []byte) bool {
	out.Ints = append(out.Ints, c.n.get(fixed))
	return true
}
