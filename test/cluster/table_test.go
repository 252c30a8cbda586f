//go:build unix

package cluster_test

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/test/internal/cluster"
	"github.com/weirstream/weir/test/internal/tablemodel"
)

// connectPG returns a connection to a server's PostgreSQL port, and a way to run a model's statements on it.
func connectPG(t *testing.T, s *cluster.Server) (*pgx.Conn, tablemodel.Exec) {
	conn, err := pgx.Connect(t.Context(), s.PGURL())
	cluster.Must(t, err)
	t.Cleanup(func() { _ = conn.Close(t.Context()) }) // The server may have gone.
	return conn, func(sql string, args []string) (answer tablemodel.Answer) {
		var params [][]byte
		for _, arg := range args {
			params = append(params, []byte(arg))
		}
		result := conn.PgConn().ExecParams(t.Context(), sql, params, nil, nil, nil).Read()
		if e, ok := errors.AsType[*pgconn.PgError](result.Err); ok {
			return tablemodel.Answer{Code: e.Code, Message: e.Message}
		} else if result.Err != nil {
			return tablemodel.Answer{Code: "?", Message: result.Err.Error()}
		}
		for _, row := range result.Rows {
			var cells []string
			for i, cell := range row {
				cells = append(cells, asCast(cell, result.FieldDescriptions[i].DataTypeOID))
			}
			answer.Rows = append(answer.Rows, cells)
		}
		if !result.CommandTag.Select() {
			answer.Count = result.CommandTag.RowsAffected()
		}
		return answer
	}
}

// asCast spells a value as a CAST to VARCHAR does.
func asCast(cell []byte, oid uint32) string {
	switch {
	case cell == nil:
		return tablemodel.Null
	case oid == pgtype.BoolOID:
		return fmt.Sprint(string(cell) == "t")
	default:
		return string(cell)
	}
}

func balance(t *testing.T, conn *cluster.Conn) {
	t.Helper()
	awaitPlan(t, conn, func(plan *weirv1.GetPlanResponse) bool { return len(plan.Moves) == 0 })
}

var schemeCount = flag.Int("schemes", 5, "how many partitioning schemes to compare with the model while they move; there are 17")

// someSchemes returns the schemes that split, and then others in an order that -seed gives.
func someSchemes() []tablemodel.Scheme {
	var splitting, others []tablemodel.Scheme
	for _, scheme := range tablemodel.Schemes() {
		switch options := strings.Join(scheme.Options, ""); {
		case strings.Contains(options, "dynamic"):
			scheme.Options = append(slices.Clone(scheme.Options), "'split.bytes' = '1KiB'")
			fallthrough
		case strings.Contains(options, "per_node"):
			splitting = append(splitting, scheme)
		default:
			others = append(others, scheme)
		}
	}
	rand.New(rand.NewPCG(*seed, 2)).Shuffle(len(others), func(i, j int) { others[i], others[j] = others[j], others[i] })
	all := slices.Concat(splitting, others)
	return all[:min(*schemeCount, len(all))]
}

func TestStoredTablesAgreeWithTheModelWhileTheyMove(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Nodes: 2, Router: true})
	conn := c.Connect(t)
	var clients sync.WaitGroup
	var done atomic.Bool
	var statements atomic.Int64
	defer clients.Wait()
	defer done.Store(true)
	for i, scheme := range someSchemes() {
		m := tablemodel.New(fmt.Sprint("t", i), scheme, *seed+uint64(i))
		conn.SQL(m.CreateTable())
		_, exec := connectPG(t, []*cluster.Server{c.Router, c.Nodes[0]}[i%2])
		clients.Go(func() {
			err := m.Run(exec, 20)
			for _, index := range m.CreateIndexes() {
				if answer := exec(index, nil); answer.Code != "" {
					err = errors.New(answer.Message)
				}
			}
			for err == nil && !done.Load() {
				err = m.Step(exec)
				statements.Add(1)
			}
			if err = cmp.Or(err, m.Check(exec)); err != nil {
				t.Errorf("%s: %v", scheme.Name, err)
			}
		})
	}
	run := func() {
		goal := statements.Load() + 500
		cluster.Eventually(t, func() error {
			if statements.Load() < goal && !t.Failed() {
				return errors.New("the statements have stopped")
			}
			return nil
		})
		balance(t, conn)
	}
	run()
	c.AddNode()
	run()
	c.Nodes[1].Stop()
	run()
	c.Nodes[1].Start()
	c.Nodes[2].Kill()
	run()
	t.Logf("%d statements", statements.Load())
}

