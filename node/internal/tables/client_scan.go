package tables

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/node/internal/tablelog"
	"github.com/weirstream/weir/partition"
	peerv1 "github.com/weirstream/weir/proto/weir/peer/v1"
)

const (
	// scansAtOnce is how many pages one scan has under way, beyond one for each node.
	scansAtOnce = 3
	// maxSpans is the most in one call.
	maxSpans = 4096
)

var errEnough = errors.New("the scan has had enough")

// scatter is one scan under way.
type scatter struct {
	stored.Scan
	client *Client
	rows   Rows
	take   func(page []byte) (bool, error)
	// others runs the errands that go side by side, once there are any.
	others *errgroup.Group
	ctx    context.Context
	stop   context.CancelCauseFunc

	mu        sync.Mutex
	staleness time.Duration
	// width is how many spans the next call of a scan in order takes.
	width int
}

// errand is some spans that are still to be read. With a local index, they are its, and within has the table's.
type errand struct{ spans, within []partition.Span }

// Scan implements stored.Rows.
func (c *Client) Scan(ctx context.Context, scan stored.Scan, take func(page []byte) (more bool, err error)) (stored.Staleness, error) {
	switch {
	case len(scan.Spans) == 0 || scan.Within != nil && len(scan.Within) == 0:
		return 0, nil
	case scan.Index != nil && scan.Index.Global:
		return c.scanGlobal(ctx, scan, take)
	default:
		return c.scatter(ctx, scan, take)
	}
}

// Revision implements stored.Rows.
func (c *Client) Revision(ctx context.Context, t *stored.Table) (int64, error) {
	return c.site.Etcd.CommitRevision(ctx, t.ID)
}

// Get implements stored.Rows.
func (c *Client) Get(ctx context.Context, t *stored.Table, keys []partition.Span, found func(key, row []byte)) error {
	_, err := c.Scan(ctx, stored.Scan{Table: t, Spans: keys, Whole: true}, func(page []byte) (bool, error) {
		for key, row := range tablelog.Changes(page).All() {
			found(key, row)
		}
		return true, nil
	})
	return err
}

func (c *Client) scatter(ctx context.Context, scan stored.Scan, take func(page []byte) (more bool, err error)) (stored.Staleness, error) {
	s := &scatter{Scan: scan, client: c, rows: RowsOf(scan.Table, scan.Index), take: take, ctx: ctx, width: 1}
	all := errand{spans: scan.Spans}
	if scan.Index != nil && !scan.Index.Global {
		if all.within = scan.Within; all.within == nil {
			all.within = []partition.Span{{}}
		}
	}
	if scan.Reverse {
		all.spans = slices.Clone(all.spans)
		slices.Reverse(all.spans)
	}
	err := s.run(all)
	if s.others != nil {
		s.fail(err)
		_ = s.others.Wait() // The first error is the cause.
		err = context.Cause(s.ctx)
		s.stop(nil)
	}
	if errors.Is(err, errEnough) {
		err = nil
	}
	return s.staleness, err
}

func (s *scatter) fail(err error) {
	if err != nil {
		s.stop(err)
	}
}

// run does an errand, and those that come of it which no other goroutine takes.
func (s *scatter) run(first errand) error {
	for stack := []errand{first}; len(stack) > 0; {
		e := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		later := func(e errand) {
			if !s.delegate(e) {
				stack = append(stack, e)
			}
		}
		var p page
		if err := s.client.persist(s.ctx, s.rows, func(r route) (err error) {
			var node string
			var others errand
			if node, e, others = s.divide(r, e); len(others.spans) > 0 {
				later(others)
			}
			p, err = s.call(r, node, e)
			return err
		}); err != nil {
			return err
		}
		if err := s.deliver(p); err != nil {
			return err
		}
		for spans := range slices.Chunk(p.further, maxSpans) {
			later(errand{spans: spans})
		}
		if e.spans = slices.Clone(e.spans[p.done:]); p.rest != nil {
			e.spans[0] = *p.rest
		}
		// What has not fitted in a page is large enough for more of the node's cores.
		if half := len(e.spans) / 2; half > 0 && !s.InOrder && s.delegate(errand{e.spans[half:], e.within}) {
			e.spans = e.spans[:half]
		}
		if len(e.spans) > 0 {
			stack = append(stack, e)
		}
	}
	return nil
}

