//go:build unix

package cluster_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/weirstream/weir/partition/registry"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/rebalance"
	"github.com/weirstream/weir/test/internal/cluster"
)

// layout has the owner of each partition, by table.
type layout map[string][]string

var streamTables = []string{"lefts", "rights", "windows", "windows_warm", "sessions", "sessions_warm", "pairs", "pairs_warm"}

func layoutOf(conn *cluster.Conn, tables ...string) layout {
	l := layout{}
	for _, table := range tables {
		l[table] = column(conn.Rows("SHOW PARTITIONS FROM "+table), "node")
	}
	return l
}

// balanced waits until no move is needed, and returns the layout of a stream's tables.
func balanced(t *testing.T, conn *cluster.Conn) layout {
	t.Helper()
	awaitPlan(t, conn, func(plan *weirv1.GetPlanResponse) bool { return len(plan.Moves) == 0 })
	return layoutOf(conn, streamTables...)
}

func awaitPlan(t *testing.T, conn *cluster.Conn, holds func(*weirv1.GetPlanResponse) bool) {
	t.Helper()
	cluster.Eventually(t, func() error {
		plan, err := conn.Plan(t.Context())
		if err == nil && !holds(plan) {
			err = fmt.Errorf("the plan is still %v", plan)
		}
		return err
	})
}

func shares(owners []string) map[string]int {
	counts := map[string]int{}
	for _, owner := range owners {
		counts[owner]++
	}
	return counts
}

// wantMoved checks that two layouts differ only in a node's partitions, and that all nodes have the same share in the second.
func wantMoved(t *testing.T, before, after layout, node string, share int) {
	t.Helper()
	for table, owners := range after {
		for id, owner := range owners {
			if was := before[table][id]; was != owner && was != node && owner != node {
				t.Errorf("%s/%d has moved from %s to %s, for the sake of %s", table, id, was, owner, node)
			}
		}
		if counts := shares(owners); slices.ContainsFunc(slices.Collect(maps.Values(counts)), func(n int) bool { return n != share }) {
			t.Errorf("%s is spread as %v, and not by %d", table, counts, share)
		}
	}
}

func nodeStatus(conn *cluster.Conn, name string) string {
	for _, row := range conn.Rows("SHOW NODES") {
		if row.Text("node") == name {
			return fmt.Sprint(row.Text("status"), " ", row.Int("partitions"))
		}
	}
	return "absent"
}

func TestScalingFailsNoCallAndRestartsNothing(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, threeNodes)
	s := startStream(t, c, true)
	conn := s.conn
	writeFile(t, filepath.Join(c.Files, "few.json"), numbered(`{"n":%d}`, 0, 10)...)
	conn.SQL(`CREATE TABLE few (n INT) WITH ('connector' = 'file', 'path' = 'few.json');
		CREATE STREAMING TABLE done WITH ('connector' = 'grpc', 'partitions' = '12') AS SELECT n FROM few;
		CREATE STREAMING TABLE broken WITH ('connector' = 'grpc', 'partitions' = '12') AS SELECT n / n AS n FROM few`)
	conn.Await("done", hasStatus("finished"))
	conn.Await("broken", hasStatus("failed"))
	s.await(joinTicks)

	three := balanced(t, conn)
	c.AddNode()
	four := balanced(t, conn)
	wantMoved(t, three, four, "n4", 3)

	for _, choose := range []func(*cluster.Cluster) *cluster.Server{follower, (*cluster.Cluster).Settle} {
		n := choose(c)
		c.Router.Command(t, "drain", n.Name).Run().WantSuccess()
		wantEqual(t, n.Name, nodeStatus(conn, n.Name), "drained 0")
		wantMoved(t, four, layoutOf(conn, streamTables...), n.Name, 4)
		s.flow()
		n.Stop()
		n.Start()
		wantEqual(t, n.Name+" after a restart", nodeStatus(conn, n.Name), "drained 0")
		c.Router.Command(t, "drain", "--undo", n.Name).Run().WantSuccess()
		wantEqual(t, "the layout after --undo", balanced(t, conn), four)
	}

	// A rolling restart, which comes to the leader at least once.
	for _, n := range c.Nodes {
		n.Stop()
		wantMoved(t, four, layoutOf(conn, streamTables...), n.Name, 4)
		n.Start()
		wantEqual(t, "the layout after a restart of "+n.Name, balanced(t, conn), four)
	}
	s.finish()
	wantRows(t, conn.Read("done", 10), numbered(`{"n":%d}`, 0, 10))
	conn.Await("broken", hasStatus("failed"))
}

