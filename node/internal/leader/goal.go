package leader

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/weirstream/weir/internal/wait"
	"github.com/weirstream/weir/node/internal/roster"
	"github.com/weirstream/weir/node/internal/site"
	"github.com/weirstream/weir/partition/registry"
	"github.com/weirstream/weir/rebalance"
)

// replanPace is how often a map is planned again though nothing has changed, since time
// ends the guard and proves a skew.
const replanPace = 2 * time.Second

// guard is the leader's rebalance.Guard.
type guard struct {
	mu sync.Mutex
	rebalance.Guard
}

// remember has the guard begin with the nodes that the maps name, so that a new leader
// counts those which vanished with the old one.
func (g *guard) remember(v *registry.View) {
	members := membersOf(v)
	for id := range v.IDs() {
		for _, name := range v.Maps[id].Nodes {
			if _, there := members[name]; !there {
				members[name] = rebalance.Member{}
			}
		}
	}
	g.Observe(time.Now(), members)
}

func membersOf(v *registry.View) map[string]rebalance.Member {
	members := map[string]rebalance.Member{}
	for name, n := range v.Nodes {
		members[name] = rebalance.Member{Lease: n.Since, Leaving: n.State != registry.Up}
	}
	return members
}

// guarded reports whether balancing waits for the cluster to be stable.
func (l *Leader) guarded() bool {
	l.guard.mu.Lock()
	defer l.guard.mu.Unlock()
	return l.guard.Observe(time.Now(), membersOf(l.Mirror.View()))
}

// goalOf returns that of a pipeline or a log, without its load.
func (l *Leader) goalOf(v *registry.View, name, id string) rebalance.Goal {
	d, _ := v.Find(name)
	g := rebalance.Goal{Salt: id}
	for _, n := range roster.Eligible(v, d.Allowed(id)) {
		g.Nodes = append(g.Nodes, rebalance.Node{Name: n.Name, Zone: n.Zone, Weight: cmp.Or(n.Weight, 1)})
	}
	if id == d.ID {
		g.Followers = d.Followers
	}
	mode, stable := v.Settings.Rebalancing, !l.guarded()
	g.Return = stable || mode == registry.Once
	g.Even = stable && mode == registry.Automatic || mode == registry.Once
	return g
}

// skew is a rebalance.Skew that any goroutine may use.
type skew struct {
	mu sync.Mutex
	rebalance.Skew
}

func (s *skew) observe(m rebalance.Map, g rebalance.Goal, bytes, rows []int64) rebalance.Goal {
	s.mu.Lock()
	defer s.mu.Unlock()
	g.Load = s.Observe(time.Now(), m.Owners, g.Nodes, bytes, rows)
	return g
}

// keepPlaced keeps the map of what has no state on its nodes, and so moves by a change
// of the map alone, until ctx ends or etcd fails. goal gives the goal for a map.
func (l *Leader) keepPlaced(ctx context.Context, id string, count int, goal func(rebalance.Map) rebalance.Goal) error {
	var now rebalance.Map
	var met rebalance.Goal // one that the map meets
	for revision := int64(-1); ; {
		v, changed := l.Mirror.Watch()
		if stored := v.Maps[id]; stored.Revision != revision {
			now, revision, met = site.MapOf(stored, count), stored.Revision, rebalance.Goal{}
		}
		g := goal(now)
		if g.Followers = 0; !g.Equal(met) {
			if next, _ := rebalance.Plan(now, g); next.Equal(now) {
				met = g
			} else if err := l.putMap(ctx, id, next); err != nil {
				return err
			}
		}
		select {
		case <-changed:
		case <-time.After(wait.UntilBeat(replanPace)):
		case <-ctx.Done():
			return nil
		}
	}
}

// putMap stores a map, and waits until the mirror has it.
func (l *Leader) putMap(ctx context.Context, id string, m rebalance.Map) error {
	revision, err := l.term.PutMap(ctx, id, site.Stored(m))
	if err == nil {
		_, err = l.Mirror.Reach(ctx, revision)
	}
	return err
}
