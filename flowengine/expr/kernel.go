package expr

import (
	"slices"

	"github.com/weirstream/weir/flowengine/column"
)

// kernel computes a vector from the vectors of its arguments. It keeps no state
// outside the node that it is given, so programs share it.
type kernel struct {
	// run fills the node's empty vector, in which the rows that have a NULL or
	// faulty argument are already marked NULL.
	run    func(n *node)
	traits traits
	// readsNulls leaves it to run to say what a NULL argument gives.
	readsNulls bool
	// reaches, if set, reports whether a row-at-a-time evaluation would compute an argument.
	// It reads only the arguments before that one.
	reaches func(args []*node, arg, row int) bool
	// lenient turns the kernel's own faults into NULLs.
	lenient bool
}

// readingNulls leaves it to the kernel to say what a NULL argument gives.
func (k kernel) readingNulls() kernel {
	k.readsNulls = true
	return k
}

// swelling declares that the result can be far larger than the arguments.
func (k kernel) swelling() kernel {
	k.traits |= swells
	return k
}

// apply returns the step of a body that runs k.
func (k kernel) apply(result column.Type, args ...*Expr) *Expr {
	return &Expr{typ: result, traits: k.traits | traitsOf(args), kernel: &k, args: args}
}

// safeIf declares, if safe is true, that the arguments rule out every fault.
func (k kernel) safeIf(safe bool) kernel {
	if safe {
		k.traits &^= canFail
	}
	return k
}

// slot is the type of the values in a vector, text aside.
type slot interface {
	int64 | float64 | column.Int128
}

// slots returns the slice of v that holds values of type T.
func slots[T slot](v *column.Vector) *[]T {
	if s, ok := any(&v.Ints).(*[]T); ok {
		return s
	}
	if s, ok := any(&v.Floats).(*[]T); ok {
		return s
	}
	return any(&v.Wides).(*[]T)
}

// values returns the result of a node that has run.
func values[T slot](n *node) []T { return (*slots[T](n.out))[:n.rows] }

// results gives a running node a slot for each row, with whatever it last held.
func results[T slot](n *node) []T {
	out := slots[T](n.out)
	*out = slices.Grow((*out)[:0], n.rows)[:n.rows]
	return *out
}

// operands returns the results and the arguments of a binary kernel.
func operands[R, T slot](n *node) (out []R, a, b []T) {
	return results[R](n), values[T](n.args[0]), values[T](n.args[1])
}

func (n *node) text(row int) []byte { return n.out.Text(row & n.mask) }
func (n *node) isNull(row int) bool { return n.out.Nulls.Has(row) }

// row is the arguments of a kernel in one row.
type row struct {
	n *node
	i int
}

func (r row) has(arg int) bool           { return arg < len(r.n.args) }
func (r row) int(arg int) int64          { return r.n.args[arg].out.Ints[r.i] }
func (r row) float(arg int) float64      { return r.n.args[arg].out.Floats[r.i] }
func (r row) wide(arg int) column.Int128 { return r.n.args[arg].out.Wides[r.i] }
func (r row) text(arg int) []byte        { return r.n.args[arg].text(r.i) }
func (r row) result() column.Type        { return r.n.expr.typ }

func (r row) isNull(arg int) bool { return r.n.args[arg].isNull(r.i) }

// setNull makes the result NULL.
func (r row) setNull() { r.n.out.Nulls.Set(r.i) }

// exact returns an integer or decimal argument as its digits and their scale.
func (r row) exact(arg int) (digits column.Int128, scale int) {
	v := r.n.args[arg].out
	if len(v.Wides) == 0 {
		return column.Wide(v.Ints[r.i]), 0
	}
	return v.Wides[r.i], int(v.Type.Scale)
}

// each returns the kernel that calls f for every row with no NULL argument.
func each[T slot](f func(row) T) kernel {
	return kernel{run: func(n *node) {
		out, nulls := results[T](n), n.out.Nulls
		for i := range out {
			if !nulls.Has(i) {
				out[i] = f(row{n, i})
			}
		}
	}}
}

// try is each for a function that can fail.
func try[T slot](f func(row) (T, error)) kernel {
	return kernel{traits: canFail, run: func(n *node) {
		out := results[T](n)
		for i := range out {
			if n.isNull(i) {
				continue
			}
			var err error
			if out[i], err = f(row{n, i}); err != nil {
				n.fail(i, err)
			}
		}
	}}
}

// eachText is each for a function that appends a text to dst.
func eachText(f func(dst []byte, r row) []byte) kernel {
	return kernel{run: func(n *node) {
		text, offsets, nulls := n.out.Bytes, n.out.Offsets, n.out.Nulls
		for i := range n.rows {
			if !nulls.Has(i) {
				text = f(text, row{n, i})
			}
			offsets = append(offsets, len(text))
		}
		n.out.Bytes, n.out.Offsets = text, offsets
	}}
}

// tryText is try for a function that appends a text to dst.
func tryText(f func(dst []byte, r row) ([]byte, error)) kernel {
	k := eachText(func(dst []byte, r row) []byte {
		text, err := f(dst, r)
		if err != nil {
			r.n.fail(r.i, err)
			return dst
		}
		return text
	})
	k.traits = canFail
	return k
}

// eachRow returns the kernel that has add append a row of any type to the result, unless it fails.
func eachRow(add func(out *column.Vector, r row) error) kernel {
	return kernel{traits: canFail, run: func(n *node) {
		for i := range n.rows {
			if !n.isNull(i) {
				err := add(n.out, row{n, i})
				if err == nil {
					continue
				}
				n.fail(i, err)
			}
			n.out.AppendNull()
		}
	}}
}

// tryExact is try for a function that returns the digits of an integer or decimal
// of type t. Digits that t cannot hold are an overflow.
func tryExact(t column.Type, f func(row) (column.Int128, error)) kernel {
	least, greatest := exactRange(t)
	checked := func(r row) (column.Int128, error) {
		digits, err := f(r)
		if err == nil && (digits.Compare(least) < 0 || digits.Compare(greatest) > 0) {
			err = errOverflow
		}
		return digits, err
	}
	if t.Layout() == column.Wides {
		return try(checked)
	}
	return try(func(r row) (int64, error) {
		digits, err := checked(r)
		return int64(digits.Lo), err
	})
}

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
