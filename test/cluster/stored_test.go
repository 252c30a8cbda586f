//go:build unix

package cluster_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/partition/registry"
	"github.com/weirstream/weir/test/internal/cluster"
)

// stored has, for each version of etcd's keys and of the store's objects, what a cluster
// left when it was killed. Users have such clusters too: if this test fails, mend the
// code and never the files.
const stored = "testdata/stored"

var (
	writeStored   = flag.Bool("stored.write", false, "write the fixture for a new format version below "+stored)
	storedCurrent = filepath.Join(stored, fmt.Sprintf("keys%d-objects%d", registry.Version, checkpoint.Version))
)

const storedScript = `
CREATE TABLE sales (shop VARCHAR NOT NULL, n INT, ts TIMESTAMP, WATERMARK FOR ts)
  WITH ('connector' = 'grpc', 'key' = 'shop', 'partitions' = '3', 'retention' = '8 seconds', 'bad_data' = 'reject');
CREATE TABLE sizes (n INT) PARTITION BY RANGE (n) (PARTITION small VALUES LESS THAN (10), PARTITION large VALUES LESS THAN MAXVALUE)
  WITH ('connector' = 'grpc', 'retention' = '200 years');
CREATE STREAMING TABLE daily WITH ('connector' = 'grpc', 'key' = 'shop', 'partitions' = '4', 'retention' = '200 years') AS
  SELECT day(TUMBLE('1 day').start) AS day, shop, SUM(n) AS total FROM sales WHERE 1 / n >= 0 GROUP BY 1, shop;
CREATE STREAMING TABLE filed WITH ('connector' = 'file', 'path' = 'filed', 'partitions' = '2') AS SELECT day, shop, total FROM daily`

const storedShops = 12

func storedSales(day, n int) []string {
	return numbered(fmt.Sprintf(`{"shop":"s%%d","n":%d,"ts":"2024-03-0%d"}`, n, day), 0, storedShops)
}

func storedTotals(day, total int) []string {
	return numbered(fmt.Sprintf(`{"day":%d,"shop":"s%%d","total":%d}`, day, total), 0, storedShops)
}

// The fixture has the first day's sales in a sealed segment and their totals published,
// and the second day's in the manifest and in open windows.
var (
	storedBad    = `{"shop":"s0","n":0,"ts":"2024-03-01"}`
	storedSealed = append(storedSales(1, 5), storedBad)
	storedOpen   = storedSales(2, 7)
)

func TestWriteStoredVersion(t *testing.T) {
	if !*writeStored {
		t.Skip("this runs only with -stored.write")
	}
	cluster.Must(t, os.MkdirAll(stored, 0o777))
	cluster.Must(t, os.Mkdir(storedCurrent, 0o777)) // A fixture is never written again.
	c := cluster.Start(t, cluster.Options{Nodes: 2, Files: true})
	conn := c.Connect(t)
	for statement := range strings.SplitSeq(storedScript, ";") {
		conn.SQL(statement)
	}
	conn.Submit("sizes", numbered(`{"n":%d}`, 5, 15)...)
	conn.Submit("sales", storedSealed...)
	// Rows are sealed at a quarter of their retention.
	cluster.Eventually(t, func() error {
		for key, value := range lastingKeys(t, c) {
			if commit, err := checkpoint.DecodeCommit([]byte(value), key); err == nil && commit.Segments.Len() > 0 {
				return nil
			}
		}
		return os.ErrNotExist
	})
	conn.SQL("ALTER TABLE sales SET ('retention' = '200 years')")
	_, err := conn.RPC.Submit(t.Context(), request("sales", "till", 1, storedOpen...))
	cluster.Must(t, err)
	conn.Await("daily", hasRead(len(storedSealed)+len(storedOpen)))
	awaitSink(t, filepath.Join(c.Files, "filed"), storedShops)
	c.Kill()

	var dump []string
	for key, value := range lastingKeys(t, c) {
		dump = append(dump, fmt.Sprintf("%s %q", key, value))
	}
	slices.Sort(dump)
	writeFile(t, filepath.Join(storedCurrent, "etcd.txt"), dump...)
	cluster.Must(t, os.CopyFS(filepath.Join(storedCurrent, "store"), os.DirFS(c.Store)))
	cluster.Must(t, os.CopyFS(filepath.Join(storedCurrent, "files"), os.DirFS(c.Files)))
}