func TestManualModeAndPlacement(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, cluster.Options{Router: true})
	c.AddNode("--zone", "a")
	c.Start()
	weir := func(args ...string) string {
		return c.Router.Command(t, args[0], args[1:]...).Run().WantSuccess().Stdout.String()
	}
	c.Router.Command(t, "drain", "n1").Run().WantFailure("no other node", "start one first")
	c.Router.Command(t, "drain", "m1").Run().WantFailure(`no node "m1"`)
	c.AddNode("--zone", "a")
	s := startStream(t, c, true)
	conn := s.conn
	s.await(joinTicks)
	two := balanced(t, conn)

	// At this rate, no move of state ends.
	weir("rebalance", "manual")
	n3 := c.AddNode("--zone", "b", "--weight", "2", "--move-rate", "1KiB")
	wantText(t, weir("rebalance", "plan"), "pairs", "n3", "to even out counts", "planned", "Balancing is manual")
	s.flow()
	wantEqual(t, "the layout in manual mode", layoutOf(conn, streamTables...), two)
	incoming := func() int { return shares(column(conn.Rows("SHOW PARTITIONS FROM pairs"), "moving_to"))["n3"] }
	apply := c.Router.Command(t, "rebalance", "apply").Start()
	awaitEqual(t, "the partitions on their way", incoming, 6)
	wantText(t, weir("rebalance", "plan"), "copying", "is being applied")
	weir("rebalance", "manual")
	apply.WantFailure("stopped applying")
	awaitEqual(t, "the partitions on their way", incoming, 0)
	wantEqual(t, "the owners after a move was abandoned", layoutOf(conn, "pairs")["pairs"], two["pairs"])

	n3.Stop()
	n3.Args = append(n3.Args, "--move-rate", "128MiB")
	n3.Start()
	weir("rebalance", "apply")
	wantText(t, weir("rebalance", "plan"), "No moves are needed", "manual")
	for table, owners := range layoutOf(conn, streamTables...) {
		wantEqual(t, table+", by weight", shares(owners), "map[n1:3 n2:3 n3:6]")
	}
	for _, p := range conn.Rows("SHOW PARTITIONS FROM pairs_warm") {
		if owner, follower := p.Text("node"), p.Text("followers"); len(follower) != 2 || (owner == "n3") == (follower == "n3") {
			t.Errorf("%q follows %s, and is not one node of the other zone", follower, owner)
		}
	}

	c.AddNode("--weight", "2")
	weir("rebalance", "auto")
	wantEqual(t, "the shares in automatic mode", shares(balanced(t, conn)["sessions"]), "map[n1:2 n2:2 n3:4 n4:4]")

	conn.SQL(`ALTER STREAMING TABLE sessions SET ('nodes' = 'n1, n2');
		CREATE STREAMING TABLE pinned WITH ('connector' = 'grpc', 'partitions' = '4', 'nodes' = 'n2') AS SELECT COUNT(*) n FROM lefts GROUP BY TUMBLE('1 hour')`)
	wantEqual(t, "the shares of 'nodes'", shares(balanced(t, conn)["sessions"]), "map[n1:6 n2:6]")
	wantEqual(t, "the pinned owners", layoutOf(conn, "pinned"), "map[pinned:[n2 n2 n2 n2]]")
	c.Router.Command(t, "drain", "n2").Run().WantFailure("pinned may run on no other node", "'nodes'")
	s.finish()
}

func awaitEqual[T comparable](t *testing.T, what string, get func() T, want T) {
	t.Helper()
	cluster.Eventually(t, func() error {
		if got := get(); got != want {
			return fmt.Errorf("%s: got %v, want %v", what, got, want)
		}
		return nil
	})
}

