//go:build unix

package cluster_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/client"
	"github.com/weirstream/weir/test/internal/cluster"
)

func testRefusedRows(t *testing.T, c *cluster.Cluster) {
	conn := c.Connect(t)
	conn.SQL(`CREATE TABLE picky (n INT NOT NULL, small TINYINT)
		PARTITION BY RANGE (n) (PARTITION low VALUES LESS THAN (10), PARTITION high VALUES LESS THAN (20)) WITH ('connector' = 'grpc')`)
	lines := []string{`{"n":1}`, `{"n":"one"}`, ``, `{"n":2,"small":300}`, `{"n":`, `{"n":15}`, `{}`, `{"n":20}`}
	want := []client.Refusal{
		{Line: 2, Column: "n", Reason: `"one"`},
		{Line: 4, Column: "small", Reason: "300"},
		{Line: 5},
		{Line: 7, Column: "n", Reason: "NOT NULL"},
		{Line: 8, Column: "n", Reason: "no partition takes"},
	}
	var stored []string
	check := func(route string, count uint64, refused []client.Refusal) {
		t.Helper()
		stored = append(stored, lines[0], lines[5])
		if count != 2 || !slices.EqualFunc(refused, want, func(got, want client.Refusal) bool {
			return got.Line == want.Line && (got.Column == want.Column || want.Column == "") && got.Reason != "" && strings.Contains(got.Reason, want.Reason)
		}) {
			t.Errorf("%s stored %d rows, and refused %+v", route, count, refused)
		}
	}
	for _, s := range c.Servers() {
		response, err := s.Connect(t).RPC.Submit(t.Context(), request("picky", "", 0, lines...))
		cluster.Must(t, err)
		var refused []client.Refusal
		for _, r := range response.Refused {
			refused = append(refused, client.Refusal{Line: r.Line, Column: r.Column, Reason: r.Reason})
		}
		check(s.Name, response.Stored, refused)
	}
	w := newWriter(t, conn, "picky")
	cluster.Must(t, w.Write(t.Context(), []byte(strings.Join(lines, "\n"))))
	result, err := w.Flush(t.Context())
	if check("the Go client", result.Stored, result.Refused); !errors.Is(err, client.ErrRefused) {
		t.Errorf("Flush gave %v", err)
	}

	_, err = conn.RPC.Submit(t.Context(), request("picky", "", 0, append(slices.Repeat([]string{"{}"}, weirv1.MaxRefused+1), `{"n":3}`)...))
	wantError(t, err, codes.InvalidArgument, "none was stored", "line 1: n")
	wantRows(t, conn.Read("picky", len(stored)), stored)
}

func testRefusedRequests(t *testing.T, c *cluster.Cluster) {
	c.Connect(t).SQL(`CREATE TABLE guarded (n INT) WITH ('connector' = 'grpc');
		CREATE TABLE guarded_file (n INT) WITH ('connector' = 'file', 'path' = 'guarded');
		CREATE STREAMING TABLE guarded_copy WITH ('connector' = 'grpc') AS SELECT n FROM guarded`)
	const row = `{"n":1}`
	for _, s := range []*cluster.Server{c.Router, c.Nodes[0]} {
		conn := s.Connect(t)
		submit := func(table, producer string, sequence uint64, text string) error {
			_, err := conn.RPC.Submit(t.Context(), request(table, producer, sequence, text))
			return err
		}
		wantError(t, submit("gaurded", "", 0, row), codes.NotFound, `no table "gaurded"`, "did you mean guarded")
		wantError(t, submit("guarded_file", "", 0, row), codes.InvalidArgument, "'connector' = 'grpc'")
		wantError(t, submit("guarded_copy", "", 0, row), codes.InvalidArgument, "only its query writes")
		wantError(t, submit("guarded", "p", 0, row), codes.InvalidArgument, "both a producer and a sequence")
		wantError(t, submit("guarded", strings.Repeat("p", 129), 1, row), codes.InvalidArgument, "128 bytes")
		wantError(t, submit("guarded", "", 0, row+strings.Repeat(" ", weirv1.MaxRowBytes)), codes.InvalidArgument, "the limit is 32 MiB")
		// gRPC refuses this one by its length, before the server has it.
		wantError(t, submit("guarded", "", 0, row+strings.Repeat(" ", 81<<20)), codes.ResourceExhausted, "larger than max")

		_, err := conn.Try(strings.Repeat(" ", weirv1.MaxScriptBytes+1))
		wantError(t, err, codes.InvalidArgument, "16 MiB")
		_, err = conn.Try("CREATE TABLE GUARDED (n INT) WITH ('connector' = 'grpc')")
		wantError(t, err, codes.InvalidArgument, "already a table")
		_, err = conn.Try("SHOW PARTITIONS FROM gaurded")
		wantError(t, err, codes.InvalidArgument, "sql:1:22", "did you mean guarded")
		_, err = conn.NewWriter(t.Context(), "gaurded", client.WriterOptions{})
		wantError(t, err, codes.NotFound, `no table "gaurded"`)
		wantEqual(t, "rows stored", sum(conn.Rows("SHOW PARTITIONS FROM guarded"), "next_offset"), 0)
	}
}

