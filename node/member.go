package node

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/weirstream/weir/internal/wait"
	"github.com/weirstream/weir/node/internal/leader"
	"github.com/weirstream/weir/node/internal/roster"
	"github.com/weirstream/weir/partition/registry"
)

const (
	// retryPause comes between tries to reach etcd or a peer.
	retryPause = 200 * time.Millisecond
	// drainLimit is how long a stopping node gives its partitions to go elsewhere.
	drainLimit = 5 * time.Minute
)

var errDeposed = errors.New("the term has ended")

// belong joins the cluster, and again whenever its lease is lost, until ctx ends or etcd loses keys.
func (n *node) belong(ctx context.Context) error {
	member, err := n.join(ctx, registry.Joining)
	if err != nil {
		return err
	}
	if err = n.qualify(ctx, member.Node()); err == nil {
		err = n.dir.remember(n.site.Mirror.View().Cluster)
	}
	if err == nil {
		err = member.SetState(ctx, registry.Up)
	}
	if err != nil {
		return errors.Join(err, member.Leave(context.WithoutCancel(ctx)))
	}
	for {
		if err == nil {
			n.stay(ctx, member)
		}
		if lost := n.site.Mirror.Err(); lost != nil || !pause(ctx) {
			return lost
		}
		if member, err = n.join(ctx, registry.Up); err != nil && ctx.Err() == nil && n.site.Mirror.Err() == nil {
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
	if n.gossip != nil {
		tasks.Go(func() { n.watchStore(standing, member) })
		tasks.Go(func() { n.watchPeers(standing, member) })
	}
	n.server.SetReady(true)
	n.site.Log.Info("ready", "node", n.self.Name, "listen", n.server.Ports().Listen, "http", n.server.Ports().HTTP, "pg", n.server.Ports().PG)
	select {
	case <-member.Lost():
		n.server.SetReady(false)
		n.site.Log.Warn("the lease in etcd has ended, so this node is out of the cluster until it can rejoin")
	case <-n.site.Mirror.Lost():
		n.server.SetReady(false)
	case <-ctx.Done():
		n.server.SetReady(false)
		n.site.Log.Info("draining")
		n.drain(standing, member)
	}
	stop()
	tasks.Wait()
	if err := member.Leave(context.WithoutCancel(ctx)); err != nil {
		n.site.Log.Warn("cannot give up the lease, which will run out instead", "error", err)
	}
}

// drain has the node's work moved to others, as far as there are any, and waits for the rest to commit and stop.
func (n *node) drain(ctx context.Context, member *registry.Member) {
	ctx, cancel := context.WithTimeout(ctx, drainLimit)
	defer cancel()
	go func() {
		select {
		case <-member.Lost():
			cancel()
		case <-n.site.Mirror.Lost():
			cancel()
		case <-ctx.Done():
		}
	}()
	if member.SetState(ctx, registry.Draining) != nil {
		return
	}
	_, _ = n.site.Mirror.Until(ctx, func(v *registry.View) bool { // What is left at the limit fails over.
		return v.Nodes[n.self.Name].State != registry.Up && roster.Relieved(v, n.self.Name)
	})
	n.workers.Wait(ctx)
	// The last commits of a cluster's last node are its own to make.
	if l := n.leader.Load(); l != nil {
		l.HandOver()
	}
}

// stand leads the cluster whenever no other node does and this one may, until ctx ends.
func (n *node) stand(ctx context.Context, member *registry.Member) {
	name := n.self.Name
	vacant := func(v *registry.View) bool { return v.Leader == "" && roster.MayLead(v, name) || v.Leader == name }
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

// lead serves a term until it ends, or resigns once the node should have no work.
func (n *node) lead(ctx context.Context, term *registry.Term) {
	// The leader must act on no view from before its term.
	if _, err := n.site.Mirror.Refresh(ctx); err != nil {
		return
	}
	leading, end := n.site.Mirror.While(ctx, errDeposed, func(v *registry.View) bool { return v.Leader != "" && v.Term == term.Number })
	l := leader.New(leading, leader.Config{
		Site: n.site, Workers: n.workers, Tables: n.rows, News: n.newsOf, Compact: n.config.Compact,
		Reserved: n.reserved(), Scratch: n.dir.queries(),
	}, term)
	n.site.Log.Info("leading", "term", term.Number)
	n.leader.Store(l)
	var running sync.WaitGroup
	running.Go(l.Run)
	if v, err := n.site.Mirror.Until(leading, func(v *registry.View) bool { return !roster.MayLead(v, n.self.Name) }); err == nil {
		n.site.Log.Info("handing over to another leader")
		// One that is cut off would wait in vain for its pipelines to commit.
		if _, fit := roster.Fit(v)[n.self.Name]; fit {
			l.HandOver()
		}
		_ = term.Resign(ctx) // If it fails, the node is still leader, and tries again.
	}
	n.leader.Store(nil)
	end()
	running.Wait()
}

// pause waits before another try, and reports whether ctx outlasted that.
func pause(ctx context.Context) bool { return wait.Sleep(ctx, retryPause) }
