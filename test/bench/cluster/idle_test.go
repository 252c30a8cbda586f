//go:build linux

package cluster_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/test/internal/cluster"
	"github.com/weirstream/weir/test/internal/weir"
)

// BenchmarkReady times a one-node cluster from its start to its first answer, on a new data directory and a used one.
func BenchmarkReady(b *testing.B) {
	weir.Binary(b)
	times := map[string][]time.Duration{}
	for range 10 {
		node := cluster.New(b, cluster.Options{Alone: true}).NewNode("n1")
		for _, dir := range []string{"new", "used"} {
			start := time.Now()
			node.Start().Connect(b).SQL("SHOW NODES")
			times[dir] = append(times[dir], time.Since(start))
			node.Kill()
		}
	}
	for dir, times := range times {
		b.ReportMetric(percentile(times, 100), dir+"-worst-ms")
	}
}

// BenchmarkIdle watches one node for a minute, with 50 pipelines that have had a row each.
func BenchmarkIdle(b *testing.B) {
	for name, options := range map[string]cluster.Options{"embedded": {Alone: true}, "external": {Nodes: 1}} {
		b.Run(name, func(b *testing.B) {
			c := cluster.Start(b, options)
			conn, pid := c.Connect(b), c.Nodes[0].Pid()
			time.Sleep(5 * time.Second)
			_, empty := usage(b, pid)
			for i := range 50 {
				conn.SQL(fmt.Sprintf(`CREATE TABLE t%d (k BIGINT, at TIMESTAMP, WATERMARK FOR at) WITH ('connector' = 'grpc', 'key' = 'k');
CREATE STREAMING TABLE s%[1]d WITH ('connector' = 'grpc') AS SELECT k, COUNT(*) AS n FROM t%[1]d GROUP BY k, TUMBLE('1 minute')`, i))
				conn.Submit(fmt.Sprint("t", i), `{"k": 1, "at": "2024-03-01T10:00:00"}`)
			}
			time.Sleep(15 * time.Second) // Until the splits are idle.
			cpuBefore, _ := usage(b, pid)
			diskBefore, _ := diskUse(c.Dir)
			time.Sleep(time.Minute)
			cpu, resident := usage(b, pid)
			disk, _ := diskUse(c.Dir)
			b.ReportMetric(empty, "empty-MiB")
			b.ReportMetric(resident, "MiB")
			b.ReportMetric((cpu-cpuBefore)/60*100, "%core")
			b.ReportMetric((disk-diskBefore)*1024, "disk-growth-KiB")
		})
	}
}

// BenchmarkEpochs commits 100,000 epochs of a log, with a pipeline behind it, and gives the sizes at half way and at the end.
func BenchmarkEpochs(b *testing.B) {
	c := cluster.Start(b, cluster.Options{Alone: true})
	conn := c.Connect(b)
	conn.SQL(`CREATE TABLE t (k BIGINT, at TIMESTAMP, WATERMARK FOR at) WITH ('connector' = 'grpc', 'key' = 'k', 'retention' = '2 seconds', 'timestamp.unit' = 's');
CREATE STREAMING TABLE s WITH ('connector' = 'grpc', 'retention' = '2 seconds', 'checkpoint.interval' = '2 ms') AS
SELECT k, COUNT(*) AS n FROM t GROUP BY k, TUMBLE('10 minutes')`)
	for half, name := range strings.Fields("half end") {
		for i := half * 50_000; i < (half+1)*50_000; i++ {
			conn.Submit("t", fmt.Sprintf(`{"k": %d, "at": %d}`, i%300, i))
		}
		etcd, _ := diskUse(filepath.Join(c.Dir, "n1", "etcd"))
		store, objects := diskUse(c.Store)
		_, resident := usage(b, c.Nodes[0].Pid())
		b.ReportMetric(etcd, name+"-etcd-MiB")
		b.ReportMetric(store, name+"-store-MiB")
		b.ReportMetric(objects, name+"-objects")
		b.ReportMetric(resident, name+"-MiB")
	}
	b.ReportMetric(c.Nodes[0].Metrics(b)[`weir_pipeline_checkpoint_seconds_count{pipeline="s"}`], "pipeline-epochs")
}
