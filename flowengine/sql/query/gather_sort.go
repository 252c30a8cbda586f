package query

import (
	"context"

	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/rowcodec"
	"github.com/weirstream/weir/flowengine/rowkey"
	"github.com/weirstream/weir/internal/extsort"
)

// sorter is ORDER BY. It keeps only the best rows while they fit in memory, and otherwise sorts all.
type sorter struct {
	end
	*run
	limit *limiter // nil unless one comes next
	out   feeder

	ctx context.Context
	// sorted says that the rows come in order.
	sorted bool
	best   best
	all    *extsort.Sorter
	record []byte
}

func (s *sorter) begin(ctx context.Context) {
	s.ctx, s.sorted = ctx, false
	if s.best.begin(0); s.limit != nil {
		s.best.begin(s.limit.enough())
	}
}

func (s *sorter) Process(b *operator.Batch) error {
	if s.sorted {
		return s.out.next.Process(b)
	}
	// Half, since best has a spare copy.
	if s.all == nil && (s.best.keep == 0 || int64(len(s.best.bytes)) > s.env.Memory/2) {
		s.all = s.newSorter()
		for key, row := range s.best.all() {
			if err := s.all.Add(key, row); err != nil {
				return err
			}
		}
		s.best = best{keys: s.best.keys}
	}
	for row := range b.Len {
		if s.all == nil {
			s.best.offer(b.Cols, row)
			continue
		}
		s.record = rowkey.AppendSorted(s.record[:0], s.best.keys, b.Cols, row)
		size := len(s.record)
		s.record = rowcodec.Append(s.record, b.Cols, row)
		if err := s.all.Add(s.record[:size], s.record[size:]); err != nil {
			return err
		}
	}
	return nil
}

func (s *sorter) finish() error {
	pass := func(_, row []byte) error {
		if _, err := s.out.add(row); err != nil || s.out.batch.Len > 0 {
			return err
		}
		return context.Cause(s.ctx)
	}
	for key, row := range s.best.all() {
		if err := pass(key, row); err != nil {
			return err
		}
	}
	if s.all != nil {
		if err := each(s.all, pass); err != nil {
			return err
		}
	}
	return s.out.flush()
}

func (s *sorter) close() {
	free(s.all)
	s.ctx, s.all = nil, nil
}
