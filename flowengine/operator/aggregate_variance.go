package operator

import (
	"math"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/state"
)

// variance keeps the mean, and the sum of squares about it. A sum of the squares themselves would
// lose every digit on values that are large and close together, such as times.
type variance struct {
	// lost is 1 for a sample, and 0 for a population. root makes it a standard deviation.
	lost             int64
	root             bool
	n, mean, squares word
}

func varianceOf(lost int64, root bool) func(Aggregate, *valueLayout) accumulator {
	return func(call Aggregate, v *valueLayout) accumulator {
		if call.ArgType.Kind != column.Float64 {
			return nil
		}
		return variance{lost, root, v.word(), v.word(), v.word()}
	}
}

func (variance) resultType() column.Type { return column.Of(column.Float64) }

func (v variance) add(fixed []byte, n int64, mean, squares float64) {
	before := v.n.get(fixed)
	gap, share := mean-v.mean.float(fixed), float64(n)/float64(before+n)
	v.n.add(fixed, n)
	v.mean.addFloat(fixed, gap*share)
	v.squares.addFloat(fixed, squares+gap*(gap*float64(before)*share))
}

func (v variance) update(t *state.Table, groups []state.Entry, arg *column.Vector, rows []int32) {
	for _, row := range rows {
		v.add(t.Value(groups[row]), 1, arg.Floats[row], 0)
	}
}

func (v variance) merge(t *state.Table, group state.Entry, fixed, _ []byte) {
	if n := v.n.get(fixed); n > 0 {
		v.add(t.Value(group), n, v.mean.float(fixed), v.squares.float(fixed))
	}
}

func (v variance) result(out *column.Vector, fixed, _ []byte) bool {
	n := v.n.get(fixed) - v.lost
	if n <= 0 {
		out.AppendNull()
		return true
	}
	result := v.squares.float(fixed) / float64(n)
	if v.root {
		result = math.Sqrt(result)
	}
	out.Floats = append(out.Floats, result)
	return true
}
