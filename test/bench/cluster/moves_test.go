//go:build linux

package cluster_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/client"
	"github.com/weirstream/weir/test/internal/cluster"
)

const (
	counting = `CREATE TABLE events (k BIGINT, at TIMESTAMP, WATERMARK FOR at) WITH ('connector' = 'grpc', 'key' = 'k', 'timestamp.unit' = 's');
CREATE STREAMING TABLE counts WITH ('connector' = 'grpc', 'followers' = '%d') AS SELECT k, COUNT(*) AS n FROM events GROUP BY k, TUMBLE('1 day')`
	// The steady load is 20,000 rows a second, in 100 calls that are never retried.
	senders, callRows, callPace = 2, 200, 20 * time.Millisecond
)

// sizes has the number of keys that make each size of state.
var sizes = []struct {
	name string
	keys int
}{{"100MB", 1_700_000}, {"1GB", 17_000_000}}

// steady is a cluster with state, under a steady load.
type steady struct {
	*cluster.Cluster
	b    *testing.B
	conn *cluster.Conn

	mu sync.Mutex
	// acks are the times that calls have taken, and gaps those between the pipeline's commits.
	acks, gaps []time.Duration
	failed     int
}

func appendEvent(rows []byte, key int) []byte { return fmt.Appendf(rows, "{\"k\":%d,\"at\":1}\n", key) }

func startSteady(b *testing.B, keys, followers int) *steady {
	s := &steady{Cluster: cluster.Start(b, cluster.Options{Nodes: 3, Router: true}), b: b}
	s.conn = s.Connect(b)
	s.conn.SQL(fmt.Sprintf(counting, followers))
	w, err := s.conn.NewWriter(b.Context(), "events", client.WriterOptions{})
	cluster.Must(b, err)
	for key := 0; key < keys; {
		var rows []byte
		for end := min(key+10_000, keys); key < end; key++ {
			rows = appendEvent(rows, key)
		}
		cluster.Must(b, w.Write(b.Context(), rows))
	}
	_, err = w.Close(b.Context())
	cluster.Must(b, err)
	filled := s.conn.Await("counts", func(p *weirv1.Pipeline) bool { return p.RowsIn == uint64(keys) })
	b.ReportMetric(float64(filled.StateBytes)/1e6, "state-MB")

	ctx, stop := context.WithCancel(context.Background())
	var tasks sync.WaitGroup
	b.Cleanup(func() { stop(); tasks.Wait() })
	for range senders {
		tasks.Go(func() { s.send(ctx, keys) })
	}
	tasks.Go(func() { s.watch(ctx) })
	time.Sleep(15 * time.Second) // Until compactions and followers have caught up with the filling.
	return s
}

func (s *steady) send(ctx context.Context, keys int) {
	for tick := time.Tick(callPace); ctx.Err() == nil; <-tick {
		var rows []byte
		for range callRows {
			rows = appendEvent(rows, rand.N(keys))
		}
		start := time.Now()
		_, err := s.conn.RPC.Submit(ctx, &weirv1.SubmitRequest{Table: "events", Rows: &weirv1.SubmitRequest_Data{Data: rows}})
		s.mu.Lock()
		if s.acks = append(s.acks, time.Since(start)); err != nil {
			s.failed++
		}
		s.mu.Unlock()
	}
}

func (s *steady) watch(ctx context.Context) {
	var rows uint64
	for last, tick := time.Now(), time.Tick(50*time.Millisecond); ctx.Err() == nil; <-tick {
		if status, err := s.conn.Status(ctx); err == nil && status.Pipelines[0].RowsIn > rows {
			s.mu.Lock()
			s.gaps, last, rows = append(s.gaps, time.Since(last)), time.Now(), status.Pipelines[0].RowsIn
			s.mu.Unlock()
		}
	}
}

// during reports on the calls and commits from the start of an event until the pipeline has committed twice after it.
func (s *steady) during(name string, event func()) {
	pipeline := func() *weirv1.Pipeline { return s.conn.Await("counts", func(*weirv1.Pipeline) bool { return true }) }
	restarts, start := pipeline().Restarts, time.Now()
	s.mu.Lock()
	s.acks, s.gaps, s.failed = nil, nil, 0
	s.mu.Unlock()
	event()
	took := time.Since(start)
	for range 3 {
		before := pipeline().RowsIn
		for pipeline().RowsIn <= before {
			time.Sleep(100 * time.Millisecond)
		}
	}
	restarts = pipeline().Restarts - restarts
	s.mu.Lock()
	defer s.mu.Unlock()
	s.b.Logf("%-16s %5.1f s; acknowledgements: median %3.0f ms, worst %4.0f ms, %d failed; longest between commits %.2f s, %d restarts",
		name, took.Seconds(), percentile(s.acks, 50), percentile(s.acks, 100), s.failed, slices.Max(s.gaps).Seconds(), restarts)
}

func (s *steady) awaitBalance() {
	for {
		plan, err := s.conn.Plan(s.b.Context())
		if cluster.Must(s.b, err); len(plan.Moves) == 0 {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// pick returns the leader, or another node.
func (s *steady) pick(leading bool) *cluster.Server {
	leader := s.Settle()
	return s.Nodes[slices.IndexFunc(s.Nodes, func(n *cluster.Server) bool { return n.Running() && (n == leader) == leading })]
}

// BenchmarkMoves adds a fourth node, drains a node, takes that back, and stops the leader.
func BenchmarkMoves(b *testing.B) {
	for _, size := range sizes {
		b.Run(size.name, func(b *testing.B) {
			s := startSteady(b, size.keys, 0)
			s.during("nothing", func() { time.Sleep(10 * time.Second) })
			s.during("join", func() { s.AddNode(); s.awaitBalance() })
			drained, leader := s.pick(false), s.pick(true)
			s.during("drain", func() { s.Router.Command(b, "drain", drained.Name).Run().WantSuccess() })
			s.during("undo", func() { cluster.Must(b, s.conn.Drain(b.Context(), drained.Name, true)); s.awaitBalance() })
			s.during("stop the leader", leader.Stop)
		})
	}
}

// BenchmarkFailover kills a node, kills the leader, and pauses the leader, which stands for the loss of its machine.
func BenchmarkFailover(b *testing.B) {
	for _, size := range sizes {
		for followers := range 2 {
			b.Run(fmt.Sprintf("%s/%d-followers", size.name, followers), func(b *testing.B) {
				s := startSteady(b, size.keys, followers)
				for _, name := range []string{"kill a node", "kill the leader"} {
					victim := s.pick(name == "kill the leader")
					s.during(name, victim.Kill)
					victim.Start()
					s.awaitBalance()
					time.Sleep(10 * time.Second) // Until its copies are made.
				}
				s.during("pause the leader", s.pick(true).Pause)
			})
		}
	}
}
