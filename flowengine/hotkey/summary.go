// Package hotkey owns the statistics behind SHOW HOT KEYS: the sampling of rows, and
// summaries of their heaviest keys in bounded memory. None of it is state: nothing is
// stored, and no result depends on it. Carrying tallies between threads is package dataflow's.
package hotkey

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
)

const (
	// Shown is how many keys an answer lists for an operator or a table.
	Shown = 10
	// Carried is how many keys a tally needs, to be merged with no more loss than a Summary has.
	Carried = capacity / 2

	capacity = 512
)

// Key is a key with an estimate of its rows.
type Key struct {
	// Hash is the one that places the key. Keys with equal hashes count as one.
	Hash uint64
	Text string
	Rows float64
}

// Tally is the heaviest keys of some rows, heaviest first.
type Tally struct {
	// Rows counts those of all keys, listed or not.
	Rows float64
	Keys []Key
}

// Summary counts rows by key. It is Space-Saving, but evicts the lighter half of its keys
// at once, and so needs no heap. It never counts a key too high, nor too low by more than
// 1/Carried of all rows. The zero Summary is empty.
type Summary struct {
	rows     float64
	counters []counter
	byHash   map[uint64]int
	// floor is the most rows that a key with no counter can have had.
	floor  float64
	bounds []float64
}

type counter struct {
	hash uint64
	text []byte
	// rows have come since the counter was made, and at most missed before.
	rows, missed float64
}

// Add counts a row of a key's columns as so many rows.
func (s *Summary) Add(hash uint64, key []*column.Vector, row int, rows float64) {
	s.rows += rows
	if c, added := s.count(hash, rows); added {
		c.text = appendKey(c.text, key, row)
	}
}

// Merge adds the rows of a tally.
func (s *Summary) Merge(t Tally) {
	s.rows += t.Rows
	for _, k := range t.Keys {
		if c, added := s.count(k.Hash, k.Rows); added {
			c.text = append(c.text, k.Text...)
		}
	}
}

func (s *Summary) count(hash uint64, rows float64) (_ *counter, added bool) {
	if i, ok := s.byHash[hash]; ok {
		s.counters[i].rows += rows
		return &s.counters[i], false
	}
	if s.byHash == nil {
		s.byHash = map[uint64]int{}
	} else if len(s.counters) == capacity {
		s.evict()
	}
	// A counter takes over the text buffer of the last one in its place.
	i := len(s.counters)
	s.counters = slices.Grow(s.counters, 1)[:i+1]
	c := &s.counters[i]
	*c, s.byHash[hash] = counter{hash: hash, text: c.text[:0], rows: rows, missed: s.floor}, i
	return c, true
}

func (s *Summary) evict() {
	s.bounds = s.bounds[:0]
	for _, c := range s.counters {
		s.bounds = append(s.bounds, c.rows+c.missed)
	}
	slices.Sort(s.bounds)
	s.floor = s.bounds[capacity-Carried]
	clear(s.byHash)
	kept := 0
	for i, c := range s.counters {
		if c.rows+c.missed > s.floor {
			s.counters[kept], s.counters[i] = c, s.counters[kept]
			s.byHash[c.hash] = kept
			kept++
		}
	}
	s.counters = s.counters[:kept]
}

// Top returns a tally of at most n keys, which shares no memory with the summary.
func (s *Summary) Top(n int) Tally {
	keys := make([]Key, len(s.counters))
	for i, c := range s.counters {
		keys[i] = Key{c.hash, string(c.text), c.rows}
	}
	slices.SortFunc(keys, Heavier)
	return Tally{Rows: s.rows, Keys: keys[:min(n, len(keys))]}
}

// Heavier orders keys as a Tally does.
func Heavier(a, b Key) int {
	if a.Rows != b.Rows {
		return cmp.Compare(b.Rows, a.Rows)
	}
	return strings.Compare(a.Text, b.Text)
}

func (s *Summary) reset() {
	s.rows, s.floor, s.counters = 0, 0, s.counters[:0]
	clear(s.byHash)
}
