package operator

import (
	"math"
	"math/big"
	"math/bits"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/state"
)

func newSum(arg column.Type, average bool, v *valueLayout) accumulator {
	switch {
	case arg.IsFloat():
		return floatSum{average: average, n: v.word(), sum: v.word()}
	case arg.IsNumber(), arg.Kind == column.Null:
		return newExactSum(arg, average, v)
	case arg.Kind == column.Interval:
		return intervalSum{newExactSum(arg, average, v), v.word()}
	default:
		return nil
	}
}

type floatSum struct {
	average bool
	n, sum  word
}

func (floatSum) resultType() column.Type { return column.Of(column.Float64) }

func (s floatSum) total(fixed []byte) float64 { return s.sum.float(fixed) }

func (s floatSum) add(fixed []byte, v float64, n int64) {
	s.sum.addFloat(fixed, v)
	s.n.add(fixed, n)
}

func (s floatSum) update(t *state.Table, groups []state.Entry, arg *column.Vector, rows []int32) {
	for _, row := range rows {
		s.add(t.Value(groups[row]), arg.Floats[row], 1)
	}
}

func (s floatSum) merge(t *state.Table, group state.Entry, fixed, _ []byte) {
	s.add(t.Value(group), s.total(fixed), s.n.get(fixed))
}

func (s floatSum) result(out *column.Vector, fixed, _ []byte) bool {
	switch n := s.n.get(fixed); {
	case n == 0:
		out.AppendNull()
	case s.average:
		out.Floats = append(out.Floats, s.total(fixed)/float64(n))
	default:
		out.Floats = append(out.Floats, s.total(fixed))
	}
	return true
}

// exactSum adds in 192 bits, which no order of 128-bit terms can overflow, so
// whether a sum fits does not depend on how its rows were divided among threads.
type exactSum struct {
	average          bool
	scale            int
	n, low, mid, top word
}

func newExactSum(arg column.Type, average bool, v *valueLayout) exactSum {
	return exactSum{average, int(arg.Scale), v.word(), v.word(), v.word(), v.word()}
}

func (s exactSum) resultType() column.Type {
	if s.average {
		return column.Of(column.Float64)
	}
	return column.DecimalOf(column.MaxDecimalPrecision, s.scale)
}

// total returns the sum as an Int128, and the multiple of 2^128 that this leaves out.
func (s exactSum) total(fixed []byte) (v column.Int128, excess int64) {
	v = column.Int128{Hi: s.mid.get(fixed), Lo: uint64(s.low.get(fixed))}
	return v, s.top.get(fixed) - v.Hi>>63
}

func (s exactSum) add(fixed []byte, v column.Int128, excess, n int64) {
	low, carry := bits.Add64(uint64(s.low.get(fixed)), v.Lo, 0)
	mid, carry := bits.Add64(uint64(s.mid.get(fixed)), uint64(v.Hi), carry)
	s.low.set(fixed, int64(low))
	s.mid.set(fixed, int64(mid))
	s.top.add(fixed, excess+v.Hi>>63+int64(carry))
	s.n.add(fixed, n)
}

func (s exactSum) update(t *state.Table, groups []state.Entry, arg *column.Vector, rows []int32) {
	wide := arg.Type.Layout() == column.Wides
	for _, row := range rows {
		if wide {
			s.add(t.Value(groups[row]), arg.Wides[row], 0, 1)
		} else {
			s.add(t.Value(groups[row]), column.Wide(arg.Ints[row]), 0, 1)
		}
	}
}

func (s exactSum) merge(t *state.Table, group state.Entry, fixed, _ []byte) {
	v, excess := s.total(fixed)
	s.add(t.Value(group), v, excess, s.n.get(fixed))
}

func (s exactSum) result(out *column.Vector, fixed, _ []byte) bool {
	v, excess := s.total(fixed)
	switch n := s.n.get(fixed); {
	case n == 0:
		out.AppendNull()
	case s.average:
		out.Floats = append(out.Floats, s.mean(fixed))
	case excess != 0 || !v.Fits(column.MaxDecimalPrecision):
		out.AppendNull()
		return false
	default:
		out.Wides = append(out.Wides, v)
	}
	return true
}

// mean returns the float that is nearest to the exact average.
func (s exactSum) mean(fixed []byte) float64 {
	const exact = 1 << 53
	v, excess := s.total(fixed)
	divisor := float64(s.n.get(fixed)) * math.Pow10(s.scale)
	if small, ok := v.Int64(); ok && excess == 0 && -exact < small && small < exact && divisor < exact {
		return float64(small) / divisor
	}
	n := big.NewInt(s.n.get(fixed))
	mean, _ := new(big.Rat).SetFrac(s.big(fixed), n.Mul(n, column.Pow10(s.scale).Big())).Float64()
	return mean
}

func (s exactSum) big(fixed []byte) *big.Int {
	v, excess := s.total(fixed)
	sum := big.NewInt(excess)
	return sum.Add(sum.Lsh(sum, 128), v.Big())
}

// intervalSum adds whole lengths, and apart from them the months that they contain.
type intervalSum struct {
	exactSum
	months word
}

func (intervalSum) resultType() column.Type { return column.Of(column.Interval) }

func (s intervalSum) update(t *state.Table, groups []state.Entry, arg *column.Vector, rows []int32) {
	for _, row := range rows {
		fixed := t.Value(groups[row])
		months, _ := arg.Wides[row].Interval()
		s.add(fixed, column.Wide(arg.Wides[row].Hi), 0, 1)
		s.months.add(fixed, months)
	}
}

func (s intervalSum) merge(t *state.Table, group state.Entry, fixed, _ []byte) {
	s.exactSum.merge(t, group, fixed, nil)
	s.months.add(t.Value(group), s.months.get(fixed))
}

func (s intervalSum) result(out *column.Vector, fixed, _ []byte) bool {
	n, length, months := s.n.get(fixed), s.big(fixed), s.months.get(fixed)
	if s.average && n > 0 {
		length.Quo(length, big.NewInt(n))
		months /= n
	}
	if n == 0 || !length.IsInt64() {
		out.AppendNull()
		return n == 0
	}
	out.Wides = append(out.Wides, column.IntervalOf(months, length.Int64()-months*column.Month))
	return true
}
