package tables

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/node/internal/tablelog"
	"github.com/weirstream/weir/partition"
)

const (
	// editRows is how many rows an editor is given at once.
	editRows = 1024
	// smallBytes is the size up to which a write shares its batch, and is edited at once.
	smallBytes = 64 << 10
	// maxBatchBytes is the most that one write may read or change, unless it has one row.
	maxBatchBytes = 32 << 20
)

var errTooLarge = status.Error(codes.OutOfRange, "the rows are too large to change at once")

// batch is the writes that will share a commit. Each sees the rows as those before it have left them.
type batch struct {
	tablelog.Batch
	replica *replica
	read    reading
	parts   []*change
	byPart  map[*part]*change
	bytes   int
	// written has the rows that it has changed, unless it has one large write.
	written map[string][]byte
	// keyers are those of the global indexes, and checkers those of all, once a row is wide.
	keyers, checkers []*stored.Keyer
	rows             finder

	// The rest are buffers. olds has the Old of each of edits, and places its part.
	edits      []stored.Edit
	keys       [][]byte
	places     []*change
	olds       []byte
	term, next []byte
}

// change is what a batch does to one part.
type change struct {
	tablelog.Part
	part *part
}

func (w *write) large() bool { return len(w.Rows) > smallBytes }

func (r *replica) newBatch() *batch {
	b := &batch{replica: r, byPart: map[*part]*change{}, rows: finder{from: r.disk.DB, shelf: r.shelf}}
	b.read = reading{layout: r.current(), owned: true}
	b.Indexes = map[string]tablelog.Changes{}
	for _, index := range b.read.globals {
		b.Indexes[index.ID], b.keyers = nil, append(b.keyers, index.Keyspace.NewKeyer())
	}
	return b
}

// add takes in a write whole, or else sets its error and changes nothing.
func (b *batch) add(w *write) {
	r := b.replica
	switch {
	case b.read.Ranges == nil:
		w.err = refusal("node %s has no map yet", r.host.Name)
	case w.Attempt != 0 && w.Attempt < r.attempt:
		w.err = taskError{sqlstate.Errorf(sqlstate.SystemError, "a later attempt has taken over the writing of %s", r.name)}
	case w.large():
		// It has the batch to itself, so it may fail half way: with no receipt, nothing commits.
		var rows *finder
		if rows, w.err = r.disk.newSortedFinder(r.shelf); w.err == nil {
			w.err = errors.Join(b.edit(w, rows, editRows), rows.close())
		}
	default:
		if b.written == nil {
			b.written = map[string][]byte{}
		}
		w.err = b.edit(w, &b.rows, len(w.Rows))
	}
	if w.err != nil {
		w.changed = 0
	} else if w.changed > 0 && !w.Check {
		b.Receipts = append(b.Receipts, tablelog.Receipt{Producer: w.Producer, Sequence: w.Sequence, Changed: w.changed, Attempt: w.Attempt})
		r.attempt = max(r.attempt, w.Attempt)
	}
}

// edit puts a write's rows through its task, so many at a time.
func (b *batch) edit(w *write, rows *finder, atOnce int) error {
	var editor stored.Editor
	if w.task != nil {
		editor = w.task.NewEditor()
	}
	for rest := tablelog.Changes(w.Rows); len(rest) > 0; {
		var err error
		if rest, err = b.gather(w, rest, rows, atOnce); err != nil {
			return err
		}
		if editor != nil {
			if err := editor.Edit(b.edits); err != nil {
				return taskError{err}
			}
		}
		size := 0
		for _, e := range b.edits {
			if size += len(e.New) * (1 + len(b.keyers)); len(e.New) > stored.MaxKey && !e.Skip && w.Attempt == 0 {
				if err := b.checkWide(e.New); err != nil {
					return taskError{err}
				}
			}
		}
		if w.large() {
			size += b.bytes
		}
		if _, _, others := tablelog.Changes(w.Rows).Cut(); size > maxBatchBytes && len(others) > 0 && !w.Check {
			return errTooLarge
		}
		for i, e := range b.edits {
			if w.Reindex {
				e.New = e.Old
			}
			if !e.Skip && (e.Old != nil || e.New != nil) && !w.Check {
				b.put(w, b.places[i], b.keys[i], e)
			}
		}
	}
	return nil
}

