package tables

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json/v2"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weirstream/weir/node/internal/tablelog"
	"github.com/weirstream/weir/partition"
)

// disk is a node's one Pebble. It is only a copy of what the store has, so it keeps no log of
// its own: after a crash it has all writes up to some point, and its inventories say how far that is.
type disk struct {
	*pebble.DB
	dir     string
	options *pebble.Options
	// files numbers those that are ingested.
	files atomic.Int64
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func openDisk(dir string, memory int64, log *slog.Logger) (*disk, error) {
	o := &pebble.Options{
		DisableWAL: true, FormatMajorVersion: pebble.FormatColumnarBlocks, Logger: diskLog{log},
		CacheSize: min(memory, 4<<30), MemTableSize: uint64(min(max(memory/8, 1<<20), 32<<20)),
		L0StopWritesThreshold: 64, FlushDelayDeleteRange: 10 * time.Second,
	}
	o.Levels[0].FilterPolicy, o.Levels[0].BlockSize = bloom.FilterPolicy(10), 8<<10
	o.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionNone })
	// With no log, a file that was ingested as if it were in memory would not keep its place in the order of writes.
	o.Experimental.DisableIngestAsFlushable = func() bool { return true }
	o.EnsureDefaults()
	d := &disk{dir: dir, options: o}
	err := d.open()
	if pebble.IsCorruptionError(err) {
		log.Warn("the stored rows on this disk are damaged, and will be read from the store again", "error", err)
		if err = os.RemoveAll(dir); err == nil {
			err = d.open()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", dir, err)
	}
	return d, nil
}

func (d *disk) open() (err error) {
	if err := errors.Join(os.RemoveAll(d.staging()), os.MkdirAll(d.staging(), 0o777)); err != nil {
		return err
	}
	d.DB, err = pebble.Open(filepath.Join(d.dir, "pebble"), d.options)
	return err
}

func (d *disk) staging() string { return filepath.Join(d.dir, "staging") }

func (d *disk) close() error { return errors.Join(d.Flush(), d.Close()) }

type diskLog struct{ *slog.Logger }

func (diskLog) Infof(string, ...any) {}

func (l diskLog) Errorf(format string, args ...any) {
	l.Warn("trouble with the stored rows on this disk", "error", fmt.Sprintf(format, args...))
}

func (l diskLog) Fatalf(format string, args ...any) {
	l.Error("the stored rows on this disk cannot be used: delete the directory tables in --data-dir, and they will be read from the store again",
		"error", fmt.Sprintf(format, args...))
	os.Exit(1)
}

// shelf is the keys of one table or local index, which all begin with its bytes.
type shelf [8]byte

// inventories has each table's, by its id.
var inventories shelf

func shelfOf(id string) (s shelf) {
	binary.BigEndian.PutUint64(s[:], xxhash.Sum64String(id)>>1|1)
	return s
}

func (s shelf) appendKey(dst, key []byte) []byte { return append(append(dst, s[:]...), key...) }

func (s shelf) bounds(span partition.Span) (lower, upper []byte) {
	if lower = s.appendKey(nil, span.From); len(span.To) == 0 {
		return lower, partition.Prefixed(s[:]).To
	}
	return lower, s.appendKey(nil, span.To)
}

// walk visits the keys in a span with their values, which are visit's only until it returns.
func (d *disk) walk(ctx context.Context, s shelf, span partition.Span, visit func(key, value []byte) (more bool, err error)) error {
	c, err := d.newCursor(ctx)
	if err != nil {
		return err
	}
	return errors.Join(c.walk(s, span, false, visit), c.Close())
}

// cursor walks one span after another, all as of one moment.
type cursor struct {
	*pebble.Iterator
	ctx context.Context
}

func (d *disk) newCursor(ctx context.Context) (cursor, error) {
	it, err := d.NewIter(nil)
	return cursor{it, ctx}, err
}

func (c cursor) walk(s shelf, span partition.Span, reverse bool, visit func(key, value []byte) (more bool, err error)) error {
	c.SetBounds(s.bounds(span))
	first, next := c.First, c.Next
	if reverse {
		first, next = c.Last, c.Prev
	}
	for n, valid := 1, first(); valid; n, valid = n+1, next() {
		value, err := c.ValueAndErr()
		if err == nil && n%4096 == 0 {
			err = c.ctx.Err()
		}
		if err != nil {
			return err
		}
		if more, err := visit(c.Key()[len(s):], value); !more || err != nil {
			return err
		}
	}
	return c.Error()
}

