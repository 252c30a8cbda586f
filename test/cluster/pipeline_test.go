//go:build unix

package cluster_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/weirstream/weir/internal/rpc"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/test/internal/cases"
	"github.com/weirstream/weir/test/internal/cluster"
	"github.com/weirstream/weir/test/internal/weir"
)

func testWindows(t *testing.T, c *cluster.Cluster) {
	const columns = "(page VARCHAR, visitor INT, ts TIMESTAMP, WATERMARK FOR ts AS ts - INTERVAL '5' SECOND)"
	const start, pages = 1_700_000_000, 50
	queries := map[string]string{
		"tumbled":  "SELECT TUMBLE('1 minute') w, page, COUNT(*) n, SUM(visitor) s FROM visits GROUP BY 1, 2",
		"hopped":   "SELECT HOP('1 minute', '3 minutes') w, page, COUNT(DISTINCT visitor) n FROM visits GROUP BY 1, 2",
		"sessions": "SELECT SESSION('20 s') w, visitor, COUNT(*) n FROM visits GROUP BY 1, 2",
	}
	var rows []string
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 10_000 {
		rows = append(rows, fmt.Sprintf(`{"page":"p%d","visitor":%d,"ts":%d}`, random.IntN(pages), random.IntN(200), start+i/10-random.IntN(5)))
	}

	conn, dir := c.Connect(t), t.TempDir()
	conn.SQL("CREATE TABLE visits " + columns + " WITH ('connector' = 'grpc', 'key' = 'page', 'partitions' = '6', 'idle_timeout' = '1 hour')")
	job := []string{"CREATE TABLE visits " + columns + " WITH ('connector' = 'file', 'path' = 'visits.json');"}
	for name, query := range queries {
		conn.SQL(fmt.Sprintf("CREATE STREAMING TABLE %s WITH ('connector' = 'grpc', 'checkpoint.interval' = '100 ms') AS %s", name, query))
		job = append(job, fmt.Sprintf("CREATE STREAMING TABLE %s WITH ('connector' = 'file', 'path' = '%[1]s') AS %s;", name, query))
	}
	writeFile(t, filepath.Join(dir, "visits.json"), rows...)
	writeFile(t, filepath.Join(dir, "job.sql"), job...)
	weir.Command(t, dir, "run", "job.sql").Run().WantSuccess()

	w := newWriter(t, conn, "visits")
	for i, some := range slices.Collect(slices.Chunk(rows, 500)) {
		if route := i % 5; route == 4 {
			write(t, w, some...)
		} else {
			c.Servers()[route].Connect(t).Submit("visits", some...)
		}
	}
	// A log has no end, so later rows in every partition stand for the end of the file.
	conn.Submit("visits", numbered(`{"page":"p%d","ts":"2024-01-01"}`, 0, pages)...)
	for name := range queries {
		want, err := cases.ReadSink(filepath.Join(dir, name))
		if err != nil || len(want) < pages {
			t.Fatalf("weir run wrote %d rows to %s: %v", len(want), name, err)
		}
		wantRows(t, conn.Read(name, len(want)), want)
		awaitSpread(t, c, name)
		p := conn.Await(name, hasRead(len(rows)+pages))
		wantEqual(t, name+": rows in, out and late", []uint64{p.RowsIn, p.RowsOut, p.LateRows}, []int{len(rows) + pages, len(want), 0})
	}
}

func testChain(t *testing.T, c *cluster.Cluster) {
	conn := c.Connect(t)
	conn.SQL(`CREATE TABLE links (n INT) WITH ('connector' = 'grpc');
		CREATE STREAMING TABLE doubled WITH ('connector' = 'grpc', 'key' = 'twice', 'checkpoint.interval' = '50 ms') AS SELECT n, 2 * n AS twice FROM links`)
	conn.Submit("links", numbered(`{"n":%d}`, 0, 50)...)
	conn.Read("doubled", 50)
	// What is created later still begins with the oldest row.
	conn.SQL(`CREATE STREAMING TABLE joined WITH ('connector' = 'grpc', 'checkpoint.interval' = '50 ms') AS
			SELECT d.n FROM doubled d JOIN links l ON d.twice = l.n;
		CREATE STREAMING TABLE filed WITH ('connector' = 'file', 'path' = 'filed') AS SELECT n FROM joined`)
	conn.Submit("links", numbered(`{"n":%d}`, 50, 200)...)
	wantRows(t, awaitSink(t, filepath.Join(c.Files, "filed"), 100), numbered(`{"n":%d}`, 0, 100))
}