// delegate gives an errand to another goroutine, if the scan may have one more.
func (s *scatter) delegate(e errand) bool {
	if s.InOrder {
		return false
	}
	if s.others == nil {
		s.others = &errgroup.Group{}
		s.others.SetLimit(len(s.client.site.Mirror.View().Nodes) + scansAtOnce - 1)
		s.ctx, s.stop = context.WithCancelCause(s.ctx)
	}
	return s.others.TryGo(func() error { s.fail(s.run(e)); return nil })
}

func (s *scatter) deliver(p page) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := context.Cause(s.ctx); err != nil {
		return err
	}
	s.staleness = max(s.staleness, p.staleness)
	more, err := s.take(p.data)
	if err == nil && !more {
		err = errEnough
	}
	if s.others != nil {
		s.fail(err)
	}
	return err
}

// divide picks a node, and parts an errand into what that can read and the rest.
func (s *scatter) divide(r route, e errand) (node string, its, others errand) {
	spans, backward := e.spans, s.Reverse
	if e.within != nil {
		spans, backward = e.within, false
	}
	var mine, rest []partition.Span
	var followed []int
	limit := maxSpans
	if s.InOrder {
		limit, s.width = s.width, min(2*s.width, maxSpans)
	}
	for n, span := range spans {
		if len(mine) >= limit || s.InOrder && len(rest) > 0 {
			rest = append(rest, spans[n:]...)
			break
		}
		for i, piece := range r.cut(span, backward) {
			if node == "" {
				node = s.pick(r, i)
				if s.Stale > 0 && !r.again {
					followed = r.Followers[node]
				}
			}
			if _, follows := slices.BinarySearch(followed, i); (follows || r.Owner(i) == node) && len(mine) < limit && (!s.InOrder || len(rest) == 0) {
				mine = append(mine, piece)
			} else {
				rest = append(rest, piece)
			}
		}
	}
	if e.within == nil {
		return node, errand{spans: mine}, errand{spans: rest}
	} else if len(rest) > 0 {
		others = errand{e.spans, rest}
	}
	return node, errand{e.spans, mine}, others
}

// cut yields the pieces of a span, each with the index of its partition.
func (r route) cut(span partition.Span, backward bool) func(func(int, partition.Span) bool) {
	return func(yield func(int, partition.Span) bool) {
		first := r.Locate(span.From)
		last := first
		for last+1 < len(r.Ranges) && span.Below(r.Ranges[last+1].Start) {
			last++
		}
		for n := range last - first + 1 {
			i := first + n
			if backward {
				i = last - n
			}
			if piece, _ := span.Meet(r.Span(i)); !yield(i, piece) {
				return
			}
		}
	}
}

// pick returns a partition's owner or, if the scan allows, any of the nodes that have it.
func (s *scatter) pick(r route, i int) string {
	nodes := []string{r.Owner(i)}
	if s.Stale <= 0 {
		return nodes[0]
	}
	_, up := r.view.Nodes[nodes[0]]
	for node, followed := range r.Followers {
		if _, follows := slices.BinarySearch(followed, i); follows && !r.again {
			if _, there := r.view.Nodes[node]; there {
				nodes = append(nodes, node)
			}
		}
	}
	if !up && len(nodes) > 1 {
		nodes = nodes[1:]
	}
	return nodes[rand.IntN(len(nodes))]
}

func (s *scatter) call(r route, node string, e errand) (page, error) {
	var index string
	if e.within != nil {
		index = s.Index.ID
	}
	if c := s.client; c.isLocal(node) {
		return c.host.scan(s.ctx, scanning{s.rows.ID, e.spans, e.within, needs{index, s.Stale}, s.Reverse, s.Each, s.Whole}, s.Task, nil)
	}
	response, err := ask(s.ctx, s.client, r.view, node, &peerv1.ScanRequest{
		Table: s.rows.ID, Spans: toWire(e.spans...), Index: index, Within: toWire(e.within...),
		Reverse: s.Reverse, Each: s.Each, Recipe: recipeOf(s.Task), Stale: int64(s.Stale), Whole: s.Whole,
	}, (*Host).Scan, peerv1.TableServiceClient.Scan)
	p := page{data: response.GetPage(), done: int(response.GetDone()), staleness: time.Duration(response.GetStaleness()), further: spansOf(response.GetFurther())}
	if response.GetRest() != nil {
		p.rest = new(spanOf(response.Rest))
	}
	return p, errorOf(response.GetFault(), err)
}
