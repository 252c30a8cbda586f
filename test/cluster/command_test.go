//go:build unix

package cluster_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weirstream/weir/test/internal/cluster"
)

func testCommands(t *testing.T, c *cluster.Cluster) {
	s, dir := c.Router, t.TempDir()
	script, input := filepath.Join(dir, "job.sql"), filepath.Join(dir, "rows.json")
	writeFile(t, script, "CREATE TABLE typed (n INT) WITH ('connector' = 'grpc', 'key' = 'n');",
		"CREATE STREAMING TABLE retyped WITH ('connector' = 'grpc') AS SELECT n FROM typed;")
	s.Command(t, "sql", "-f", script).Run().WantSuccess("CREATE TABLE typed\nCREATE STREAMING TABLE retyped")
	s.Command(t, "sql", "-f", script).Run().WantFailure("job.sql:1:14", "already a table")

	rows := numbered(`{"n":%d}`, 0, 102)
	writeFile(t, input, rows[:100]...)
	s.Command(t, "submit", "typed", input).Run().WantSuccess("Stored 100 rows in typed")
	piped := c.Nodes[1].Command(t, "submit", "typed")
	piped.Cmd.Stdin = strings.NewReader(rows[100] + "\n{\"n\":\"x\"}\n" + rows[101])
	piped.Run().WantFailure("stdin:2: n:", "Stored 2 rows in typed; refused 1")
	s.Command(t, "submit", "tyepd", input).Run().WantFailure("did you mean typed")

	for _, args := range [][]string{{"tail", "--from-start", "retyped"}, {"sql", "--format", "json", "-c", "SELECT n FROM retyped"}} {
		p := s.Command(t, args[0], args[1:]...).Start()
		p.Until(func() bool { return len(p.Stdout.Lines()) >= len(rows) }).Signal(os.Interrupt).WantExit(130)
		wantRows(t, p.Stdout.Lines(), rows)
	}
	s.Command(t, "tail", "tyepd").Run().WantFailure(`no table "tyepd"`)

	wantText(t, s.Command(t, "sql", "--format", "csv", "-c", "SHOW NODES").Run().WantSuccess().Stdout.String(), "node,status,partitions", "\nn3,up,")
	status := s.Command(t, "status").Run().WantSuccess().Stdout.String()
	wantText(t, strings.Join(strings.Fields(status), " "), "up, leader", c.Nodes[2].Listen(), "retyped running 0 102 102 0 0")
	s.Command(t, "status", "--server", cluster.UnusedAddress(t)).Run().WantFailure("cannot reach Weir", "connection refused")
}
