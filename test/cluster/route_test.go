//go:build unix

package cluster_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"
	"google.golang.org/grpc/codes"

	"github.com/weirstream/weir/partition"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/client"
	"github.com/weirstream/weir/test/internal/cluster"
)

func testRoutes(t *testing.T, c *cluster.Cluster) {
	type row struct {
		K string `json:"k"`
		N int    `json:"n"`
	}
	conn := c.Connect(t)
	for table, scheme := range map[string]struct {
		clause string
		locate func(row) uint64
	}{
		"by_hash": {"HASH (k) PARTITIONS 7", func(r row) uint64 {
			id, _ := bits.Mul64(xxhash.Sum64(partition.AppendText(nil, []byte(r.K))), 7)
			return id
		}},
		"by_range": {
			"RANGE (n) (PARTITION low VALUES LESS THAN (0), PARTITION middle VALUES LESS THAN (40), PARTITION high VALUES LESS THAN MAXVALUE)",
			func(r row) uint64 { return uint64(min((r.N+40)/40, 2)) },
		},
		"by_list": {
			"LIST (k) (PARTITION one VALUES IN ('k1'), PARTITION two VALUES IN ('k2', 'k3'), PARTITION rest DEFAULT)",
			func(r row) uint64 { return 2 - map[string]uint64{"k1": 2, "k2": 1, "k3": 1}[r.K] },
		},
	} {
		conn.SQL(fmt.Sprintf("CREATE TABLE %s (k VARCHAR, n INT) PARTITION BY %s WITH ('connector' = 'grpc')", table, scheme.clause))
		awaitSpread(t, c, table)
		// Each route's rows are durable before the next's are sent, so every partition has one order.
		want, count := map[uint32]string{}, 0
		rowsFor := func(route string) (lines []string) {
			for n := -30; n < 90; n++ {
				r := row{fmt.Sprint("k", (n+30)%25), n}
				lines = append(lines, fmt.Sprintf(`{"k":%q,"n":%d,"route":%q}`, r.K, r.N, route))
				want[uint32(scheme.locate(r))] += lines[len(lines)-1] + "\n"
			}
			count += len(lines)
			return lines
		}
		for _, s := range c.Servers() {
			s.Connect(t).Submit(table, rowsFor(s.Name)...)
		}
		routed := fmt.Sprintf("weir_submitted_rows_total{table=%q}", table)
		write(t, newWriter(t, conn, table), rowsFor("direct")...)
		wantEqual(t, "the rows that passed through the router", c.Router.Metrics(t)[routed], 120)

		got := map[uint32]string{}
		tail(t, conn, table, client.TailOptions{FromStart: true}, count, func(rows client.Rows) { got[rows.Partition] += string(rows.Lines) })
		wantEqual(t, table, got, want)
	}
	wantEqual(t, "the names of ranges", column(conn.Rows("SHOW PARTITIONS FROM by_range"), "name"), "[low middle high]")
}

func newWriter(t *testing.T, conn *cluster.Conn, table string) *client.Writer {
	t.Helper()
	w, err := conn.NewWriter(t.Context(), table, client.WriterOptions{})
	cluster.Must(t, err)
	t.Cleanup(func() { _, _ = w.Close(t.Context()) }) // Each write has been flushed.
	return w
}

func write(t *testing.T, w *client.Writer, lines ...string) {
	t.Helper()
	cluster.Must(t, w.Write(t.Context(), []byte(strings.Join(lines, "\n"))))
	_, err := w.Flush(t.Context())
	cluster.Must(t, err)
}

// tail follows a table until it has given at least count rows.
func tail(t *testing.T, conn *cluster.Conn, table string, options client.TailOptions, count int, see func(client.Rows)) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), cluster.Patience)
	defer cancel()
	for rows, err := range conn.Tail(ctx, table, options) {
		cluster.Must(t, err)
		see(rows)
		if count -= bytes.Count(rows.Lines, []byte("\n")); count <= 0 {
			return
		}
	}
}