func testSplits(t *testing.T, c *cluster.Cluster) {
	const perFile, lineBytes = 100, len(`{"n":1000}` + "\n")
	rows := numbered(`{"n":%d}`, 1000, 1000+6*perFile)
	for i, some := range slices.Collect(slices.Chunk(rows, perFile)) {
		writeFile(t, filepath.Join(c.Files, "splits", fmt.Sprint(i, ".json")), some...)
	}
	conn := c.Connect(t)
	conn.SQL(`CREATE TABLE splits (n INT) WITH ('connector' = 'file', 'path' = 'splits');
		CREATE STREAMING TABLE spread WITH ('connector' = 'stdout') AS SELECT n AS spread FROM splits`)
	conn.Await("spread", hasStatus("finished"))
	for _, n := range c.Nodes {
		wantEqual(t, "the bytes that "+n.Name+" read", n.Metrics(t)[`weir_pipeline_read_bytes_total{pipeline="spread"}`], 2*perFile*lineBytes)
	}
	var printed []string
	cluster.Eventually(t, func() error {
		printed = nil
		for _, n := range c.Nodes {
			printed = append(printed, n.Process.Stdout.Lines()...)
		}
		return cases.SameRows(printed, numbered(`{"spread":%d}`, 1000, 1000+len(rows)))
	})
}

func testSelect(t *testing.T, c *cluster.Cluster) {
	conn := c.Connect(t)
	writeFile(t, filepath.Join(c.Files, "asked.json"), `{"n":1}`, `{"n":2}`)
	conn.SQL(`CREATE TABLE asked_file (n INT) WITH ('connector' = 'file', 'path' = 'asked.json');
		CREATE TABLE asked (n INT) WITH ('connector' = 'grpc', 'key' = 'n')`)
	wantRows(t, conn.SQL("SELECT n + 1 AS n FROM asked_file"), numbered(`{"n":%d}`, 2, 4))
	if _, err := conn.Try("SELECT 1 / (n - 2) AS q FROM asked_file"); err == nil {
		t.Error("a division by zero went untold")
	} else {
		wantText(t, err.Error(), "asked.json:2", "division by zero")
	}

	// It gives the rows that were there, then those that come, and ends when its table does.
	conn.Submit("asked", numbered(`{"n":%d}`, 0, 20)...)
	ctx, cancel := context.WithTimeout(t.Context(), cluster.Patience)
	defer cancel()
	var got []string
	for part, err := range conn.Execute(ctx, "SELECT n FROM asked WHERE n >= 10") {
		if err != nil {
			wantText(t, err.Error(), "has been dropped")
			break
		}
		switch got = append(got, cluster.Lines(string(part.Rows))...); len(got) {
		case 10:
			conn.Submit("asked", numbered(`{"n":%d}`, 20, 30)...)
		case 20:
			conn.SQL("DROP TABLE asked")
		}
	}
	wantRows(t, got, numbered(`{"n":%d}`, 10, 30))
}

func testFailedPipeline(t *testing.T, c *cluster.Cluster) {
	conn := c.Connect(t)
	conn.SQL(`CREATE TABLE divisors (n INT) WITH ('connector' = 'grpc', 'key' = 'n');
		CREATE STREAMING TABLE fragile WITH ('connector' = 'grpc', 'checkpoint.interval' = '50 ms') AS SELECT n * n / n AS n FROM divisors;
		CREATE STREAMING TABLE sturdy WITH ('connector' = 'grpc', 'checkpoint.interval' = '50 ms') AS SELECT n FROM divisors`)
	rows := numbered(`{"n":%d}`, 0, 200)
	conn.Submit("divisors", rows[1:100]...)
	conn.Read("fragile", 99)
	conn.Submit("divisors", rows[0])
	failed := conn.Await("fragile", hasStatus("failed"))
	wantText(t, failed.Error, "divisors/", "division by zero", `{"n":0}`, "'bad_data' = 'reject'", "ALTER")

	conn.Submit("divisors", rows[100:]...)
	wantRows(t, conn.Read("sturdy", len(rows)), rows)
	wantEqual(t, "the other's restarts", conn.Await("sturdy", hasStatus("running")).Restarts, 0)

	conn.SQL("ALTER STREAMING TABLE fragile SET ('bad_data' = 'reject')")
	wantRows(t, conn.Read("fragile", len(rows)-1), rows[1:])
	p := conn.Await("fragile", hasRead(len(rows)))
	wantEqual(t, "its status, error, restarts and bad rows", []any{p.Status, p.Error, p.Restarts, p.BadRows}, []any{"running", "", 1, 1})
	wantEqual(t, "what it set aside", column(conn.Rows("SHOW REJECTED ROWS FROM fragile"), "row"), rows[:1])
}

