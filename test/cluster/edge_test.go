//go:build unix

package cluster_test

import (
	"fmt"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/test/internal/cluster"
)

// A router sends a script again when the leader is lost before it has answered.
func testScriptID(t *testing.T, c *cluster.Cluster) {
	conn := c.Connect(t)
	send := func() error {
		responses, err := conn.RPC.Execute(t.Context(), &weirv1.ExecuteRequest{
			Id: "once", Sql: "DROP TABLE IF EXISTS once; CREATE TABLE once (k INT) WITH ('connector' = 'grpc')",
		})
		cluster.Must(t, err)
		_, err = responses.Recv()
		return err
	}
	cluster.Must(t, send())
	conn.Submit("once", `{"k":1}`)
	conn.SQL("CREATE TABLE after_once (k INT) WITH ('connector' = 'grpc')")
	if err := send(); status.Code(err) != codes.Aborted {
		t.Errorf("the second time gives %v", err)
	}
	conn.Read("once", 1)
}

// Each partition runs dry at another point of event time. To wait out the idle timeout
// at each would take over three minutes.
func testBacklog(t *testing.T, c *cluster.Cluster) {
	const partitions, each = 64, 20
	var bounds, rows []string
	for k := range partitions {
		bounds = append(bounds, fmt.Sprintf("PARTITION p%d VALUES IN (%[1]d)", k))
		for i := range each {
			rows = append(rows, fmt.Sprintf(`{"k":%d,"at":%d}`, k, (k*each+i)*3600))
		}
	}
	conn := c.Connect(t)
	conn.SQL(fmt.Sprintf(`CREATE TABLE backlog (k INT, at TIMESTAMP, WATERMARK FOR at) PARTITION BY LIST (k) (%s)
WITH ('connector' = 'grpc', 'timestamp.unit' = 's', 'idle_timeout' = '3 seconds')`, strings.Join(bounds, ", ")))
	conn.Submit("backlog", rows...)
	conn.SQL(`CREATE STREAMING TABLE replay WITH ('connector' = 'grpc') AS SELECT COUNT(*) n FROM backlog GROUP BY TUMBLE('1 minute')`)
	if p := conn.Await("replay", func(p *weirv1.Pipeline) bool { return p.RowsOut == partitions*each-1 }); p.LateRows != 0 {
		t.Errorf("%d rows were late", p.LateRows)
	}
}

func testLongResult(t *testing.T, c *cluster.Cluster) {
	conn := c.Connect(t)
	conn.SQL(`CREATE TABLE lengths (n INT) WITH ('connector' = 'grpc', 'partitions' = '1');
CREATE STREAMING TABLE texts WITH ('connector' = 'grpc') AS SELECT repeat('x', n) x FROM lengths`)
	conn.Submit("lengths", `{"n":1}`, `{"n":34000000}`, `{"n":2}`)
	failed := conn.Await("texts", func(p *weirv1.Pipeline) bool { return p.Status == "failed" })
	if !strings.HasPrefix(failed.Error, "lengths/0:2: the result is too large") || strings.Contains(failed.Error, "mend") {
		t.Errorf("it fails with %s", failed.Error)
	}
	conn.SQL(`ALTER TABLE lengths SET ('bad_data' = 'reject')`)
	conn.Await("texts", func(p *weirv1.Pipeline) bool { return p.BadRows == 1 && p.RowsOut == 2 })
	if rows := conn.Read("texts", 2); strings.Join(rows, "") != `{"x":"x"}{"x":"xx"}` {
		t.Errorf("the rows are %.100q", rows)
	}
}

func testSubmitArray(t *testing.T, c *cluster.Cluster) {
	c.Connect(t).SQL(`CREATE TABLE arrayed (k INT) WITH ('connector' = 'grpc')`)
	submit := c.Router.Command(t, "submit", "arrayed")
	submit.Cmd.Stdin = strings.NewReader("\n[\n{\"k\":1},\n{\"k\":2}\n]\n")
	submit.Run().WantFailure("Stored 0 rows", "stdin:2:", "JSON array")
}

func testSelectFails(t *testing.T, c *cluster.Cluster) {
	conn := c.Connect(t)
	conn.SQL(`CREATE TABLE zeros (d INT) WITH ('connector' = 'grpc', 'partitions' = '1')`)
	conn.Submit("zeros", `{"d":0}`)
	if _, err := conn.Try("SELECT 10 / d FROM zeros"); err == nil || !strings.HasPrefix(err.Error(), "zeros/0:1: ") {
		t.Errorf("it fails with %v", err)
	}
}
