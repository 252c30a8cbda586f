//go:build unix

package cluster_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/weirstream/weir/partition/registry"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/test/internal/cluster"
)

var (
	chaosTime   = flag.Duration("chaos", 0, "how long TestChaos goes on, and not just for a few faults; give a longer -timeout too")
	chaosCount  = flag.Int("chaos.count", 5, "how many different faults TestChaos draws, with no -chaos")
	chaosFaults = flag.String("chaos.faults", "", "a regular expression for the faults of TestChaos, if not all")
)

// faults each do some harm to a cluster of four nodes, and undo it.
var faults = map[string]func(*chaos){
	"a node joins, and another leaves": func(c *chaos) {
		old := c.anyNode()
		c.join()
		c.moment(time.Second)
		c.stop(old)
		c.Nodes = slices.DeleteFunc(c.Nodes, func(n *cluster.Server) bool { return n == old })
	},
	"drain and undo": func(c *chaos) {
		n := c.anyNode()
		c.Router.Command(c.t, "drain", n.Name).Run().WantSuccess()
		c.Router.Command(c.t, "drain", "--undo", n.Name).Run().WantSuccess()
	},
	"SIGTERM": func(c *chaos) {
		n := c.anyNode()
		c.stop(n)
		c.start(n)
	},
	"kill -9 of a node":     func(c *chaos) { c.crash(c.pick(c.others(c.Settle()))) },
	"kill -9 of the leader": func(c *chaos) { c.crash(c.Settle()) },
	"kill -9 of the router": func(c *chaos) {
		c.Router.Kill()
		c.Router.Start()
	},
	"kill -9 of a node in mid-move": func(c *chaos) {
		c.inMidMove(func(m *weirv1.Moves) { c.crash(c.named([]string{m.From, m.To}[c.random.IntN(2)])) })
	},
	"kill -9 of the leader in mid-move": func(c *chaos) {
		leader := c.Settle()
		c.inMidMove(func(*weirv1.Moves) { c.crash(leader) })
	},
	"SIGSTOP past the lease": func(c *chaos) {
		n := c.anyNode()
		n.Pause()
		c.Settle()
		c.moment(time.Second)
		n.Resume()
	},
	"etcd restarts": func(c *chaos) {
		c.Etcd.Kill()
		c.moment(registry.LeaseTime * 3 / 2)
		c.Etcd.Start()
	},
	"a watch is compacted away": (*chaos).compactWatch,
	"the store is slow for all": func(c *chaos) { c.harmStore(cluster.Slow, 3*time.Second, c.Nodes...) },
	"the store is slow for one": func(c *chaos) { c.harmStore(cluster.Slow, 3*time.Second, c.anyNode()) },
	"the store is gone for all": func(c *chaos) { c.harmStore(c.outage(), c.lasting(5*time.Second), c.Nodes...) },
	"the store is gone for one": func(c *chaos) {
		n := c.anyNode()
		c.wiring[n].store.Set(c.outage())
		c.awaitCutOff(n)
		c.wiring[n].store.Set(cluster.Sound)
	},
	"a link is cut": func(c *chaos) {
		a := c.anyNode()
		b := c.pick(c.others(a))
		mend := c.cutLink(a, b)
		c.awaitCutOff(a, b)
		mend()
	},
}

// TestChaos has faults follow each other in an order, and at moments, that -seed gives. It
// waits for results between them, but not for moves to end. For a long run:
//
//	go test ./test/cluster -run TestChaos -v -chaos=30m -timeout=40m
func TestChaos(t *testing.T) {
	t.Parallel()
	// At this rate a move lasts about a second.
	c := &chaos{startWired(t, 4, "--move-rate", "512KiB").withStream(), rand.New(rand.NewPCG(*seed, 1)), nil}
	c.etcd = c.Etcd.Client()
	c.stream.await(joinTicks)
	rows := startRegisters(t, c.Cluster)
	wanted, start := regexp.MustCompile(*chaosFaults), time.Now()
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(faults)), func(name string) bool { return !wanted.MatchString(name) })
	for i := 0; len(names) > 0 && (time.Since(start) < *chaosTime || *chaosTime == 0 && i < min(len(names), *chaosCount)); i++ {
		if i%len(names) == 0 {
			c.random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
			objects, size := c.bucket.Size()
			c.logf("%d rows checked; the store has %d objects, of %d KiB", c.stream.checked.Load(), objects, size>>10)
		}
		name, began := names[i%len(names)], time.Now()
		c.logf("fault %d: %s", i+1, name)
		faults[name](c)
		mended := time.Now()
		c.Settle()
		rows.use(c.Servers())
		c.stream.flow()
		c.logf("  it lasted %.1f s, and results were up to date %.1f s later", mended.Sub(began).Seconds(), time.Since(mended).Seconds())
		c.moment(300 * time.Millisecond)
	}
	c.stream.finish()
	rows.finish()
}

