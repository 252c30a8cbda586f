package tables

import (
	"bytes"
	"context"
	"errors"

	"github.com/cockroachdb/pebble/v2"

	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/extsort"
	"github.com/weirstream/weir/node/internal/tablelog"
	"github.com/weirstream/weir/partition"
)

const (
	// ingestBytes is the size from which changes in order are worth a file of their own.
	ingestBytes = 512 << 10
	// entryBytes is how many bytes of an index's entries are deleted at once.
	entryBytes = 1 << 20
)

// applier changes the rows of one table on a disk, and its local indexes with them. One goroutine uses it.
//
// An index's entries are never logged: each node works them out. An entry is only a key, which
// ends with its row's. One may be left over that its row no longer has, which the filter then drops.
type applier struct {
	disk    *disk
	shelf   shelf
	indexes []entries
	// key, old and term are buffers.
	key, old, term []byte
}

// entries makes those of one local index.
type entries struct {
	id    string
	shelf shelf
	keyer *stored.Keyer
}

func (r *replica) newApplier(locals []*stored.Index) *applier {
	a := &applier{disk: r.disk, shelf: r.shelf}
	for _, index := range locals {
		a.indexes = append(a.indexes, entries{index.ID, shelfOf(index.ID), index.Keyspace.NewKeyer()})
	}
	return a
}

// appendEntry appends the key of a row's entry, which never fails in an index. No row has none.
func (e entries) appendEntry(dst, row []byte) []byte {
	if row != nil {
		dst, _ = e.keyer.AppendKey(append(dst, e.shelf[:]...), row)
	}
	return dst
}

// Apply implements tablelog.Target.
func (a *applier) Apply(span partition.Span, changes tablelog.Changes) error {
	changes, rising := within(span, changes)
	if len(changes) >= ingestBytes && rising {
		return a.load(changes)
	}
	b := a.disk.NewBatch()
	if len(a.indexes) > 0 {
		b = a.disk.NewIndexedBatch()
	}
	rows := &finder{from: b, shelf: a.shelf}
	for key, row := range changes.All() {
		err := a.reindex(b, rows, key, row)
		if a.key = a.shelf.appendKey(a.key[:0], key); err == nil && row == nil {
			err = b.Delete(a.key, nil)
		} else if err == nil {
			err = b.Set(a.key, row, nil)
		}
		if err != nil {
			return errors.Join(err, b.Close())
		}
	}
	return errors.Join(b.Commit(pebble.NoSync), b.Close())
}

// within returns the changes that are in a span, and whether their keys rise.
func within(span partition.Span, all tablelog.Changes) (some tablelog.Changes, rising bool) {
	var last []byte
	rising, whole := true, true
	for rest := all; len(rest) > 0; {
		key, row, next := rest.Cut()
		if span.Has(key) {
			if rising, last = rising && bytes.Compare(last, key) < 0, key; !whole {
				some = some.Add(key, row)
			}
		} else if whole {
			some, whole = append(some, all[:len(all)-len(rest)]...), false
		}
		rest = next
	}
	if whole {
		return all, rising
	}
	return some, rising
}

// load applies many changes whose keys rise.
func (a *applier) load(changes tablelog.Changes) error {
	if len(a.indexes) == 0 {
		return a.disk.ingest(a.shelf, changes)
	}
	rows, err := a.disk.newSortedFinder(a.shelf)
	if err != nil {
		return err
	}
	b := a.disk.NewBatch()
	for key, row := range changes.All() {
		if err = a.reindex(b, rows, key, row); err != nil {
			break
		}
	}
	if err = errors.Join(err, rows.close()); err == nil {
		err = a.disk.ingest(a.shelf, changes)
	}
	if err == nil {
		err = b.Commit(pebble.NoSync)
	}
	return errors.Join(err, b.Close())
}

// reindex adds to a batch what a change means for the indexes. It writes even an entry that
// the old row had, since a crash may have lost that and kept the row.
func (a *applier) reindex(b *pebble.Batch, rows *finder, key, row []byte) (err error) {
	if len(a.indexes) == 0 {
		return nil
	}
	var had bool
	a.old, had, err = rows.appendRow(a.old[:0], key)
	for i := 0; err == nil && i < len(a.indexes); i++ {
		a.key = a.indexes[i].appendEntry(a.key[:0], row)
		if had {
			if a.term = a.indexes[i].appendEntry(a.term[:0], a.old); !bytes.Equal(a.term, a.key) {
				err = b.Delete(a.term, nil)
			}
		}
		if err == nil && row != nil {
			err = b.Set(a.key, nil, nil)
		}
	}
	return err
}

// removeEntries deletes those of all rows in a span. It reports whether there are any rows.
func (a *applier) removeEntries(ctx context.Context, span partition.Span) (found bool, _ error) {
	b := a.disk.NewBatch()
	err := a.disk.walk(ctx, a.shelf, span, func(_, row []byte) (more bool, err error) {
		found = true
		for i := 0; err == nil && i < len(a.indexes); i++ {
			a.key = a.indexes[i].appendEntry(a.key[:0], row)
			err = b.Delete(a.key, nil)
		}
		if err == nil && b.Len() >= entryBytes {
			err = b.Commit(pebble.NoSync)
			b.Reset()
		}
		return len(a.indexes) > 0, err
	})
	if err == nil {
		err = b.Commit(pebble.NoSync)
	}
	return found, errors.Join(err, b.Close())
}

// build writes the entries of the rows in a span, sorted and as whole files. Writes may go on meanwhile.
func (a *applier) build(ctx context.Context, span partition.Span) (err error) {
	for i := 0; err == nil && i < len(a.indexes); i++ {
		index, sorter := a.indexes[i], extsort.New(a.disk.staging(), int64(a.disk.options.MemTableSize))
		err = a.disk.walk(ctx, a.shelf, span, func(_, row []byte) (bool, error) {
			a.key = index.appendEntry(a.key[:0], row)
			return true, sorter.Add(a.key[len(shelf{}):], nil)
		})
		if err == nil {
			err = a.putSorted(index.shelf, sorter)
		}
		err = errors.Join(err, sorter.Close())
	}
	return err
}

func (a *applier) putSorted(to shelf, keys *extsort.Sorter) (err error) {
	var some tablelog.Changes
	flush := func() {
		err, some = (&applier{disk: a.disk, shelf: to}).Apply(partition.Span{}, some), some[:0]
	}
	failed := keys.All(func(key, _ []byte) bool {
		if some = some.Add(key, []byte{}); len(some) >= 4*chunkBytes {
			flush()
		}
		return err == nil
	})
	if err == nil && failed == nil {
		flush()
	}
	return errors.Join(err, failed)
}

// remove deletes the rows in a span, and their entries.
func (a *applier) remove(ctx context.Context, span partition.Span) error {
	found, err := a.removeEntries(ctx, span)
	if err != nil || !found {
		return err
	}
	return a.disk.clear(a.shelf, span)
}
