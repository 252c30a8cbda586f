package tablelog

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/partition"
)

// Reader reads a table's history. Any goroutine may use it.
type Reader struct {
	Log
	mu sync.Mutex
	// segments has those that have been looked at, by name.
	segments map[string]segment
}

type segment struct {
	checkpoint.Object
	header
}

// NewReader returns one that has read nothing yet.
func NewReader(log Log) *Reader { return &Reader{Log: log} }

// segmentsAfter returns, oldest first, a commit's segments that have changes later than an epoch.
func (r *Reader) segmentsAfter(c checkpoint.Commit, epoch uint64) (found []segment, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.segments == nil || len(r.segments) > 2*c.Segments.Len() {
		r.segments = map[string]segment{}
	}
	for i := c.Segments.Len() - 1; i >= 0; i-- {
		s, known := r.segments[c.Segment(i)]
		if !known {
			var err error
			if s, err = r.readSegment(c.Segment(i)); err != nil {
				return nil, err
			}
			r.segments[s.Name] = s
		}
		if s.Through <= epoch {
			break
		}
		found = append(found, s)
	}
	slices.Reverse(found)
	return found, nil
}

func (r *Reader) readSegment(name string) (s segment, err error) {
	if s.Object, err = checkpoint.DescribeSegment(r.Store, name); err != nil {
		return s, err
	}
	err = r.with([]checkpoint.Object{s.Object}, func(snapshot *checkpoint.Snapshot) (err error) {
		s.header, err = readDocument[header](snapshot, headerOperator)
		return err
	})
	return s, err
}

func (r *Reader) with(objects []checkpoint.Object, read func(*checkpoint.Snapshot) error) error {
	s, err := checkpoint.OpenSnapshot(r.Store, objects)
	if err != nil {
		return err
	}
	return errors.Join(read(s), s.Close())
}

// Copy is a node's rows in a span of keys.
type Copy struct {
	partition.Span
	// Whole says that it has every change up to Epoch. It may have later ones too, since to
	// make changes again, in their order, does no harm.
	Whole bool
	Epoch uint64
}

// Target is where copies are kept.
type Target interface {
	// Clear removes the rows in a span.
	Clear(partition.Span) error
	// Apply makes those of some changes that are in a span.
	Apply(partition.Span, Changes) error
}

// CatchUp brings copies up to a commit that is no older than the call. After an error, each
// says how far it has come.
func (r *Reader) CatchUp(ctx context.Context, copies []*Copy, to Target) error {
	c, err := r.Last()
	for err == nil {
		if err = r.catchUp(ctx, c, copies, to); !errors.Is(err, checkpoint.ErrDamaged) {
			break
		}
		// A compaction may have deleted objects under it.
		next, failed := r.Last()
		if failed != nil || next.Sequence != c.Sequence {
			c, err = next, failed
		}
	}
	return err
}

func (r *Reader) catchUp(ctx context.Context, c checkpoint.Commit, copies []*Copy, to Target) error {
	if err := r.loadBase(ctx, c, copies, to); err != nil {
		return err
	}
	least := c.Epoch
	for _, held := range copies {
		least = min(least, held.Epoch)
	}
	if least == c.Epoch {
		return nil
	}
	segments, err := r.segmentsAfter(c, least)
	if err != nil {
		return err
	}
	for _, s := range segments {
		if wanted := concerned(s.Streams, copies); len(wanted) == 0 {
			advance(copies, s.Through)
		} else if err := r.with([]checkpoint.Object{s.Object}, func(snapshot *checkpoint.Snapshot) error {
			return r.replay(ctx, snapshot, s.header, copies, to)
		}); err != nil {
			return err
		}
	}
	newer := slices.DeleteFunc(slices.Clone(c.Manifest), func(o checkpoint.Object) bool { return o.Last <= least })
	return r.with(newer, func(snapshot *checkpoint.Snapshot) error {
		// A stream's record is stored with each of its changes.
		streams, err := readStreams(snapshot)
		if err != nil {
			return err
		}
		return r.replay(ctx, snapshot, header{c.Epoch, streams}, copies, to)
	})
}

// loadBase starts afresh those of the copies that the log does not reach back to.
func (r *Reader) loadBase(ctx context.Context, c checkpoint.Commit, copies []*Copy, to Target) error {
	readPieces := sync.OnceValues(func() (pieces []Piece, err error) {
		if c.Floor == 0 {
			return nil, nil
		}
		err = r.with(c.Manifest, func(s *checkpoint.Snapshot) (err error) {
			pieces, err = readDocument[[]Piece](s, baseOperator)
			return err
		})
		return pieces, err
	})
	for _, held := range copies {
		if held.Whole && c.Floor <= held.Epoch && held.Epoch <= c.Epoch {
			continue
		}
		held.Whole = false
		pieces, err := readPieces()
		if err == nil {
			err = to.Clear(held.Span)
		}
		for i := 0; err == nil && i < len(pieces); i++ {
			if _, meets := held.Meet(partition.Span{From: pieces[i].From, To: pieces[i].To}); meets {
				err = r.applyObject(ctx, pieces[i].Object, held, to)
			}
		}
		if err != nil {
			return err
		}
		held.Whole, held.Epoch = true, c.Floor
	}
	return nil
}

func (r *Reader) applyObject(ctx context.Context, o checkpoint.Object, held *Copy, to Target) error {
	changes, err := r.download(o)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	return to.Apply(held.Span, changes)
}

// concerned returns the streams that may have news for any of the copies.
func concerned(all streams, copies []*Copy) []partition.ID {
	return slices.DeleteFunc(slices.Collect(maps.Keys(all)), func(id partition.ID) bool {
		return !slices.ContainsFunc(copies, func(held *Copy) bool { return all[id].concerns(held.Span, held.Epoch) })
	})
}

func advance(copies []*Copy, epoch uint64) {
	for _, held := range copies {
		held.Epoch = max(held.Epoch, epoch)
	}
}

// replay makes the changes in a snapshot. A copy's may be in several streams, so they are put in order first.
func (r *Reader) replay(ctx context.Context, s *checkpoint.Snapshot, h header, copies []*Copy, to Target) error {
	for _, held := range copies {
		var records []checkpoint.Record
		for _, id := range concerned(h.Streams, []*Copy{held}) {
			if err := s.Replay(checkpoint.Address{Operator: changesOperator, Partition: id}, func(r checkpoint.Record) error {
				if be.Uint64(r.Key) > held.Epoch {
					records = append(records, r)
				}
				return nil
			}); err != nil {
				return err
			}
		}
		slices.SortStableFunc(records, func(a, b checkpoint.Record) int { return cmp.Compare(be.Uint64(a.Key), be.Uint64(b.Key)) })
		var small Changes
		flush := func() (err error) {
			if len(small) > 0 {
				err, small = to.Apply(held.Span, small), small[:0]
			}
			return cmp.Or(err, ctx.Err())
		}
		for _, record := range records {
			if record.Table.Space == inlineSpace {
				small = append(small, record.Value...)
				continue
			}
			o, err := decodeObject(record.Value)
			if err = cmp.Or(err, flush()); err == nil {
				err = r.applyObject(ctx, o, held, to)
			}
			if err != nil {
				return err
			}
			// An epoch has one record of a stream, but may have those of several.
			held.Epoch = max(held.Epoch, be.Uint64(record.Key)-1)
		}
		if err := flush(); err != nil {
			return err
		}
		held.Epoch = max(held.Epoch, h.Through)
	}
	return nil
}
