package plan

import (
	"maps"
	"math"
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/catalog"
)

// timeSum is a sum of some timestamp columns, each so many times, and of a fixed length of time.
type timeSum struct {
	columns map[int]int64
	micros  int64
}

// add adds an expression, or with -1 subtracts it, and reports whether it is such a sum.
func (s *timeSum) add(e *expr.Expr, sign int64) bool {
	if i, ok := e.AsColumn(); ok {
		s.columns[i] += sign
		return e.Type().Kind == column.Timestamp
	}
	switch name, args := e.AsCall(); name {
	case "+":
		return s.add(args[0], sign) && s.add(args[1], sign)
	case "-":
		return s.add(args[0], sign) && s.add(args[1], -sign)
	}
	length, err := expr.Cast(e, column.Of(column.Interval), true)
	if err != nil {
		return false
	}
	v, ok := length.AsConstant()
	if !ok || v.Nulls.Has(0) {
		return false
	}
	months, micros := v.Wides[0].Interval()
	s.micros += sign * micros
	return months == 0 && max(micros, -micros, s.micros, -s.micros) <= catalog.MaxDuration.Microseconds()
}

// bounds is what some terms say of a right column less a left one.
type bounds struct {
	columns   [2]int
	low, high int64
	// terms say that and no more.
	terms []*expr.Expr
}

// boundsOf returns those that a term sets on two columns of event time, if that is all that it does.
func (j *joining) boundsOf(term *expr.Expr) (b bounds, ok bool) {
	b = bounds{low: math.MinInt64, high: math.MaxInt64, terms: []*expr.Expr{term}}
	for n, c := range comparisons(term) {
		// This sum is at most 0.
		sum := timeSum{columns: map[int]int64{}}
		if !sum.add(c.less, 1) || !sum.add(c.more, -1) || len(sum.columns) != 2 {
			return b, false
		} else if c.strict {
			sum.micros++
		}
		pair := [2]int(slices.Sorted(maps.Keys(sum.columns)))
		left, right, width := pair[0], pair[1], len(j.sides[0].columns)
		if left >= width || right < width || !j.both.columns[left].timed || !j.both.columns[right].timed || n > 0 && pair != b.columns {
			return b, false
		}
		switch b.columns = pair; [2]int64{sum.columns[left], sum.columns[right]} {
		case [2]int64{-1, 1}:
			b.high = min(b.high, -sum.micros)
		case [2]int64{1, -1}:
			b.low = max(b.low, sum.micros)
		default:
			return b, false
		}
		ok = true
	}
	return b, ok
}

// interval returns the first bounds from both sides that some terms set, or nil.
func (j *joining) interval(terms []*expr.Expr) *bounds {
	var found []bounds
	for _, term := range terms {
		b, ok := j.boundsOf(term)
		if !ok {
			continue
		} else if i := slices.IndexFunc(found, func(other bounds) bool { return other.columns == b.columns }); i >= 0 {
			found[i] = bounds{b.columns, max(b.low, found[i].low), min(b.high, found[i].high), append(found[i].terms, term)}
		} else {
			found = append(found, b)
		}
	}
	if i := slices.IndexFunc(found, func(b bounds) bool { return b.low != math.MinInt64 && b.high != math.MaxInt64 }); i >= 0 {
		return &found[i]
	}
	return nil
}

// within returns the result of a join that has bounds.
func (j *joining) within(b *bounds, outer [2]bool) relation {
	left, right := j.sides[0], j.sides[1]
	rest := slices.DeleteFunc(j.rest, func(term *expr.Expr) bool { return slices.Contains(b.terms, term) })
	spec := operator.Join{Interval: &operator.Interval{Low: b.low, High: b.high}}
	var inputs [2]*step
	for side, r := range j.sides {
		time := b.columns[side] - side*len(left.columns)
		spec.Interval.Behind[side] = r.columns[time].behind
		width, more := len(r.step.types), j.keys[side]
		if r.columns[time].optional {
			more, time = r.orNoMatch(time, more), width+len(more)
		}
		inputs[side] = r.step.onTime(r.time, 1).extended(keyName, more...)
		spec.Sides[side] = operator.JoinSide{
			Keys: all(width + len(j.keys[side]))[width:], Columns: append(all(len(r.columns)), r.time), Time: time, Outer: outer[side],
		}
	}
	out := relation{columns: slices.Clone(j.both.columns), time: len(j.both.columns), horizon: left.horizon.and(right.horizon)}
	if outer != [2]bool{} {
		if out.horizon = out.horizon.later(spec.Lag()); len(rest) > 0 {
			// In the join, the left side's event time comes before the right side's columns.
			spec.Residual = operator.Condition{Clause: "ON", Expr: renumbered(and(rest), func(i int) int { return i + min(i/len(left.columns), 1) })}
			rest = nil
		}
	}
	// A pair is as new as the newer of its rows, so the columns of each may be further behind.
	behind := spec.Interval.Behind
	for i := range out.columns {
		side := min(i/len(left.columns), 1)
		c := &out.columns[i]
		c.optional, c.behind = c.optional || outer[1-side], c.behind+max([2]int64{b.high, -b.low}[side]+behind[1-side], 0)
	}
	out.step = withJoinedTime(newJoin(spec, inputs[0], inputs[1]), len(left.columns), 0).filtered(rest, "ON")
	return out
}

// orNoMatch returns a side's keys and then its time, given a column of times that may be NULL.
// No bound holds for such a row, so it gets a NULL key, and is kept under its event time.
func (r relation) orNoMatch(time int, keys []*expr.Expr) []*expr.Expr {
	// None of these can fail, whatever the key's type.
	missing, _ := expr.Call("is null", r.step.column(time))
	present, _ := expr.Call("not", missing)
	key, _ := expr.Call("case", present, keys[0])
	at, _ := expr.Call("coalesce", r.step.column(time), r.step.column(r.time))
	return slices.Concat([]*expr.Expr{key}, keys[1:], []*expr.Expr{at})
}
