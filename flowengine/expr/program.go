package expr

import (
	"cmp"
	"slices"
	"time"

	"github.com/weirstream/weir/flowengine/column"
)

// Program computes an expression over batches. It owns and reuses its buffers,
// so only one thread may use it.
type Program struct {
	nodes []*node // each after its arguments
	root  *node
	timed bool
	now   int64
	args  *Arguments // nil in a pipeline
}

// node is a column, a constant or a kernel of a program, with its latest result.
type node struct {
	expr    *Expr
	args    []*node
	call    *frame // whose body a kernel is in
	program *Program
	guard   *guard // of a kernel that swells

	rows int
	out  *column.Vector
	// mask turns a row into an index of out. It is all ones, except that a text
	// constant keeps one row and has a mask of 0, because it may be long.
	mask int
	// copies holds a constant for the longest batch so far; out is a view of it.
	copies *column.Vector

	faults  []Fault
	faulted column.Bitmap
	scratch []byte
	// memory is what a kernel keeps between batches, so as not to allocate.
	memory any
}

// memory returns that of a node, which is a zero T at first.
func memory[T any](n *node) *T {
	m, ok := n.memory.(*T)
	if !ok {
		m = new(T)
		n.memory = m
	}
	return m
}

// frame gives meaning to the columns in the body of a call.
type frame struct {
	call   *Expr
	args   []*node // nil until the body uses them
	caller *frame
	guard  *guard // of the call itself
}

// Compile returns a program that computes e.
func Compile(e *Expr) *Program { return CompileWith(e, nil) }

// CompileWith returns one that takes its arguments and the time from args, unless that is nil.
func CompileWith(e *Expr, args *Arguments) *Program {
	p := &Program{timed: e.traits&readsClock != 0, args: args}
	p.root = p.add(e, nil, nil)
	if p.root.mask == 0 {
		p.root.broadcast()
	}
	return p
}

func (p *Program) add(e *Expr, in *frame, g *guard) *node {
	if e.body != nil {
		return p.add(e.body, &frame{call: e, args: make([]*node, len(e.args)), caller: in, guard: g}, g)
	}
	if index, ok := e.AsColumn(); ok && in != nil {
		if in.args[index] == nil {
			in.args[index] = p.add(in.call.args[index], in.caller, in.guardOf(index, g))
		}
		return in.args[index]
	}
	n := &node{expr: e, call: in, program: p, mask: -1}
	switch {
	case e.kernel != nil:
		n.out = column.NewVector(e.typ)
		if e.kernel.traits&swells != 0 {
			n.guard = g
		}
		for i, arg := range e.args {
			n.args = append(n.args, p.add(arg, in, g.within(n, i)))
		}
	case e.isKnown() && e.typ.Layout() == column.Texts:
		n.out, n.mask = e.value, 0
	case e.value != nil:
		n.broadcast()
	}
	p.nodes = append(p.nodes, n)
	return n
}

// Eval returns the expression's value for each row of b, and the rows that could
// not be computed, in order. Those rows are NULL. The caller must not change the
// results, which may share memory with b and are valid until the next Eval.
func (p *Program) Eval(b *column.Batch) (*column.Vector, []Fault) {
	if p.args != nil {
		p.now = p.args.Now
	} else if p.timed {
		p.now = time.Now().UnixMicro()
	}
	for _, n := range p.nodes {
		n.rows = b.Len
		switch {
		case n.expr.kernel != nil:
			n.run()
		case n.copies != nil:
			n.repeat()
		case n.expr.value == nil:
			n.out = b.Cols[n.expr.index]
		}
	}
	slices.SortFunc(p.root.faults, func(a, b Fault) int { return cmp.Compare(a.Row, b.Row) })
	return p.root.out, p.root.faults
}

// broadcast makes a constant fill every row.
func (n *node) broadcast() {
	n.out, n.copies, n.mask = column.NewVector(n.expr.typ), column.NewVector(n.expr.typ), -1
}

func (n *node) repeat() {
	if missing := n.rows - n.copies.Len(); missing > 0 {
		n.copies.AppendRows(n.expr.value, make([]int32, missing))
	}
	// Truncate clears bits, so the view needs its own.
	nulls := n.out.Nulls
	nulls = append(nulls[:0], n.copies.Nulls...)
	*n.out = *n.copies
	n.out.Nulls = nulls
	n.out.Truncate(n.rows)
}

func (n *node) run() {
	k := n.expr.kernel
	n.out.Reset()
	n.faults, n.faulted = n.faults[:0], n.faulted[:0]
	for i, arg := range n.args {
		if !k.readsNulls {
			n.out.Nulls.Union(arg.out.Nulls)
		}
		for _, fault := range arg.faults {
			if row := int(fault.Row); !n.faulted.Has(row) && (k.reaches == nil || k.reaches(n.args, i, row)) {
				n.record(fault)
			}
		}
	}
	n.skipUnreached()
	k.run(n)
}
