//go:build unix

package cluster_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/internal/rpc"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/test/internal/cluster"
)

var seed = flag.Uint64("seed", rand.Uint64(), "the seed of the moments at which processes are killed")

// The load passes through all that must be exactly once: a log, a grpc sink, a file
// sink behind that, and state that is shown only at the end.
const (
	loadScript = `
CREATE TABLE events (id BIGINT, k INT, ts TIMESTAMP, WATERMARK FOR ts) WITH ('connector' = 'grpc', 'key' = 'k', 'partitions' = '6');
CREATE STREAMING TABLE copied WITH ('connector' = 'grpc', 'key' = 'id', 'partitions' = '6', 'checkpoint.interval' = '70 ms') AS
  SELECT id FROM events WHERE id >= 0;
CREATE STREAMING TABLE filed WITH ('connector' = 'file', 'path' = 'filed', 'checkpoint.interval' = '110 ms') AS SELECT id FROM copied;
CREATE STREAMING TABLE totals WITH ('connector' = 'grpc', 'checkpoint.interval' = '90 ms') AS
  SELECT id % 997 AS bucket, COUNT(*) n, SUM(id) total FROM events GROUP BY TUMBLE('1 day'), 1`
	loadCatalog = `SHOW TABLES; SHOW CREATE TABLE events;
SHOW CREATE STREAMING TABLE copied; SHOW CREATE STREAMING TABLE filed; SHOW CREATE STREAMING TABLE totals`
	loadKeys, loadBuckets = 100, 997
)

// load is producers that send rows with ids from 0 up, until finish. None sends a
// request again once it is acknowledged, so a row that is lost after that stays lost.
type load struct {
	t       *testing.T
	cluster *cluster.Cluster
	catalog []string

	rows atomic.Int64
	// acknowledged counts each producer's requests.
	acknowledged []*atomic.Int64
	stopping     atomic.Bool
	producers    sync.WaitGroup
}

// defineLoad returns one that has no producers yet.
func defineLoad(t *testing.T, c *cluster.Cluster) *load {
	t.Logf("-seed %d", *seed)
	conn := c.Connect(t)
	conn.SQL(loadScript)
	l := &load{t: t, cluster: c, catalog: conn.SQL(loadCatalog)}
	t.Cleanup(l.producers.Wait)
	return l
}

// startLoad starts producers that try any server, for as long as it takes.
func startLoad(t *testing.T, c *cluster.Cluster) *load {
	l, pool, servers := defineLoad(t, c), &rpc.Pool{}, c.Servers()
	t.Cleanup(func() {
		l.producers.Wait()
		cluster.Must(t, pool.Close())
	})
	for _, name := range []string{"a", "b"} {
		l.produce(name, func(sequence uint64, lines []string) error {
			return rpc.Retry(t.Context(), cluster.Patience, func() error {
				s := servers[rand.N(len(servers))]
				if !s.Running() { // Its port may by now be another cluster's.
					return status.Error(codes.Unavailable, s.Name+" is down")
				}
				conn, err := pool.Conn(s.Listen())
				if err != nil {
					return err
				}
				// Giving up early leaves a request to race with its own retry.
				ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
				defer cancel()
				_, err = weirv1.NewWeirServiceClient(conn).Submit(ctx, request("events", name, sequence, lines...))
				return err
			})
		})
	}
	return l
}

// withClients adds producers that rely on the router's staying up: the Go client, and
// one that has no name and never retries.
func (l *load) withClients() *load {
	conn := l.cluster.Router.Connect(l.t)
	l.withWriter(conn)
	l.produce("a call that the router should hold", func(_ uint64, lines []string) error {
		_, err := conn.RPC.Submit(l.t.Context(), request("events", "", 0, lines...))
		return err
	})
	return l
}

func (l *load) withWriter(conn *cluster.Conn) {
	w := newWriter(l.t, conn, "events")
	l.produce("the Go client", func(_ uint64, lines []string) error {
		err := w.Write(l.t.Context(), []byte(strings.Join(lines, "\n")))
		if err == nil {
			_, err = w.Flush(l.t.Context())
		}
		return err
	})
}