type chaos struct {
	*wired
	random *rand.Rand
	etcd   *clientv3.Client
}

func (c *chaos) moment(within time.Duration) {
	time.Sleep(time.Duration(c.random.Int64N(int64(within))))
}

// lasting returns a fault's length. In a long run, some outlast every timeout.
func (c *chaos) lasting(d time.Duration) time.Duration {
	if *chaosTime > 0 && c.random.IntN(3) == 0 {
		return 5 * d
	}
	return d
}

func (c *chaos) outage() cluster.Health {
	if c.random.IntN(2) == 0 {
		c.logf("  it does not answer")
		return cluster.Silent
	}
	c.logf("  it answers with errors")
	return cluster.Failing
}

func (c *chaos) pick(servers []*cluster.Server) *cluster.Server {
	s := servers[c.random.IntN(len(servers))]
	c.logf("  %s, while %s leads", s.Name, c.Settle().Name)
	return s
}

func (c *chaos) anyNode() *cluster.Server { return c.pick(c.Nodes) }

func (c *chaos) others(than *cluster.Server) []*cluster.Server {
	return slices.DeleteFunc(slices.Clone(c.Nodes), func(n *cluster.Server) bool { return n == than })
}

func (c *chaos) named(name string) *cluster.Server {
	return c.Nodes[slices.IndexFunc(c.Nodes, func(n *cluster.Server) bool { return n.Name == name })]
}

// crash kills a node, which comes back before it is missed or after the others have recovered.
func (c *chaos) crash(n *cluster.Server) {
	c.logf("  %s dies", n.Name)
	if c.kill(n); c.random.IntN(3) > 0 {
		c.Settle()
		c.stream.flow()
	}
	c.start(n)
}

// inMidMove drains a node, and does some harm while its state is being copied.
func (c *chaos) inMidMove(harm func(*weirv1.Moves)) {
	ctx, conn := c.t.Context(), c.stream.conn
	for range 10 {
		n := c.pick(c.others(c.Settle()))
		cluster.Must(c.t, conn.Drain(ctx, n.Name, false))
		var move *weirv1.Moves
		cluster.Eventually(c.t, func() error {
			plan, err := conn.Plan(ctx)
			for _, m := range plan.GetMoves() {
				if m.From == n.Name && m.Begun {
					move = m
					return nil
				} else if m.From == n.Name {
					err = fmt.Errorf("this has not begun: %v", m)
				}
			}
			return err
		})
		if move != nil {
			c.logf("  %s is moving from %s to %s", move.Table, move.From, move.To)
			c.moment(100 * time.Millisecond)
			harm(move)
		}
		if cluster.Must(c.t, conn.Drain(ctx, n.Name, true)); move != nil {
			return
		}
	}
	c.t.Fatal("no move was seen under way")
}

// compactWatch keeps a server from etcd while the view changes, and discards the history that its watches would resume from.
func (c *chaos) compactWatch() {
	ctx, s := c.t.Context(), c.pick(c.Servers())
	proxy := c.wiring[s].etcd
	proxy.Close()
	// The node that the others reach is any but that one.
	conn := c.others(s)[0].Connect(c.t)
	cluster.Eventually(c.t, func() error {
		_, err := conn.Try("DROP TABLE IF EXISTS unseen; CREATE TABLE unseen (n INT) WITH ('connector' = 'grpc', 'partitions' = '4')")
		return err
	})
	cluster.Eventually(c.t, func() error {
		put, err := c.etcd.Put(ctx, "/chaos", "")
		if err == nil {
			_, err = c.etcd.Compact(ctx, put.Header.Revision, clientv3.WithCompactPhysical())
		}
		return err
	})
	proxy.Open()
	conn = s.Connect(c.t)
	cluster.Eventually(c.t, func() error {
		_, err := conn.RPC.Submit(ctx, request("unseen", "", 0, numbered(`{"n":%d}`, 0, 10)...))
		return err
	})
}

func (c *chaos) harmStore(health cluster.Health, d time.Duration, nodes ...*cluster.Server) {
	for _, n := range nodes {
		c.wiring[n].store.Set(health)
		defer c.wiring[n].store.Set(cluster.Sound)
	}
	time.Sleep(d)
}
