// Package checkpoint owns what a pipeline stores: records, the objects that hold
// them, the commit that makes objects count, and their compaction and clean-up.
// It gives records no meaning, so none of that needs an operator's code.
// docs/formats.md specifies the bytes.
package checkpoint

import (
	"encoding/binary"
	"errors"
	"iter"
)

// Op is what a record does.
type Op uint8

// The operations. Their values are stored.
const (
	useTable Op = iota + 1
	// Put sets a key's value.
	Put
	// Append adds to the end of a key's value.
	Append
	// Delete removes a key.
	Delete
	// Drop removes the range of all keys in a table.
	Drop
)

// Table names a range of keys that is dropped as one, such as a pane of a window.
type Table struct {
	Space uint8
	Time  int64
}

// Record is one change to one table.
type Record struct {
	Op    Op
	Table Table
	Key   []byte
	// Route is the length of the prefix of Key that picks the partition.
	Route int
	Value []byte
}

// Changes builds a run of encoded records. The zero value is empty.
type Changes struct {
	Bytes []byte
	table Table
}

// Add appends a record, whose value is r.Value followed by more.
func (c *Changes) Add(r Record, more []byte) {
	b := c.Bytes
	if len(b) == 0 || r.Table != c.table {
		c.table = r.Table
		b = binary.AppendVarint(append(b, byte(useTable), r.Table.Space), r.Table.Time)
	}
	b = append(b, byte(r.Op))
	b = binary.AppendUvarint(b, uint64(r.Route))
	b = binary.AppendUvarint(b, uint64(len(r.Key)))
	b = binary.AppendUvarint(b, uint64(len(r.Value)+len(more)))
	c.Bytes = append(append(append(b, r.Key...), r.Value...), more...)
}

var errMalformed = errors.New("a record is malformed")

// Records yields the records of a run, which point into it. An error ends them.
func Records(run []byte) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		var r Record
		for rest := run; len(rest) > 0; {
			var ok bool
			if rest, ok = r.decode(rest); !ok {
				yield(Record{}, errMalformed)
				return
			}
			if r.Op != useTable && !yield(r, nil) {
				return
			}
		}
	}
}

func (r *Record) decode(b []byte) (rest []byte, ok bool) {
	r.Op, b = Op(b[0]), b[1:]
	if r.Op < useTable || r.Op > Drop || len(b) == 0 {
		return nil, false
	}
	if r.Op == useTable {
		time, n := binary.Varint(b[1:])
		r.Table = Table{Space: b[0], Time: time}
		return b[1+max(n, 0):], n > 0
	}
	var sizes [3]int
	for i := range sizes {
		size, n := binary.Uvarint(b)
		if n <= 0 || size > uint64(len(b)) {
			return nil, false
		}
		sizes[i], b = int(size), b[n:]
	}
	route, key, end := sizes[0], sizes[1], sizes[1]+sizes[2]
	if route > key || end > len(b) {
		return nil, false
	}
	r.Route, r.Key, r.Value = route, b[:key:key], b[key:end:end]
	return b[end:], true
}