func testFilesConfine(t *testing.T, c *cluster.Cluster) {
	outside, inside := filepath.Join(c.Dir, "outside"), filepath.Join(c.Files, "inside")
	writeFile(t, filepath.Join(outside, "secret.json"), `{"word":"secret"}`)
	writeFile(t, filepath.Join(inside, "plain", "open.json"), `{"word":"open"}`)
	writeFile(t, filepath.Join(inside, "mixed", "open.json"), `{"word":"open"}`)
	for link, to := range map[string]string{
		"absolute": outside, "relative": "../../outside", "file.json": "../../outside/secret.json",
		"mixed/file.json": "../../../outside/secret.json", "dangling": "../../outside/new", "allowed": "plain",
	} {
		cluster.Must(t, os.Symlink(to, filepath.Join(inside, link)))
	}
	conn := c.Connect(t)
	read := func(path string) ([]string, error) {
		return conn.Try(fmt.Sprintf(`DROP TABLE IF EXISTS confined;
			CREATE TABLE confined (word VARCHAR) WITH ('connector' = 'file', 'path' = '%s'); SELECT word FROM confined`, path))
	}
	for _, path := range []string{
		"../outside/secret.json", "inside/../../outside", outside, c.Files + "/../outside", "..",
		"inside/absolute", "inside/relative/secret.json", "inside/file.json", "inside/mixed",
		"../outside/*.json", outside + "/*", "inside/relative/*.json", "inside/*/secret.json", "inside/**/*.json", "inside/*.json",
		"{..,inside}/outside/*.json", "*/../../outside/*.json",
	} {
		rows, err := read(path)
		if err == nil || strings.Contains(fmt.Sprint(rows), "secret") {
			t.Errorf("%s gave %v, %v", path, rows, err)
		} else if message := err.Error(); !strings.Contains(message, "outside the --files directory") && !strings.Contains(message, "matches no file") {
			t.Errorf("%s: the error does not name the cause: %v", path, err)
		}
	}
	for _, path := range []string{"inside/plain/*.json", "inside/allowed", inside + "/plain", "inside/mixed/../plain"} {
		rows, err := read(path)
		wantEqual(t, path, []any{rows, err}, []any{[]string{`{"word":"open"}`}, nil})
	}

	for _, path := range []string{"../outside/out", outside, outside + "/out", "inside/absolute", "inside/relative/out/deeper", "inside/dangling", "new/../../outside/out"} {
		_, err := conn.Try(fmt.Sprintf("CREATE STREAMING TABLE leak WITH ('connector' = 'file', 'path' = '%s') AS SELECT word FROM confined", path))
		wantError(t, err, codes.InvalidArgument, "outside the --files directory")
	}
	_, err := conn.Try("ALTER TABLE confined SET ('path' = '../outside')")
	wantError(t, err, codes.InvalidArgument, "outside the --files directory")

	// A link that is made after the statement was checked leads nowhere either.
	conn.SQL(`CREATE TABLE words (word VARCHAR) WITH ('connector' = 'grpc');
		CREATE STREAMING TABLE moved WITH ('connector' = 'file', 'path' = 'moved', 'checkpoint.interval' = '50 ms') AS SELECT word FROM words`)
	sink := filepath.Join(c.Files, "moved")
	cluster.Must(t, errors.Join(os.RemoveAll(sink), os.Symlink(outside, sink)))
	conn.Submit("words", `{"word":"leaked"}`)
	wantText(t, conn.Await("moved", hasStatus("failed")).Error, "outside the --files directory")
	left, err := filepath.Glob(outside + "/*")
	wantEqual(t, "the files outside", []any{left, err}, []any{[]string{outside + "/secret.json"}, nil})
}

func TestSQLKeepsOutOfTheStoreAndTheDataDirectory(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, cluster.Options{Files: true})
	writeFile(t, filepath.Join(c.Files, "own", "open.json"), `{"n":1}`)
	cluster.Must(t, os.Symlink(c.Files, filepath.Join(c.Dir, "link")))
	conn := c.AddNode("--store", "link/own/store", "--data-dir", "files/data").Connect(t)
	conn.SQL("CREATE TABLE log (n INT) WITH ('connector' = 'grpc'); CREATE TABLE t (n INT) WITH ('connector' = 'file', 'path' = 'own/*.json')")
	wantEqual(t, "a file beside the store", conn.SQL("SELECT n FROM t"), `[{"n":1}]`)
	for flag, paths := range map[string][]string{
		"--store":    {"own/store", "own", "own/store/a/b", "own/x/../store/", c.Files + "/own/store", "own/*/*/cluster", "own/**/*.json", "o{wn/store/a,ld}/*"},
		"--data-dir": {"data", "data/home", "d*/queries", "."},
	} {
		for _, path := range paths {
			for _, sql := range []string{
				"CREATE TABLE u (n INT) WITH ('connector' = 'file', 'path' = '%s'); SELECT n FROM u",
				"ALTER TABLE t SET ('path' = '%s')",
				"CREATE STREAMING TABLE s WITH ('connector' = 'file', 'path' = '%s') AS SELECT n FROM log",
			} {
				if !strings.Contains(sql, "STREAMING") || !strings.Contains(path, "*") {
					_, err := conn.Try(fmt.Sprintf(sql, path))
					wantError(t, err, codes.InvalidArgument, flag+" overlap")
				}
			}
		}
	}
}

