package node

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/weirstream/weir/flowengine/connector/file"
	"github.com/weirstream/weir/node/internal/leader"
	"github.com/weirstream/weir/partition/registry"
)

const (
	// retryPause comes between tries to reach etcd or a peer.
	retryPause = 200 * time.Millisecond
	// drainLimit is how long a stopping node gives its pipelines to commit and go elsewhere.
	drainLimit = 20 * time.Second
)

var errDeposed = errors.New("the term has ended")

// belong joins the cluster, and again whenever its lease is lost, until ctx ends.
func (n *node) belong(ctx context.Context) error {
	member, err := n.join(ctx, registry.Joining)
	if err != nil {
		return err
	}
	if err = n.qualify(ctx, member.Node()); err == nil {
		err = member.SetState(ctx, registry.Up)
	}
	if err != nil {
		return errors.Join(err, member.Leave(context.WithoutCancel(ctx)))
	}
	for {
		if err == nil {
			n.stay(ctx, member)
		}
		if !pause(ctx) {
			return nil
		}
		if member, err = n.join(ctx, registry.Up); err != nil && ctx.Err() == nil {
			n.site.Log.Warn("cannot rejoin the cluster yet", "error", err)
		}
	}
}

// stay is one membership. It lasts until the lease is lost, or ctx ends and the node has drained.
func (n *node) stay(ctx context.Context, member *registry.Member) {
	// A node that is draining may be the only one, so it still stands for leader.
	standing, stop := context.WithCancel(context.WithoutCancel(ctx))
	var tasks sync.WaitGroup
	tasks.Go(func() { n.stand(standing, member) })
	n.server.SetReady(true)
	n.site.Log.Info("ready", "node", n.self.Name, "listen", n.server.Ports().Listen, "http", n.server.Ports().HTTP)
	select {
	case <-member.Lost():
		n.server.SetReady(false)
		n.site.Log.Warn("the lease in etcd has ended, so this node is out of the cluster until it can rejoin")
	case <-ctx.Done():
		n.server.SetReady(false)
		n.site.Log.Info("draining")
		draining, cancel := context.WithTimeout(standing, drainLimit)
		defer cancel()
		if member.SetState(draining, registry.Draining) == nil {
			n.workers.Wait(draining)
		}
	}
	stop()
	tasks.Wait()
	if err := member.Leave(context.WithoutCancel(ctx)); err != nil {
		n.site.Log.Warn("cannot give up the lease, which will run out instead", "error", err)
	}
}

// stand leads the cluster whenever no other node does, until ctx ends.
func (n *node) stand(ctx context.Context, member *registry.Member) {
	vacant := func(v *registry.View) bool { return v.Leader == "" || v.Leader == n.self.Name }
	for {
		if _, err := n.site.Mirror.Until(ctx, vacant); err != nil {
			return
		}
		// A campaign that fails is only tried again: if etcd is away, the lease will tell.
		if term, _ := member.Campaign(ctx); term != nil {
			n.lead(ctx, term)
		}
		if !pause(ctx) {
			return
		}
	}
}

func (n *node) lead(ctx context.Context, term *registry.Term) {
	// The leader must act on no view from before its term.
	if _, err := n.site.Mirror.Refresh(ctx); err != nil {
		return
	}
	ctx, release := n.site.Mirror.While(ctx, errDeposed, func(v *registry.View) bool { return v.Leader != "" && v.Term == term.Number })
	defer release()
	l := leader.New(ctx, leader.Config{
		Site: n.site, Workers: n.workers, News: n.newsOf, Compact: n.config.Compact,
		DataDir: file.Files{}.Abs(n.config.DataDir), Scratch: n.dir.queries(),
	}, term)
	n.site.Log.Info("leading", "term", term.Number)
	n.leader.Store(l)
	defer n.leader.Store(nil)
	l.Run()
}

// pause waits before another try, and reports whether ctx outlasted that.
func pause(ctx context.Context) bool {
	select {
	case <-time.After(retryPause):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
