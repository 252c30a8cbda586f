package tables

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/producer"
	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/node/internal/tablelog"
	"github.com/weirstream/weir/partition"
	peerv1 "github.com/weirstream/weir/proto/weir/peer/v1"
)

const (
	// chunkBytes is how much of a large write is sent at once, and chunksAtOnce how many are under way.
	chunkBytes   = 4 << 20
	chunksAtOnce = 3
	// writeLimit is how long an owner may take over one.
	writeLimit = 2 * commitLimit
)

// sending is one write under way.
type sending struct {
	client  *Client
	rows    Rows
	task    stored.Task
	attempt uint64
	// check, reindex and floor are as in a WriteRequest.
	check, reindex bool
	floor          uint64
	changed        atomic.Int64
}

// Write implements stored.Rows.
func (c *Client) Write(ctx context.Context, w stored.Write) (int64, error) {
	s := &sending{client: c, rows: RowsOf(w.Table, nil), task: w.Task, attempt: w.Attempt}
	var first tablelog.Changes
	more := false
	err := w.Rows(func(key, row []byte) bool {
		if more = len(first) >= chunkBytes; !more {
			first = first.Add(key, row)
		}
		return !more
	})
	switch trial := (&sending{client: c, rows: s.rows, task: w.Task, check: true}); {
	case err != nil || len(first) == 0:
	case !more:
		if w.Check && !c.onOneNode(s.rows, first) {
			err = trial.send(ctx, first)
		}
		if err == nil {
			err = s.send(ctx, first)
		}
	default:
		if w.Check && !c.isEmpty(ctx, w.Table) {
			err = trial.sendAll(ctx, w.Rows)
		}
		if err == nil {
			err = s.sendAll(ctx, w.Rows)
		}
	}
	changed := s.changed.Load()
	if err == nil || changed == 0 {
		return changed, err
	}
	partial := sqlstate.Of(err, sqlstate.QueryCanceled)
	partial.Message += fmt.Sprintf(" (%d of the statement's rows were written, and stay so)", changed)
	return changed, partial
}

func (c *Client) onOneNode(rows Rows, changes tablelog.Changes) bool {
	r := route{Map: c.site.Mirror.View().Maps[rows.ID]}
	return len(r.Ranges) > 0 && len(r.byOwner(changes)) == 1
}

// isEmpty reports whether a table is known to have no row.
func (c *Client) isEmpty(ctx context.Context, t *stored.Table) bool {
	empty := true
	_, err := c.Scan(ctx, stored.Scan{Table: t, Spans: []partition.Span{{}}, Each: 1}, func(keys []byte) (bool, error) {
		empty = empty && len(keys) == 0
		return empty, nil
	})
	return empty && err == nil
}

// sendAll sends any number of rows, in chunks.
func (s *sending) sendAll(ctx context.Context, rows func(yield func(key, row []byte) bool) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(chunksAtOnce)
	var chunk tablelog.Changes
	flush := func() {
		full := chunk
		group.Go(func() error {
			// After an error, a host may still be reading it.
			err := s.send(ctx, full)
			if err == nil {
				freeChunk(full)
			}
			return err
		})
		chunk = nil
	}
	stopped := false
	err := rows(func(key, row []byte) bool {
		if chunk == nil {
			chunk = newChunk()
		}
		if chunk = chunk.Add(key, row); len(chunk) >= chunkBytes {
			flush()
			stopped = ctx.Err() != nil
		}
		return !stopped
	})
	if err == nil && len(chunk) > 0 {
		flush()
	} else if stopped {
		err = context.Cause(ctx)
	}
	return cmp.Or(group.Wait(), err)
}

// share is the rows that one node owns.
type share struct {
	node string
	rows tablelog.Changes
}

// byOwner parts rows whose keys rise.
func (r route) byOwner(rows tablelog.Changes) (shares []share) {
	if len(r.Nodes) == 1 {
		return []share{{r.Nodes[0], rows}}
	}
	for len(rows) > 0 {
		key, _, rest := rows.Cut()
		i := r.Locate(key)
		for span := r.Span(i); len(rest) > 0; {
			next, _, after := rest.Cut()
			if !span.Below(next) {
				break
			}
			rest = after
		}
		size := len(rows) - len(rest)
		if at := slices.IndexFunc(shares, func(s share) bool { return s.node == r.Owner(i) }); at >= 0 {
			shares[at].rows = append(shares[at].rows, rows[:size]...)
		} else {
			shares = append(shares, share{r.Owner(i), rows[:size:size]})
		}
		rows = rest
	}
	return shares
}

