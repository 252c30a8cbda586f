//go:build unix

package cluster_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/rpc"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/client"
	"github.com/weirstream/weir/test/internal/cluster"
)

// A stream goes by ticks, of two seconds in event time. These lengths are in ticks, and match its SQL.
const (
	windowTicks, gapTicks, joinTicks = 100, 30, 20
	streamKeys, streamStart          = 1000, 1_700_000_000
	tickPace                         = 80 * time.Millisecond
)

const (
	streamTable = `CREATE TABLE %s (id BIGINT, k INT, ts TIMESTAMP, WATERMARK FOR ts) WITH ('connector' = 'grpc',
  'key' = 'k', 'partitions' = '12', 'timestamp.unit' = 's', 'idle_timeout' = '1 day', 'retention' = '2 minutes');`
	streamPipeline = `CREATE STREAMING TABLE %s WITH ('connector' = 'grpc', 'partitions' = '12', 'retention' = '2 minutes',
  'checkpoint.interval' = '600 ms', 'followers' = '%d'%s;`
)

// streamQueries each run as themselves and, with a follower, under their name and "_warm".
var streamQueries = map[string]string{
	"windows":  `) AS SELECT k, MIN(id) AS least, COUNT(*) AS n, SUM(id) AS total FROM lefts WHERE id >= 0 GROUP BY TUMBLE('200 seconds'), k`,
	"sessions": `) AS SELECT k, MIN(id) AS least, COUNT(*) AS n, SUM(id) AS total FROM lefts WHERE id >= 0 GROUP BY SESSION('61 seconds'), k`,
	"pairs":    `, 'state.ttl' = '4 minutes') AS SELECT l.id, l.k, r.k AS other FROM lefts l JOIN rights r ON l.id = r.id`,
}

// stream is a load that can go on for any time. It works out what an undisturbed run gives,
// and ticks each row off as a tail brings it, so it holds only the rows that are on their way.
type stream struct {
	t    *testing.T
	conn *cluster.Conn
	// strict makes every call a bare one through the router, which must not fail.
	strict bool

	tick, checked atomic.Int64
	stopping      atomic.Bool
	producer      sync.WaitGroup

	mu sync.Mutex
	// due has, by table, the rows that have yet to come, and since which tick.
	due map[string]map[string]int64
}

func startStream(t *testing.T, c *cluster.Cluster, strict bool) *stream {
	t.Logf("-seed %d", *seed)
	s := &stream{t: t, conn: c.Router.Connect(t), strict: strict, due: map[string]map[string]int64{"lefts": {}, "rights": {}}}
	script := []string{fmt.Sprintf(streamTable+streamTable, "lefts", "rights")}
	for name, query := range streamQueries {
		for followers, name := range []string{name, name + "_warm"} {
			script = append(script, fmt.Sprintf(streamPipeline, name, followers, query))
			s.due[name] = map[string]int64{}
		}
	}
	s.conn.SQL(strings.Join(script, "\n"))
	var tails sync.WaitGroup
	for table := range s.due {
		tails.Go(func() { s.report("the tail of "+table, s.tail(t.Context(), table)) })
	}
	writer := newWriter(t, s.conn, "rights")
	s.producer.Go(func() { s.produce(writer) })
	t.Cleanup(func() { s.producer.Wait(); tails.Wait() })
	return s
}

func (s *stream) report(what string, err error) {
	if err != nil && s.t.Context().Err() == nil {
		s.t.Errorf("%s: %s: %v", time.Now().Format(time.TimeOnly), what, err)
	}
}

func (s *stream) tail(ctx context.Context, table string) error {
	if !s.strict {
		for rows, err := range s.conn.Tail(ctx, table, client.TailOptions{FromStart: true}) {
			if err == nil {
				err = s.tickOff(table, string(rows.Lines))
			}
			if err != nil {
				return err
			}
		}
	}
	responses, err := s.conn.RPC.Tail(ctx, &weirv1.TailRequest{Table: table, FromStart: true})
	for err == nil {
		var response *weirv1.TailResponse
		if response, err = responses.Recv(); err == nil {
			err = s.tickOff(table, response.Rows)
		}
	}
	return err
}

func (s *stream) tickOff(table, rows string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, row := range cluster.Lines(rows) {
		if _, ok := s.due[table][row]; !ok {
			return fmt.Errorf("%s is wrong, or has come twice", row)
		}
		delete(s.due[table], row)
		s.checked.Add(1)
	}
	return nil
}

// expect must come before the request that can bring the rows about.
func (s *stream) expect(table string, rows ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, row := range rows {
		s.due[table][row] = s.tick.Load()
		if warm, ok := s.due[table+"_warm"]; ok {
			warm[row] = s.tick.Load()
		}
	}
}

// group is an open window or session of a key.
type group struct{ least, n, total, lastTick int64 }

type groups map[int]group

func (gs groups) add(k int, id, tick int64) {
	g, ok := gs[k]
	if !ok {
		g.least = id
	}
	gs[k] = group{g.least, g.n + 1, g.total + id, tick}
}

