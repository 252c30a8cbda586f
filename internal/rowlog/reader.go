package rowlog

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/fault"
	"github.com/weirstream/weir/partition"
)

// ErrExpired says that rows were dropped, by the log's retention, before they were read.
var ErrExpired = errors.New("the table's 'retention' has dropped them")

// Reader reads a log's committed rows from the store. One serves all of a process's cursors.
type Reader struct {
	log   Log
	shelf *shelf

	mu      sync.Mutex
	commit  checkpoint.Commit
	waiting map[*Cursor]waiter
	// grown has when each partition was last seen to get rows.
	grown []time.Time
}

// waiter is a cursor that is caught up.
type waiter struct {
	offset uint64
	wake   func()
}

// NewReader returns a reader that knows of no rows until it is told of a commit.
func NewReader(log Log) *Reader {
	return &Reader{log: log, shelf: newShelf(log), waiting: map[*Cursor]waiter{}, grown: make([]time.Time, log.Partitions)}
}

// Update tells the reader of a commit, and wakes the cursors that it has rows for.
func (r *Reader) Update(c checkpoint.Commit) {
	var wakes []func()
	r.mu.Lock()
	if c.Sequence > r.commit.Sequence {
		now := time.Now()
		for id := range c.Ends {
			if c.Ends[id] != endOf(r.commit, partition.ID(id)) {
				r.grown[id] = now
			}
		}
		r.commit = c
		for cursor, w := range r.waiting {
			if endOf(c, cursor.id).Rows() > w.offset {
				wakes = append(wakes, w.wake)
				delete(r.waiting, cursor)
			}
		}
	}
	r.mu.Unlock()
	for _, wake := range wakes {
		wake()
	}
}

func endOf(c checkpoint.Commit, id partition.ID) checkpoint.End {
	if c.Ends == nil {
		return checkpoint.End{}
	}
	return c.Ends[id]
}

func (r *Reader) last() checkpoint.Commit {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.commit
}

// Extent returns where the rows that are kept now begin and end, in each partition.
func (r *Reader) Extent() (starts, ends []checkpoint.End, err error) {
	err = checkpoint.Read(r.log.Store, r.log.Last, func(c checkpoint.Commit, s *checkpoint.Snapshot) error {
		r.Update(c)
		kept, err := readBoundary(s, r.log.Partitions)
		starts, ends = kept.At, endsOf(c, r.log.Partitions)
		return err
	})
	return starts, ends, err
}

// fetch returns runs of a partition, the first of which begins at or before an offset.
func (r *Reader) fetch(c checkpoint.Commit, id partition.ID, offset uint64) ([]run, error) {
	for {
		runs, err := r.find(c, id, offset)
		if err == nil && (len(runs) == 0 || runs[0].offset > offset) {
			return nil, fmt.Errorf("the rows of partition %d from offset %d are gone: %w", id, offset, ErrExpired)
		}
		if !errors.Is(err, checkpoint.ErrDamaged) {
			return runs, err
		}
		// An object may have been compacted away since that commit.
		next, failed := r.log.Last()
		if failed != nil {
			return nil, fault.Passing(failed)
		} else if next.Sequence == c.Sequence {
			return nil, err
		}
		c = next
		r.Update(c)
	}
}

func (r *Reader) find(c checkpoint.Commit, id partition.ID, offset uint64) (runs []run, err error) {
	passes := func(i int) bool {
		end, failed := r.shelf.end(c.Segment(i))
		err = errors.Join(err, failed)
		return failed != nil || end.At[id].Rows() > offset
	}
	if last := c.Segments.Len() - 1; last >= 0 && passes(last) {
		segment, failed := r.shelf.segment(c.Segment(sort.Search(last, passes)))
		if err := errors.Join(err, failed); err != nil {
			return nil, err
		}
		return readRuns(segment.Snapshot, id)
	}
	// A reader is mostly near the end, so look from there.
	for i := len(c.Manifest) - 1; i >= 0 && (len(runs) == 0 || runs[0].offset > offset); i-- {
		if !c.Manifest[i].MayHold(id) {
			continue
		}
		object, err := r.shelf.object(c.Manifest[i])
		if err != nil {
			return nil, err
		}
		earlier, err := readRuns(object.Snapshot, id)
		if err != nil {
			return nil, err
		}
		runs = slices.Insert(runs, 0, earlier...)
	}
	return runs, nil
}
