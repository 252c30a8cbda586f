package operator

import (
	"iter"
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/rowcodec"
	"github.com/weirstream/weir/flowengine/rowkey"
	"github.com/weirstream/weir/flowengine/state"
)

// ordered keeps arguments as entrants, in the call's Order and then in their own.
type ordered struct {
	logged
	call Aggregate
	// cols are those of the batch in hand, which the Order is of.
	cols       *[]*column.Vector
	value      [1]*column.Vector
	order, row []byte
	item       []byte
	entrants   []entrant
	decoded    [1]*column.Vector
}

func newOrdered(kind string, call Aggregate, v *valueLayout, reduce reducer) ordered {
	return ordered{logged: v.logged(kind, call, reduce), call: call, cols: &v.cols, decoded: [1]*column.Vector{column.NewVector(call.ArgType)}}
}

func (o *ordered) update(t *state.Table, groups []state.Entry, arg *column.Vector, rows []int32) {
	o.value[0] = arg
	for _, row := range rows {
		o.order = o.order[:0]
		for _, key := range o.call.Order {
			// The arguments of a DISTINCT aggregate come by themselves.
			from := o.value[:]
			if key.Column != o.call.Arg {
				from = (*o.cols)[key.Column:]
			}
			key.Column = 0
			o.order = rowkey.AppendSorted(o.order, []rowkey.SortKey{key}, from, int(row))
		}
		o.row = rowcodec.Append(o.row[:0], o.value[:], int(row))
		o.item = entrant{order: o.order, row: o.row}.append(o.item[:0])
		o.add(t, groups[row], o.item)
	}
}

// values returns the arguments in order, until the next call.
func (o *ordered) values(log []byte) *column.Vector {
	o.entrants = o.entrants[:0]
	for item := range o.items(log) {
		e, _ := cutEntrant(item)
		o.entrants = append(o.entrants, e)
	}
	slices.SortFunc(o.entrants, entrant.compare)
	o.decoded[0].Reset()
	for _, e := range o.entrants {
		rowcodec.Decode(o.decoded[:], e.row)
	}
	return o.decoded[0]
}

// first is the argument that comes first.
type first struct{ ordered }

func newFirst(call Aggregate, v *valueLayout) accumulator {
	return &first{newOrdered("first", call, v, func(items iter.Seq[[]byte], keep func([]byte)) {
		if best := firstOf(items); best != nil {
			keep(best)
		}
	})}
}

func firstOf(items iter.Seq[[]byte]) (best []byte) {
	var kept entrant
	for item := range items {
		if e, _ := cutEntrant(item); best == nil || e.compare(kept) < 0 {
			best, kept = item, e
		}
	}
	return best
}

func (f *first) resultType() column.Type { return f.call.ArgType }

func (f *first) result(out *column.Vector, _, log []byte) bool {
	if best := firstOf(f.items(log)); best == nil {
		out.AppendNull()
	} else {
		e, _ := cutEntrant(best)
		f.value[0] = out
		rowcodec.Decode(f.value[:], e.row)
	}
	return true
}

// joinedText is all the arguments, with a separator between.
type joinedText struct{ ordered }

func newJoinedText(call Aggregate, v *valueLayout) accumulator {
	if call.ArgType.Kind != column.Text {
		return nil
	}
	return &joinedText{newOrdered("all", call, v, nil)}
}

func (j *joinedText) resultType() column.Type { return j.call.ArgType }

func (j *joinedText) result(out *column.Vector, _, log []byte) bool {
	values := j.values(log)
	for i := range values.Len() {
		if i > 0 {
			out.Bytes = append(out.Bytes, j.call.Separator...)
		}
		out.Bytes = append(out.Bytes, values.Text(i)...)
	}
	if values.Len() == 0 {
		out.AppendNull()
	} else {
		out.EndText()
	}
	return true
}

// collected is all the arguments, as an array.
type collected struct{ ordered }

func newCollected(call Aggregate, v *valueLayout) accumulator {
	if column.ArrayOf(call.ArgType).CheckSize() != nil {
		return nil
	}
	return &collected{newOrdered("all", call, v, nil)}
}

func (c *collected) resultType() column.Type { return column.ArrayOf(c.call.ArgType) }

func (c *collected) result(out *column.Vector, _, log []byte) bool {
	if values := c.values(log); values.Len() == 0 {
		out.AppendNull()
	} else {
		out.AppendArray(values)
	}
	return true
}

// discretePercentile is the first argument that has at least a fraction of them at or before it.
type discretePercentile struct {
	ordered
	picked [1]int32
}

func newDiscretePercentile(call Aggregate, v *valueLayout) accumulator {
	if layout := call.ArgType.Layout(); layout == column.Ints || layout == column.Floats {
		return newPercentile(call, v)
	}
	return &discretePercentile{ordered: newOrdered("all", call, v, nil)}
}

func (p *discretePercentile) resultType() column.Type { return p.call.ArgType }

func (p *discretePercentile) result(out *column.Vector, _, log []byte) bool {
	if values := p.values(log); values.Len() == 0 {
		out.AppendNull()
	} else {
		p.picked[0] = int32(discretePlace(p.call.Fraction, values.Len()))
		out.AppendRows(values, p.picked[:])
	}
	return true
}
