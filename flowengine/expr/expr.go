// Package expr owns scalar expressions: their type rules, the table of operators
// and functions, and the kernels that compute them over column batches. It knows
// nothing of SQL's grammar, of column names, or of aggregates and windowing.
//
// A call keeps the name and arguments that it was written with, and beside them a
// body that says how to compute it: casts, kernels and other calls, in which column
// i stands for argument i. However often a body uses an argument, the argument is
// computed once.
//
// Kernels run over every row of a batch. A row that cannot be computed becomes a
// [Fault], and CASE, AND, OR and COALESCE drop the faults of rows that would not
// have reached the argument at fault. Only a user's functions and the kernels that can
// swell a text skip those rows, since for them a guard is also what bounds the cost.
package expr

import (
	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/internal/sqlstate"
)

// Expr is an immutable typed expression, which threads may share.
type Expr struct {
	typ    column.Type
	traits traits

	index int // of a column or an argument

	value   *column.Vector    // of a constant
	untyped bool              // a string literal, which converts to the type that is needed
	settle  func(column.Type) // of a placeholder

	name   string  // of a call
	body   *Expr   // of a call
	kernel *kernel // of a step in a body
	args   []*Expr // of either
}

// traits are the properties that an expression inherits from any of its parts.
type traits uint8

const (
	readsRow traits = 1 << iota
	// readsClock marks what is known only when it runs: the time, or an argument.
	readsClock
	canFail
	// swells marks a kernel whose result, or whose cost, can be far larger than its arguments.
	swells
	// foreign marks a user's code, which planning never runs.
	foreign
)

func traitsOf(args []*Expr) (all traits) {
	for _, arg := range args {
		all |= arg.traits
	}
	return all
}

// Error says why an expression is wrong. Every error from this package is an *Error.
type Error struct {
	Message string
	// Hint says what to write instead.
	Hint string
	// Unknown is set when there is no function of the given name.
	Unknown bool
	// Code is set for a literal that cannot be read, and a cast that there is not.
	Code sqlstate.Code
}

func (e *Error) Error() string { return e.Message }

// Column returns a reference to a column of the batch.
func Column(index int, t column.Type) *Expr {
	return &Expr{typ: t, traits: readsRow, index: index}
}

// parameters returns what stands for each argument in a body. A constant stands
// for itself, so that it can be converted once, and kernels specialised for it. So does $1.
func parameters(args []*Expr) []*Expr {
	params := make([]*Expr, len(args))
	for i, arg := range args {
		params[i] = arg
		if _, isArgument := arg.AsArgument(); arg.value == nil && !isArgument {
			params[i] = Column(i, arg.typ)
		}
	}
	return params
}

// newCall returns a call, or its value if that is known already. A call that
// faults is kept, because a guard may yet spare every row from it.
func newCall(name string, args []*Expr, body *Expr) *Expr {
	e := &Expr{typ: body.typ, traits: traitsOf(args) | body.traits&^readsRow, name: name, args: args, body: body}
	if e.traits&(readsRow|readsClock|foreign) == 0 {
		if value, faults := Compile(e).Eval(&column.Batch{Len: 1}); len(faults) == 0 {
			return Constant(value)
		}
	}
	return e
}

// Type returns the type of the expression's values.
func (e *Expr) Type() column.Type { return e.typ }

// AsColumn returns the index of the column that e is, if it is one.
func (e *Expr) AsColumn() (index int, ok bool) {
	return e.index, e.value == nil && e.body == nil && e.kernel == nil
}

// AsConstant returns the one-row vector that e is, if it is a constant. The
// caller must not change it.
func (e *Expr) AsConstant() (*column.Vector, bool) { return e.value, e.value != nil }

// AsCall returns the name of the operator or function that e calls, never an
// alias, and its arguments before any implicit cast. The name is "" for a column
// or a constant. The caller must not change the arguments.
func (e *Expr) AsCall() (name string, args []*Expr) { return e.name, e.args }

// Columns calls visit for each reference to a column.
func (e *Expr) Columns(visit func(index int)) {
	if index, ok := e.AsColumn(); ok {
		visit(index)
	}
	for _, arg := range e.args {
		arg.Columns(visit)
	}
}

// Replace returns e with each column replaced by an expression of the same type.
func (e *Expr) Replace(with func(index int, t column.Type) *Expr) *Expr {
	if e.traits&readsRow == 0 {
		return e
	}
	if index, ok := e.AsColumn(); ok {
		return with(index, e.typ)
	}
	args := make([]*Expr, len(e.args))
	for i, arg := range e.args {
		args[i] = arg.Replace(with)
	}
	return newCall(e.name, args, e.body)
}

// CanFail reports whether any row could fault.
func (e *Expr) CanFail() bool { return e.traits&canFail != 0 }
