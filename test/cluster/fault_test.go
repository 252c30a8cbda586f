//go:build unix

package cluster_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/store/s3test"
	"github.com/weirstream/weir/test/internal/cluster"
)

var threeNodes = cluster.Options{Nodes: 3, Router: true, Files: true}

func TestKillEverything(t *testing.T) {
	t.Parallel()
	t.Run("S3", func(t *testing.T) {
		t.Parallel()
		s3, options := s3test.Start(t), threeNodes
		options.Store, options.Env = s3.Location("cluster"), s3.Env()
		c := cluster.Start(t, options)
		wantRefused(t, c.NewNode("stranger", "--store", s3.Location("other")), "does not see the same store")
		killEverything(t, c, 3)
	})
	t.Run("three nodes", func(t *testing.T) {
		t.Parallel()
		killEverything(t, cluster.Start(t, threeNodes), 6)
	})
	t.Run("one node alone", func(t *testing.T) {
		t.Parallel()
		killEverything(t, cluster.Start(t, cluster.Options{Alone: true, Files: true}), 8)
	})
}

func killEverything(t *testing.T, c *cluster.Cluster, rounds int) {
	l, random := startLoad(t, c), rand.New(rand.NewPCG(*seed, 0))
	moment := func(within time.Duration) { time.Sleep(time.Duration(random.Int64N(int64(within)))) }
	for round := range rounds {
		l.advance(1 + random.IntN(10))
		moment(200 * time.Millisecond)
		if c.Kill(); c.Etcd != nil && round%2 == 0 {
			c.Etcd.Kill()
			c.Etcd.Start()
		}
		if round%3 == 1 { // And again, in the middle of recovering.
			for _, s := range c.Servers() {
				s.Launch()
			}
			moment(300 * time.Millisecond)
			c.Kill()
		}
		c.Start()
	}
	l.finish()
}

func follower(c *cluster.Cluster) *cluster.Server {
	leader := c.Settle()
	return c.Nodes[slices.IndexFunc(c.Nodes, func(n *cluster.Server) bool { return n != leader })]
}

func TestKillOneNode(t *testing.T) {
	t.Parallel()
	for name, choose := range map[string]func(*cluster.Cluster) *cluster.Server{"a follower": follower, "the leader": (*cluster.Cluster).Settle} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := cluster.Start(t, threeNodes)
			l := startLoad(t, c).withClients()
			l.advance(20)
			victim := choose(c)
			victim.Kill()
			c.Settle()
			awaitSpread(t, c, "events", "totals")
			l.advance(10)

			// All that it needs to come back is in etcd and the store.
			victim.Args = append(victim.Args, "--data-dir", "empty")
			c.Start()
			awaitSpread(t, c, "events", "totals")
			l.finish()
		})
	}
}

func TestAPausedLeaderCommitsNothing(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, threeNodes)
	l := startLoad(t, c).withClients()
	l.advance(20)
	paused := c.Settle()
	old := paused.Connect(t)
	old.SQL("SHOW TABLES")
	paused.Pause()
	successor := c.Settle()
	l.advance(10)
	c.Connect(t).SQL("CREATE STREAMING TABLE meanwhile WITH ('connector' = 'grpc') AS SELECT id FROM events WHERE id = 0")

	paused.Resume()
	wantText(t, fmt.Sprint(old.SQL("SHOW STREAMING TABLES")), "meanwhile")
	if leader := c.Settle(); leader != successor {
		t.Errorf("%s leads, and not %s", leader.Name, successor.Name)
	}
	awaitSpread(t, c, "events", "totals")
	wantEqual(t, "its claim to lead", paused.Metrics(t)["weir_leader"], 0)
	l.finish()
	wantOneHistory(t, c)
}

// wantOneHistory checks in etcd that each commit followed the one before, and none came from an attempt that had been replaced.
func wantOneHistory(t *testing.T, c *cluster.Cluster) {
	t.Helper()
	const prefix = "/weir/commits/"
	ctx, cancel := context.WithTimeout(t.Context(), cluster.Patience)
	defer cancel()
	etcd := c.Etcd.Client()
	latest, err := etcd.Get(ctx, prefix, append(clientv3.WithLastRev(), clientv3.WithPrefix())...)
	cluster.Must(t, err)
	last := map[string]checkpoint.Commit{}
	for response := range etcd.Watch(ctx, prefix, clientv3.WithPrefix(), clientv3.WithRev(1)) {
		cluster.Must(t, response.Err())
		for _, e := range response.Events {
			key := string(e.Kv.Key)
			commit, err := checkpoint.DecodeCommit(e.Kv.Value, key)
			cluster.Must(t, err)
			if before := last[key]; commit.Sequence != before.Sequence+1 || commit.Attempt < before.Attempt {
				t.Fatalf("%s: commit %d of attempt %d follows commit %d of attempt %d", key, commit.Sequence, commit.Attempt, before.Sequence, before.Attempt)
			}
			if last[key] = commit; e.Kv.ModRevision >= latest.Kvs[0].ModRevision {
				return
			}
		}
	}
	t.Fatal("etcd's history ended early")
}

func TestEtcdRestarts(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, threeNodes)
	l := startLoad(t, c)
	l.advance(10)
	c.Etcd.Kill()
	c.Etcd.Start()
	l.advance(10)

	// This time it is away for longer than the leases last.
	c.Etcd.Kill()
	wantText(t, awaitCode(t, c.Router, "/readyz", http.StatusServiceUnavailable), "cannot reach etcd")
	for _, n := range c.Nodes {
		n.Process.Until(func() bool { return strings.Contains(n.Process.Stderr.String(), "the lease in etcd has ended") })
		awaitCode(t, n, "/readyz", http.StatusServiceUnavailable)
		awaitCode(t, n, "/healthz", http.StatusOK)
	}
	c.Etcd.Start()
	c.Settle()
	for _, s := range c.Servers() {
		awaitCode(t, s, "/readyz", http.StatusOK)
	}
	l.finish()
	wantOneHistory(t, c)
}

func TestSIGTERMLosesNothing(t *testing.T) {
	t.Parallel()
	t.Run("one by one", func(t *testing.T) {
		t.Parallel()
		c := cluster.Start(t, threeNodes)
		l := startLoad(t, c).withClients()
		for _, choose := range []func(*cluster.Cluster) *cluster.Server{follower, (*cluster.Cluster).Settle, (*cluster.Cluster).Settle} {
			l.advance(10)
			choose(c).Stop()
			l.advance(3)
			c.Start()
		}
		l.finish()
	})
	for name, options := range map[string]cluster.Options{"all at once": threeNodes, "one node alone": {Alone: true, Files: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := cluster.Start(t, options)
			l := startLoad(t, c)
			for range 2 {
				l.advance(10)
				start := time.Now()
				if c.Stop(); time.Since(start) > prompt/2 {
					t.Errorf("stopping took %s", time.Since(start))
				}
				for _, n := range c.Nodes {
					if log := n.Process.Stderr.String(); strings.Contains(log, "no node that may run it") {
						t.Errorf("%s warned of what was asked of it:\n%s", n.Name, log)
					}
				}
				c.Start()
			}
			l.finish()
		})
	}
}
