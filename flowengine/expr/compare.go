package expr

import (
	"bytes"
	"cmp"
	"math"

	"github.com/weirstream/weir/flowengine/column"
)

// outcomes is a set of the results of a comparison. Result r is bit r+1.
type outcomes int64

const (
	less outcomes = 1 << iota
	equal
	greater
)

func comparisonOperators() []function {
	comparison := func(name string, accepted outcomes, summary string) function {
		return function{
			name: name, usage: "a " + name + " b", summary: summary,
			forms: []form{takes(accepted.bind, anything, anything)},
		}
	}
	return []function{
		comparison("=", equal, "Whether a equals b. NaN equals itself, and a month equals 30 days."),
		comparison("<>", less|greater, "Whether a differs from b; `!=` is the same."),
		comparison("<", less, "Whether a is less than b. Text compares by bytes, and NaN is above every number."),
		comparison("<=", less|equal, "Whether a is at most b."),
		comparison(">", greater, "Whether a is greater than b."),
		comparison(">=", greater|equal, "Whether a is at least b."),
		{
			name: "between", usage: "a [NOT] BETWEEN low AND high", summary: "Whether `a >= low AND a <= high`.",
			forms: []form{takes(bindBetween, anything, anything, anything)},
		},
		{
			name: "in", usage: "a [NOT] IN (b, …)",
			summary: "Whether a equals any of the list. With no match, a NULL in the list gives NULL.",
			forms:   []form{takes(bindIn, anything, anything).orMore()},
		},
		{
			name: "is null", usage: "a IS [NOT] NULL", summary: "Whether a is NULL.",
			forms: []form{takes(kernel{run: findNulls, readsNulls: true}.gives(boolType), anything)},
		},
		{
			name: "is distinct from", usage: "a IS [NOT] DISTINCT FROM b", summary: "Like `<>`, with NULL as an ordinary value.",
			forms: []form{takes(bindDistinct, anything, anything)},
		},
	}
}

func bindBetween(b *binder, args []*Expr) *Expr {
	return b.call("and", b.call(">=", args[0], args[1]), b.call("<=", args[0], args[2]))
}

func bindDistinct(b *binder, args []*Expr) *Expr {
	oneIsNull := b.call("<>", b.call("is null", args[0]), b.call("is null", args[1]))
	return b.call("coalesce", b.call("<>", args...), oneIsNull)
}

func findNulls(n *node) {
	out, nulls := results[int64](n), n.args[0].out.Nulls
	for i := range out {
		out[i] = bit(nulls.Has(i))
	}
}

func (accepted outcomes) bind(b *binder, args []*Expr) *Expr {
	args, common := b.resolve("compare", args...)
	var order func(*node)
	switch {
	case isExact(common) && common.Layout() == column.Wides:
		order = orderExact // It needs no cast, and so cannot overflow.
	case common.Layout() == column.Texts && (accepted == equal || accepted == less|greater):
		order, args = matchTexts, b.castAll(args, common)
	default:
		order, args = ordering(common), b.castAll(args, common)
	}
	return kernel{run: func(n *node) {
		order(n)
		out := values[int64](n)
		for i, result := range out {
			out[i] = int64(accepted>>((result+1)&3)) & 1
		}
	}}.apply(boolType, args...)
}

// ordering returns the loop that gives -1, 0 or 1 for two arguments of a type.
func ordering(t column.Type) func(*node) {
	switch {
	case t.Layout() == column.Ints:
		return orderInts
	case t.IsFloat():
		return orderFloats
	case t.Layout() == column.Texts:
		return each(func(r row) int64 { return int64(bytes.Compare(r.text(0), r.text(1))) }).run
	case t.Kind == column.Interval:
		return each(func(r row) int64 { return int64(cmp.Compare(r.wide(0).Hi, r.wide(1).Hi)) }).run
	default:
		return each(func(r row) int64 { return int64(r.wide(0).Compare(r.wide(1))) }).run
	}
}

func orderInts(n *node) {
	out, a, b := operands[int64, int64](n)
	for i := range out {
		out[i] = bit(a[i] > b[i]) - bit(a[i] < b[i])
	}
}

func orderFloats(n *node) {
	out, a, b := operands[int64, float64](n)
	for i := range out {
		x, y := a[i], b[i]
		out[i] = bit(x > y) - bit(x < y) + bit(math.IsNaN(x)) - bit(math.IsNaN(y))
	}
}

// matchTexts calls any two different texts "greater", which is quicker to tell.
func matchTexts(n *node) {
	out, a, b := results[int64](n), n.args[0], n.args[1]
	for i := range out {
		out[i] = bit(!bytes.Equal(a.text(i), b.text(i)))
	}
}

var orderExact = each(func(r row) int64 {
	if a, b, ok := r.aligned(); ok {
		return int64(a.Compare(b))
	}
	// The operand that outgrew 38 digits is the further from zero.
	a, aScale := r.exact(0)
	b, bScale := r.exact(1)
	if aScale < bScale {
		return int64(sign(a))
	}
	return int64(-sign(b))
}).run
