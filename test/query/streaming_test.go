package query_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/flowengine/sql/query"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/store"
)

// planStream plans the streaming table s, over a table of clicks that reads a directory.
func planStream(t *testing.T, dir, options, sql string) (*plan.Plan, error) {
	t.Helper()
	script := &syntax.Script{Name: "test", Text: fmt.Sprintf(`
		CREATE TABLE clicks (k INT, v INT, ts TIMESTAMP, WATERMARK FOR ts) WITH ('connector' = 'file', 'path' = '%s');
		CREATE STREAMING TABLE s %s AS %s`, dir, options, sql)}
	statements, err := syntax.Parse(script)
	must(t, err)
	clicks, err := catalog.NewTable(script, statements[0].(*syntax.CreateTable), nil)
	must(t, err)
	s, err := catalog.NewStreaming(script, statements[1].(*syntax.CreateStreamingTable))
	must(t, err)
	return plan.New(s, func(syntax.Name, []string) (*catalog.Table, error) { return clicks, nil })
}

// runStream reads the files that are new, from the last commit in a directory.
func runStream(db *database, p *plan.Plan, dir string) {
	db.t.Helper()
	db.tables["s"] = p.Stored
	pipeline, err := dataflow.Open(p.Dataflow(catalog.Host{Rows: db.rows}), dataflow.Config{
		Store: store.Dir(filepath.Join(dir, "objects")), Committer: checkpoint.CommitFile(filepath.Join(dir, "commit")),
		Budget: dataflow.NewBudget(1 << 30), Threads: 2,
	})
	must(db.t, err)
	must(db.t, pipeline.Run(db.t.Context()))
}

// Each run restores the groups from a checkpoint, and must leave what a SELECT over all the rows so far gives.
func TestAGroupingWithNoWindowIsKeptUpToDate(t *testing.T) {
	for _, sql := range []string{
		`SELECT k, count(*) AS n, sum(DISTINCT v) AS s, max(v::text) AS m, 6 / (count(*) % 2) AS q FROM clicks GROUP BY k HAVING count(*) % 2 = 1`,
		`SELECT min(v) AS m, count(DISTINCT v) AS n FROM clicks WHERE v > 1 GROUP BY k % 5, k`,
		`SELECT count(*) AS n, avg(v) AS a FROM clicks`,
	} {
		db, random := newDatabase(t, 1, `CREATE TABLE clicks (k INT, v INT)`), rand.New(rand.NewPCG(1, 2))
		input, saved := t.TempDir(), t.TempDir()
		p, err := planStream(t, input, "", sql)
		must(t, err)
		for round := range 4 {
			var lines []byte
			for range 30 {
				k, v := strings.Replace(fmt.Sprint(random.IntN(20)), "19", "null", 1), random.IntN(12)
				lines = fmt.Appendf(lines, "{\"k\":%s,\"v\":%d}\n", k, v)
				db.do(fmt.Sprintf(`INSERT INTO clicks VALUES (%s, %d)`, k, v))
			}
			must(t, os.WriteFile(filepath.Join(input, fmt.Sprint(round, ".json")), lines, 0o600))
			runStream(db, p, saved)
			db.expect(`SELECT * FROM s ORDER BY 1, 2`, db.do(sql+` ORDER BY 1, 2`))
		}
	}
}

func TestWindowsAreKeptUntilTheyExpire(t *testing.T) {
	db, input := newDatabase(t, 1), t.TempDir()
	must(t, os.WriteFile(filepath.Join(input, "a.json"), []byte(`{"k":1,"ts":"2026-03-01 10:00"}`+"\n"+`{"k":1,"ts":"2026-03-01 11:00"}`), 0o600))
	p, err := planStream(t, input, "", `SELECT k, TUMBLE(INTERVAL '1' HOUR) AS w, count(*) AS n FROM clicks GROUP BY k, w`)
	must(t, err)
	start := time.Now()
	runStream(db, p, t.TempDir())
	db.expect(`SELECT hour(w.start), n FROM s WHERE k = 1 ORDER BY w DESC`, "11|1\n10|1")
	if got := db.exec(`DELETE FROM s`, nil); got.Code != "42809" {
		t.Errorf("a DELETE gives %s", text(got))
	}
	for want, before := range []time.Time{start.Add(-time.Second), start.Add(time.Hour)} {
		if deleted, err := query.Expire(t.Context(), db.env, p.Stored, before); deleted != int64(2*want) || err != nil {
			t.Errorf("%d rows have expired, want %d: %v", deleted, 2*want, err)
		}
	}
	db.expect(`SELECT * FROM s`, "")
}

func TestTheKeysOfStreamingTables(t *testing.T) {
	const minute, printed = `TUMBLE(INTERVAL '1' MINUTE)`, `WITH ('connector' = 'stdout')`
	for _, c := range [][3]string{
		{"", `SELECT k FROM clicks`, "a stored table, appending"},
		{"", `SELECT count(*) AS n FROM clicks GROUP BY k, ` + minute, "keyed by (k, window)"},
		{"", `SELECT ` + minute + `.start AS at, k AS key, count(*) AS n FROM clicks GROUP BY k`, "keyed by (key, at)"},
		{"", `SELECT n, w FROM (SELECT k, ` + minute + ` AS w, count(*) AS n FROM clicks GROUP BY k, w) WHERE n > 1`, "keyed by (k, w)"},
		{"", `SELECT k, max(n) AS most FROM (SELECT k, count(*) AS n FROM clicks GROUP BY k, ` + minute + `) GROUP BY k`, "so it is unbounded"},
		{"", `SELECT n FROM (SELECT count(*) AS n FROM clicks GROUP BY k)`, "keyed by (k)"},
		{"", `SELECT max(n) AS most FROM (SELECT count(*) AS n FROM clicks GROUP BY k)`, "an aggregate cannot take back a row"},
		{"", `SELECT DISTINCT k FROM clicks`, "DISTINCT needs a window"},
		{"", `SELECT k FROM clicks ORDER BY k`, "ORDER BY"},
		{"", `SELECT k FROM clicks WHERE v = $1`, "takes no parameters"},
		{printed, `SELECT count(*) AS n FROM clicks GROUP BY k`, "the sink can only append"},
	} {
		p, err := planStream(t, "clicks", c[0], c[1])
		got := fmt.Sprint(err)
		if err == nil {
			got = p.Explain()
		}
		if !strings.Contains(got, c[2]) {
			t.Errorf("%s gives\n%s\nwant %q", c[1], got, c[2])
		}
	}
}
