package expr

import (
	"fmt"

	"github.com/weirstream/weir/flowengine/column"
)

func conditionalFunctions() []function {
	return []function{
		{
			name: "case", usage: "CASE WHEN condition THEN a … [ELSE b] END",
			summary: "The result after the first true condition, or else b or NULL. Only that result can fail.",
			forms:   []form{takes(bindCase, anything, anything).orMore()},
		},
		{
			name: "case of", usage: "CASE x WHEN y THEN a … [ELSE b] END", summary: "The same, with the conditions `x = y`.",
			forms: []form{takes(bindCaseOf, anything, anything, anything).orMore()},
		},
		{
			name: "if", usage: "if(condition, a, b)", summary: "a where the condition is true, and b elsewhere.",
			forms: []form{takes(bindCase, aBoolean, anything, anything)},
		},
		{
			name: "coalesce", aliases: []string{"ifnull", "nvl"}, usage: "coalesce(a, …)",
			summary: "The first argument that is not NULL. Those after it cannot fail.",
			forms:   []form{takes(bindCoalesce, anything).orMore()},
		},
		{
			name: "nullif", usage: "nullif(a, b)", summary: "NULL if a equals b, and otherwise a.",
			forms: []form{takes(bindNullIf, anything, anything)},
		},
		{
			name: "greatest", usage: "greatest(a, …)", summary: "The greatest of the arguments that are not NULL.",
			forms: []form{takes(bindExtreme(">="), anything).orMore()},
		},
		{
			name: "least", usage: "least(a, …)", summary: "The least of the arguments that are not NULL.",
			forms: []form{takes(bindExtreme("<="), anything).orMore()},
		},
	}
}

// choice returns the kernel that copies each row from the argument that pick names.
func choice(t column.Type, pick func(args []*node, row int) int) kernel {
	k := kernel{readsNulls: true}
	switch t.Layout() {
	case column.Ints:
		k.run = func(n *node) { choose(n, pick, func(v *column.Vector) []int64 { return v.Ints }) }
	case column.Floats:
		k.run = func(n *node) { choose(n, pick, func(v *column.Vector) []float64 { return v.Floats }) }
	case column.Wides:
		k.run = func(n *node) { choose(n, pick, func(v *column.Vector) []column.Int128 { return v.Wides }) }
	case column.Texts:
		k.run = eachText(func(dst []byte, r row) []byte {
			return append(dst, r.n.inherit(r.i, pick(r.n.args, r.i)).text(r.i)...)
		}).run
	}
	return k
}

func choose[T slot](n *node, pick func([]*node, int) int, slice func(*column.Vector) []T) {
	out := results[T](n)
	for i := range out {
		out[i] = slice(n.inherit(i, pick(n.args, i)).out)[i]
	}
}

// inherit returns an argument, and makes a row NULL if it is NULL there.
func (n *node) inherit(row, arg int) *node {
	from := n.args[arg]
	if from.isNull(row) {
		n.out.Nulls.Set(row)
	}
	return from
}

// pickBranch takes conditions and results in turn, and then the ELSE.
func pickBranch(args []*node, row int) int {
	last := len(args) - 1
	for when := 0; when < last; when += 2 {
		if args[when].equals(row, 1) {
			return when + 1
		}
	}
	return last
}

func bindCase(b *binder, args []*Expr) *Expr {
	if len(args)%2 == 0 {
		args = append(args, Null())
	}
	last := len(args) - 1
	var branches []*Expr
	for when := 0; when < last; when += 2 {
		if condition := args[when]; !condition.isPliable() && condition.typ != boolType {
			return b.fail(fmt.Sprintf("a condition of CASE is %s, not BOOLEAN", condition.typ), "write a comparison after WHEN")
		}
		args[when] = b.cast(args[when], boolType)
		branches = append(branches, args[when+1])
	}
	branches, common := b.combine(append(branches, args[last])...)
	for i, branch := range branches {
		args[min(2*i+1, last)] = branch
	}
	k := choice(common, pickBranch)
	k.reaches = func(args []*node, arg, row int) bool {
		for when := 0; when < arg; when += 2 {
			if args[when].equals(row, 1) {
				return arg == when+1
			}
		}
		return arg%2 == 0
	}
	return k.apply(common, args...)
}

func bindCaseOf(b *binder, args []*Expr) *Expr {
	value, args := args[0], args[1:]
	for when := 0; when < len(args)-1; when += 2 {
		args[when] = b.call("=", value, args[when])
	}
	return bindCase(b, args)
}

func bindNullIf(b *binder, args []*Expr) *Expr {
	sides, _ := b.resolve("compare", args...)
	return b.call("case", b.call("=", sides...), Null(), sides[0])
}

func pickPresent(args []*node, row int) int {
	picked := 0
	for picked < len(args)-1 && args[picked].isNull(row) {
		picked++
	}
	return picked
}

func bindCoalesce(b *binder, args []*Expr) *Expr {
	args, common := b.combine(args...)
	k := choice(common, pickPresent)
	k.reaches = func(args []*node, arg, row int) bool { return arg == pickPresent(args[:arg+1], row) }
	if common.Layout() == column.Ints {
		k.run = coalesceInts
	}
	return k.apply(common, args...)
}

// coalesceInts copies the first argument whole, and then mends its NULLs.
func coalesceInts(n *node) {
	out, first := results[int64](n), n.args[0]
	copy(out, first.out.Ints)
	if len(first.out.Nulls) == 0 {
		return
	}
	for i := range out {
		if first.isNull(i) {
			out[i] = n.inherit(i, pickPresent(n.args, i)).out.Ints[i]
		}
	}
}

// bindExtreme returns the rule that keeps the winner of each comparison.
func bindExtreme(beats string) rule {
	return func(b *binder, args []*Expr) *Expr {
		args, common := b.combine(args...)
		if b.err != nil {
			return nil
		}
		// The third argument says whether the first beats the second.
		k := choice(common, func(args []*node, row int) int {
			return int(bit(!args[2].equals(row, 1) && !args[1].isNull(row)))
		})
		winner := args[0]
		for _, rival := range args[1:] {
			// A call of its own, so that the winner so far is computed only once.
			pair := []*Expr{winner, rival}
			p := parameters(pair)
			winner = newCall(beats, pair, k.apply(common, p[0], p[1], b.call(beats, p...)))
		}
		return winner
	}
}
