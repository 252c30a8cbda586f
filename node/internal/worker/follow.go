package worker

import (
	"context"
	"math"
	"sync"

	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/node/internal/site"
	"github.com/weirstream/weir/partition"
	"github.com/weirstream/weir/partition/registry"
	peerv1 "github.com/weirstream/weir/proto/weir/peer/v1"
)

// host is what a node keeps for a pipeline from one attempt to the next.
type host struct {
	meter  dataflow.Meter
	copies *dataflow.Copies
	stop   func()
}

// hostOf returns a pipeline's, which follows whatever the map says that this node should.
func (w *Workers) hostOf(v *registry.View, id string, p *plan.Plan) *host {
	return w.hosts.Get(id, func() *host {
		ctx, cancel := context.WithCancel(context.Background())
		h := &host{copies: dataflow.NewCopies(p.Dataflow(w.site.Host(ctx, v)), w.site.Store.Sub(id), w.site.Budget)}
		var tasks sync.WaitGroup
		tasks.Go(func() { h.copies.Run(ctx, w.pace) })
		tasks.Go(func() { w.follow(ctx, id, h.copies) })
		h.stop = func() { cancel(); tasks.Wait() }
		return h
	})
}

// follow tells copies which partitions are wanted and, while any is, of each commit.
func (w *Workers) follow(ctx context.Context, id string, copies *dataflow.Copies) {
	var unwatch func()
	var last registry.Map
	_, _ = w.site.Mirror.Until(ctx, func(v *registry.View) bool { // It only ends with ctx.
		m := v.Maps[id]
		if m.Revision == last.Revision {
			return false
		}
		var wanted []partition.ID
		for _, id := range site.MapOf(m, len(m.Owners)).Copies()[w.site.Name] {
			wanted = append(wanted, partition.ID(id))
		}
		copies.Follow(wanted)
		if last = m; wanted != nil && unwatch == nil {
			unwatch = w.site.WatchCommits(id, copies.Update)
		} else if wanted == nil && unwatch != nil {
			unwatch()
			unwatch = nil
		}
		return false
	})
	if unwatch != nil {
		unwatch()
	}
}

// pace keeps the making of copies, for all pipelines together, within the node's rate.
func (w *Workers) pace(ctx context.Context, bytes int) {
	for ; bytes > 0; bytes -= w.rate.Burst() {
		_ = w.rate.WaitN(ctx, min(bytes, w.rate.Burst())) // It fails only when ctx ends.
	}
}

// Tend starts to follow the pipelines whose maps say so, and lets go of those that have been dropped.
func (w *Workers) Tend(v *registry.View) {
	for _, h := range w.hosts.Tidy(w.site.Mirror) {
		h.stop()
	}
	for _, d := range v.Definitions {
		m, name := v.Maps[d.ID], w.site.Name
		if _, hosted := w.hosts.Find(d.ID); hosted || !d.Streaming || m.Followers[name] == nil && m.Incoming[name] == nil || w.lacks(d) != nil {
			continue
		}
		// A catalog that cannot be planned is for the leader to report.
		if catalog, err := w.site.Catalog(v); err == nil {
			w.hostOf(v, d.ID, catalog.Pipeline(d.Name))
		}
	}
}

// Meter returns how this node's workers for a pipeline have fared, if it has had any.
func (w *Workers) Meter(id string) (*dataflow.Meter, bool) {
	if h, ok := w.hosts.Find(id); ok {
		return &h.meter, true
	}
	return nil, false
}

// Progress tells of a node's copies of some partitions of a pipeline.
func (w *Workers) Progress(ctx context.Context, n registry.Node, id string, partitions []int) (dataflow.Progress, error) {
	request := &peerv1.GetProgressRequest{Pipeline: id}
	for _, id := range partitions {
		request.Partitions = append(request.Partitions, uint32(id))
	}
	response := w.GetProgress(request)
	if n.Name != w.site.Name {
		peer, err := w.site.Peer(n.Address)
		if err == nil {
			response, err = peer.GetProgress(ctx, request)
		}
		if err != nil {
			return dataflow.Progress{}, err
		}
	}
	return dataflow.Progress{Ready: response.Ready, Epoch: response.Epoch, Trouble: response.Trouble, Full: response.Full}, nil
}

// GetProgress answers for this node.
func (w *Workers) GetProgress(request *peerv1.GetProgressRequest) *peerv1.GetProgressResponse {
	h, ok := w.hosts.Find(request.Pipeline)
	if !ok {
		return &peerv1.GetProgressResponse{Epoch: math.MaxUint64}
	}
	ids := make([]partition.ID, len(request.Partitions))
	for i, id := range request.Partitions {
		ids[i] = partition.ID(id)
	}
	p := h.copies.Progress(ids)
	return &peerv1.GetProgressResponse{Ready: p.Ready, Epoch: p.Epoch, Trouble: p.Trouble, Full: p.Full}
}
