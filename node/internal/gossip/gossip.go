// Package gossip spreads the nodes' liveness, load and view revisions by memberlist.
// All of that is hints: who is a member is for etcd to decide.
package gossip

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/hashicorp/memberlist"

	"github.com/weirstream/weir/partition/registry"
)

// interval is how often a node looks for news to tell and peers to meet.
const interval = time.Second

// loadPace, times the members, is the least time between a node's reports of its load. Each
// is sent a dozen times by every member, and gossip has room for about ten a second in all.
const loadPace = 200 * time.Millisecond

// News is what a node tells of itself.
type News struct {
	StateBytes  int64 `json:"state"`
	StateBudget int64 `json:"budget"`
	// Revision is that of the last change that its mirror has.
	Revision int64 `json:"revision"`
	// StoreFails says that its latest try of the store failed.
	StoreFails bool `json:"store_fails,omitempty"`
	// Silent says that it has stopped answering.
	Silent bool `json:"-"`
}

// Gossip is a node's end of it.
type Gossip struct {
	list *memberlist.Memberlist

	mu   sync.Mutex
	own  News
	told time.Time       // when own was set
	news map[string]News // by boot id
}

// Listen takes a TCP and a UDP port for the node with a boot id. If the address has no
// one host, others are told the advertised one. If there are keys, it encrypts with the first
// and hears only what one of them opens. The caller must Close the result.
func Listen(address, advertised, boot string, keys [][]byte) (*Gossip, error) {
	g := &Gossip{news: map[string]News{}}
	config := memberlist.DefaultLANConfig()
	config.Name, config.Delegate, config.Events, config.LogOutput = boot, delegate{g}, delegate{g}, io.Discard
	// Suspicion is of use only if it comes well before the node's lease ends.
	config.ProbeInterval, config.ProbeTimeout, config.SuspicionMult, config.SuspicionMaxTimeoutMult = 400*time.Millisecond, 200*time.Millisecond, 2, 2
	// A broadcast misses the members that its sender has yet to meet, and the news may not change again.
	config.TCPTimeout, config.PushPullInterval = 2*time.Second, 2*interval
	err := bind(config, address, advertised)
	if err == nil && len(keys) > 0 {
		config.Keyring, err = memberlist.NewKeyring(keys, keys[0])
	}
	if err == nil {
		g.list, err = memberlist.Create(config)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use --gossip %s: %w\n  Give it another address; port 0 picks a free one", address, err)
	}
	return g, nil
}

func bind(config *memberlist.Config, address, advertised string) error {
	at, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return err
	}
	config.BindPort, config.AdvertisePort = at.Port, at.Port
	if at.IP != nil && !at.IP.IsUnspecified() {
		config.BindAddr = at.IP.String()
		return nil
	}
	if at, err = net.ResolveTCPAddr("tcp", advertised); err == nil {
		config.AdvertiseAddr = at.IP.String()
	}
	return err
}

// Address returns the one at which others reach the node.
func (g *Gossip) Address() string { return g.list.LocalNode().Address() }

// Of returns the latest about a node.
func (g *Gossip) Of(n registry.Node) News {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.news[n.Boot]
}

// Run tells the node's news and meets the nodes that etcd lists, until ctx ends. It has
// the mirror read etcd again if others know of a change that its watch has not brought.
func (g *Gossip) Run(ctx context.Context, mirror *registry.Mirror, own func() News) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		v := mirror.View()
		changed, strangers, latest := g.review(v, own())
		// Whatever fails here is tried again at the next tick.
		if changed {
			_ = g.list.UpdateNode(interval)
		}
		if len(strangers) > 0 {
			_, _ = g.list.Join(strangers[:1])
		}
		if latest > v.Revision {
			_, _ = mirror.Refresh(ctx)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

// review returns whether the node has news to tell, the addresses of the members
// that it does not hear from, in any order, and the latest revision that one has told of.
func (g *Gossip) review(v *registry.View, own News) (changed bool, strangers []string, latest int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	urgent := own.StoreFails != g.own.StoreFails
	if changed = urgent || own != g.own && time.Since(g.told) >= time.Duration(len(v.Nodes))*loadPace-interval/2; changed {
		g.own, g.told = own, time.Now()
	}
	members := map[string]bool{}
	for _, n := range v.Nodes {
		news, known := g.news[n.Boot]
		if members[n.Boot], latest = true, max(latest, news.Revision); !known || news.Silent {
			strangers = append(strangers, n.Gossip)
		}
	}
	for boot, news := range g.news {
		if news.Silent && !members[boot] {
			delete(g.news, boot)
		}
	}
	return changed, strangers, latest
}

// Close lets go of the ports. Others learn from etcd that the node has left.
func (g *Gossip) Close() error { return g.list.Shutdown() }

// delegate is what memberlist calls. News travels as a member's metadata.
type delegate struct{ *Gossip }

func (d delegate) NodeMeta(int) []byte {
	d.mu.Lock()
	defer d.mu.Unlock()
	meta, _ := json.Marshal(d.own) // Numbers always encode.
	return meta
}

func (d delegate) hear(n *memberlist.Node, silent bool) {
	news := News{Silent: silent}
	_ = json.Unmarshal(n.Meta, &news) // News that cannot be read is none.
	d.mu.Lock()
	defer d.mu.Unlock()
	d.news[n.Name] = news
}

func (d delegate) NotifyJoin(n *memberlist.Node)   { d.hear(n, false) }
func (d delegate) NotifyUpdate(n *memberlist.Node) { d.hear(n, false) }
func (d delegate) NotifyLeave(n *memberlist.Node)  { d.hear(n, true) }
func (delegate) NotifyMsg([]byte)                  {}
func (delegate) GetBroadcasts(int, int) [][]byte   { return nil }
func (delegate) LocalState(bool) []byte            { return nil }
func (delegate) MergeRemoteState([]byte, bool)     {}
