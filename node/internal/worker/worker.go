// Package worker owns a node's shares of pipelines, the copies that it follows, and the
// streams that tie workers to their coordinators and to each other.
// What runs in them is package dataflow's.
package worker

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"

	"golang.org/x/time/rate"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/internal/fault"
	"github.com/weirstream/weir/node/internal/site"
	"github.com/weirstream/weir/partition/registry"
	peerv1 "github.com/weirstream/weir/proto/weir/peer/v1"
)

var errReplaced = status.Error(codes.Unavailable, "a later attempt or leader has taken over")

// Workers runs the work that leaders give a node.
type Workers struct {
	Traffic Traffic

	site  *site.Site
	hosts site.Held[*host]
	rate  *rate.Limiter

	mu sync.Mutex
	// shares has each pipeline's latest, which ends only after those before it.
	shares map[string]*share
	closed bool
}

// New returns workers that copy up to so many bytes of state a second. The caller must Close them.
func New(s *site.Site, copyRate int64) *Workers {
	return &Workers{site: s, shares: map[string]*share{}, rate: rate.NewLimiter(rate.Limit(copyRate), int(copyRate/10))}
}

// Signature is what two nodes compare, to be sure that they have planned a query alike, and read each other's rows alike.
func Signature(p *plan.Plan) []byte {
	sum := sha256.Sum256(append([]byte(p.Signature()), operator.ExchangeVersion))
	return sum[:]
}

// Hire has a node, which may be this one, start some work. The work lasts as long as the stream.
func (w *Workers) Hire(ctx context.Context, n registry.Node, work *peerv1.Work) (stream io.ReadWriteCloser, err error) {
	if n.Name == w.site.Name {
		var theirs net.Conn
		stream, theirs = net.Pipe()
		err = w.start(ctx, work, theirs)
	} else {
		stream, err = w.dial(ctx, n.Address, &peerv1.ConnectRequest{Part: &peerv1.ConnectRequest_Work{Work: work}})
	}
	if err != nil {
		return nil, fault.Passing(fmt.Errorf("node %s: %s", n.Name, status.Convert(err).Message()))
	}
	return stream, nil
}

// Connect serves a stream that a leader or another worker has opened.
func (w *Workers) Connect(call Call) error {
	first, err := call.Recv()
	if err != nil {
		return err
	}
	return answer(call, w.Traffic.of(first), func(stream io.ReadWriteCloser) error {
		if work := first.GetWork(); work != nil {
			return w.start(call.Context(), work, stream)
		}
		exchange := first.GetExchange()
		w.mu.Lock()
		defer w.mu.Unlock()
		// A leader hires all of an attempt's workers before any of them runs.
		if s := w.shares[exchange.GetPipeline()]; s != nil && s.work.Attempt == exchange.Attempt {
			return s.admit(exchange, stream)
		}
		return errReplaced
	})
}

// start runs some work in the background, in place of any earlier for its pipeline.
func (w *Workers) start(ctx context.Context, work *peerv1.Work, coordinator io.ReadWriteCloser) error {
	v, planned, err := w.plan(ctx, work)
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	earlier := w.shares[work.Pipeline]
	if w.closed || v.Term > work.Term || earlier != nil && earlier.work.Term > work.Term {
		return errReplaced
	}
	// A leader that is paused or cut off never hangs up.
	ctx, cancel := context.WithCancel(context.Background())
	ctx, unwatch := w.site.Mirror.While(ctx, errReplaced, func(v *registry.View) bool { return v.Term <= work.Term })
	s := &share{workers: w, work: work, cancel: cancel, done: make(chan struct{}), inlets: map[inlet]chan io.ReadCloser{}}
	w.shares[work.Pipeline] = s
	h := w.hostOf(v, work.Pipeline, planned)
	config := dataflow.Config{Store: w.site.Store.Sub(work.Pipeline), Budget: w.site.Budget, Meter: &h.meter, Copies: h.copies}
	go func() {
		defer close(s.done)
		defer w.forget(s)
		defer cancel()
		defer unwatch()
		if earlier != nil {
			earlier.cancel()
			<-earlier.done // Its state must leave the budget before this one's comes in.
		}
		if err := dataflow.Serve(ctx, planned.Dataflow(w.site.Host(ctx, v)), config, coordinator, s); err != nil && !fault.IsPassing(err) {
			w.site.Log.Warn("a worker did not end cleanly", "pipeline", planned.Name.Text, "error", err)
		}
	}()
	return nil
}

// plan returns the plan of some work, and a view that has its tables. The plan is of the leader's
// script, since the view may have an ALTER that is to take effect only at a later barrier.
func (w *Workers) plan(ctx context.Context, work *peerv1.Work) (v *registry.View, _ *plan.Plan, err error) {
	if v, err = w.site.Mirror.Reach(ctx, work.Catalog); err != nil {
		return nil, nil, err
	}
	catalog, err := w.site.Load(v, work.Script)
	if err != nil || len(catalog.Pipelines) == 0 {
		return nil, nil, errors.Join(errors.New("it cannot plan the query"), err)
	}
	planned := catalog.Pipelines[len(catalog.Pipelines)-1]
	if d, _ := v.Find(planned.Name.Text); d.ID != work.Pipeline {
		return nil, nil, errors.New("the streaming table has been dropped")
	} else if missing := w.lacks(d); missing != nil {
		return nil, nil, fmt.Errorf("its binary lacks %s", strings.Join(missing, " and "))
	}
	if string(Signature(planned)) != string(work.Signature) {
		return nil, nil, errors.New("it plans the query otherwise than the leader: do both run the same version of Weir?")
	}
	return v, planned, nil
}

// lacks asks this binary, since a view may still show the node's last.
func (w *Workers) lacks(d registry.Definition) []string {
	var self registry.Node
	w.site.Advertise(&self)
	return self.Lacks(d)
}

func (w *Workers) forget(s *share) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.shares[s.work.Pipeline] == s {
		delete(w.shares, s.work.Pipeline)
	}
}

// Wait returns when no work is left, or ctx ends.
func (w *Workers) Wait(ctx context.Context) {
	for s := w.one(); s != nil; s = w.one() {
		select {
		case <-s.done:
		case <-ctx.Done():
			return
		}
	}
}

func (w *Workers) one() *share {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, s := range w.shares {
		return s
	}
	return nil
}

// Close ends all work, and refuses more.
func (w *Workers) Close() {
	w.mu.Lock()
	w.closed = true
	for _, s := range w.shares {
		s.cancel()
	}
	w.mu.Unlock()
	w.Wait(context.Background())
	for _, h := range w.hosts.All() {
		h.stop()
	}
}
