package query_test

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sort"
	"sync"

	"github.com/weirstream/weir/flowengine/sql/query"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/partition"
)

// memoryRows is a stored.Rows that takes every liberty that the contract allows, at random.
type memoryRows struct {
	// Statements make no lookups, which are for pipelines.
	stored.Rows
	mu     sync.Mutex
	random *rand.Rand
	// tasks remakes tasks from their recipes.
	tasks  func() *query.Tasks
	tables map[*stored.Table][]entry
	// building has the indexes that are not ready.
	building map[*stored.Index]bool
	// plain turns the liberties off. sieved counts the rows that sieves have been given.
	plain  bool
	sieved int
	// scanned is called after each scan, and recipes is shown each task's.
	scanned func()
	recipes func([]byte)
}

// entry is a row under its key in a table or an index.
type entry struct{ key, rowKey, row []byte }

func byKey(a, b entry) int { return bytes.Compare(a.key, b.key) }

func search(entries []entry, key []byte) int {
	return sort.Search(len(entries), func(i int) bool { return bytes.Compare(entries[i].key, key) >= 0 })
}

func (m *memoryRows) chance(n int) bool { return !m.plain && m.random.IntN(n) == 0 }

func (m *memoryRows) remade(task stored.Task) (stored.Task, error) {
	if m.recipes != nil {
		m.recipes(task.Recipe())
	}
	if m.chance(2) {
		return m.tasks().Make(task.Recipe())
	}
	return task, nil
}

func (m *memoryRows) Ready(index *stored.Index) bool { return !m.building[index] }

func (*memoryRows) Partitions(t *stored.Table, global *stored.Index) (all []stored.Partition) {
	space := t.Keyspace
	if global != nil {
		space = global.Keyspace
	}
	for i, start := range space.Starts {
		if all = append(all, stored.Partition{ID: partition.ID(i), From: start, Name: space.NameOf(start)}); i > 0 {
			all[i-1].To = start
		}
	}
	return all
}

// entries returns those of the keyspace that a scan is of.
func (m *memoryRows) entries(s stored.Scan) (entries []entry, err error) {
	if s.Index == nil {
		return m.tables[s.Table], nil
	} else if !m.Ready(s.Index) || s.InOrder && !s.Index.Global {
		return nil, errors.New("the index cannot serve that scan")
	}
	keyer := s.Index.Keyspace.NewKeyer()
	for _, e := range m.tables[s.Table] {
		if e.key, err = keyer.AppendKey(nil, e.row); err != nil {
			return nil, err
		} else if s.Within == nil || slices.ContainsFunc(s.Within, func(span partition.Span) bool { return span.Has(e.rowKey) }) {
			entries = append(entries, e)
		}
	}
	slices.SortFunc(entries, byKey)
	return entries, nil
}

// pieces cuts a scan's spans as partitions might, and puts them in the order in which they are read.
func (m *memoryRows) pieces(s stored.Scan) (pieces [][]entry, err error) {
	entries, err := m.entries(s)
	for i, span := range s.Spans {
		if i > 0 && s.Spans[i-1].Below(span.From) {
			return nil, errors.New("the spans overlap")
		}
		rest := entries[search(entries, span.From):]
		if len(span.To) > 0 {
			rest = rest[:search(rest, span.To)]
		}
		for len(rest) > 1 && m.chance(3) {
			cut := m.random.IntN(len(rest))
			pieces, rest = append(pieces, rest[:cut]), rest[cut:]
		}
		if len(rest) > 0 {
			pieces = append(pieces, rest)
		}
	}
	if !s.InOrder && !m.plain {
		m.random.Shuffle(len(pieces), func(i, j int) { pieces[i], pieces[j] = pieces[j], pieces[i] })
	} else if s.Reverse {
		slices.Reverse(pieces)
	}
	return pieces, err
}

func (m *memoryRows) Scan(ctx context.Context, s stored.Scan, take func([]byte) (bool, error)) (stored.Staleness, error) {
	if m.scanned != nil {
		defer m.scanned()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	pieces, err := m.pieces(s)
	for _, piece := range pieces {
		for wanted := s.Each; len(piece) > 0; {
			page, err := m.page(s, &piece, &wanted)
			if err != nil {
				return 0, err
			} else if more, err := take(page); !more || err != nil || ctx.Err() != nil {
				return s.Stale, errors.Join(err, ctx.Err())
			}
		}
	}
	return s.Stale, err
}

// page takes rows from one end of a piece, and empties it once no more are wanted.
func (m *memoryRows) page(s stored.Scan, piece *[]entry, wanted *int64) ([]byte, error) {
	task, err := m.remade(s.Task)
	if err != nil {
		return nil, err
	}
	sieve, passed := task.NewSieve(), int64(0)
	for full := false; !full && len(*piece) > 0 && err == nil; m.sieved++ {
		e := (*piece)[0]
		if last := len(*piece) - 1; s.Reverse {
			e, *piece = (*piece)[last], (*piece)[:last]
		} else {
			*piece = (*piece)[1:]
		}
		if full, err = sieve.Add(e.row); s.Each > 0 && err == nil {
			if passed, err = sieve.Passed(); passed >= *wanted {
				*piece = nil
			}
		}
		full = full || len(*piece) < 200 && m.chance(12)
	}
	if *wanted -= passed; err != nil {
		return nil, err
	}
	return sieve.Page()
}

func (m *memoryRows) Write(_ context.Context, w stored.Write) (changed int64, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var keys [][]byte
	var edits []stored.Edit
	rows, sorted := m.tables[w.Table], true
	err = w.Rows(func(key, row []byte) bool {
		sorted = len(keys) == 0 || bytes.Compare(keys[len(keys)-1], key) < 0
		keys, edits = append(keys, bytes.Clone(key)), append(edits, stored.Edit{New: bytes.Clone(row)})
		if i := search(rows, key); i < len(rows) && bytes.Equal(rows[i].key, key) {
			edits[len(edits)-1].Old = rows[i].row
		}
		return sorted
	})
	if !sorted {
		return 0, errors.New("the keys are out of order")
	} else if err == nil && w.Task != nil {
		err = m.edit(w.Task, edits)
	}
	if err != nil {
		return 0, err
	}
	for k, edit := range edits {
		if edit.Skip || edit.Old == nil && edit.New == nil {
			continue
		}
		i := search(rows, keys[k])
		if changed++; edit.Old != nil {
			rows = slices.Delete(rows, i, i+1)
		}
		if edit.New != nil {
			rows = slices.Insert(rows, i, entry{keys[k], keys[k], edit.New})
		}
	}
	m.tables[w.Table] = rows
	return changed, nil
}

func (m *memoryRows) edit(task stored.Task, edits []stored.Edit) error {
	task, err := m.remade(task)
	if err != nil {
		return err
	}
	for editor := task.NewEditor(); len(edits) > 0; {
		some := edits[:1+m.random.IntN(len(edits))]
		if err := editor.Edit(some); err != nil {
			return err
		}
		for i := range some {
			some[i].New = bytes.Clone(some[i].New)
		}
		edits = edits[len(some):]
	}
	return nil
}
