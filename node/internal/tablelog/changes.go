// Package tablelog owns the durable form of a stored table: a base, which has all its rows
// as of some epoch, and a log of the changes since. The leader commits changes with a
// Keeper, and any node brings a span of keys up to date with a Reader. Keys and rows are
// bytes, whose meaning is the caller's.
package tablelog

import (
	"encoding/binary"
	"iter"
)

// Changes are keys with their new rows. A key with no row is deleted, and a later change to a
// key replaces an earlier. They are a stored format.
type Changes []byte

// Add appends a change. A nil row deletes.
func (c Changes) Add(key, row []byte) Changes {
	size := uint64(len(row)) + 1
	if row == nil {
		size = 0
	}
	c = binary.AppendUvarint(binary.AppendUvarint(c, uint64(len(key))), size)
	return append(append(c, key...), row...)
}

// Cut returns the first change and the rest. The changes must not be empty.
func (c Changes) Cut() (key, row []byte, rest Changes) {
	keySize, n := binary.Uvarint(c)
	rowSize, m := binary.Uvarint(c[n:])
	key, rest = c[n+m:][:keySize:keySize], c[n+m+int(keySize):]
	if rowSize > 0 {
		row, rest = rest[:rowSize-1:rowSize-1], rest[rowSize-1:]
	}
	return key, row, rest
}

// All yields the keys and rows, which point into c.
func (c Changes) All() iter.Seq2[[]byte, []byte] {
	return func(yield func(key, row []byte) bool) {
		for rest := c; len(rest) > 0; {
			var key, row []byte
			if key, row, rest = rest.Cut(); !yield(key, row) {
				return
			}
		}
	}
}