// checkWide refuses a row that is too large for the table's indexes. A pipeline's results have
// committed already, and are taken as they are.
func (b *batch) checkWide(row []byte) error {
	if size := len(row) * len(b.keyers); size > 2*maxBatchBytes {
		return sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "the row's copies in global indexes take %d MiB, and may take %d", size>>20, 2*maxBatchBytes>>20)
	}
	indexes := slices.Concat(b.read.locals, b.read.globals)
	for _, index := range indexes[len(b.checkers):] {
		b.checkers = append(b.checkers, index.Keyspace.NewKeyer())
	}
	for i, index := range indexes {
		if b.term, _ = b.checkers[i].AppendKey(b.term[:0], row); len(b.term) > stored.MaxIndexEntry {
			return &sqlstate.Error{
				Code: sqlstate.ProgramLimitExceeded, Hint: "index a shorter column, such as a hash of this one",
				Message: fmt.Sprintf("the row's entry in the index %s takes %d bytes, and may take %d", index.Name, len(b.term), stored.MaxIndexEntry),
			}
		}
	}
	return nil
}

// gather fills edits with the first of some rows, and returns the rest.
func (b *batch) gather(w *write, proposed tablelog.Changes, rows *finder, limit int) (_ tablelog.Changes, err error) {
	b.edits, b.keys, b.places, b.olds = b.edits[:0], b.keys[:0], b.places[:0], b.olds[:0]
	var c *change
	for len(proposed) > 0 && len(b.edits) < limit {
		var key []byte
		var e stored.Edit
		if key, e.New, proposed = proposed.Cut(); c == nil || !c.part.Below(key) {
			if c, err = b.open(w, key); err != nil {
				return nil, err
			}
		}
		var known bool
		if e.Old, known = b.written[string(key)]; !known {
			start := len(b.olds)
			if b.olds, known, err = rows.appendRow(b.olds, key); err != nil {
				return nil, refusal("node %s cannot read its disk: %v", b.replica.host.Name, err)
			} else if known {
				e.Old = b.olds[start:len(b.olds):len(b.olds)]
			}
		}
		if len(b.olds) > maxBatchBytes {
			return nil, errTooLarge
		}
		b.edits, b.keys, b.places = append(b.edits, e), append(b.keys, key), append(b.places, c)
	}
	return proposed, nil
}

// open returns the change to a key's part, if that may be written.
func (b *batch) open(w *write, key []byte) (*change, error) {
	r, p := b.replica, b.read.layout.parts[b.read.Locate(key)]
	if c := b.byPart[p]; c != nil && c.After >= w.Floor {
		return c, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	// A part that the batch has opened will be found stale by the leader, if it is behind.
	if p.writable && p.epoch() < w.Floor {
		if b.byPart[p] == nil {
			p.doubt()
			r.news.Raise()
		}
		return nil, r.unready(p)
	} else if !p.writable || p.pending {
		return nil, r.unready(p)
	}
	c := &change{ID: p.id, Since: p.since, After: p.epoch(), part: p}
	b.byPart[p], b.parts, b.read.parts = c, append(b.parts, c), append(b.read.parts, seen{p, p.version})
	return c, nil
}

func (b *batch) put(w *write, c *change, key []byte, e stored.Edit) {
	w.changed++
	for i, keyer := range b.keyers {
		b.index(b.read.globals[i].ID, keyer, e)
	}
	if w.Reindex {
		return
	}
	if w.changed == 1 || !w.large() {
		row := e.New
		if row == nil {
			row = e.Old
		}
		b.replica.sample(b.read.layout, partition.Span{From: key, To: key}, key, row)
	}
	if c.Changes == nil && len(w.Rows) >= chunkBytes/2 && len(b.parts) <= 2 {
		c.Changes = newChunk()
	}
	c.Changes, b.bytes = c.Changes.Add(key, e.New), b.bytes+len(key)+len(e.New)
	c.Growth = c.Growth.Plus(tablelog.SizeOf(key, e.New)).Minus(tablelog.SizeOf(key, e.Old))
	if c.Low == nil || bytes.Compare(key, c.Low) < 0 {
		c.Low = key
	}
	if bytes.Compare(key, c.High) > 0 {
		c.High = key
	}
	if b.written != nil && e.New == nil {
		b.written[string(key)] = nil
	} else if b.written != nil {
		b.written[string(key)] = c.Changes[len(c.Changes)-len(e.New):]
	}
}

// index adds what an edit means for a global index, whose keys never fail.
func (b *batch) index(id string, keyer *stored.Keyer, e stored.Edit) {
	changes := b.Indexes[id]
	before := len(changes)
	if b.next = b.next[:0]; e.New != nil {
		b.next, _ = keyer.AppendKey(b.next, e.New)
		changes = changes.Add(b.next, e.New)
	}
	if e.Old != nil {
		if b.term, _ = keyer.AppendKey(b.term[:0], e.Old); !bytes.Equal(b.term, b.next) {
			changes = changes.Add(b.term, nil)
		}
	}
	b.Indexes[id], b.bytes = changes, b.bytes+len(changes)-before
}
