package flowengine

import (
	"fmt"
	"time"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/extension"
)

// Scalar is what a SQL function takes and gives: VARCHAR, BIGINT, DOUBLE, BOOLEAN or
// TIMESTAMP. A nil pointer is NULL. A NULL for an argument that is no pointer gives NULL,
// and the function is not called.
type Scalar interface {
	string | int64 | float64 | bool | time.Time | *string | *int64 | *float64 | *bool | *time.Time
}

// Function1 makes f a SQL function of one argument, for cmd.Main.
//
// Many goroutines call it at once, on the data path: it must be quick, and slow calls belong
// in a flow. After a failure it is called again for the same rows. An error or a panic makes
// its row a bad one.
func Function1[A, R Scalar](name string, f func(A) (R, error)) extension.Part {
	a, r := scalarOf[A](), scalarOf[R]()
	return newSQLFunction(name, f == nil, r.kind, []column.Kind{a.kind}, func(args []*column.Vector, out *column.Vector) extension.Call {
		as := a.over(args[0])
		return func(row int) error {
			if as.lacks(row) {
				return appendNull(out)
			}
			result, err := f(as.at(row))
			return r.give(out, result, err)
		}
	})
}

// Function2 is [Function1] for two arguments.
func Function2[A, B, R Scalar](name string, f func(A, B) (R, error)) extension.Part {
	a, b, r := scalarOf[A](), scalarOf[B](), scalarOf[R]()
	return newSQLFunction(name, f == nil, r.kind, []column.Kind{a.kind, b.kind}, func(args []*column.Vector, out *column.Vector) extension.Call {
		as, bs := a.over(args[0]), b.over(args[1])
		return func(row int) error {
			if as.lacks(row) || bs.lacks(row) {
				return appendNull(out)
			}
			result, err := f(as.at(row), bs.at(row))
			return r.give(out, result, err)
		}
	})
}

// Function3 is [Function1] for three arguments.
func Function3[A, B, C, R Scalar](name string, f func(A, B, C) (R, error)) extension.Part {
	a, b, c, r := scalarOf[A](), scalarOf[B](), scalarOf[C](), scalarOf[R]()
	return newSQLFunction(name, f == nil, r.kind, []column.Kind{a.kind, b.kind, c.kind}, func(args []*column.Vector, out *column.Vector) extension.Call {
		as, bs, cs := a.over(args[0]), b.over(args[1]), c.over(args[2])
		return func(row int) error {
			if as.lacks(row) || bs.lacks(row) || cs.lacks(row) {
				return appendNull(out)
			}
			result, err := f(as.at(row), bs.at(row), cs.at(row))
			return r.give(out, result, err)
		}
	})
}

// Function4 is [Function1] for four arguments.
func Function4[A, B, C, D, R Scalar](name string, f func(A, B, C, D) (R, error)) extension.Part {
	a, b, c, d, r := scalarOf[A](), scalarOf[B](), scalarOf[C](), scalarOf[D](), scalarOf[R]()
	return newSQLFunction(name, f == nil, r.kind, []column.Kind{a.kind, b.kind, c.kind, d.kind}, func(args []*column.Vector, out *column.Vector) extension.Call {
		as, bs, cs, ds := a.over(args[0]), b.over(args[1]), c.over(args[2]), d.over(args[3])
		return func(row int) error {
			if as.lacks(row) || bs.lacks(row) || cs.lacks(row) || ds.lacks(row) {
				return appendNull(out)
			}
			result, err := f(as.at(row), bs.at(row), cs.at(row), ds.at(row))
			return r.give(out, result, err)
		}
	})
}

type sqlFunction struct {
	extension.Function
	name  string
	isNil bool
}

func newSQLFunction(name string, isNil bool, result column.Kind, args []column.Kind, over func([]*column.Vector, *column.Vector) extension.Call) *sqlFunction {
	f := &sqlFunction{name: name, isNil: isNil}
	f.Over, f.Result = over, column.Of(result).String()
	for _, kind := range args {
		f.Args = append(f.Args, column.Of(kind).String())
	}
	return f
}

func (f *sqlFunction) AddTo(set *extension.Set) error {
	if f.isNil {
		return fmt.Errorf("the function %s is nil", f.name)
	}
	return set.AddFunction(f.name, &f.Function)
}
