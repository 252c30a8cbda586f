package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/weirstream/weir/internal/store"
)

// Segments lists the objects that have left a manifest for good, oldest first. They
// are numbered, so that a commit stays small however many there are.
type Segments []SegmentRun

// SegmentRun is the segments From up to To, which one attempt sealed.
type SegmentRun struct {
	Attempt uint64 `json:"attempt"`
	From    int    `json:"from"`
	To      int    `json:"to"`
}

// Len returns the number of segments.
func (s Segments) Len() (n int) {
	for _, run := range s {
		n += run.To - run.From
	}
	return n
}

// from returns the list without its first n. The last run stays, to remember its number.
func (s Segments) from(n int) Segments {
	for s = slices.Clone(s); n > 0; n-- {
		if s[0].From++; s[0].From == s[0].To && len(s) > 1 {
			s = s[1:]
		}
	}
	return s
}

// with returns the list with one more.
func (s Segments) with(attempt uint64) Segments {
	s = slices.Clone(s)
	if last := len(s) - 1; last >= 0 && s[last].Attempt == attempt {
		s[last].To++
		return s
	}
	return append(slices.DeleteFunc(s, func(run SegmentRun) bool { return run.From == run.To }), SegmentRun{attempt, 0, 1})
}

// Segment returns the name of the segment at an index in the list.
func (c Commit) Segment(i int) string {
	for _, run := range c.Segments {
		if run.From+i < run.To {
			return fmt.Sprintf("%s-%d-segment-%08d", c.Incarnation, run.Attempt, run.From+i)
		}
		i -= run.To - run.From
	}
	return ""
}

func (c Commit) segmentNames(n int) (names []string) {
	for i := range n {
		names = append(names, c.Segment(i))
	}
	return names
}

// SealWhen has one operator's records move into segments. Whenever a compaction could
// start, due says whether to seal instead, and with what the segment then begins. Sealing
// goes first because on a slow store the next compaction is due whenever one ends.
func (l *Log) SealWhen(operator uint64, due func(last Commit) (header Section, ok bool)) {
	l.sealIfDue = func() bool {
		header, ok := due(l.last)
		if ok {
			l.seal(operator, header)
		}
		return ok
	}
}

// seal starts a compaction of the whole manifest, which makes a segment.
func (l *Log) seal(operator uint64, header Section) {
	next := l.last
	next.Segments = next.Segments.with(next.Attempt)
	segment, rest := next.Segment(next.Segments.Len()-1), l.writer.newName()
	l.startCompaction(l.last.Manifest, 0, func(ctx context.Context, s *Snapshot) (Object, error) {
		moved := slices.DeleteFunc(s.addresses(), func(at Address) bool { return at.Operator != operator })
		if _, err := s.merge(ctx, l.store, segment, moved, false, header); err != nil {
			return Object{}, err
		}
		return s.merge(ctx, l.store, rest, slices.DeleteFunc(s.addresses(), func(at Address) bool { return at.Operator == operator }), false)
	})
	l.merging.seals = true
}

// DescribeSegment returns what a manifest would say of a segment.
func DescribeSegment(s store.Store, name string) (_ Object, err error) {
	o := openObject{Name: name}
	if o.file, err = s.Open(name); err != nil {
		return Object{}, o.unreadable(err)
	}
	defer func() { err = errors.Join(err, o.file.Close()) }()
	if o.Size, err = o.file.Size(); err != nil {
		return Object{}, o.unreadable(err)
	}
	t, _, err := o.trailer()
	o.Sum = t.IndexSum
	return o.Object, err
}
