package operator

import (
	"bytes"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/rowcodec"
	"github.com/weirstream/weir/flowengine/rowkey"
	"github.com/weirstream/weir/flowengine/state"
	"github.com/weirstream/weir/partition"
)

// extreme is what MIN and MAX of every type have in common.
type extreme struct {
	of column.Type
	// better is what comparing a new value with the kept one gives when it wins.
	better int
	// present is the place of a byte that is 1 once there is a value.
	present int
}

// extremeOf returns what makes MIN or MAX, which of booleans are AND and OR.
func extremeOf(better int, booleans bool) func(Aggregate, *valueLayout) accumulator {
	return func(call Aggregate, v *valueLayout) accumulator {
		if booleans && call.ArgType.Kind != column.Bool {
			return nil
		} else if v.logs && call.ArgType.Layout() == column.Texts {
			call.Order = []rowkey.SortKey{{Column: call.Arg, Descending: better > 0}}
			return newFirst(call, v)
		}
		return newExtreme(call.ArgType, better, v)
	}
}

func newExtreme(arg column.Type, better int, v *valueLayout) accumulator {
	e := extreme{of: arg, better: better, present: v.fixed(1)}
	switch arg.Layout() {
	case column.Texts:
		return &textExtreme{extreme: e, index: v.text()}
	case column.Wides:
		return wideExtreme{e, v.word(), v.word()}
	default:
		return intExtreme{e, v.word()}
	}
}

func (e extreme) resultType() column.Type { return e.of }

func (e extreme) empty(fixed []byte) bool { return fixed[e.present] == 0 }

// wins reports whether a new value, which compares so with the kept one, replaces it.
func (e extreme) wins(fixed []byte, comparison int) bool {
	if comparison != e.better && !e.empty(fixed) {
		return false
	}
	fixed[e.present] = 1
	return true
}

// intExtreme serves floats too, by their rank.
type intExtreme struct {
	extreme
	kept word
}

func (e *intExtreme) offer(fixed []byte, v int64) {
	// Flipping every bit reverses the order, so MIN is MAX with no branch on the data.
	flip := int64(e.better >> 1)
	if fixed[e.present] != 0 {
		v = max(v^flip, e.kept.get(fixed)^flip) ^ flip
	}
	e.kept.set(fixed, v)
	fixed[e.present] = 1
}

func (e intExtreme) update(t *state.Table, groups []state.Entry, arg *column.Vector, rows []int32) {
	if e.of.IsFloat() {
		for _, row := range rows {
			e.offer(t.Value(groups[row]), partition.FloatRank(arg.Floats[row]))
		}
		return
	}
	for _, row := range rows {
		e.offer(t.Value(groups[row]), arg.Ints[row])
	}
}

func (e intExtreme) merge(t *state.Table, group state.Entry, fixed, _ []byte) {
	if !e.empty(fixed) {
		e.offer(t.Value(group), e.kept.get(fixed))
	}
}

func (e intExtreme) result(out *column.Vector, fixed, _ []byte) bool {
	switch {
	case e.empty(fixed):
		out.AppendNull()
	case e.of.IsFloat():
		out.Floats = append(out.Floats, partition.RankedFloat(e.kept.get(fixed)))
	default:
		out.Ints = append(out.Ints, e.kept.get(fixed))
	}
	return true
}

type wideExtreme struct {
	extreme
	hi, lo word
}

func (e wideExtreme) kept(fixed []byte) column.Int128 {
	return column.Int128{Hi: e.hi.get(fixed), Lo: uint64(e.lo.get(fixed))}
}

func (e wideExtreme) offer(fixed []byte, v column.Int128) {
	if e.wins(fixed, v.Compare(e.kept(fixed))) {
		e.hi.set(fixed, v.Hi)
		e.lo.set(fixed, int64(v.Lo))
	}
}

func (e wideExtreme) update(t *state.Table, groups []state.Entry, arg *column.Vector, rows []int32) {
	for _, row := range rows {
		e.offer(t.Value(groups[row]), arg.Wides[row])
	}
}

func (e wideExtreme) merge(t *state.Table, group state.Entry, fixed, _ []byte) {
	if !e.empty(fixed) {
		e.offer(t.Value(group), e.kept(fixed))
	}
}

func (e wideExtreme) result(out *column.Vector, fixed, _ []byte) bool {
	if e.empty(fixed) {
		out.AppendNull()
	} else {
		out.Wides = append(out.Wides, e.kept(fixed))
	}
	return true
}

// textExtreme keeps its value as one of the sized strings in the group's tail.
type textExtreme struct {
	extreme
	index   int
	scratch []byte
}

func (e *textExtreme) kept(tail []byte) (text []byte) {
	for range e.index + 1 {
		text, tail = rowcodec.CutSized(tail)
	}
	return text
}

func (e *textExtreme) offer(t *state.Table, group state.Entry, text []byte) {
	tail := t.Tail(group)
	if !e.wins(t.Value(group), bytes.Compare(text, e.kept(tail))) {
		return
	}
	e.scratch = e.scratch[:0]
	for range e.index {
		var other []byte
		other, tail = rowcodec.CutSized(tail)
		e.scratch = rowcodec.AppendSized(e.scratch, other)
	}
	_, tail = rowcodec.CutSized(tail)
	e.scratch = append(rowcodec.AppendSized(e.scratch, text), tail...)
	t.SetTail(group, e.scratch)
}

func (e *textExtreme) update(t *state.Table, groups []state.Entry, arg *column.Vector, rows []int32) {
	for _, row := range rows {
		e.offer(t, groups[row], arg.Text(int(row)))
	}
}

func (e *textExtreme) merge(t *state.Table, group state.Entry, fixed, tail []byte) {
	if !e.empty(fixed) {
		e.offer(t, group, e.kept(tail))
	}
}

func (e *textExtreme) result(out *column.Vector, fixed, tail []byte) bool {
	if e.empty(fixed) {
		out.AppendNull()
	} else {
		out.AppendText(e.kept(tail))
	}
	return true
}