// send has the owners of some rows make the write, each its share in one step.
func (s *sending) send(ctx context.Context, rows tablelog.Changes) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	var shares []share
	err := s.client.persist(ctx, s.rows, func(r route) error {
		if shares = r.byOwner(rows); len(shares) > 1 {
			return nil
		}
		return s.call(ctx, r, shares[0])
	})
	if status.Code(err) == codes.OutOfRange {
		shares = halves(rows)
		return cmp.Or(s.send(ctx, shares[0].rows), s.send(ctx, shares[1].rows))
	} else if err != nil || len(shares) == 1 {
		return err
	}
	var group errgroup.Group
	for _, share := range shares {
		group.Go(func() error { return s.send(ctx, share.rows) })
	}
	return group.Wait()
}

// halves parts two or more rows.
func halves(rows tablelog.Changes) []share {
	_, _, rest := rows.Cut()
	for 2*len(rest) > len(rows) {
		_, _, after := rest.Cut()
		if len(after) == 0 {
			break
		}
		rest = after
	}
	return []share{{rows: rows[:len(rows)-len(rest)]}, {rows: rest}}
}

// call makes one try. If it returns an error that may pass, the rows have not been changed and never will be by it.
func (s *sending) call(ctx context.Context, r route, to share) error {
	c, p := s.client, s.client.producers.Take()
	request := &peerv1.WriteRequest{
		Table: s.rows.ID, Rows: to.rows, Check: s.check, Reindex: s.reindex, Floor: s.floor,
		Producer: p.Name, Sequence: p.Sequence, Attempt: s.attempt,
	}
	// A caller that leaves must still learn how many rows were written.
	ctx = context.WithoutCancel(ctx)
	var changed int64
	var err error
	if c.isLocal(to.node) {
		changed, err = c.host.write(ctx, request, s.task)
	} else {
		ctx, cancel := context.WithTimeout(ctx, writeLimit)
		defer cancel()
		request.Recipe = recipeOf(s.task)
		response, failed := ask(ctx, c, r.view, to.node, request, (*Host).Write, peerv1.TableServiceClient.Write)
		changed, err = response.GetChanged(), errorOf(response.GetFault(), failed)
	}
	if _, own := errors.AsType[taskError](err); err != nil && !own && !s.check && status.Code(err) != codes.FailedPrecondition && status.Code(err) != codes.OutOfRange {
		var failed error
		if changed, failed = s.resolve(ctx, p, to.rows); failed != nil {
			return failed
		} else if changed > 0 {
			err = nil
		}
	}
	s.changed.Add(changed)
	c.producers.Put(p)
	return err
}

// resolve finds out what has come of a write whose answer was lost. If it has committed, the
// owners may not know, and must be brought up to it before anyone is told.
func (s *sending) resolve(ctx context.Context, p *producer.Producer, rows tablelog.Changes) (changed int64, _ error) {
	c, request := s.client, &peerv1.ResolveRequest{Table: s.rows.ID, Producer: p.Name, Sequence: p.Sequence}
	var outcome *peerv1.ResolveResponse
	err := c.persist(ctx, s.rows, func(route) (err error) {
		ctx, cancel := context.WithTimeout(ctx, commitLimit)
		defer cancel()
		outcome, err = askLeader(ctx, c, request, (*Host).Resolve, peerv1.TableServiceClient.Resolve)
		return err
	})
	if err == nil && outcome.Epoch > 0 {
		err = (&sending{client: c, rows: s.rows, check: true, floor: outcome.Epoch}).send(ctx, rows)
	}
	if err != nil {
		return 0, taskError{sqlstate.Errorf(sqlstate.StatementCompletionUnknown, "the write may or may not have been made: %v", err)}
	}
	return outcome.Changed, nil
}
