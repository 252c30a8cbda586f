package table

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/rowkey"
	"github.com/weirstream/weir/flowengine/state"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/fault"
	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/partition"
)

// knownBytes is how much of a table one thread remembers.
const knownBytes = 16 << 20

// Finder looks a stored table's rows up by their keys, for one thread. It remembers them for as
// long as the table has no commit, which it asks about for each batch, so they are never stale.
type Finder struct {
	ctx   context.Context
	rows  stored.Rows
	table *stored.Table
	keyer *stored.Keyer

	// known has, by its key's columns, each row as of revision. One that is not there is empty.
	known    *state.Table
	revision int64
	entries  []state.Entry
	found    [][]byte
	key      []byte
	one      column.Batch
}

// NewFinder returns one that waits for nothing once ctx has ended.
func NewFinder(ctx context.Context, rows stored.Rows, t *stored.Table) *Finder {
	f := &Finder{ctx: ctx, rows: rows, table: t, keyer: t.Keyspace.NewKeyer(), known: state.NewTable(state.Shape{Tail: true})}
	f.one = column.Batch{Len: 1, Cols: make([]*column.Vector, len(t.Fields))}
	for _, i := range t.Key {
		f.one.Cols[i] = column.NewVector(t.Fields[i].Type)
	}
	return f
}

// miss is a key that has to be asked for.
type miss struct {
	span  partition.Span
	entry state.Entry
}

// Find is an operator.Find, whose keys are in the order of the table's Key.
func (f *Finder) Find(keys []*column.Vector, count int) ([][]byte, error) {
	revision, err := f.rows.Revision(f.ctx, f.table)
	if err != nil {
		return nil, fault.Passing(err)
	} else if revision != f.revision || f.known.Used() > knownBytes {
		f.known.Reset()
		f.revision = revision
	}
	var misses []miss
	f.entries = f.entries[:0]
	for row := range count {
		f.key = rowkey.Append(f.key[:0], keys, row)
		e, added := f.known.Insert(partition.Hash(f.key), f.key, 0)
		if f.entries = append(f.entries, e); added {
			if span, ok := f.spanOf(keys, row); ok {
				misses = append(misses, miss{span, e})
			}
		}
	}
	if err := f.fetch(misses); err != nil {
		return nil, err
	}
	f.found = slices.Grow(f.found[:0], count)[:count]
	for row, e := range f.entries {
		if f.found[row] = f.known.Tail(e); len(f.found[row]) == 0 {
			f.found[row] = nil
		}
	}
	return f.found, nil
}

// spanOf returns the place of a key in the table, unless no row can have it.
func (f *Finder) spanOf(keys []*column.Vector, row int) (_ partition.Span, ok bool) {
	for i, key := range keys {
		if key.Nulls.Has(row) {
			return partition.Span{}, false
		}
		col := f.one.Cols[f.table.Key[i]]
		col.Reset()
		col.AppendRows(key, []int32{int32(row)})
	}
	encoded, err := f.keyer.Keys(&f.one)
	if err != nil {
		return partition.Span{}, false
	}
	return partition.Only(bytes.Clone(encoded.Text(0))), true
}

func (f *Finder) fetch(misses []miss) error {
	order := func(m miss, key []byte) int { return bytes.Compare(m.span.From, key) }
	slices.SortFunc(misses, func(a, b miss) int { return order(a, b.span.From) })
	spans := make([]partition.Span, len(misses))
	for i, m := range misses {
		spans[i] = m.span
	}
	err := f.rows.Get(f.ctx, f.table, spans, func(key, row []byte) {
		if i, ok := slices.BinarySearchFunc(misses, key, order); ok {
			f.known.SetTail(misses[i].entry, row)
		}
	})
	if e, ok := errors.AsType[*sqlstate.Error](err); ok && e.Code == sqlstate.CannotConnectNow {
		return fault.Passing(err)
	}
	return err
}
