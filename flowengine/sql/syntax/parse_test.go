package syntax_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weirstream/weir/flowengine/sql/syntax"
)

var update = flag.Bool("update", false, "rewrite the answers in testdata")

// A case in testdata is a script, a line of four dashes, and the script's trees or
// its error. Blank lines part the cases.
const divider = "\n----\n"

func TestCases(t *testing.T) {
	for path, cases := range readCases(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var rewritten []string
			for _, c := range cases {
				sql, want, _ := strings.Cut(c, divider)
				got := answer(sql)
				if got != want && !*update {
					t.Errorf("%s\ngot:\n%s\nwant:\n%s", sql, got, want)
				}
				rewritten = append(rewritten, sql+divider+got+"\n")
			}
			if *update {
				if err := os.WriteFile(path, []byte(strings.Join(rewritten, "\n")), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

func readCases(t testing.TB) map[string][]string {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	cases := map[string][]string{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		cases[path] = strings.Split(strings.TrimSpace(string(data)), "\n\n")
	}
	return cases
}

func script(sql string) *syntax.Script { return &syntax.Script{Name: "job.sql", Text: sql} }

func answer(sql string) string {
	statements, err := syntax.Parse(script(sql))
	if err != nil {
		return err.Error()
	}
	return joined(statements, "\n", tree)
}

func TestKeywordsAreNames(t *testing.T) {
	const words = `timestamp window start end count rows value key user date time partition hour interval
		watermark filter table options left right full inner order group limit offset union over cast extract
		trim position both leading exists any array primary check constraint default escape with if set show
		create recursive text double precision zone at tumble session values lateral rollup unknown json`
	const template = `CREATE TABLE @ (@ TIMESTAMP, WATERMARK FOR @ AS @ - INTERVAL '1' DAY) WITH (@ = @);
		DROP TABLE @;
		WITH @ AS (SELECT @) SELECT @, @.@, @.*, (@).@, 1 AS @, f(@) @, @ - 1, trim(@), CAST(@ AS INT),
			CASE @ WHEN @ THEN @ ELSE @ END, @ BETWEEN @ AND @, @ IN (@), sum(@) FILTER (WHERE @) @
		FROM @ JOIN @ AS @ ON @ = @ WHERE @ IS NULL GROUP BY @, @ HAVING @`
	want := answer(strings.ReplaceAll(template, "@", "xyzzy"))
	for word := range strings.FieldsSeq(words) {
		if got := answer(strings.ReplaceAll(template, "@", word)); got != strings.ReplaceAll(want, "xyzzy", word) {
			t.Errorf("%s as a name:\n%s", word, got)
		}
	}
}

func TestWhiteSpace(t *testing.T) {
	want := answer("SELECT a FROM t")
	for _, space := range []string{"\t", "\r\n", "\f", "\u00a0", "\u3000", "\u2003", "\u200b", "\ufeff", "--x\r", "/*\xe9*/"} {
		if got := answer(strings.ReplaceAll(" SELECT a FROM t ", " ", space)); got != want {
			t.Errorf("with %q for a space: %s", space, got)
		}
	}
}

func TestSpans(t *testing.T) {
	const item = "(a + -1) * f(b).c::INT NOT IN (DATE '2026-01-01') AS x"
	const query = "SELECT " + item + " FROM l LEFT OUTER JOIN (SELECT 1) r ON TRUE"
	s := script("/* first */ " + query + " ; -- last")
	statements, err := syntax.Parse(s)
	if err != nil {
		t.Fatal(err)
	}
	q := statements[0].(*syntax.Query)
	nodes := []syntax.Node{q, q.Items[0], q.From, q.From.(*syntax.Join).Right}
	syntax.Walk(q.Items[0].Expr, func(e syntax.Expr) bool {
		nodes = append(nodes, e)
		return true
	})
	test := strings.TrimSuffix(item, " AS x")
	want := strings.Join([]string{
		query, item, "LEFT OUTER JOIN", "(SELECT 1) r", test, test, "(a + -1) * f(b).c::INT", "a + -1", "a", "-1",
		"f(b).c::INT", "f(b).c", "f(b)", "b", "DATE '2026-01-01'", "'2026-01-01'",
	}, "\n")
	if got := joined(nodes, "\n", s.Source); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestWalkPrunesAndVisitsFilters(t *testing.T) {
	s := script("SELECT sum(skip(a), b) FILTER (WHERE c)")
	statements, err := syntax.Parse(s)
	if err != nil {
		t.Fatal(err)
	}
	var visited []string
	syntax.Walk(statements[0].(*syntax.Query).Items[0].Expr, func(e syntax.Expr) bool {
		visited = append(visited, s.Source(e))
		return s.Source(e) != "skip(a)"
	})
	if got, want := strings.Join(visited[1:], " "), "skip(a) b c"; got != want {
		t.Errorf("visited %q, want %q", got, want)
	}
}

func TestTablesLeavesOutWhatWithDefines(t *testing.T) {
	statements, err := syntax.Parse(script("WITH a AS (SELECT * FROM a), b AS (SELECT * FROM A JOIN c ON p) SELECT * FROM b JOIN (SELECT * FROM d) x ON p"))
	if err != nil {
		t.Fatal(err)
	}
	if got := joined(statements[0].(*syntax.Query).Tables(), " ", func(n syntax.Name) string { return n.Text }); got != "d c a" {
		t.Errorf("it reads %s", got)
	}
}
