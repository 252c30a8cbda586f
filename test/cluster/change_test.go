//go:build unix

package cluster_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/test/internal/cluster"
)

func isPaused(p *weirv1.Pipeline) bool { return p.Status == "paused" }

func TestAPipelineIsPausedAndReplacedWithItsWindowsOpen(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Nodes: 2, Router: true})
	conn := c.Connect(t)
	const grpc, often = "'connector' = 'grpc', 'partitions' = '1'", "'checkpoint.interval' = '20 ms'"
	conn.SQL(`CREATE TABLE t (ts AS to_timestamp(second), k INT, second INT, WATERMARK FOR ts) WITH (` + grpc + `, 'key' = 'k');
		CREATE TABLE sink (k BIGINT NOT NULL, n VARCHAR) WITH (` + grpc + `);
		CREATE STREAMING TABLE s WITH ('followers' = '1', ` + often + `) AS INSERT INTO sink SELECT k, COUNT(*) FROM t GROUP BY k, TUMBLE('1 minute');
		CREATE STREAMING TABLE copied WITH (` + grpc + `, ` + often + `) AS SELECT * FROM t WHERE second = 60`)
	conn.Submit("t", `{"k":1,"second":1}`, `{"k":2,"second":2}`)
	conn.Await("s", hasRead(2))

	conn.SQL("ALTER STREAMING TABLE s PAUSE; ALTER TABLE t ADD COLUMN note VARCHAR")
	if p := conn.Await("s", isPaused); p.Restarts != 0 {
		t.Errorf("a pause made %d restarts", p.Restarts)
	}
	conn.Submit("t", `{"k":1,"second":3,"note":"new"}`)
	if _, err := conn.Try("CREATE OR REPLACE STREAMING TABLE s AS INSERT INTO sink SELECT k, COUNT(*) FROM t GROUP BY k, TUMBLE('1 hour')"); err == nil || !strings.Contains(err.Error(), "was: aggregate") {
		t.Errorf("a new window gave %v", err)
	}
	// The view is newer than the streaming table that comes to read it.
	conn.SQL(`CREATE VIEW counts AS SELECT k, COUNT(*) AS n FROM t GROUP BY k, TUMBLE('1 minute');
		CREATE OR REPLACE STREAMING TABLE s WITH (` + often + `) AS INSERT INTO sink SELECT k, n * 10 FROM counts WHERE n > 1`)
	drained := c.Settle()
	c.Router.Command(t, "drain", drained.Name).Run().WantSuccess()
	drained.Stop()
	c.Settle()
	backup := filepath.Join(t.TempDir(), "weir.tar")
	c.Router.Command(t, "backup", backup).Run().WantSuccess()
	restored := cluster.Start(t, cluster.Options{Nodes: 1, Alone: true})
	restored.Nodes[0].Command(t, "restore", backup).Run().WantSuccess()

	for _, conn := range []*cluster.Conn{conn, restored.Connect(t)} {
		wantEqual(t, "rows read", conn.Await("s", isPaused).RowsIn, 2)
		conn.SQL("ALTER STREAMING TABLE s RESUME")
		conn.Submit("t", `{"k":3,"second":60,"note":"new"}`)
		wantRows(t, conn.Read("sink", 1), []string{`{"k":1,"n":"20"}`})
		wantRows(t, conn.Read("copied", 1), []string{`{"ts":"1970-01-01T00:01:00","k":3,"second":60}`})
	}
	conn.SQL("CREATE OR REPLACE STREAMING TABLE s WITH (" + often + ") AS INSERT INTO sink SELECT k, note FROM t; INSERT INTO sink (k) SELECT k FROM copied")
	conn.Submit("t", `{"k":4,"second":61,"note":"last"}`)
	wantRows(t, conn.Read("sink", 3), []string{`{"k":1,"n":"20"}`, `{"k":3,"n":null}`, `{"k":4,"n":"last"}`})
	wantEqual(t, "restarts", conn.Await("s", hasRead(5)).Restarts, 0)
}

