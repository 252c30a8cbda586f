package expr

import (
	"math"
	"slices"

	"github.com/weirstream/weir/flowengine/column"
)

// longestScan is the longest list that is quicker to scan than to hash.
const longestScan = 8

// bindIn looks the value up among the constants of the list, and the arguments of a long
// one, and compares it with each of the rest.
func bindIn(b *binder, args []*Expr) *Expr {
	args, common := b.resolve("compare", args...)
	if b.err != nil {
		return nil
	}
	value, list := args[0], args[1:]
	lossless := fits(common, value)
	var members, tests []*Expr
	var arguments []int
	for _, item := range list {
		keyedAlike := item.typ == common || item.typ.IsInteger() && common.IsInteger() && item.typ.Layout() == common.Layout()
		if i, ok := item.AsArgument(); ok && lossless && keyedAlike && len(list) > longestScan {
			arguments = append(arguments, i)
		} else if lossless && item.isKnown() && fits(common, item) {
			members = append(members, b.cast(item, common))
		} else {
			tests = append(tests, b.call("=", value, item))
		}
	}
	if len(arguments) > 0 {
		tests = slices.Insert(tests, 0, lookupArguments(arguments).apply(boolType, b.cast(value, common)))
	}
	if len(members) > 0 {
		tests = slices.Insert(tests, 0, lookup(common, members).apply(boolType, b.cast(value, common)))
	}
	if len(tests) == 1 {
		return tests[0]
	}
	return b.call("or", tests...)
}

func lookup(t column.Type, members []*Expr) kernel {
	switch {
	case t.Layout() == column.Texts:
		return lookupTexts(members)
	case t.IsFloat():
		return lookupBy(members, floatKey)
	case t.Kind == column.Interval:
		return lookupBy(members, func(v *column.Vector, i int) int64 { return v.Wides[i].Hi })
	case t.Layout() == column.Wides:
		return lookupBy(members, func(v *column.Vector, i int) column.Int128 { return v.Wides[i] })
	default:
		return lookupBy(members, func(v *column.Vector, i int) int64 { return v.Ints[i] })
	}
}

// floatKey gives one key to all NaNs, and one to both zeros.
func floatKey(v *column.Vector, i int) uint64 {
	switch x := v.Floats[i]; {
	case math.IsNaN(x):
		return math.MaxUint64
	case x == 0:
		return 0
	default:
		return math.Float64bits(x)
	}
}

func collect[K comparable](members []*Expr, key func(*column.Vector, int) K) (list []K, set map[K]bool) {
	set = make(map[K]bool, len(members))
	for _, member := range members {
		k := key(member.value, 0)
		list, set[k] = append(list, k), true
	}
	return list, set
}

func lookupBy[K comparable](members []*Expr, key func(*column.Vector, int) K) kernel {
	list, set := collect(members, key)
	return kernel{run: func(n *node) {
		out, v := results[int64](n), n.args[0].out
		for i := range out {
			k, found := key(v, i), int64(0)
			if len(list) > longestScan {
				found = bit(set[k])
			} else {
				for _, member := range list {
					found |= bit(member == k)
				}
			}
			out[i] = found
		}
	}}
}

// lookupTexts stands apart from lookupBy because only a conversion to string that
// is written in place makes no copy.
func lookupTexts(members []*Expr) kernel {
	list, set := collect(members, func(v *column.Vector, i int) string { return string(v.Text(i)) })
	if len(list) > longestScan {
		return each(func(r row) int64 { return bit(set[string(r.text(0))]) })
	}
	return each(func(r row) int64 {
		text := r.text(0)
		return bit(slices.ContainsFunc(list, func(member string) bool { return member == string(text) }))
	})
}
