package extension

import (
	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/partition/usercode"
)

// Function is a scalar SQL function.
type Function struct {
	usercode.FunctionSignature
	// Over returns what computes the rows of one batch. An argument with one row is the same for
	// all. Any goroutine may call it, and it is nil where only the signature is known.
	Over func(args []*column.Vector, out *column.Vector) Call
}

// Call appends a row's result to the output. If it fails or panics, it has appended nothing.
type Call func(row int) error
