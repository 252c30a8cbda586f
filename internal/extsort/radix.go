package extsort

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	// abbreviated is how many of a key's bytes an entry has.
	abbreviated = 16
	// fewEntries is how many are better sorted by insertion.
	fewEntries = 48
	// deepest bounds the recursion over keys that share a very long start.
	deepest = 256
)

// entry has some of a key's bytes, with zeros past its end, and the place of its record.
type entry struct {
	hi, lo        uint64
	chunk, offset uint32
}

func (e *entry) abbreviate(key []byte) {
	if n := min(len(key), abbreviated); n >= 8 {
		e.hi, e.lo = binary.BigEndian.Uint64(key), binary.BigEndian.Uint64(key[n-8:])<<(8*(abbreviated-n))
		return
	}
	e.hi, e.lo = 0, 0
	for i, b := range key {
		e.hi |= uint64(b) << (56 - 8*i)
	}
}

func (e entry) less(o entry) bool { return e.hi < o.hi || e.hi == o.hi && e.lo < o.lo }

func (s *Sorter) key(e entry) []byte {
	key, _, _ := cut(s.at(e))
	return key
}

func (s *Sorter) sort() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.sorted {
		s.sortFrom(s.entries, 0)
		s.sorted = true
	}
}

// sortFrom sorts entries whose keys are alike before depth, and which are abbreviated from there.
func (s *Sorter) sortFrom(entries []entry, depth int) {
	s.radix(entries)
	for len(entries) > 1 {
		n := 1
		for n < len(entries) && !entries[0].less(entries[n]) {
			n++
		}
		if n > 1 {
			s.breakTies(entries[:n], depth+abbreviated)
		}
		entries = entries[n:]
	}
}

// breakTies leaves the abbreviations as they were, since more records may come.
func (s *Sorter) breakTies(entries []entry, depth int) {
	was, longer := entries[0], false
	for i, e := range entries {
		key := s.key(e)
		entries[i].abbreviate(key[min(depth, len(key)):])
		longer = longer || len(key) > depth
	}
	if longer && depth < deepest {
		s.sortFrom(entries, depth)
	} else if compare := func(a, b entry) int { return bytes.Compare(s.key(a), s.key(b)) }; !slices.IsSortedFunc(entries, compare) {
		slices.SortStableFunc(entries, compare)
	}
	for i := range entries {
		entries[i].hi, entries[i].lo = was.hi, was.lo
	}
}

// radix sorts by abbreviation, stably. Each pass is on the first eight bits that differ, and
// there is none for entries that are in order, as rising keys are once their slots are apart.
func (s *Sorter) radix(entries []entry) {
	if len(entries) <= fewEntries {
		for i := 1; i < len(entries); i++ {
			e, j := entries[i], i
			for ; j > 0 && e.less(entries[j-1]); j-- {
				entries[j] = entries[j-1]
			}
			entries[j] = e
		}
		return
	}
	var hi, lo uint64
	ordered, last := true, entries[0]
	for _, e := range entries {
		hi, lo, ordered, last = hi|(e.hi^last.hi), lo|(e.lo^last.lo), ordered && !e.less(last), e
	}
	if ordered {
		return
	}
	shift := max(bits.Len64(cmp.Or(hi, lo))-8, 0) & 63
	digit := func(e *entry) uint8 {
		if hi != 0 {
			return uint8(e.hi >> shift)
		}
		return uint8(e.lo >> shift)
	}
	var next [256]int
	for i := range entries {
		next[digit(&entries[i])]++
	}
	start := 0
	for d, count := range next {
		next[d], start = start, start+count
	}
	s.scratch = append(s.scratch[:0], entries...)
	for i := range s.scratch {
		d := digit(&s.scratch[i])
		entries[next[d]] = s.scratch[i]
		next[d]++
	}
	start = 0
	for _, end := range next {
		if end-start > 1 {
			s.radix(entries[start:end])
		}
		start = end
	}
}