func testRetention(t *testing.T, c *cluster.Cluster) {
	conn := c.Connect(t)
	for _, table := range []string{"unread", "for_failed", "for_slow", "for_paused"} {
		conn.SQL("CREATE TABLE " + table + " (n INT) WITH ('connector' = 'grpc', 'key' = 'n', 'partitions' = '4', 'retention' = '1 second')")
	}
	conn.SQL(`CREATE STREAMING TABLE failed WITH ('connector' = 'grpc') AS SELECT n * n / n AS n FROM for_failed;
		CREATE STREAMING TABLE slow WITH ('connector' = 'grpc', 'checkpoint.interval' = '1 hour') AS SELECT n FROM for_slow;
		CREATE STREAMING TABLE paused WITH ('connector' = 'grpc') AS SELECT n FROM for_paused;
		ALTER STREAMING TABLE paused PAUSE`)
	conn.Submit("for_failed", `{"n":0}`)
	conn.Await("failed", hasStatus("failed"))
	rows := numbered(`{"n":%d}`, 1, 101)
	conn.Submit("for_failed", rows...)
	conn.Submit("for_slow", rows...)
	conn.Submit("for_paused", rows...)
	dropped := func(table string) int64 { return sum(conn.Rows("SHOW PARTITIONS FROM "+table), "first_offset") }
	awaitDropped := func(table string, count int64) {
		t.Helper()
		cluster.Eventually(t, func() error {
			if n := dropped(table); n != count {
				return fmt.Errorf("%s has dropped %d rows, want %d", table, n, count)
			}
			return nil
		})
	}

	// The table that nobody reads is the clock: by its second expiry, the others' rows are long overdue.
	for round := range int64(2) {
		conn.Submit("unread", rows...)
		awaitDropped("unread", 100*(round+1))
	}
	wantEqual(t, "rows dropped before they were read", []int64{dropped("for_failed"), dropped("for_slow"), dropped("for_paused")}, "[0 0 0]")
	conn.SQL("ALTER TABLE unread SET ('retention' = '1 day')")
	conn.Submit("unread", `{"n":-1}`)
	wantRows(t, conn.Read("unread", 1), []string{`{"n":-1}`})

	conn.SQL(`ALTER TABLE for_failed SET ('bad_data' = 'reject'); ALTER STREAMING TABLE slow SET ('checkpoint.interval' = '100 ms')`)
	wantRows(t, conn.Read("failed", len(rows)), rows)
	wantRows(t, conn.Read("slow", len(rows)), rows)
	awaitDropped("for_failed", 101)
	awaitDropped("for_slow", 100)
}

func TestAFullClusterPushesBack(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Nodes: 1, Router: true, Flags: []string{"--memory", "128MiB"}})
	conn := c.Connect(t)
	conn.SQL("CREATE TABLE t (n INT, pad VARCHAR) WITH ('connector' = 'grpc', 'key' = 'n')")
	rows := numbered(`{"n":%d,"pad":"`+strings.Repeat("x", 1<<20)+`"}`, 0, 34)
	halves := []*weirv1.SubmitRequest{request("t", "p", 1, rows[:17]...), request("t", "q", 1, rows[17:]...)}
	submit := func(r *weirv1.SubmitRequest) error {
		_, err := conn.RPC.Submit(t.Context(), r)
		return err
	}
	// The router has room for either half, and holds it for as long as the node is paused.
	c.Nodes[0].Pause()
	answers := make(chan error, len(halves))
	for _, half := range halves {
		go func() { answers <- submit(half) }()
	}
	wantError(t, <-answers, codes.ResourceExhausted, "pause, and send these again")
	wantEqual(t, "push-backs", c.Router.Metrics(t)["weir_submit_pushbacks_total"], 1)
	c.Nodes[0].Resume()
	if err := <-answers; err != nil && !rpc.Passing(err) {
		t.Fatal(err)
	}
	for _, half := range halves {
		cluster.Must(t, rpc.Retry(t.Context(), cluster.Patience, func() error { return submit(half) }))
	}
	wantRows(t, conn.Read("t", len(rows)), rows)

	// State has its limit too, at which only the pipeline that wants more stops.
	conn.SQL(`CREATE STREAMING TABLE greedy WITH ('connector' = 'grpc') AS
			SELECT length(a.pad || b.pad) AS size FROM t a JOIN t b ON a.n = b.n;
		CREATE STREAMING TABLE modest WITH ('connector' = 'grpc') AS SELECT n FROM t`)
	reason := conn.Await("greedy", hasStatus("failed")).Error
	wantText(t, reason, "memory budget", "join", "--memory")
	wantForCluster(t, reason)
	wantRows(t, conn.Read("modest", len(rows)), numbered(`{"n":%d}`, 0, len(rows)))
}
