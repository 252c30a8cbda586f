// Package rowlog owns the durable log behind a grpc table. Owners add rows with an
// Appender, the leader commits them with a Keeper, and any node reads them from the
// store with a Reader. Rows are lines, whose meaning and partition are the caller's.
package rowlog

import (
	"bytes"
	"cmp"
	"iter"

	"github.com/weirstream/weir/partition"
)

// Write is the rows of one request.
type Write struct {
	Producer string
	Sequence uint64
	Parts    []Part
}

// Part is all of a request's rows for one partition.
type Part struct {
	ID partition.ID
	// Lines has a newline after each row, and no other.
	Lines []byte
	Rows  uint64
}

// Rows returns the number of rows in all the parts.
func (w Write) Rows() (rows uint64) {
	for _, part := range w.Parts {
		rows += part.Rows
	}
	return rows
}

// Cut gives whole lines in pieces of up to limit bytes, or else of one line.
func Cut(lines []byte, limit int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for len(lines) > 0 {
			size := bytes.LastIndexByte(lines[:min(len(lines), limit)], '\n') + 1
			size = cmp.Or(size, bytes.IndexByte(lines, '\n')+1, len(lines))
			if !yield(lines[:size]) {
				return
			}
			lines = lines[size:]
		}
	}
}