func testRetries(t *testing.T, c *cluster.Cluster) {
	conn := c.Connect(t)
	conn.SQL("CREATE TABLE retried (n INT) WITH ('connector' = 'grpc', 'key' = 'n')")
	send := func(s *cluster.Server, producer string, sequence uint64, from int) (repeated uint64) {
		response, err := s.Connect(t).RPC.Submit(t.Context(), request("retried", producer, sequence, numbered(`{"n":%d}`, from, from+100)...))
		cluster.Must(t, err)
		wantEqual(t, "stored", response.Stored, 100)
		return response.Repeated
	}
	wantEqual(t, "repeated at first", send(c.Router, "p", 1, 0), 0)
	wantEqual(t, "repeated after a gap", send(c.Router, "p", 3, 200), 0)
	wantEqual(t, "repeated in the gap", send(c.Router, "p", 2, 100), 0)
	wantEqual(t, "repeated by another producer", send(c.Router, "q", 1, 300), 0)
	for _, s := range c.Servers() {
		wantEqual(t, "repeated through "+s.Name, send(s, "p", 1, 0), 100)
	}
	wantRows(t, conn.Read("retried", 400), numbered(`{"n":%d}`, 0, 400))

	send(c.Router, "p", 5000, 0)
	_, err := conn.RPC.Submit(t.Context(), request("retried", "p", 1, `{"n":0}`))
	wantError(t, err, codes.OutOfRange, "behind the producer's latest")
}

func TestAStaleMapIsReplaced(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Nodes: 2, Router: true})
	conn := c.Connect(t)
	conn.SQL(`CREATE TABLE t (n INT) WITH ('connector' = 'grpc', 'key' = 'n');
		CREATE STREAMING TABLE copied WITH ('connector' = 'grpc', 'checkpoint.interval' = '50 ms') AS SELECT n FROM t`)
	rows := numbered(`{"n":%d}`, 0, 1200)
	w := newWriter(t, conn, "t")
	write(t, w, rows[:300]...)
	before := column(conn.Rows("SHOW PARTITIONS FROM t"), "node")
	stale, err := conn.RPC.GetMap(t.Context(), &weirv1.GetMapRequest{Table: "t"})
	cluster.Must(t, err)

	joined := c.AddNode()
	awaitSpread(t, c, "t", "copied")
	for id, owner := range column(conn.Rows("SHOW PARTITIONS FROM t"), "node") {
		if owner != before[id] && owner != joined.Name {
			t.Errorf("partition %d went from %s to %s, and had no need to", id, before[id], owner)
		}
	}
	misrouted := request("t", "p", 1, rows...)
	misrouted.TableId = stale.TableId
	_, err = c.Nodes[0].Connect(t).RPC.Submit(t.Context(), misrouted)
	wantError(t, err, codes.FailedPrecondition, "belong elsewhere")
	write(t, w, rows[300:600]...)
	if joined.Metrics(t)[`weir_stored_rows_total{table="t"}`] == 0 {
		t.Error("the new node was sent no rows")
	}

	c.Nodes[0].Stop()
	write(t, w, rows[600:900]...)
	awaitSpread(t, c, "t", "copied")

	// With the server that it dialled gone, a client learns the map from the owners.
	c.Router.Stop()
	c.Nodes[1].Stop()
	write(t, w, rows[900:]...)
	wantRows(t, c.Connect(t).Read("t", len(rows)), rows)
	wantRows(t, c.Connect(t).Read("copied", len(rows)), rows)
}

