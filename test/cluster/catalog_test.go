//go:build unix

package cluster_test

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc/codes"

	"github.com/weirstream/weir/test/internal/cluster"
)

func TestShowAndDrop(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Nodes: 3, Router: true})
	conn, empty := c.Connect(t), holdings(t, c)
	conn.SQL(`CREATE TABLE Clicks (page VARCHAR, ts TIMESTAMP, WATERMARK FOR ts) WITH ('connector' = 'grpc', 'key' = 'page', 'partitions' = '6');
		CREATE STREAMING TABLE daily WITH ('connector' = 'grpc', 'partitions' = '12') AS SELECT page, COUNT(*) n FROM clicks GROUP BY TUMBLE('1 day'), page`)
	const rows = 5000
	clicks := numbered(`{"page":"page %d","ts":"2024-03-02"}`, 0, rows)
	conn.Submit("clicks", clicks...)
	conn.Await("daily", hasRead(rows))
	conn.Submit("clicks", `{"page":"page 0","ts":"2024-03-01"}`)
	conn.Await("daily", hasRead(rows+1))
	awaitSpread(t, c, "clicks", "daily")

	leader := c.Settle()
	for _, s := range c.Servers() {
		conn := s.Connect(t)
		wantRows(t, conn.SQL("SHOW TABLES"), []string{`{"name":"Clicks","connector":"grpc","path":null,"format":"json","columns":2,"event_time":"ts","topic":null}`})
		wantText(t, conn.SQL("SHOW STREAMING TABLES")[0],
			`"name":"daily","status":"running","restarts":0,"rows_in":5001,"rows_out":0,"late_rows":1,"bad_rows":0,"watermark":"2024-03-02T00:00:00"`)
		wantText(t, strings.Join(conn.SQL("SHOW CREATE TABLE clicks"), "\n"), "CREATE TABLE Clicks (", "'key' = 'page'")
		wantText(t, strings.Join(conn.SQL("SHOW CREATE STREAMING TABLE daily"), "\n"), "CREATE STREAMING TABLE daily", "over 12 partitions")
		wantEqual(t, "rows set aside", column(conn.Rows("SHOW REJECTED ROWS FROM daily"), "kind"), "[late]")
		for i, n := range conn.Rows("SHOW NODES") {
			node := c.Nodes[i]
			wantEqual(t, "a node", []any{n["node"], n["status"], n["address"], n["leader"], n["partitions"]}, []any{node.Name, "up", node.Listen(), node == leader, (6 + 12 + 12) / 3})
		}
		log := conn.Rows("SHOW PARTITIONS FROM clicks")
		wantEqual(t, "partitions", column(log, "partition"), "[0 1 2 3 4 5]")
		wantEqual(t, "rows in the log", sum(log, "next_offset"), rows+1)
		wantEqual(t, "bytes in the log", sum(log, "bytes"), len(strings.Join(clicks, "\n"))+1+len(clicks[0])+1)
		if state := conn.Rows("SHOW PARTITIONS FROM daily"); slices.ContainsFunc(state, func(p cluster.Row) bool { return p.Int("bytes") <= 0 }) {
			t.Errorf("a partition has no state: %v", state)
		}
	}
	// Only gossip tells the leader of the others' memory.
	cluster.Eventually(t, func() error {
		if sizes := column(conn.Rows("SHOW NODES"), "state_bytes"); slices.Contains(sizes, "0") {
			return fmt.Errorf("the nodes' state takes %v", sizes)
		}
		return nil
	})

	_, err := conn.Try("DROP TABLE clicks")
	wantError(t, err, codes.InvalidArgument, "in use by daily")
	_, err = conn.Try("DROP STREAMING TABLE daily; DROP TABLE nowhere")
	wantError(t, err, codes.InvalidArgument, `no table "nowhere"`)
	wantEqual(t, "what a wrong script left", column(conn.Rows("SHOW STREAMING TABLES"), "name"), "[daily]")
	if full := holdings(t, c); !slices.ContainsFunc(full, func(name string) bool { return strings.HasPrefix(name, c.Store) && !slices.Contains(empty, name) }) {
		t.Fatalf("nothing went to the store: %v", full)
	}

	conn.SQL("DROP STREAMING TABLE daily; DROP TABLE clicks; DROP TABLE IF EXISTS clicks; DROP STREAMING TABLE IF EXISTS daily")
	wantEqual(t, "the catalog", conn.SQL("SHOW TABLES; SHOW STREAMING TABLES"), "[]")
	cluster.Eventually(t, func() error {
		left := slices.DeleteFunc(holdings(t, c), func(name string) bool { return slices.Contains(empty, name) || name == "/weir/view/catalog" })
		for _, s := range c.Servers() {
			for series, value := range s.Metrics(t) {
				if strings.Contains(series, `"daily"`) || strings.Contains(series, `"clicks"`) || series == "weir_node_state_bytes" && value != 0 {
					left = append(left, series)
				}
			}
		}
		if len(left) > 0 {
			return fmt.Errorf("DROP left %v", left)
		}
		return nil
	})
}

// holdings returns the keys in etcd, and the paths in the store.
func holdings(t *testing.T, c *cluster.Cluster) (names []string) {
	t.Helper()
	keys, err := c.Etcd.Client().Get(t.Context(), "", clientv3.WithPrefix(), clientv3.WithKeysOnly())
	cluster.Must(t, err)
	for _, kv := range keys.Kvs {
		names = append(names, string(kv.Key))
	}
	cluster.Must(t, filepath.WalkDir(c.Store, func(path string, _ fs.DirEntry, _ error) error {
		names = append(names, path) // One that cannot be read is being deleted.
		return nil
	}))
	return slices.DeleteFunc(names, isMark)
}

// isMark tells the key and the objects that move on with every write.
func isMark(path string) bool { return strings.HasPrefix(filepath.Base(path), "mark") }