// loadRows copies rows from one number up to another into a table of (id BIGINT, body VARCHAR).
func loadRows(t *testing.T, pg *pgx.Conn, table string, from, to int, body string) {
	_, err := pg.CopyFrom(t.Context(), pgx.Identifier{table}, []string{"id", "body"}, pgx.CopyFromSlice(to-from, func(i int) ([]any, error) {
		return []any{from + i, body}, nil
	}))
	cluster.Must(t, err)
}

func awaitPartitions(t *testing.T, conn *cluster.Conn, table string, holds func([]cluster.Row) bool) (rows []cluster.Row) {
	t.Helper()
	cluster.Eventually(t, func() error {
		if rows = conn.Rows("SHOW PARTITIONS FROM " + table); !holds(rows) {
			return fmt.Errorf("the partitions are still %v", rows)
		}
		return nil
	})
	return rows
}

func TestPartitionsFollowTheirStrategy(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Nodes: 2})
	conn := c.Connect(t)
	pg, _ := connectPG(t, c.Nodes[0])
	conn.SQL(`
		CREATE TABLE grows (id BIGINT PRIMARY KEY, body VARCHAR) PARTITION BY RANGE (id) (PARTITION p VALUES LESS THAN MAXVALUE)
		  WITH ('partitioning' = 'dynamic', 'split.bytes' = '64KiB');
		CREATE TABLE shared (id BIGINT PRIMARY KEY, body VARCHAR) WITH ('partitioning' = 'per_node', 'partitions' = '2')`)
	loadRows(t, pg, "grows", 1000, 5000, strings.Repeat("x", 100))
	loadRows(t, pg, "shared", 0, 4000, "x")
	// Eight of 500 rows each are the medians of medians.
	awaitPartitions(t, conn, "grows", func(rows []cluster.Row) bool {
		return len(rows) == 8 && !slices.ContainsFunc(rows, func(r cluster.Row) bool { return r.Int("rows") < 490 || r.Int("rows") > 510 })
	})
	even := func(nodes int) func([]cluster.Row) bool {
		return func(rows []cluster.Row) bool {
			counts := shares(column(rows, "node"))
			return len(rows) == 2*nodes && len(counts) == nodes && slices.Max(slices.Collect(maps.Values(counts))) == 2
		}
	}
	before := awaitPartitions(t, conn, "shared", even(2))
	c.AddNode()
	var taken int64
	for _, p := range awaitPartitions(t, conn, "shared", even(3)) {
		if p.Text("node") == "n3" {
			taken += p.Int("rows")
		}
		if i := slices.IndexFunc(before, func(r cluster.Row) bool { return r.Int("partition") == p.Int("partition") }); i >= 0 && before[i].Text("node") != p.Text("node") {
			t.Errorf("%v has moved though it was not split", p)
		}
	}
	if taken < 800 || taken > 1200 {
		t.Errorf("the new node has %d rows, and not half of two quarters", taken)
	}
	conn.SQL("DELETE FROM grows WHERE id % 100 > 0")
	awaitPartitions(t, conn, "grows", func(rows []cluster.Row) bool { return len(rows) == 1 && rows[0].Int("rows") == 40 })
	wantRows(t, conn.SQL("SELECT count(*) AS n FROM grows; SELECT count(*) AS n FROM shared"), []string{`{"n":40}`, `{"n":4000}`})
}

func TestALostDiskLosesNothing(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Nodes: 2})
	conn := c.Connect(t)
	pg, _ := connectPG(t, c.Nodes[0])
	conn.SQL("CREATE TABLE t (id BIGINT PRIMARY KEY, body VARCHAR)")
	// That leaves enough garbage for a new base.
	loadRows(t, pg, "t", 0, 400, strings.Repeat("x", 100_000))
	conn.SQL("UPDATE t SET body = 'small'; CREATE INDEX ON t (body)")
	cluster.Eventually(t, func() error {
		if size := sizeOf(t, c.Store); size > 1<<20 {
			return fmt.Errorf("the store still has %d bytes", size)
		}
		return nil
	})
	conn.SQL("DELETE FROM t WHERE id < 100; INSERT INTO t VALUES (1, 'small')")
	c.Kill()
	for _, n := range c.Nodes {
		cluster.Must(t, os.RemoveAll(filepath.Join(c.Dir, n.Name, "tables")))
	}
	c.Start()
	wantRows(t, c.Connect(t).SQL("SELECT count(*) AS n FROM t WHERE body = 'small'"), []string{`{"n":301}`})
}