// closeBefore returns the results of those that have had no row from a tick on.
func (gs groups) closeBefore(tick int64) (rows []string) {
	for k, g := range gs {
		if g.lastTick < tick {
			rows = append(rows, fmt.Sprintf(`{"k":%d,"least":%d,"n":%d,"total":%d}`, k, g.least, g.n, g.total))
			delete(gs, k)
		}
	}
	return rows
}

func streamRow(id int64, k int, tick int64) string {
	return fmt.Sprintf(`{"id":%d,"k":%d,"ts":%d}`, id, k, streamStart+2*tick)
}

func (s *stream) produce(writer *client.Writer) {
	random, windows, sessions := rand.New(rand.NewPCG(*seed, 0)), groups{}, groups{}
	var id int64
	// Each row of lefts has its partner in rights some ticks later.
	var later [joinTicks]struct{ rights, pairs []string }
	for pace := time.Tick(tickPace); !s.stopping.Load() && !s.t.Failed() && s.t.Context().Err() == nil; <-pace {
		tick := s.tick.Load()
		s.expect("windows", windows.closeBefore(tick-tick%windowTicks)...)
		s.expect("sessions", sessions.closeBefore(tick-gapTicks)...)
		slot := &later[tick%joinTicks]
		s.expect("pairs", slot.pairs...)
		// The join moves only while both sides do, so the first ticks have rows with no partner.
		rights := append([]string{streamRow(-2, random.IntN(streamKeys), tick)}, slot.rights...)
		slot.rights, slot.pairs = nil, nil
		// Small batches travel in their commit, and large ones by the store.
		lefts := make([]string, 1+random.IntN([]int{10, 10, 10, 30, 30, 30, 30, 500}[random.IntN(8)]))
		for i := range lefts {
			k, other := random.IntN(streamKeys), random.IntN(streamKeys)
			lefts[i] = streamRow(id, k, tick)
			windows.add(k, id, tick)
			sessions.add(k, id, tick)
			slot.rights = append(slot.rights, streamRow(id, other, tick+joinTicks))
			slot.pairs = append(slot.pairs, fmt.Sprintf(`{"id":%d,"k":%d,"other":%d}`, id, k, other))
			id++
		}
		s.send(writer, lefts, rights)
	}
	// Rows from much later, for every partition, close all that is open.
	end := s.tick.Load() + 10*windowTicks
	s.expect("windows", windows.closeBefore(end)...)
	s.expect("sessions", sessions.closeBefore(end)...)
	var lefts, rights []string
	for k := range streamKeys {
		lefts, rights = append(lefts, streamRow(-1, k, end)), append(rights, streamRow(-2, k, end))
	}
	s.send(writer, lefts, rights)
}

// send ends a tick. Nothing is sent again once it is acknowledged, so a row that is lost after that stays lost.
func (s *stream) send(writer *client.Writer, lefts, rights []string) {
	ctx := s.t.Context()
	s.expect("lefts", lefts...)
	s.expect("rights", rights...)
	if s.strict {
		for table, rows := range map[string][]string{"lefts": lefts, "rights": rights} {
			_, err := s.conn.RPC.Submit(ctx, request(table, "", 0, rows...))
			s.report("a bare submit", err)
		}
	} else {
		s.report("a submit and its retries", rpc.Retry(ctx, cluster.Patience, func() error {
			// Giving up early leaves a request to race with its own retry.
			ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
			defer cancel()
			_, err := s.conn.RPC.Submit(ctx, request("lefts", "stream", uint64(s.tick.Load())+1, lefts...))
			return err
		}))
		err := writer.Write(ctx, []byte(strings.Join(rights, "\n")))
		if err == nil {
			_, err = writer.Flush(ctx)
		}
		s.report("the Go client", err)
	}
	s.tick.Add(1)
}

// flow waits until some more rows have been acknowledged, and every result of them and of earlier ones has come.
func (s *stream) flow() {
	s.t.Helper()
	s.await(s.tick.Load() + 2)
}

func (s *stream) await(goal int64) {
	s.t.Helper()
	cluster.Eventually(s.t, func() error {
		if s.t.Failed() {
			s.t.FailNow()
		} else if s.tick.Load() < goal {
			return fmt.Errorf("the producer is stuck at tick %d", s.tick.Load())
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		for table, rows := range s.due {
			for row, tick := range rows {
				if tick < goal {
					return fmt.Errorf("%s lacks %d rows at tick %d, such as %s of tick %d", table, len(rows), s.tick.Load(), row, tick)
				}
			}
		}
		return nil
	})
}

// finish stops the producer, and checks that every row has come, and none was late.
func (s *stream) finish() {
	s.t.Helper()
	s.stopping.Store(true)
	s.producer.Wait()
	s.await(s.tick.Load())
	for table := range s.due {
		if table != "lefts" && table != "rights" {
			p := s.conn.Await(table, hasStatus("running"))
			wantEqual(s.t, table+": late and bad rows", []uint64{p.LateRows, p.BadRows}, "[0 0]")
			if s.strict {
				wantEqual(s.t, table+": restarts", p.Restarts, 0)
			}
		}
	}
	s.t.Logf("%d rows checked", s.checked.Load())
}
