package extension

import (
	"strings"

	"github.com/weirstream/weir/flowengine/column"
)

// FunctionSignature is what it takes to plan a call, on a node that may not have the function.
type FunctionSignature struct {
	// Args and Result are types, spelled as in SQL.
	Args   []string
	Result string
}

// String spells the types, as in "(BIGINT, VARCHAR) DOUBLE".
func (s FunctionSignature) String() string { return "(" + strings.Join(s.Args, ", ") + ") " + s.Result }

// Function is a scalar SQL function.
type Function struct {
	FunctionSignature
	// Over returns what computes the rows of one batch. An argument with one row is the same for
	// all. Any goroutine may call it, and it is nil where only the signature is known.
	Over func(args []*column.Vector, out *column.Vector) Call
}

// Call appends a row's result to the output. If it fails or panics, it has appended nothing.
type Call func(row int) error
