//go:build !purego

package jsonl

import "golang.org/x/sys/cpu"

// hasStride is read by stride, which jumps to stridePortable without it.
var hasStride = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 //nolint:unused // The linter reads no assembly.

// stride is stridePortable in a third of the instructions.
//
//go:noescape
func stride(data []byte, marks marks, row []cell, i int, k *key, atValue bool) (end int, last *key, beforeValue bool)