// lastingKeys returns those in etcd that have no lease.
func lastingKeys(t *testing.T, c *cluster.Cluster) map[string]string {
	all, err := c.Etcd.Client().Get(t.Context(), "", clientv3.WithPrefix())
	cluster.Must(t, err)
	keys := map[string]string{}
	for _, kv := range all.Kvs {
		if kv.Lease == 0 {
			keys[string(kv.Key)] = string(kv.Value)
		}
	}
	return keys
}

// restore returns a cluster that has a fixture's keys and files, and has not started.
func restore(t *testing.T, fixture string) *cluster.Cluster {
	c := cluster.New(t, threeNodes)
	cluster.Must(t, os.CopyFS(c.Store, os.DirFS(filepath.Join(fixture, "store"))))
	cluster.Must(t, os.CopyFS(c.Files, os.DirFS(filepath.Join(fixture, "files"))))
	dump, err := os.ReadFile(filepath.Join(fixture, "etcd.txt"))
	cluster.Must(t, err)
	var puts []clientv3.Op
	for line := range strings.Lines(string(dump)) {
		var key, value string
		_, err := fmt.Sscanf(line, "%s %q", &key, &value)
		cluster.Must(t, err)
		puts = append(puts, clientv3.OpPut(key, value))
	}
	_, err = c.Etcd.Client().Txn(t.Context()).Then(puts...).Commit()
	cluster.Must(t, err)
	return c
}

func TestClustersOfEveryVersionGoOn(t *testing.T) {
	t.Parallel()
	fixtures, err := filepath.Glob(stored + "/*")
	if err != nil || !slices.Contains(fixtures, storedCurrent) {
		t.Fatalf("there is no %s: write it with -stored.write", storedCurrent)
	}
	for _, fixture := range fixtures {
		t.Run(filepath.Base(fixture), func(t *testing.T) {
			c := restore(t, fixture)
			c.Start()
			wantEqual(t, "the catalog", column(c.Connect(t).Rows("SHOW TABLES; SHOW STREAMING TABLES"), "name"), "[sales sizes daily filed]")
			wantStoredToGoOn(t, c)
		})
	}
}

// wantStoredToGoOn checks a cluster that has been given the tables of storedScript.
func wantStoredToGoOn(t *testing.T, c *cluster.Cluster) {
	conn := c.Connect(t)
	wantRows(t, conn.Read("sales", 1), slices.Concat(storedSealed, storedOpen))
	wantEqual(t, "what was set aside", column(conn.Rows("SHOW REJECTED ROWS FROM daily"), "row"), []string{storedBad})
	again, err := conn.RPC.Submit(t.Context(), request("sales", "till", 1, storedOpen...))
	wantEqual(t, "repeated", []any{again.GetRepeated(), err}, []any{storedShops, nil})

	conn.Submit("sizes", `{"n":1}`)
	wantEqual(t, "the ranges' rows", column(conn.Rows("SHOW PARTITIONS FROM sizes"), "next_offset"), "[6 5]")
	conn.SQL("CREATE STREAMING TABLE newer WITH ('connector' = 'grpc') AS SELECT day, shop, total FROM daily")
	conn.Submit("sales", slices.Concat(storedSales(2, 1), storedSales(3, 1))...)
	want := slices.Concat(storedTotals(1, 5), storedTotals(2, 7+1))
	wantRows(t, conn.Read("newer", len(want)), want)
	wantRows(t, awaitSink(t, filepath.Join(c.Files, "filed"), len(want)), want)
	p := conn.Await("daily", hasRead(4*storedShops+1))
	wantEqual(t, "rows in, out and bad", []uint64{p.RowsIn, p.RowsOut, p.BadRows}, []int{4*storedShops + 1, len(want), 1})
}