func sizeOf(t *testing.T, dir string) (size int64) {
	cluster.Must(t, filepath.Walk(dir, func(_ string, info os.FileInfo, _ error) error {
		if info != nil && !info.IsDir() { // It may just have been deleted.
			size += info.Size()
		}
		return nil
	}))
	return size
}

func TestFollowersAnswerWithinTheStalenessAllowed(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Nodes: 2, Router: true})
	conn := c.Connect(t)
	conn.SQL("CREATE TABLE t (id BIGINT PRIMARY KEY, n BIGINT) WITH ('followers' = '1'); INSERT INTO t VALUES (7, 0)")
	_, stale := connectPG(t, c.Router)
	stale("SET max_staleness = '1 minute'", nil)
	conn.SQL("UPDATE t SET n = 1 WHERE id = 7")
	cluster.Eventually(t, func() error {
		got := stale("SELECT n FROM t WHERE id = 7", nil)
		if keys := conn.Rows("SHOW HOT KEYS FROM t"); len(keys) != 2 || keys[0].Text("key") != "7" || got.Rows[0][0] != "1" {
			return fmt.Errorf("it reads %v, and the hot keys are %v", got, keys)
		}
		return nil
	})
}

func TestARowThatChangesItsTermIsReadOnce(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Nodes: 2})
	conn := c.Connect(t)
	for _, kind := range []string{"LOCAL", "GLOBAL"} {
		conn.SQL(strings.ReplaceAll("CREATE TABLE KIND_t (id INT PRIMARY KEY, state INT); CREATE INDEX KIND_i ON KIND_t (state) KIND", "KIND", kind))
		conn.SQL("INSERT INTO " + kind + "_t VALUES " + strings.Join(numbered("(%d, 0)", 0, 100), ", "))
		query := "SELECT count(*) FROM " + kind + "_t WHERE state IN (0, 1, 2, 3)"
		wantText(t, strings.Join(conn.SQL("EXPLAIN "+query), ""), "index "+kind+"_i")
		_, write := connectPG(t, c.Nodes[0])
		_, read := connectPG(t, c.Nodes[1])
		var done atomic.Bool
		var writer sync.WaitGroup
		writer.Go(func() {
			for range 150 {
				write("UPDATE "+kind+"_t SET state = (state + 1) % 4 WHERE id = 99", nil)
			}
			done.Store(true)
		})
		for !done.Load() && !t.Failed() {
			if got := read(query, nil); got.Code != "" || got.Rows[0][0] != "100" {
				t.Errorf("through a %s index: %v", kind, got)
			}
		}
		writer.Wait()
	}
	_, err := conn.Try("CREATE TABLE long (v VARCHAR); CREATE INDEX ON long (v); INSERT INTO long VALUES (repeat('z', 10000))")
	wantText(t, fmt.Sprint(err), "may take 8192")
}

func TestAStreamingTableIsKeptUpToDate(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Nodes: 3, Router: true})
	conn := c.Connect(t)
	conn.SQL(`
		CREATE TABLE sales (shop VARCHAR, n BIGINT) WITH ('connector' = 'grpc', 'key' = 'shop', 'partitions' = '4');
		CREATE STREAMING TABLE totals WITH ('checkpoint.interval' = '50 ms', 'partitions' = '4') AS SELECT shop, SUM(n) AS total FROM sales GROUP BY shop HAVING SUM(n) > 0;
		CREATE STREAMING TABLE copies WITH ('checkpoint.interval' = '50 ms', 'partitions' = '4') AS SELECT * FROM sales;
		CREATE STREAMING TABLE brief WITH ('retention' = '1 second', 'partitions' = '1') AS SELECT * FROM sales`)
	await := func(sql, want string) {
		t.Helper()
		cluster.Eventually(t, func() error {
			if got := strings.Join(conn.SQL(sql), ""); got != want {
				return fmt.Errorf("%s gives %s, want %s", sql, got, want)
			}
			return nil
		})
	}
	for round := range 20 {
		if conn.Submit("sales", numbered(`{"shop":"s%d","n":1}`, 0, 50)...); round == 10 {
			c.Settle().Kill()
		}
	}
	conn.Submit("sales", `{"shop":"s0","n":-20}`)
	await("SELECT count(*) AS n, min(total) AS least, max(total) AS most FROM totals", `{"n":49,"least":20,"most":20}`)
	await("SELECT count(*) AS n FROM copies", `{"n":1001}`)
	conn.Await("brief", func(p *weirv1.Pipeline) bool { return p.RowsOut == 1001 })
	await("SELECT count(*) AS n FROM brief", `{"n":0}`)
}
