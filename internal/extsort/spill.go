package extsort

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

// The sizes of a run's buffer.
const (
	leastBuffer = 4 << 10
	mostBuffer  = 256 << 10
)

// spill is a file of sorted runs.
type spill struct {
	file   *os.File
	writer *bufio.Writer
	ends   []int64
	size   int64
}

func (f *spill) open(dir string) (err error) {
	if dir != "" {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	if f.file, err = os.CreateTemp(dir, "sort"); err != nil {
		return err
	}
	f.writer = bufio.NewWriterSize(f.file, mostBuffer)
	return os.Remove(f.file.Name()) // So that a crash leaves nothing.
}

func (f *spill) close() error {
	file := f.file
	if *f = (spill{}); file == nil {
		return nil
	}
	return file.Close()
}

func (s *Sorter) spillRun() error {
	f := &s.spill
	if f.file == nil {
		if err := f.open(s.dir); err != nil {
			return fmt.Errorf("a sort does not fit in memory, and cannot spill: %w", err)
		}
	}
	s.sort()
	for i := range s.entries {
		record := s.first(s.entries[i:])
		_, _, size := cut(record)
		_, _ = f.writer.Write(record[:size]) // Flush returns the error.
		f.size += int64(size)
	}
	if err := f.writer.Flush(); err != nil {
		return fmt.Errorf("spill a sort: %w", err)
	}
	f.ends = append(f.ends, f.size)
	s.spare, s.chunks, s.entries, s.held = s.chunks, nil, s.entries[:0], 0
	return nil
}

// run is a place in a sorted run. That of the records in memory has no file.
type run struct {
	key, value []byte
	number     int

	file           io.Reader
	buffer, unread []byte
	entries        []entry
}

func (r *run) before(o *run) bool {
	order := bytes.Compare(r.key, o.key)
	return order < 0 || order == 0 && r.number < o.number
}

// advance moves a run to its next record, and reports whether it has one.
func (s *Sorter) advance(r *run) (bool, error) {
	if r.file == nil {
		if len(r.entries) == 0 {
			return false, nil
		}
		r.key, r.value, _ = cut(s.first(r.entries))
		r.entries = r.entries[1:]
		return true, nil
	}
	for {
		var size int
		if r.key, r.value, size = cut(r.unread); size > 0 {
			r.unread = r.unread[size:]
			return true, nil
		}
		if len(r.unread) == len(r.buffer) {
			r.buffer = make([]byte, 2*len(r.buffer))
		}
		kept := copy(r.buffer, r.unread)
		n, err := r.file.Read(r.buffer[kept:])
		if r.unread = r.buffer[:kept+n]; n > 0 {
			continue
		} else if kept == 0 && errors.Is(err, io.EOF) {
			return false, nil
		}
		return false, fmt.Errorf("read a sort back: %w", err)
	}
}

func (s *Sorter) merge(yield func(key, value []byte) bool) error {
	ends := s.spill.ends
	bufferSize := min(max(s.memory/4/int64(len(ends)), leastBuffer), mostBuffer)
	var heap []*run
	start := int64(0)
	for i := range len(ends) + 1 {
		r := &run{number: i, entries: s.entries}
		if i < len(ends) {
			r.file, r.buffer, start = io.NewSectionReader(s.spill.file, start, ends[i]-start), make([]byte, bufferSize), ends[i]
		}
		if more, err := s.advance(r); err != nil {
			return err
		} else if more {
			heap = append(heap, r)
		}
	}
	// What is in order is a heap.
	slices.SortStableFunc(heap, func(a, b *run) int { return bytes.Compare(a.key, b.key) })
	for len(heap) > 0 && yield(heap[0].key, heap[0].value) {
		if more, err := s.advance(heap[0]); err != nil {
			return err
		} else if !more {
			heap[0], heap = heap[len(heap)-1], heap[:len(heap)-1]
		}
		sink(heap)
	}
	return nil
}

// sink moves the first run down to its place.
func sink(heap []*run) {
	for i, child := 0, 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].before(heap[child]) {
			child++
		}
		if heap[i].before(heap[child]) {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
}
