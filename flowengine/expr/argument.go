package expr

import (
	"strconv"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/rowkey"
)

// Arguments are what one run of a statement fixes. They may change between a program's batches.
type Arguments struct {
	// Values has one row for each of $1, $2 and so on.
	Values []*column.Vector
	Now    int64
}

// Argument returns the reference to one of the Values. Only CompileWith can compute it.
func Argument(index int, t column.Type) *Expr {
	k := kernel{traits: readsClock, run: func(n *node) {
		v, rows := n.program.args.Values[index], n.rows
		if n.mask = -1; t.Layout() == column.Texts && !v.Nulls.Has(0) && n != n.program.root {
			n.mask, rows = 0, 1
		}
		for ; rows > 0; rows -= len(firstRows) {
			n.out.AppendRows(v, firstRows[:min(rows, len(firstRows))])
		}
	}}
	e := newCall("$"+strconv.Itoa(index+1), nil, k.apply(t))
	e.index = index
	return e
}

var firstRows [256]int32

// AsArgument returns the index of the argument that e is, if it is one.
func (e *Expr) AsArgument() (index int, ok bool) { return e.index, strings.HasPrefix(e.name, "$") }

// lookupArguments is lookup for some of the Values. It gathers them anew for each batch, which
// costs far less than comparing every row with each.
func lookupArguments(indexes []int) kernel {
	return kernel{traits: readsClock, run: func(n *node) {
		values, set, hasNull := n.program.args.Values, make(map[string]bool, len(indexes)), false
		for _, i := range indexes {
			n.scratch = rowkey.Append(n.scratch[:0], values[i:i+1], 0)
			set[string(n.scratch)], hasNull = true, hasNull || values[i].Nulls.Has(0)
		}
		out, arg := results[int64](n), n.args[0]
		for row := range out {
			n.scratch = rowkey.Append(n.scratch[:0], []*column.Vector{arg.out}, row&arg.mask)
			if out[row] = bit(set[string(n.scratch)]); out[row] == 0 && hasNull {
				n.out.Nulls.Set(row)
			}
		}
	}}
}

// Placeholder stands for an argument whose type is still to be found. It is a NULL that
// calls settle with each type that its surroundings convert it to.
func Placeholder(settle func(column.Type)) *Expr {
	e := Null()
	e.settle = settle
	return e
}

// settleBeside gives a placeholder the type of another argument, where the parameter would keep that.
func (p param) settleBeside(placeholder *Expr, args []*Expr) {
	for _, other := range args {
		if p.keepsType && p.to.Kind != column.Null && !other.isPliable() && p.accepts(other.typ) {
			placeholder.settle(other.typ)
		}
	}
}

// Fixed reports whether e reads no column and runs none of a user's code, so that it has one
// value for the whole of a statement.
func (e *Expr) Fixed() bool { return e.traits&(readsRow|foreign) == 0 }