// finder looks rows up by key. For many keys in order it uses an iterator, which need not
// seek again while they are absent, as they are in a load.
type finder struct {
	from  pebble.Reader
	shelf shelf
	key   []byte
	it    *pebble.Iterator
	begun bool
}

func (d *disk) newSortedFinder(s shelf) (*finder, error) {
	lower, upper := s.bounds(partition.Span{})
	it, err := d.NewIter(&pebble.IterOptions{LowerBound: lower, UpperBound: upper})
	return &finder{shelf: s, it: it}, err
}

// appendRow appends a key's row, if it has one.
func (f *finder) appendRow(dst, key []byte) (_ []byte, found bool, _ error) {
	f.key = f.shelf.appendKey(f.key[:0], key)
	if f.it == nil {
		row, closer, err := f.from.Get(f.key)
		if errors.Is(err, pebble.ErrNotFound) {
			return dst, false, nil
		} else if err != nil {
			return dst, false, err
		}
		dst = append(dst, row...)
		return dst, true, closer.Close()
	}
	if !f.begun || f.it.Valid() && bytes.Compare(f.it.Key(), f.key) < 0 {
		f.it.SeekGE(f.key)
		f.begun = true
	}
	if !f.it.Valid() || !bytes.Equal(f.it.Key(), f.key) {
		return dst, false, f.it.Error()
	}
	row, err := f.it.ValueAndErr()
	return append(dst, row...), true, err
}

func (f *finder) close() error {
	if f.it == nil {
		return nil
	}
	return f.it.Close()
}

// ingest makes changes whose keys rise, as one file that passes by the memtable and most compactions.
func (d *disk) ingest(s shelf, changes tablelog.Changes) error {
	path := filepath.Join(d.staging(), fmt.Sprint(d.files.Add(1), ".sst"))
	file, err := vfs.Default.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	w := sstable.NewWriter(objstorageprovider.NewFileWritable(file), d.options.MakeWriterOptions(0, d.TableFormat()))
	var full []byte
	for key, row := range changes.All() {
		if full = s.appendKey(full[:0], key); row == nil {
			err = w.Delete(full)
		} else {
			err = w.Set(full, row)
		}
		if err != nil {
			break
		}
	}
	if err = errors.Join(err, w.Close()); err == nil {
		err = d.Ingest(context.Background(), []string{path})
	}
	if err != nil {
		_ = os.Remove(path) // The next start would.
	}
	return err
}

func (d *disk) clear(s shelf, span partition.Span) error {
	lower, upper := s.bounds(span)
	return d.DeleteRange(lower, upper, pebble.NoSync)
}

// inventory is what a disk has of one table. It is written after the rows that it tells of,
// and before any are removed.
type inventory struct {
	Stock []stock `json:"stock"`
	// Indexes has the ids of the local indexes that may have entries.
	Indexes []string `json:"indexes"`
}

// stock is a whole copy, with the local indexes that are complete in it.
type stock struct {
	tablelog.Copy
	Indexes []string
}

func (d *disk) tables() (ids []string, err error) {
	err = d.walk(context.Background(), inventories, partition.Span{}, func(id, _ []byte) (bool, error) {
		ids = append(ids, string(id))
		return true, nil
	})
	return ids, err
}

// inventory returns a table's. One that cannot be read is as good as none.
func (d *disk) inventory(id string) (inv inventory) {
	data, _, _ := (&finder{from: d.DB, shelf: inventories}).appendRow(nil, []byte(id))
	if json.Unmarshal(data, &inv) != nil {
		return inventory{}
	}
	return inv
}

func (d *disk) putInventory(id string, inv inventory) error {
	data, _ := json.Marshal(inv) // It always encodes.
	return d.Set(inventories.appendKey(nil, []byte(id)), data, pebble.NoSync)
}

func (d *disk) drop(id string) (err error) {
	for _, id := range append(d.inventory(id).Indexes, id) {
		err = errors.Join(err, d.clear(shelfOf(id), partition.Span{}))
	}
	return errors.Join(err, d.Delete(inventories.appendKey(nil, []byte(id)), pebble.NoSync))
}
