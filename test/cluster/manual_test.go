//go:build unix

package cluster_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/test/internal/cluster"
)

var example = regexp.MustCompile("(?s)```(sql|json)\n(.*?)```")

// The examples build on each other. Every query must give a row, and every line of JSON
// must be one that the example before it has printed or written.
func TestTheExamplesOfTheSQLManualRun(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/sql.md")
	cluster.Must(t, err)
	c := cluster.Start(t, cluster.Options{Alone: true, Files: true, Main: approvalMain})
	cluster.Must(t, os.CopyFS(c.Files, os.DirFS("testdata/manual")))
	conn := c.Connect(t)
	var printed []string
	for _, block := range example.FindAllSubmatch(page, -1) {
		if string(block[1]) == "sql" {
			printed = runExample(t, conn, block[2])
			continue
		}
		results := slices.Concat(printed, written(t, c.Files))
		for _, line := range cluster.Lines(string(block[2])) {
			if !slices.Contains(results, line) {
				t.Errorf("%s is not among %q", line, results)
			}
		}
	}
}

func runExample(t *testing.T, conn *cluster.Conn, sql []byte) (printed []string) {
	script, err := syntax.NewScript("sql.md", sql)
	cluster.Must(t, err)
	statements, err := syntax.Parse(script)
	cluster.Must(t, err)
	for _, statement := range statements {
		lines := conn.SQL(script.Source(statement))
		if _, asks := statement.(*syntax.Query); asks && len(lines) == 0 {
			t.Errorf("%s gives no row", script.Source(statement))
		}
		printed = append(printed, lines...)
		cluster.Eventually(t, func() error {
			for _, p := range conn.Rows("SHOW STREAMING TABLES") {
				if p["name"] == "approval" && p.Int("rows_out") > 0 {
					continue // A flow never finishes.
				} else if p["status"] != "finished" && p["status"] != "paused" || p.Int("rows_out") == 0 {
					return fmt.Errorf("after %s there is %v", script.Source(statement), p)
				}
			}
			return nil
		})
	}
	return printed
}

// written returns the lines of all the sinks' files in a directory.
func written(t *testing.T, dir string) (lines []string) {
	parts, err := filepath.Glob(filepath.Join(dir, "*", "part-*"))
	cluster.Must(t, err)
	for _, part := range parts {
		data, err := os.ReadFile(part)
		cluster.Must(t, err)
		lines = append(lines, cluster.Lines(string(data))...)
	}
	return lines
}
