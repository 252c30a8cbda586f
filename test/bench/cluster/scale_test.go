//go:build linux

package cluster_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/checkpoint/checkpointtest"
	"github.com/weirstream/weir/internal/store"
	"github.com/weirstream/weir/partition"
	"github.com/weirstream/weir/partition/registry"
	"github.com/weirstream/weir/test/internal/cluster"
)

// The load gives each node enough changes in an epoch to upload an object of its own.
const (
	scaleSubmits  = 20  // in a second
	scaleRows     = 200 // in a submit, for each node
	scaleWarmUp   = 3 * time.Second
	scaleMeasured = 25 * time.Second
)

// BenchmarkScale counts what clusters of several sizes ask of etcd, the store and each other in a second.
// Pipelines count by key the rows of one grpc table. The counts hold on a busy machine too.
func BenchmarkScale(b *testing.B) {
	cluster.Program(b, "etcd")
	for _, size := range []struct{ nodes, threads, pipelines, followers int }{{1, 2, 1, 0}, {3, 2, 1, 0}, {5, 2, 1, 0}, {5, 8, 1, 0}, {3, 2, 4, 0}, {5, 2, 1, 1}} {
		b.Run(fmt.Sprintf("nodes=%d,threads=%d,pipelines=%d,followers=%d", size.nodes, size.threads, size.pipelines, size.followers), func(b *testing.B) {
			var bucket cluster.Bucket
			env := append([]string{fmt.Sprint("GOMAXPROCS=", size.threads)}, cluster.BucketEnv...)
			c := cluster.Start(b, cluster.Options{Nodes: size.nodes, Store: bucket.NewDoor(b).Location, Env: env})
			conn, leader := c.Connect(b), c.Settle()
			conn.SQL(`CREATE TABLE t (k BIGINT, at TIMESTAMP, WATERMARK FOR at) WITH ('connector' = 'grpc', 'key' = 'k', 'timestamp.unit' = 'ms')`)
			for i := range size.pipelines {
				conn.SQL(fmt.Sprintf(`CREATE STREAMING TABLE s%d WITH ('connector' = 'grpc', 'followers' = '%d') AS
SELECT k, COUNT(*) AS n FROM t GROUP BY k, TUMBLE('10 seconds') HAVING COUNT(*) > 1`, i, size.followers))
			}
			kinds := kindsOfFolder(b, c.Etcd.Client())

			feed(conn, size.nodes, scaleWarmUp)
			before, start := count(b, c, leader, &bucket, kinds), time.Now()
			feed(conn, size.nodes, scaleMeasured)
			after, seconds := count(b, c, leader, &bucket, kinds), time.Since(start).Seconds()
			for name, n := range after {
				if n > before[name] {
					b.ReportMetric((n-before[name])/seconds, name+"/s")
				}
			}
			b.ReportMetric(largestValue(b, c.Etcd.Client(), "/weir/commits/"), "commit-bytes")
			b.ReportMetric(largestValue(b, c.Etcd.Client(), "/weir/view/maps/"), "map-bytes")
		})
	}
}

func feed(conn *cluster.Conn, nodes int, period time.Duration) {
	rows, tick := make([]string, nodes*scaleRows), time.Tick(time.Second/scaleSubmits)
	for start := time.Now(); time.Since(start) < period; <-tick {
		for i := range rows {
			rows[i] = fmt.Sprintf(`{"k":%d,"at":%d}`, rand.N(10_000_000), time.Now().UnixMilli())
		}
		conn.Submit("t", rows...)
	}
}

// kindsOfFolder says of each in the store whether it has a pipeline's state, the input or an output.
func kindsOfFolder(b *testing.B, etcd *clientv3.Client) map[string]string {
	tables, err := etcd.Get(b.Context(), "/weir/view/tables/", clientv3.WithPrefix())
	cluster.Must(b, err)
	kinds := map[string]string{}
	for _, kv := range tables.Kvs {
		var d registry.Definition
		cluster.Must(b, json.Unmarshal(kv.Value, &d))
		if kinds[d.Log.ID] = "input"; d.Streaming {
			kinds[d.ID], kinds[d.Log.ID] = "state", "output"
		}
	}
	return kinds
}

// count returns the totals so far, by name.
func count(b *testing.B, c *cluster.Cluster, leader *cluster.Server, bucket *cluster.Bucket, kinds map[string]string) map[string]float64 {
	etcd := etcdMetrics(b, c.Etcd)
	counts := map[string]float64{
		"etcd-writes": etcd["etcd_server_proposals_committed_total"], "etcd-events": etcd["etcd_debugging_mvcc_events_total"],
		"etcd-KiB-in": etcd["etcd_network_client_grpc_received_bytes_total"] / 1024, "etcd-KiB-out": etcd["etcd_network_client_grpc_sent_bytes_total"] / 1024,
	}
	for request, n := range bucket.Requests() {
		counts[cmp.Or(kinds[request.Folder], "other")+"-"+request.Verb] += float64(n)
	}
	for _, node := range c.Nodes {
		metrics, control := node.Metrics(b), "notices"
		if node == leader {
			control = "orders"
		}
		counts[control] += metrics[`weir_peer_messages_total{kind="control"}`]
		counts["exchanged"] += metrics[`weir_peer_messages_total{kind="exchange"}`]
		counts["epochs"] += metrics[`weir_pipeline_checkpoint_seconds_count{pipeline="s0"}`]
	}
	return counts
}

func etcdMetrics(b *testing.B, etcd *cluster.Etcd) map[string]float64 {
	response, err := http.Get("http://" + etcd.Address + "/metrics")
	cluster.Must(b, err)
	text, err := io.ReadAll(response.Body)
	cluster.Must(b, errors.Join(err, response.Body.Close()))
	return cluster.ParseMetrics(b, string(text))
}

func largestValue(b *testing.B, etcd *clientv3.Client, prefix string) (size float64) {
	response, err := etcd.Get(b.Context(), prefix, clientv3.WithPrefix())
	cluster.Must(b, err)
	for _, kv := range response.Kvs {
		size = max(size, float64(len(kv.Value)))
	}
	return size
}

// BenchmarkMerge gives the leader's cost of merging an epoch of 100 nodes, by CPU time. Each has changed 40,000 keys.
func BenchmarkMerge(b *testing.B) {
	const nodes, keys = 100, 40_000
	objects := store.Dir(b.TempDir())
	log, err := checkpoint.Open(objects, &checkpointtest.Memory{})
	cluster.Must(b, err)
	defer log.Close()
	cluster.Must(b, log.Begin(nodes))
	delta, writer := checkpoint.Delta{Epoch: 1}, checkpoint.NewWriter(objects, log.Last().Incarnation, 1)
	for id := range partition.ID(nodes) {
		var changes checkpoint.Changes
		for range keys {
			key := partition.AppendInt(nil, rand.Int64())
			changes.Add(checkpoint.Record{Op: checkpoint.Put, Key: key, Route: len(key), Value: make([]byte, 24)}, nil)
		}
		object, err := writer.Write([]checkpoint.Section{{Operator: 1, Partition: id, Records: changes.Bytes}})
		cluster.Must(b, err)
		delta.Uploaded = append(delta.Uploaded, object)
	}
	size := checkpoint.Size(delta.Uploaded)
	before, _ := usage(b, os.Getpid())
	cluster.Must(b, log.Append(delta, size))
	cluster.Must(b, log.Settle(size))
	after, _ := usage(b, os.Getpid())
	b.ReportMetric(float64(size)/mib/(after-before), "MiB/cpu-s")
	b.ReportMetric(nodes*keys/(after-before), "keys/cpu-s")
}
