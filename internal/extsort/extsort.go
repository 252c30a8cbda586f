// Package extsort owns the sorting of more records than fit in memory. A record is a key and
// a value, which are only bytes to it.
package extsort

import (
	"bytes"
	"encoding/binary"
	"runtime"
	"sync"
)

// Chunks double from the least size to the most, so that a small sort is cheap.
const (
	leastChunk = 1 << 10
	mostChunk  = 1 << 20
)

// entrySize counts the copy that sorting needs.
const entrySize = 2 * 24

// Sorter gives records back in the order of their keys, and those of one key in the order
// in which they came.
type Sorter struct {
	dir          string
	memory, held int64
	count        int64

	chunks [][]byte
	// spare has the chunks of the last run, for the next.
	spare            [][]byte
	entries, scratch []entry

	mu     sync.Mutex
	sorted bool
	spill  spill
}

// New returns a sorter that holds about so many bytes, and keeps the rest in a file in dir,
// which it makes if it must. Merging also holds one record of each run.
func New(dir string, memory int64) *Sorter { return &Sorter{dir: dir, memory: memory} }

// Add copies a record.
func (s *Sorter) Add(key, value []byte) error {
	size := len(key) + len(value) + 2*binary.MaxVarintLen32
	if s.held+int64(size) > s.memory && len(s.entries) > 0 {
		if err := s.spillRun(); err != nil {
			return err
		}
	}
	last := len(s.chunks) - 1
	if last < 0 || cap(s.chunks[last])-len(s.chunks[last]) < size {
		s.chunks, last = append(s.chunks, s.newChunk(size)), last+1
	}
	chunk := s.chunks[last]
	e := entry{chunk: uint32(last), offset: uint32(len(chunk))}
	e.abbreviate(key)
	chunk = binary.AppendUvarint(binary.AppendUvarint(chunk, uint64(len(key))), uint64(len(value)))
	s.chunks[last] = append(append(chunk, key...), value...)
	if len(s.entries) == cap(s.entries) {
		s.grow()
	}
	s.entries, s.sorted = append(s.entries, e), false
	s.held += int64(len(s.chunks[last])-int(e.offset)) + entrySize
	s.count++
	return nil
}

// grow makes room for entries in long steps, but not for many more than the memory will hold.
func (s *Sorter) grow() {
	n := int64(len(s.entries))
	room := int64(8)
	if n > 0 {
		room = max(min(4*n, s.memory/(s.held/n)+1), n+n/4+1)
	}
	s.entries = append(make([]entry, 0, room), s.entries...)
}

func (s *Sorter) newChunk(size int) []byte {
	for len(s.spare) > 0 {
		chunk := s.spare[0]
		if s.spare = s.spare[1:]; cap(chunk) >= size {
			return chunk[:0]
		}
	}
	return make([]byte, 0, max(size, min(leastChunk<<min(len(s.chunks), 10), mostChunk)))
}

// cut returns the record at the start of b and its size, which is 0 if b has too few bytes.
func cut(b []byte) (key, value []byte, size int) {
	keySize, n := binary.Uvarint(b)
	if n <= 0 {
		return nil, nil, 0
	}
	valueSize, m := binary.Uvarint(b[n:])
	rest := b[n+max(m, 0):]
	if m <= 0 || keySize > uint64(len(rest)) || valueSize > uint64(len(rest))-keySize {
		return nil, nil, 0
	}
	end := keySize + valueSize
	return rest[:keySize:keySize], rest[keySize:end:end], n + m + int(end)
}

func (s *Sorter) at(e entry) []byte { return s.chunks[e.chunk][e.offset:] }

// first returns the bytes from the first of some entries' records on. Sorted records are scattered,
// so now and then it reads ahead, which lets the misses of the cache overlap.
func (s *Sorter) first(entries []entry) []byte {
	const ahead, cacheLine = 32, 64
	if len(entries)%ahead == 0 {
		var sum byte
		for _, e := range entries[:ahead] {
			record := s.at(e)
			sum += record[0] + record[min(cacheLine, len(record))-1]
		}
		runtime.KeepAlive(sum)
	}
	return s.at(entries[0])
}

// Len returns how many records have been added.
func (s *Sorter) Len() int64 { return s.count }

// spilled reports whether any are on disk.
func (s *Sorter) spilled() bool { return len(s.spill.ends) > 0 }

// All calls yield with each record, until it returns false. They are yield's only until it
// returns. All may be called again, and by several goroutines at once, but not during an Add.
func (s *Sorter) All(yield func(key, value []byte) bool) error {
	s.sort()
	if s.spilled() {
		return s.merge(yield)
	}
	for i := range s.entries {
		if key, value, _ := cut(s.first(s.entries[i:])); !yield(key, value) {
			break
		}
	}
	return nil
}

// Latest is All for only the last record of each key. An empty value is given as nil.
func (s *Sorter) Latest(yield func(key, value []byte) bool) error {
	var key, value []byte
	flush := func() bool {
		if len(value) == 0 {
			return yield(key, nil)
		}
		return yield(key, value)
	}
	more, begun := true, false
	err := s.All(func(nextKey, nextValue []byte) bool {
		if begun && !bytes.Equal(key, nextKey) {
			more = flush()
		}
		key, value, begun = append(key[:0], nextKey...), append(value[:0], nextValue...), true
		return more
	})
	if begun && more && err == nil {
		flush()
	}
	return err
}

// Close frees the memory and the file. It may be called again.
func (s *Sorter) Close() error {
	s.chunks, s.spare, s.entries, s.scratch = nil, nil, nil, nil
	return s.spill.close()
}
