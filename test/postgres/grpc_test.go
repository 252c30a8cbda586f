//go:build unix

package postgres_test

import (
	"fmt"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/internal/rpc"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/session"
	"github.com/weirstream/weir/test/internal/cluster"
)

// testGRPC has Execute run what the PostgreSQL port does.
func testGRPC(t *testing.T, node *cluster.Server) {
	sql := func(script string) string {
		p := node.Command(t, "sql", "--format", "csv", "-c", script).Run()
		return strings.Join(append(p.Stdout.Lines(), p.Stderr.Lines()...), "; ")
	}
	equal(t, sql("CREATE TABLE calls (id INT PRIMARY KEY); INSERT INTO calls VALUES (1), (2); SET max_staleness = '1s'; SELECT * FROM calls ORDER BY id DESC"),
		"id; 2; 1; CREATE TABLE calls; INSERT 2; SET")
	if got := sql("EXPLAIN SELECT * FROM calls WHERE id = 1"); !strings.Contains(got, "calls") || strings.Contains(got, "QUERY PLAN") {
		t.Errorf("EXPLAIN gave %s", got)
	}

	shell := node.Connect(t).NewSession()
	for _, entry := range [][2]string{
		{"SET default_transaction_read_only = on; SELECT * FROM nowhere", "nowhere"}, {"DELETE FROM calls", "read-only"},
		{"RESET ALL; BEGIN READ ONLY", "BEGIN"}, {"DELETE FROM calls WHERE id = 9", "DELETE 0"},
	} {
		var last string
		for part, err := range shell.Execute(t.Context(), entry[0]) {
			last = fmt.Sprint(part.Done, err)
		}
		if !strings.Contains(last, entry[1]) {
			t.Errorf("in one session, %s ended with %s", entry[0], last)
		}
	}

	var pool rpc.Pool
	defer func() { cluster.Must(t, pool.Close()) }()
	conn, err := pool.Conn(node.Listen())
	cluster.Must(t, err)
	for _, c := range []struct {
		sql, id string
		code    codes.Code
		state   string
	}{
		{"INSERT INTO calls VALUES (1)", "", codes.InvalidArgument, "23505"},
		{"INSERT INTO calls VALUES (3); INSERT INTO calls VALUES (1)", "", codes.Aborted, "23505"},
		{"INSERT INTO calls VALUES (4)", "once", codes.InvalidArgument, "0A000"},
		{"INSERT INTO calls VALUES (5); SELEC", "", codes.InvalidArgument, "42601"},
		{"CREATE TABLE never (id INT); SELECT * FROM nowhere", "", codes.InvalidArgument, "42P01"},
		{"SELECT * FROM never", "", codes.InvalidArgument, "42P01"},
		{"COPY calls FROM STDIN", "", codes.InvalidArgument, "0A000"},
	} {
		stream, err := weirv1.NewWeirServiceClient(conn).Execute(t.Context(), &weirv1.ExecuteRequest{Sql: c.sql, Id: c.id})
		for err == nil {
			_, err = stream.Recv()
		}
		equal(t, fmt.Sprint(c.sql, status.Code(err), session.Explain(err).Sqlstate), fmt.Sprint(c.sql, c.code, c.state))
	}
	equal(t, sql("SELECT MAX(id) AS last FROM calls"), "last; 3")
}