func loadRow(id int64) string {
	return fmt.Sprintf(`{"id":%d,"k":%d,"ts":"2024-03-01"}`, id, id%loadKeys)
}

func (l *load) produce(name string, send func(sequence uint64, lines []string) error) {
	random, sequence := rand.New(rand.NewPCG(*seed, uint64(len(l.acknowledged)))), uint64(0)
	l.repeat(name, func() error {
		// Small batches travel in their commit, and large ones by the store.
		lines := make([]string, 1+random.IntN([]int{10, 10, 50, 1000}[random.IntN(4)]))
		first := l.rows.Add(int64(len(lines))) - int64(len(lines))
		for i := range lines {
			lines[i] = loadRow(first + int64(i))
		}
		sequence++
		return send(sequence, lines)
	})
}

// repeat makes a call, which must not fail, again and again.
func (l *load) repeat(name string, call func() error) {
	acknowledged := &atomic.Int64{}
	l.acknowledged = append(l.acknowledged, acknowledged)
	l.producers.Go(func() {
		for pace := time.Tick(10 * time.Millisecond); !l.stopping.Load(); <-pace {
			if err := call(); l.t.Context().Err() != nil {
				return
			} else if err != nil {
				l.t.Errorf("%s: %v", name, err)
				return
			}
			acknowledged.Add(1)
		}
	})
}

// advance waits until every producer has had some more requests acknowledged.
func (l *load) advance(requests int) {
	l.t.Helper()
	var goals []int64
	for _, count := range l.acknowledged {
		goals = append(goals, count.Load()+int64(requests))
	}
	cluster.Eventually(l.t, func() error {
		if l.t.Failed() {
			l.t.FailNow()
		}
		for i, count := range l.acknowledged {
			if count.Load() < goals[i] {
				return fmt.Errorf("producer %d is stuck at %d requests", i, count.Load())
			}
		}
		return nil
	})
}

// finish stops the producers, and checks that each of their rows has counted once.
func (l *load) finish() {
	t := l.t
	t.Helper()
	l.advance(3)
	l.stopping.Store(true)
	l.producers.Wait()
	conn, count := l.cluster.Connect(t), int(l.rows.Load())
	if catalog := conn.SQL(loadCatalog); !slices.Equal(catalog, l.catalog) {
		t.Errorf("the catalog was\n%s\nand is\n%s", strings.Join(l.catalog, "\n"), strings.Join(catalog, "\n"))
	}
	wantLoadAnswers(t, conn, count)
	wantAllRead(t, conn, "filed", count)
	wantRows(t, awaitSink(t, filepath.Join(l.cluster.Files, "filed"), count), numbered(`{"id":%d}`, 0, count))
	t.Logf("%d rows", count)
}

// wantLoadAnswers ends the day of a load of count rows, and checks its grpc tables.
func wantLoadAnswers(t *testing.T, conn *cluster.Conn, count int) {
	t.Helper()
	var events, totals []string
	var sizes, sums [loadBuckets]int
	for id := range count {
		events = append(events, loadRow(int64(id)))
		sizes[id%loadBuckets]++
		sums[id%loadBuckets] += id
	}
	for bucket := range min(count, loadBuckets) {
		totals = append(totals, fmt.Sprintf(`{"bucket":%d,"n":%d,"total":%d}`, bucket, sizes[bucket], sums[bucket]))
	}
	wantRows(t, conn.Read("events", count), events)

	conn.Submit("events", numbered(`{"id":-1,"k":%d,"ts":"2024-03-02"}`, 0, loadKeys)...)
	wantRows(t, conn.Read("totals", len(totals)), totals)
	wantAllRead(t, conn, "totals", count+loadKeys)
	wantAllRead(t, conn, "copied", count+loadKeys)
	wantRows(t, conn.Read("copied", count), numbered(`{"id":%d}`, 0, count))
}

func wantAllRead(t *testing.T, conn *cluster.Conn, name string, rows int) {
	t.Helper()
	p := conn.Await(name, func(p *weirv1.Pipeline) bool { return p.Status == "running" && p.RowsIn >= uint64(rows) })
	wantEqual(t, name+": rows in and late", []uint64{p.RowsIn, p.LateRows}, []int{rows, 0})
}