func TestWithoutFilesSQLReachesNone(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Alone: true})
	writeFile(t, filepath.Join(c.Dir, "near.json"), `{"n":1}`)
	conn := c.Connect(t)
	conn.SQL("CREATE TABLE log (n INT) WITH ('connector' = 'grpc'); CREATE STREAMING TABLE printed WITH ('connector' = 'stdout') AS SELECT n FROM log")
	for _, sql := range []string{
		"CREATE TABLE t (n INT) WITH ('connector' = 'file', 'path' = 'near.json'); SELECT n FROM t",
		"CREATE TABLE t (n INT) WITH ('connector' = 'file', 'path' = '" + c.Dir + "/*.json')",
		"CREATE STREAMING TABLE s WITH ('connector' = 'file', 'path' = 'out') AS SELECT n FROM log",
		"ALTER STREAMING TABLE printed SET ('connector' = 'file', 'path' = 'out')",
	} {
		_, err := conn.Try(sql)
		wantError(t, err, codes.InvalidArgument, "--files DIR")
	}
}

// The catalog outlives the flags with which its paths were allowed.
func TestFilesCanBeTakenAway(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Alone: true, Files: true})
	near := filepath.Join(c.Files, "near.json")
	writeFile(t, near, `{"n":1}`)
	writeFile(t, filepath.Join(c.Dir, "near.json"), `{"n":2}`)
	c.Connect(t).SQL(`CREATE TABLE relative (n INT) WITH ('connector' = 'file', 'path' = 'near.json');
		CREATE TABLE absolute (n INT) WITH ('connector' = 'file', 'path' = '` + near + `');
		CREATE TABLE log (n INT) WITH ('connector' = 'grpc');
		CREATE STREAMING TABLE filed WITH ('connector' = 'file', 'path' = 'out') AS SELECT n FROM log`)
	node := c.Nodes[0]
	node.Stop()
	node.Args = append(node.Args, "--files", "")
	c.Start()
	conn := c.Connect(t)
	for _, sql := range []string{"SELECT n FROM relative", "SELECT n FROM absolute", "CREATE STREAMING TABLE s WITH ('connector' = 'grpc') AS SELECT n FROM absolute"} {
		rows, err := conn.Try(sql)
		wantText(t, fmt.Sprint(rows, err), "--files DIR")
	}
	wantText(t, conn.Await("filed", func(p *weirv1.Pipeline) bool { return p.Status != "recovering" }).Error, "--files DIR")
	if _, err := os.Stat(filepath.Join(c.Dir, "out")); err == nil {
		t.Error("the sink went to the node's working directory")
	}
	conn.SQL("DROP STREAMING TABLE filed; DROP TABLE relative")
}

// wantForCluster checks that a message has none of the advice that is for weir run.
func wantForCluster(t *testing.T, message string) {
	t.Helper()
	for _, words := range []string{"run again", "data-dir", "data directory", "another run"} {
		if strings.Contains(message, words) {
			t.Errorf("%q means nothing on a cluster:\n%s", words, message)
		}
	}
}

func testMessages(t *testing.T, c *cluster.Cluster) {
	conn, input := c.Connect(t), filepath.Join(c.Files, "told.json")
	writeFile(t, input, `{"n":1}`, `{"n":"x"}`)
	writeFile(t, filepath.Join(c.Files, "occupied", "old.json"), `{"n":1}`)
	conn.SQL(`CREATE TABLE told (n INT) WITH ('connector' = 'file', 'path' = 'told.json');
		CREATE STREAMING TABLE telling WITH ('connector' = 'grpc') AS SELECT n FROM told`)
	wantForCluster(t, conn.Await("telling", hasStatus("failed")).Error)

	_, err := conn.Try("CREATE STREAMING TABLE second WITH ('connector' = 'file', 'path' = 'occupied') AS SELECT n FROM told")
	wantError(t, err, codes.InvalidArgument, "old.json", "Choose another 'path'")
	wantForCluster(t, fmt.Sprint(err))

	// Beside a log, a file that has been read to its end stays in a running pipeline.
	conn.SQL(`DROP STREAMING TABLE telling; ALTER TABLE told SET ('bad_data' = 'reject');
		CREATE TABLE told_log (n INT) WITH ('connector' = 'grpc');
		CREATE STREAMING TABLE telling WITH ('connector' = 'grpc') AS SELECT a.n FROM told a JOIN told_log b ON a.n = b.n`)
	conn.Await("telling", hasRead(2))
	writeFile(t, input, `{}`)
	conn.SQL("ALTER STREAMING TABLE telling SET ('checkpoint.interval' = '2 s')")
	reason := conn.Await("telling", hasStatus("failed")).Error
	wantText(t, reason, "told.json has shrunk", "drop the streaming table")
	wantForCluster(t, reason)
}