func TestFailuresDoNotCascade(t *testing.T) {
	t.Parallel()
	c := startWired(t, 4).withStream()
	s, conn := c.stream, c.stream.conn
	four := balanced(t, conn)

	// Each pause is long enough for gossip to lose the node.
	for _, n := range []*cluster.Server{follower(c.Cluster), c.Settle()} {
		n.Pause()
		time.Sleep(registry.LeaseTime * 2 / 5)
		n.Resume()
		s.flow()
		if log := n.Process.Stderr.String(); strings.Contains(log, "the lease in etcd has ended") {
			t.Errorf("%s was only slow:\n%s", n.Name, log)
		}
	}
	wantEqual(t, "restarts after short pauses", sum(conn.Rows("SHOW STREAMING TABLES"), "restarts"), 0)
	wantEqual(t, "the layout after short pauses", balanced(t, conn), four)

	// The docs say about 10 s.
	lost := follower(c.Cluster)
	c.wiring[lost].store.Set(cluster.Silent)
	if took := c.awaitCutOff(lost); took > 30*time.Second {
		t.Errorf("%s kept its work for %s", lost.Name, took)
	}
	c.wiring[lost].store.Set(cluster.Sound)
	c.Settle()
	wantEqual(t, "the layout once the node is back", balanced(t, conn), four)

	// This is counted before any kill, since a map names a dead node until it is replaced.
	owned := func() int64 { return sum(conn.Rows("SHOW NODES"), "partitions") }
	all := owned()

	// In manual mode, what a failure has done stays to be seen.
	cluster.Must(t, conn.SetMode(t.Context(), weirv1.Mode_MODE_MANUAL))
	before, first := conn.Rows("SHOW PARTITIONS FROM pairs_warm"), follower(c.Cluster)
	c.kill(first)
	c.Settle()
	s.flow()
	// A join may have had no result due, so the flow does not show that it has been placed again.
	owners := func() []string { return layoutOf(conn, "pairs_warm")["pairs_warm"] }
	awaitEqual(t, "the dead node's partitions", func() int { return shares(owners())[first.Name] }, 0)
	for id, owner := range owners() {
		want := before[id].Text("node")
		if follower := before[id].Text("followers"); follower == want {
			t.Errorf("%s follows its own partition %d", want, id)
		} else if want == first.Name {
			want = follower
		}
		wantEqual(t, fmt.Sprint("the owner of partition ", id), owner, want)
	}
	cluster.Must(t, conn.SetMode(t.Context(), weirv1.Mode_MODE_AUTOMATIC))

	// Whether or not the first counts with it, this is a third of the nodes.
	second := c.Nodes[slices.IndexFunc(c.Nodes, func(n *cluster.Server) bool { return n.Running() })]
	killed := time.Now()
	c.kill(second)
	c.Settle()
	awaitEqual(t, "the partitions of the nodes that are left", owned, all)
	c.start(first)
	c.start(second)
	c.Settle()
	plan := c.Router.Command(t, "rebalance", "plan").Run().WantSuccess().Stdout.String()
	back := []string{nodeStatus(conn, first.Name), nodeStatus(conn, second.Name)}
	// On a machine so busy that all this took longer, the guard has rightly ended.
	if time.Since(killed) < rebalance.Calm {
		wantText(t, plan, "After a mass failure", "its node is back")
		wantEqual(t, "the nodes that are back", back, "[up 0 up 0]")
	}
	// A partition remembers one node, so the two may come back to some of each other's.
	for table, owners := range balanced(t, conn) {
		wantEqual(t, table+" once the cluster is stable", shares(owners), shares(four[table]))
		for id, owner := range owners {
			if was := four[table][id]; was != owner && was != first.Name && was != second.Name {
				t.Errorf("%s/%d has left %s, which never failed", table, id, was)
			}
		}
	}
	s.finish()
}

// Nodes find out one by one that the store has gone, and that it is back. The last and the first to do so must not get all the work.
func TestAStoreThatIsGoneForAllMovesNothing(t *testing.T) {
	t.Parallel()
	c := startWired(t, 3)
	conn := c.Connect(t)
	conn.SQL("CREATE TABLE t (n INT) WITH ('connector' = 'grpc')")
	awaitSpread(t, c.Cluster, "t")
	stored := func() string {
		response, err := c.Etcd.Client().Get(t.Context(), "/weir/view/maps/", clientv3.WithPrefix())
		cluster.Must(t, err)
		return fmt.Sprint(response.Kvs)
	}
	before := stored()
	wantText(t, before, "n3")
	for i, n := range c.Nodes {
		c.wiring[n].store.Set([]cluster.Health{cluster.Failing, cluster.Silent}[i%2])
	}
	for _, n := range c.Nodes {
		awaitEqual(t, n.Name+" has noticed", func() bool { return strings.Contains(n.Process.Stderr.String(), "cannot reach the store") }, true)
	}
	for _, n := range c.Nodes {
		c.wiring[n].store.Set(cluster.Sound)
	}
	for _, n := range c.Nodes {
		awaitEqual(t, n.Name+" has noticed", func() bool { return strings.Contains(n.Process.Stderr.String(), "the store is back") }, true)
	}
	conn.Submit("t", numbered(`{"n":%d}`, 0, 100)...)
	wantEqual(t, "the maps and their revisions", stored(), before)
}
