//go:build unix

package cluster_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/weirstream/weir/test/internal/cluster"
)

func TestHotKeys(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Nodes: 3, Router: true})
	conn := c.Connect(t)
	conn.SQL(`CREATE TABLE clicks (page VARCHAR, ts TIMESTAMP, WATERMARK FOR ts) WITH ('connector' = 'grpc', 'key' = 'page');
		CREATE TABLE unkeyed (n INT) WITH ('connector' = 'grpc');
		CREATE STREAMING TABLE daily WITH ('connector' = 'grpc') AS SELECT page, COUNT(*) n FROM clicks GROUP BY TUMBLE('1 day'), page`)
	awaitSpread(t, c, "clicks", "daily")
	wantEqual(t, "keys before any rows", conn.SQL("SHOW HOT KEYS FROM clicks; SHOW HOT KEYS FROM daily"), "[]")
	_, err := conn.Try("SHOW HOT KEYS FROM unkeyed")
	wantText(t, fmt.Sprint(err), "unkeyed has no key")

	const home = `{"page":"home","ts":"2024-03-02"}`
	conn.Submit("clicks", home)
	conn.Await("daily", hasRead(1))
	holder := slices.IndexFunc(conn.Rows("SHOW PARTITIONS FROM daily"), func(p cluster.Row) bool { return p.Int("bytes") > 0 })

	// There are more rows than the leader reads, so it has to weigh the partitions.
	const requests, each = 15, 10_000
	for i := range requests {
		lines := numbered(`{"page":"page %d","ts":"2024-03-02"}`, i*each, (i+1)*each)
		for row := range lines {
			if row%2 == 0 {
				lines[row] = home
			} else if row%10 == 1 {
				lines[row] = `{"page":"news","ts":"2024-03-02"}`
			}
		}
		conn.Submit("clicks", lines...)
	}
	conn.Await("daily", hasRead(1+requests*each))

	for name, within := range map[string]float64{"clicks": 0.01, "daily": 0.06} {
		keys, partitions := conn.Rows("SHOW HOT KEYS FROM "+name), conn.Rows("SHOW PARTITIONS FROM "+name)
		if len(keys) != 10 {
			t.Fatalf("%s has the keys %v", name, keys)
		}
		wantEqual(t, "the hot keys of "+name, column(keys[:2], "key"), "[home news]")
		for i, want := range []float64{0.5, 0.1, 0} {
			if share, err := strconv.ParseFloat(keys[i].Text("share"), 64); err != nil || math.Abs(share-want) > within {
				t.Errorf("%s has %v, want a share of %v", name, keys[i], want)
			}
			wantEqual(t, "a key's node", keys[i]["node"], partitions[keys[i].Int("partition")]["node"])
		}
		if name == "daily" {
			wantEqual(t, "the partition with the key's state", keys[0].Int("partition"), holder)
			wantText(t, keys[0].Text("operator"), "aggregate [COUNT(*)]", "by [page]")
		} else if p := partitions[keys[0].Int("partition")]; p.Int("next_offset") < requests*each/2 {
			t.Errorf("the hot key is not in %v", p)
		}
	}
}
