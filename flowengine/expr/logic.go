package expr

import "slices"

func logicOperators() []function {
	return []function{
		{
			name: "and", usage: "a AND b", summary: "Whether both are true. Where a is false, b cannot fail.",
			forms: []form{takes(connective(false).gives(boolType), aBoolean).orMore()},
		},
		{
			name: "or", usage: "a OR b", summary: "Whether either is true. Where a is true, b cannot fail.",
			forms: []form{takes(connective(true).gives(boolType), aBoolean).orMore()},
		},
		{
			name: "not", usage: "NOT a", summary: "The opposite of a; NULL stays NULL.",
			forms: []form{takes(kernel{run: negateTruths}.gives(boolType), aBoolean)},
		},
	}
}

// equals reports whether a boolean is the given 0 or 1, and not NULL.
func (n *node) equals(row int, truth int64) bool { return n.out.Ints[row] == truth && !n.isNull(row) }

// connective returns the kernel whose result is settled by any argument that has
// the decisive value: AND for false, and OR for true.
func connective(decisive bool) kernel {
	settles := bit(decisive)
	return kernel{
		readsNulls: true,
		reaches: func(args []*node, arg, row int) bool {
			return !slices.ContainsFunc(args[:arg], func(earlier *node) bool { return earlier.equals(row, settles) })
		},
		run: func(n *node) {
			settled := results[int64](n)
			clear(settled)
			for _, arg := range n.args {
				nulls := arg.out.Nulls
				for i, truth := range values[int64](arg) {
					if !nulls.Has(i) {
						settled[i] |= bit(truth == settles)
					}
				}
			}
			for _, arg := range n.args {
				markUnsettled(n, settled, arg)
			}
			if !decisive {
				invert(settled, settled)
			}
		},
	}
}

// markUnsettled makes a row NULL if nothing settled it and arg is NULL there.
func markUnsettled(n *node, settled []int64, arg *node) {
	if len(arg.out.Nulls) == 0 {
		return
	}
	for i, done := range settled {
		if done == 0 && arg.isNull(i) {
			n.out.Nulls.Set(i)
		}
	}
}

func negateTruths(n *node) { invert(results[int64](n), values[int64](n.args[0])) }

func invert(out, truths []int64) {
	for i, truth := range truths {
		out[i] = truth ^ 1
	}
}