func TestStoredTablesGainColumnsAndHaveViews(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Nodes: 1, Alone: true})
	conn := c.Connect(t)
	// With its hidden id, wide has as many columns as one byte of NULLs is enough for.
	conn.SQL(`CREATE TABLE wide (a INT, b INT, c INT, d INT, e INT, f VARCHAR);
		CREATE INDEX ON wide (a) GLOBAL;
		INSERT INTO wide (a, f) VALUES (1, 'old'), (2, 'older');
		CREATE VIEW narrow AS SELECT * FROM wide WHERE a > 1;
		CREATE TABLE t (k INT) WITH ('connector' = 'grpc', 'partitions' = '1');
		CREATE STREAMING TABLE totals WITH ('checkpoint.interval' = '20 ms') AS SELECT k AS n FROM t;
		CREATE STREAMING TABLE counts WITH ('checkpoint.interval' = '20 ms') AS SELECT COUNT(*) AS n FROM t GROUP BY k`)
	conn.Submit("t", `{"k":1}`, `{"k":2}`)
	conn.Await("totals", hasRead(2))
	conn.Await("counts", hasRead(2))
	if _, err := conn.Try("CREATE OR REPLACE STREAMING TABLE counts AS SELECT -COUNT(*) AS n FROM t GROUP BY k"); !strings.Contains(fmt.Sprint(err), "the results in the sink") {
		t.Errorf("a change that the keys at rest would miss gives %v", err)
	}
	conn.SQL(`ALTER TABLE wide ADD COLUMN g INT NOT NULL DEFAULT 7; ALTER TABLE wide ADD h VARCHAR;
		CREATE OR REPLACE STREAMING TABLE totals WITH ('checkpoint.interval' = '20 ms') AS SELECT k AS n, -k AS m FROM t;
		INSERT INTO wide (a, g, h) VALUES (3, 8, 'new');
		UPDATE wide SET h = f || g WHERE a = 2;
		CREATE INDEX ON wide (g)`)
	conn.Submit("t", `{"k":3}`)
	for range 2 {
		wantEqual(t, "rows", conn.SQL("SELECT a, g, h FROM wide ORDER BY a"), `[{"a":1,"g":7,"h":null} {"a":2,"g":7,"h":"older7"} {"a":3,"g":8,"h":"new"}]`)
		wantEqual(t, "by an index", conn.SQL("SELECT COUNT(*) AS n FROM wide WHERE g = 7; SELECT h FROM wide WHERE a = 3"), `[{"n":2} {"h":"new"}]`)
		wantEqual(t, "the view", conn.SQL("SELECT * FROM narrow ORDER BY a LIMIT 1"), `[{"a":2,"b":null,"c":null,"d":null,"e":null,"f":"older"}]`)
		cluster.Eventually(t, func() error {
			if got := fmt.Sprint(conn.SQL("SELECT * FROM totals ORDER BY n")); got != `[{"n":1,"m":null} {"n":2,"m":null} {"n":3,"m":-3}]` {
				return fmt.Errorf("totals has %s", got)
			}
			return nil
		})
		c.Stop()
		c.Start()
		conn = c.Connect(t)
	}
	pg, _ := connectPG(t, c.Nodes[0])
	for sql, want := range map[string]string{
		"CREATE OR REPLACE VIEW narrow AS SELECT h FROM wide WHERE a = 3":               "CREATE VIEW",
		"ALTER STREAMING TABLE totals PAUSE":                                            "ALTER STREAMING TABLE",
		"INSERT INTO t SELECT a FROM wide":                                              "can only look rows up",
		"INSERT INTO wide (a) SELECT k FROM t":                                          "exactly once",
		"CREATE TABLE u (k INT) WITH (connector = grpc); INSERT INTO u SELECT k FROM t": "CREATE STREAMING TABLE",
	} {
		if tag, err := pg.Exec(t.Context(), sql); !strings.Contains(fmt.Sprint(tag, err), want) {
			t.Errorf("%s gives %q, %v", sql, tag, err)
		}
	}
	wantEqual(t, "the new view", conn.SQL("SELECT * FROM narrow"), `[{"h":"new"}]`)
}
