//go:build unix

package cluster_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/render"
	"github.com/weirstream/weir/test/internal/cases"
	"github.com/weirstream/weir/test/internal/cluster"
)

// printedByRun has the cases whose printed text is that of weir run alone. Their rows,
// counts and errors are checked like any other's.
var printedByRun = map[string]string{
	"a query by itself is printed, under a number": "on a cluster, a query by itself is no streaming table",
}

// The cases in testdata/later are not here: they are about running a script again on
// its data directory, and a cluster keeps its catalog.
func TestSQLCasesOnThreeNodes(t *testing.T) {
	t.Parallel()
	all, err := cases.Load("../sql/testdata/*.cases")
	cluster.Must(t, err)
	c := cluster.Start(t, cluster.Options{Nodes: 3, Router: true, Files: true})
	for i, one := range all {
		t.Run(strings.TrimSuffix(one.File, ".cases")+"/"+one.Name, func(t *testing.T) {
			conn, dir := c.Servers()[i%4].Connect(t), filepath.Join(c.Files, fmt.Sprint("case", i))
			defer dropAll(conn)
			cluster.Must(t, errors.Join(os.Mkdir(dir, 0o777), one.WriteInput(dir)))
			o := runCase(t, conn, one, dir)
			err := one.Check(dir, o)
			if err == nil && printedByRun[one.Name] == "" {
				err = one.CheckPrinted(dir, o)
			}
			if err != nil {
				t.Errorf("%s:%d: %v", one.File, one.Line, err)
			}
		})
	}
}

var liveQuestion = regexp.MustCompile(`^SHOW (STREAMING TABLES|HOT KEYS|REJECTED)`)

// runCase gives a cluster a case's script. weir run answers questions about pipelines
// once those have ended, and a cluster at once, so here they are asked later.
func runCase(t *testing.T, conn *cluster.Conn, c *cases.Case, dir string) (o cases.Outcome) {
	first := *c
	first.After = slices.DeleteFunc(slices.Clone(c.After), liveQuestion.MatchString)
	var printed strings.Builder
	defer func() { o.Stdout = printed.String() }()
	if o.Err = printAnswers(t, conn, &printed, first.Script(dir)); o.Err != nil {
		return o
	}
	var pipelines []cluster.Row
	cluster.Eventually(t, func() error {
		pipelines = conn.Rows("SHOW STREAMING TABLES")
		if slices.ContainsFunc(pipelines, func(p cluster.Row) bool { return p["status"] != "finished" && p["status"] != "failed" }) {
			return fmt.Errorf("not all have ended: %v", pipelines)
		}
		return nil
	})
	for _, p := range pipelines {
		if p["status"] == "failed" {
			o.Err = errors.Join(o.Err, errors.New(p.Text("error")))
		}
		o.Counts.Late += p.Int("late_rows")
		o.Counts.Bad += p.Int("bad_rows")
		o.Counts.Future += p.Int("future_rows")
	}
	for _, sql := range c.After {
		if liveQuestion.MatchString(sql) {
			o.Err = errors.Join(o.Err, printAnswers(t, conn, &printed, sql))
		}
	}
	return o
}

// printAnswers prints them as weir run does: a query's rows as JSON, and a SHOW's as a table.
func printAnswers(t *testing.T, conn *cluster.Conn, to *strings.Builder, sql string) error {
	printer := &render.Printer{Out: to, Format: render.Table}
	if !strings.Contains(sql, "SHOW ") && !strings.Contains(sql, "EXPLAIN ") {
		printer.Format = render.JSON
	}
	for part, err := range conn.ExecuteNamed(t.Context(), "job.sql", sql) {
		switch {
		case err != nil:
		case part.Text != "":
			err = printer.Text(part.Text)
		case part.Columns != nil:
			var names []string
			for _, column := range part.Columns {
				names = append(names, column.Name)
			}
			err = printer.Begin(names)
		case part.Rows != nil:
			err = printer.Rows(part.Rows)
		}
		if err != nil {
			return err
		}
	}
	return printer.End()
}

// dropAll empties the catalog, readers first.
func dropAll(conn *cluster.Conn) {
	var script strings.Builder
	for _, p := range slices.Backward(conn.Rows("SHOW STREAMING TABLES")) {
		fmt.Fprintf(&script, "DROP STREAMING TABLE %q;\n", p.Text("name"))
	}
	// A case names a view after those that it reads, in the order of the alphabet.
	for _, view := range slices.Backward(conn.Rows("SHOW VIEWS")) {
		fmt.Fprintf(&script, "DROP VIEW %q;\n", view.Text("name"))
	}
	for _, table := range conn.Rows("SHOW TABLES") {
		fmt.Fprintf(&script, "DROP TABLE %q;\n", table.Text("name"))
	}
	if script.Len() > 0 {
		conn.SQL(script.String())
	}
}