func testTailResumes(t *testing.T, c *cluster.Cluster) {
	conn := c.Connect(t)
	const create = "CREATE TABLE tailed (n INT) WITH ('connector' = 'grpc', 'key' = 'n', 'partitions' = '5')"
	conn.SQL(create)
	rows := numbered(`{"n":%d}`, 0, 400)
	conn.Submit("tailed", rows[:200]...)

	// Each server takes up, from a cursor that was saved, where the one before left off.
	var got []string
	saved := []byte("{}")
	for i, s := range c.Servers() {
		if i == 2 {
			conn.Submit("tailed", rows[200:]...)
		}
		count, cursor := 1, &client.Cursor{}
		if s == c.Router {
			count = len(rows) - len(got)
		}
		cluster.Must(t, json.Unmarshal(saved, cursor))
		tail(t, s.Connect(t), "tailed", client.TailOptions{FromStart: true, Cursor: cursor}, count, func(r client.Rows) {
			got = append(got, cluster.Lines(string(r.Lines))...)
		})
		var err error
		saved, err = json.Marshal(cursor)
		cluster.Must(t, err)
	}
	wantRows(t, got, rows)

	fromNow, err := conn.RPC.Tail(t.Context(), &weirv1.TailRequest{Table: "tailed"})
	cluster.Must(t, err)
	first, err := fromNow.Recv()
	cluster.Must(t, err)
	conn.Submit("tailed", `{"n":-1}`)
	for response := first; response.Rows != `{"n":-1}`+"\n"; {
		wantEqual(t, "what came before the new row", response.Rows, "")
		response, err = fromNow.Recv()
		cluster.Must(t, err)
	}

	refusal := func(r *weirv1.TailRequest) error {
		stream, err := conn.RPC.Tail(t.Context(), r)
		if err == nil {
			_, err = stream.Recv()
		}
		return err
	}
	wantError(t, refusal(&weirv1.TailRequest{Table: "tailed", Offsets: map[uint32]uint64{0: 1000}}), codes.OutOfRange, "and not 1000")
	wantError(t, refusal(&weirv1.TailRequest{Table: "tailed", Offsets: map[uint32]uint64{5: 0}}), codes.OutOfRange, "no partition 5")
	conn.SQL("DROP TABLE tailed; " + create)
	_, err = fromNow.Recv()
	wantError(t, err, codes.NotFound, "has been dropped")
	wantError(t, refusal(&weirv1.TailRequest{Table: "tailed", TableId: first.TableId}), codes.NotFound, "has been dropped")
	wantEqual(t, "the rows of the new table", sum(conn.Rows("SHOW PARTITIONS FROM tailed"), "next_offset"), 0)
}

func testStalledTail(t *testing.T, c *cluster.Cluster) {
	conn := c.Connect(t)
	conn.SQL(`CREATE TABLE stalled (n INT, pad VARCHAR) WITH ('connector' = 'grpc', 'key' = 'n');
		CREATE STREAMING TABLE unstalled WITH ('connector' = 'grpc') AS SELECT n FROM stalled`)
	// These share the connection that all else here uses, and far more comes than they have room for.
	stalled, err := conn.RPC.Tail(t.Context(), &weirv1.TailRequest{Table: "stalled", FromStart: true})
	cluster.Must(t, err)
	query, err := conn.RPC.Execute(t.Context(), &weirv1.ExecuteRequest{Sql: "SELECT * FROM stalled"})
	cluster.Must(t, err)
	_, err = query.Recv()
	cluster.Must(t, err)
	rows := numbered(`{"n":%d,"pad":"`+strings.Repeat("x", 4000)+`"}`, 0, 10_000)
	for some := range slices.Chunk(rows, 1000) {
		conn.Submit("stalled", some...)
	}
	wantRows(t, conn.Read("stalled", len(rows)), rows)
	wantRows(t, conn.Read("unstalled", len(rows)), numbered(`{"n":%d}`, 0, len(rows)))

	var got []string
	for len(got) < len(rows) {
		response, err := stalled.Recv()
		cluster.Must(t, err)
		got = append(got, cluster.Lines(response.Rows)...)
	}
	wantRows(t, got, rows)
}
