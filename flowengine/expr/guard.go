package expr

// guard is an argument that not every row reaches, such as a result of CASE. A nil
// guard lets all rows through.
type guard struct {
	of    *node
	arg   int
	outer *guard
}

// within returns the guard of an argument of n, given n's own.
func (g *guard) within(n *node, arg int) *guard {
	if n.expr.kernel.reaches == nil {
		return g
	}
	return &guard{n, arg, g}
}

// guardOf returns the guard of a call's argument, given that of its first use in the
// body. It is computed once for all its uses, so with several it has only the call's.
func (f *frame) guardOf(index int, first *guard) *guard {
	if first == f.guard || f.call.args[index].traits&swells == 0 {
		return f.guard
	}
	uses := 0
	f.call.body.Columns(func(i int) {
		if i == index {
			uses++
		}
	})
	if uses > 1 {
		return f.guard
	}
	return first
}

// skipUnreached makes NULL the rows whose result nothing will read.
func (n *node) skipUnreached() {
	for g := n.guard; g != nil; g = g.outer {
		for row := range n.rows {
			if !n.isNull(row) && !g.of.expr.kernel.reaches(g.of.args, g.arg, row) {
				n.out.Nulls.Set(row)
			}
		}
	}
}
