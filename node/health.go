package node

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/weirstream/weir/internal/wait"
	"github.com/weirstream/weir/partition/registry"
)

const (
	// checkPace is how often a node tries the store and each peer, and checkLimit how long it gives them.
	checkPace, checkLimit = 2 * time.Second, 4 * time.Second
	// cutOffAfter is well beyond a lease, so that a node which has died is gone before any other blames it.
	cutOffAfter = 2 * registry.LeaseTime
)

// outage is for how long something has failed every try. The zero outage is none.
type outage struct {
	since time.Time
	tries int
}

// note takes a try's result, and reports whether the failure is a lasting one. One long
// try is not, since this process may have been paused.
func (o *outage) note(err error, tried time.Time) (lasting bool) {
	if err == nil {
		*o = outage{}
		return false
	}
	if o.tries++; o.tries == 1 {
		o.since = tried
	}
	return o.tries > 1 && time.Since(o.since) >= cutOffAfter
}

// watchStore tells the cluster when this node has for long been unable to read a store that others can, until ctx ends.
func (n *node) watchStore(ctx context.Context, member *registry.Member) {
	var whole, own outage
	var away bool
	// A read cannot be cancelled, and may hang for much longer than checkLimit. So one at a
	// time is left to end by itself, and counts as a failure at each check until then.
	var reading chan error
	for wait.Sleep(ctx, checkPace) {
		tried, err := time.Now(), errors.New("it does not answer")
		if reading == nil {
			reading = make(chan error, 1)
			go func(result chan<- error) { result <- n.readMarker() }(reading)
		}
		select {
		case err = <-reading:
			reading = nil
		case <-time.After(checkLimit):
		case <-ctx.Done():
			return
		}
		n.storeFails.Store(err != nil)
		wasAway := away
		if away = whole.note(err, tried); away && !wasAway {
			n.site.Log.Error("cannot reach the store", "error", err)
		} else if wasAway && !away {
			n.site.Log.Info("the store is back")
		}
		// When it fails for all, they find out one by one. If each said so, the last to lose it
		// and the first to have it again would be given all the work.
		lost := own.note(err, tried)
		if !n.othersReachStore() && !n.site.Mirror.View().Nodes[n.self.Name].NoStore {
			own, lost = outage{}, false
		}
		_ = member.Update(ctx, func(self *registry.Node) { self.NoStore = lost }) // If it fails, it is tried again.
	}
}

func (n *node) othersReachStore() bool {
	for name, other := range n.site.Mirror.View().Nodes {
		if name != n.self.Name && other.State != registry.Joining && !n.newsOf(other).StoreFails {
			return true
		}
	}
	return false
}

func (n *node) readMarker() error {
	there, err := exists(n.site.Store, markerObject)
	if err == nil && !there {
		return errors.New("the cluster's marker is not in it")
	}
	return err
}

// watchPeers does the same for the other members.
func (n *node) watchPeers(ctx context.Context, member *registry.Member) {
	outages := map[int64]*outage{} // by lease
	for wait.Sleep(ctx, checkPace) {
		var mu sync.Mutex
		var pings sync.WaitGroup
		var unreachable []string
		before, tried := outages, time.Now()
		outages = map[int64]*outage{}
		for name, other := range n.site.Mirror.View().Nodes {
			if name == n.self.Name {
				continue
			}
			o := cmp.Or(before[other.Since], &outage{})
			outages[other.Since] = o
			pings.Go(func() {
				if o.note(n.ping(ctx, other, checkLimit), tried) {
					mu.Lock()
					defer mu.Unlock()
					unreachable = append(unreachable, name)
				}
			})
		}
		pings.Wait()
		slices.Sort(unreachable)
		_ = member.Update(ctx, func(self *registry.Node) { self.Unreachable = unreachable }) // Likewise.
	}
}

// buryDead ends the lease of a member whose process is gone, and so spares the cluster the
// wait for it to run out. Gone means that gossip has lost it and its machine refuses
// connections to its port. One that is paused or overloaded still takes them.
func (n *node) buryDead(ctx context.Context) {
	// Each process is buried once: one that comes back was behind a firewall.
	buried := map[string]string{}
	for wait.Sleep(ctx, retryPause) {
		for name, other := range n.site.Mirror.View().Nodes {
			if buried[name] != other.Boot && n.newsOf(other).Silent && refuses(ctx, other.Address) && n.site.Etcd.Evict(ctx, other) == nil {
				buried[name] = other.Boot
				n.site.Log.Warn("a node has died", "node", name)
			}
		}
	}
}

func refuses(ctx context.Context, address string) bool {
	conn, err := (&net.Dialer{Timeout: pingLimit}).DialContext(ctx, "tcp", address)
	if err == nil {
		_ = conn.Close() // Nothing was sent.
	}
	return errors.Is(err, syscall.ECONNREFUSED)
}
