package operator

import (
	"fmt"
	"math"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/rowkey"
	"github.com/weirstream/weir/flowengine/state"
)

// Aggregate is a call of an aggregate function.
type Aggregate struct {
	Func string
	// Arg is the argument's column, or NoArg for COUNT(*).
	Arg      int
	ArgType  column.Type
	Distinct bool
	// Guard is the column that is NULL for the rows to skip, which is also how a FILTER reaches it, or NoArg.
	Guard int
	// Order, Fraction and Separator are for the functions that take them.
	Order     []rowkey.SortKey
	Fraction  float64
	Separator string
}

// NoArg is the argument of COUNT(*).
const NoArg = -1

// input describes all that decides which values a call is given, and in what order.
func (a Aggregate) input() string { return fmt.Sprint(a.Arg, a.Distinct, a.Guard, a.Order) }

// aggregateFunc makes a function's accumulator, at the next free place of a group's value.
// That is nil for an argument that the function does not take.
type aggregateFunc struct {
	make func(Aggregate, *valueLayout) accumulator
	// logs says that it keeps items in an itemLog.
	logs bool
}

var aggregateFuncs = map[string]aggregateFunc{
	"count":             {make: func(_ Aggregate, v *valueLayout) accumulator { return count{v.word()} }},
	"sum":               {make: func(a Aggregate, v *valueLayout) accumulator { return newSum(a.ArgType, false, v) }},
	"avg":               {make: func(a Aggregate, v *valueLayout) accumulator { return newSum(a.ArgType, true, v) }},
	"min":               {make: extremeOf(-1, false)},
	"max":               {make: extremeOf(1, false)},
	"bool_and":          {make: extremeOf(-1, true)},
	"bool_or":           {make: extremeOf(1, true)},
	"var_samp":          {make: varianceOf(1, false)},
	"var_pop":           {make: varianceOf(0, false)},
	"stddev_samp":       {make: varianceOf(1, true)},
	"stddev_pop":        {make: varianceOf(0, true)},
	"percentile_cont":   {newContinuousPercentile, true},
	"percentile_disc":   {newDiscretePercentile, true},
	"approx_percentile": {newApproxPercentile, true},
	"approx_distinct":   {newApproxDistinct, true},
	"first_value":       {newFirst, true},
	"array_agg":         {newCollected, true},
	"string_agg":        {newJoinedText, true},
}

// Type returns the type of the result, or false if the function cannot take the argument.
func (a Aggregate) Type() (column.Type, bool) {
	acc := aggregateFuncs[a.Func].make(a, new(valueLayout))
	if acc == nil {
		return column.Type{}, false
	}
	return acc.resultType(), true
}

// An accumulator keeps one aggregate in part of each group's value. Zero bytes are
// its empty state, and the same bytes cross the exchange and go into checkpoints.
type accumulator interface {
	merger
	resultType() column.Type
	// update takes in the given rows of arg; groups[row] is a row's group.
	update(t *state.Table, groups []state.Entry, arg *column.Vector, rows []int32)
	// result adds the aggregate to out. If that overflows, it adds NULL and returns false.
	result(out *column.Vector, fixed, tail []byte) bool
}

type merger interface {
	// merge takes in another value of the same group.
	merge(t *state.Table, group state.Entry, fixed, tail []byte)
}

// valueLayout hands out the parts of a group's value.
type valueLayout struct {
	width int
	// The tail has some sized texts or, if any aggregate logs, a log.
	texts int
	logs  bool
	log   *itemLog
	// cols are those of the batch that is being aggregated.
	cols []*column.Vector
}

func (v *valueLayout) fixed(size int) (at int) {
	v.width += size
	return v.width - size
}

func (v *valueLayout) text() (index int) {
	v.texts++
	return v.texts - 1
}

func (v *valueLayout) shape() state.Shape {
	return state.Shape{Width: v.width, Tail: v.texts > 0 || v.logs, Apart: v.logs}
}

// word is the place of an int64 in the fixed part of a value.
type word int

func (w word) get(fixed []byte) int64    { return int64(le.Uint64(fixed[w:])) }
func (w word) set(fixed []byte, v int64) { le.PutUint64(fixed[w:], uint64(v)) }
func (w word) add(fixed []byte, v int64) { w.set(fixed, w.get(fixed)+v) }

func (w word) float(fixed []byte) float64 { return math.Float64frombits(uint64(w.get(fixed))) }
func (w word) addFloat(fixed []byte, v float64) {
	w.set(fixed, int64(math.Float64bits(w.float(fixed)+v)))
}

func (v *valueLayout) word() word { return word(v.fixed(8)) }

type count struct{ n word }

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
