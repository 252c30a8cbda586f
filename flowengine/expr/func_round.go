package expr

import (
	"math"

	"github.com/weirstream/weir/flowengine/column"
)

func roundingFunctions() []function {
	return []function{
		{name: "abs", usage: "abs(x)", summary: "x without its sign.", forms: []form{takes(bindAbs, aNumber)}},
		{name: "sign", usage: "sign(x)", summary: "-1, 0 or 1.", forms: []form{takes(bindSign, aNumber)}},
		{
			name: "ceil", aliases: []string{"ceiling"}, usage: "ceil(x)", summary: "The least whole number that is at least x.",
			forms: []form{takes(rounder{up, math.Ceil, nil}.bind, aNumber)},
		},
		{
			name: "floor", usage: "floor(x)", summary: "The greatest whole number that is at most x.",
			forms: []form{takes(rounder{down, math.Floor, nil}.bind, aNumber)},
		},
		{
			name: "round", usage: "round(x[, places])",
			summary: "x rounded to a number of places, which may be negative. Halves go away from zero, " +
				"except that a float with no places goes to the even neighbour.",
			forms: []form{takes(rounder{nearest, math.RoundToEven, math.Round}.bind, aNumber, anInteger).orOneFewer()},
		},
		{
			name: "trunc", usage: "trunc(x[, places])", summary: "x rounded toward zero.",
			forms: []form{takes(rounder{towardZero, math.Trunc, math.Trunc}.bind, aNumber, anInteger).orOneFewer()},
		},
	}
}

func bindAbs(_ *binder, args []*Expr) *Expr {
	t := args[0].typ
	if t.IsFloat() {
		return floats(math.Abs).apply(t, args...)
	}
	least, greatest := exactRange(t)
	return tryExact(t, func(r row) (column.Int128, error) {
		digits, _ := r.exact(0)
		return digits.Abs(), nil
	}).safeIf(least.Abs().Compare(greatest) <= 0).apply(t, args...)
}

func bindSign(_ *binder, args []*Expr) *Expr {
	if t := args[0].typ; t.IsFloat() {
		return floats(func(x float64) float64 { return float64(bit(x > 0) - bit(x < 0)) }).apply(t, args...)
	}
	return each(func(r row) int64 {
		digits, _ := r.exact(0)
		return int64(sign(digits))
	}).apply(intType, args...)
}

// rounder is a way to round each kind of number.
type rounder struct {
	exact rounding
	// whole rounds a float, and scaled one that was multiplied to bring its places before the point.
	whole, scaled func(float64) float64
}

// mostPlaces is beyond the last digit of any number.
const mostPlaces = 400

func clampPlaces(places int64) int { return int(min(max(places, -mostPlaces), mostPlaces)) }

func (way rounder) bind(_ *binder, args []*Expr) *Expr {
	t := args[0].typ
	if t.IsFloat() && len(args) == 1 {
		return floats(way.whole).apply(t, args...)
	}
	if len(args) == 1 {
		args = append(args, bigint(0))
	}
	// Only rounding up to tens or beyond can outgrow the type.
	safe := way.exact == towardZero || args[1].is(nonNegative)
	if t.IsFloat() {
		return try(way.roundFloat).safeIf(safe).apply(t, args...)
	}
	if t.Kind == column.Decimal {
		whole, scale := wholeDigits(t), int(t.Scale)
		if args[1].isKnown() {
			if places := clampPlaces(args[1].value.Ints[0]); whole+places <= column.MaxDecimalPrecision {
				scale = max(places, 0)
			}
		}
		t = decimalOf(whole+1, scale)
	}
	return tryExact(t, way.roundExact).safeIf(safe).apply(t, args...)
}

func (way rounder) roundExact(r row) (column.Int128, error) {
	digits, scale := r.exact(0)
	places := min(clampPlaces(r.int(1)), scale)
	digits, _ = rescale(digits, places-scale, way.exact)
	return orOverflow(rescale(digits, int(r.result().Scale)-places, way.exact))
}

func (way rounder) roundFloat(r row) (float64, error) {
	x, places := r.float(0), clampPlaces(r.int(1))
	unit := math.Pow10(max(places, -places))
	switch {
	case math.IsNaN(x) || math.IsInf(x, 0):
	case places < 0 && math.IsInf(unit, 0):
		x = 0
	case places < 0:
		x = way.scaled(x/unit) * unit
	case math.Abs(x*unit) < 1<<53: // Otherwise x has no digits there to lose.
		x = way.scaled(x*unit) / unit
	}
	if r.result().Kind == column.Float32 {
		x = float64(float32(x))
	}
	return orOverflow(x, !math.IsInf(x, 0) || math.IsInf(r.float(0), 0))
}
