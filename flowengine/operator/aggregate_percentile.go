package operator

import (
	"math"
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/state"
	"github.com/weirstream/weir/partition"
)

// percentile keeps every argument, as an integer that has its order: a float's rank, or an interval's length.
type percentile struct {
	logged
	call    Aggregate
	samples []int64
}

func newPercentile(call Aggregate, v *valueLayout) accumulator {
	return &percentile{logged: v.logged("samples", Aggregate{Arg: call.Arg, Distinct: call.Distinct}, nil), call: call}
}

func newContinuousPercentile(call Aggregate, v *valueLayout) accumulator {
	if kind := call.ArgType.Kind; kind != column.Float64 && kind != column.Timestamp && kind != column.Interval {
		return nil
	}
	return newPercentile(call, v)
}

func (p *percentile) resultType() column.Type { return p.call.ArgType }

func (p *percentile) update(t *state.Table, groups []state.Entry, arg *column.Vector, rows []int32) {
	layout := arg.Type.Layout()
	for _, row := range rows {
		switch layout {
		case column.Floats:
			p.addWord(t, groups[row], uint64(partition.FloatRank(arg.Floats[row])))
		case column.Wides:
			p.addWord(t, groups[row], uint64(arg.Wides[row].Hi))
		default:
			p.addWord(t, groups[row], uint64(arg.Ints[row]))
		}
	}
}

// discretePlace returns the first of n places that has at least a fraction of them at or before it.
func discretePlace(fraction float64, n int) int { return max(int(math.Ceil(fraction*float64(n)))-1, 0) }

func (p *percentile) result(out *column.Vector, _, log []byte) bool {
	p.samples = p.samples[:0]
	for item := range p.items(log) {
		p.samples = append(p.samples, int64(le.Uint64(item)))
	}
	if len(p.samples) == 0 {
		out.AppendNull()
		return true
	}
	if slices.Sort(p.samples); p.call.Order[0].Descending {
		slices.Reverse(p.samples)
	}
	place := float64(discretePlace(p.call.Fraction, len(p.samples)))
	if p.call.Func == "percentile_cont" {
		place = p.call.Fraction * float64(len(p.samples)-1)
	}
	low, high, part := p.samples[int(place)], p.samples[int(math.Ceil(place))], place-math.Floor(place)
	between := low + int64(math.Round((float64(high)-float64(low))*part))
	switch out.Type.Layout() {
	case column.Floats:
		v := partition.RankedFloat(low)
		if high != low {
			v += float64((partition.RankedFloat(high) - v) * part) // The conversion keeps it from being fused on some processors.
		}
		out.Floats = append(out.Floats, v)
	case column.Wides:
		out.Wides = append(out.Wides, column.IntervalOf(0, between))
	default:
		out.Ints = append(out.Ints, between)
	}
	return true
}
