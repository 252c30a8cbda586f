package query

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/rowcodec"
)

// errEnough is how a LIMIT stops the stages before it.
var errEnough = errors.New("enough rows")

// holder is a gathered stage that holds rows until its input ends.
type holder interface {
	operator.Operator
	begin(ctx context.Context)
	// finish passes on all that it holds.
	finish() error
	// close frees what it holds.
	close()
}

// gather takes a query's pages through its gathered stages.
type gather struct {
	*run
	in     feeder
	stages []holder
	limits []*limiter
	// first is the sort that the pages go to, if they do, and cutoff the LIMIT that owners help with.
	first  *sorter
	cutoff *limiter
	take   func(page []byte) (bool, error)

	emit  func(*column.Batch) error
	count int64
}

func (r *run) newGather() *gather {
	g := &gather{run: r}
	g.take = g.page
	var next operator.Operator = sink{take: func(b *operator.Batch) error {
		g.count += int64(b.Len)
		return g.emit(&b.Batch)
	}}
	for i, s := range slices.Backward(r.gathered) {
		env := operator.Env{Next: next, Reject: refuse, Arguments: &r.args}
		switch {
		case s.Group != nil:
			next = r.newGrouper(s.Group, env, i == 0 && r.group != nil)
		case s.Order != nil:
			limit, _ := next.(*limiter)
			sort := &sorter{run: r, best: best{keys: s.Order}, limit: limit, out: newFeeder(s.Types, next)}
			if next = sort; i == 0 {
				g.first = sort
			}
		case s.Limit != nil:
			limit := &limiter{run: r, Limit: s.Limit, next: next}
			if next, g.limits = limit, append(g.limits, limit); s.Limit == r.limit {
				g.cutoff = limit
			}
		default:
			next = streaming(s, env)
		}
		if h, ok := next.(holder); ok {
			g.stages = append(g.stages, h)
		}
	}
	slices.Reverse(g.stages)
	g.in = newFeeder(r.paged, next)
	return g
}

// query gives a SELECT's rows to emit, and counts them.
func (r *run) query(ctx context.Context, stale time.Duration, emit func(*column.Batch) error) (int64, error) {
	if r.gather == nil {
		r.gather = r.newGather()
	}
	g := r.gather
	g.emit, g.count = emit, 0
	defer g.close()
	for _, l := range g.limits {
		if err := l.begin(); err != nil {
			return 0, err
		}
	}
	for _, s := range g.stages {
		s.begin(ctx)
	}
	err := g.read(ctx, stale)
	for _, s := range g.stages {
		if err != nil && !errors.Is(err, errEnough) {
			break
		}
		err = s.finish()
	}
	if errors.Is(err, errEnough) {
		err = nil
	}
	return g.count, err
}

func (g *gather) close() {
	for _, s := range g.stages {
		s.close()
	}
	g.emit = nil
}

func (g *gather) read(ctx context.Context, stale time.Duration) (err error) {
	if g.plan.Query.Table == nil {
		g.in.batch.Len = 1
		return g.in.flush()
	}
	var enough int64
	if g.cutoff != nil {
		if enough = g.cutoff.enough(); g.cutoff.left == 0 {
			return nil
		}
	}
	scan, _ := g.find(enough)
	if len(scan.Spans) == 0 {
		return nil
	}
	if g.first != nil {
		g.first.sorted = scan.InOrder
	}
	if g.first == nil || scan.InOrder {
		enough = 0
	}
	scan.Task, scan.Stale = g.newTask(enough), stale
	g.result.Stale, err = g.env.Rows.Scan(ctx, scan, g.take)
	return err
}

func (g *gather) page(page []byte) (more bool, err error) {
	for len(page) > 0 && err == nil {
		page, err = g.in.add(page)
	}
	if err == nil {
		err = g.in.flush()
	}
	if errors.Is(err, errEnough) {
		return false, nil
	}
	return err == nil, err
}

// feeder makes batches of encoded rows.
type feeder struct {
	batch operator.Batch
	next  operator.Operator
	bytes int
}

func newFeeder(types []column.Type, next operator.Operator) feeder {
	return feeder{batch: operator.Batch{Batch: column.NewBatch(types...)}, next: next}
}

// add takes the first of some rows, and returns the others.
func (f *feeder) add(rows []byte) (rest []byte, err error) {
	rest = rowcodec.Decode(f.batch.Cols, rows)
	f.bytes += len(rows) - len(rest)
	if f.batch.Len++; f.batch.Len >= batchRows || f.bytes >= batchBytes {
		err = f.flush()
	}
	return rest, err
}

func (f *feeder) flush() error {
	if f.bytes = 0; f.batch.Len == 0 {
		return nil
	}
	defer f.batch.Reset()
	return f.next.Process(&f.batch)
}
