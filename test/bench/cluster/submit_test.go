//go:build linux

package cluster_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirstream/weir/router/client"
	"github.com/weirstream/weir/test/internal/cluster"
)

const (
	rowBytes = 130
	clicks   = `CREATE TABLE clicks (id BIGINT, user_id VARCHAR, ad BIGINT, page VARCHAR, at TIMESTAMP)
WITH ('connector' = 'grpc', 'key' = 'user_id')`
)

// click returns a row of rowBytes, with its newline.
func click(id int) string {
	start := fmt.Sprintf(`{"id":%d,"user_id":"user-%d","ad":%d,"at":"2024-03-01T10:%02d:%02d.%03d","page":"/`,
		id, rand.N(1_000_000), rand.N(10_000), rand.N(60), rand.N(60), rand.N(1000))
	return start + strings.Repeat("p", rowBytes-len(start)-3) + "\"}\n"
}

// BenchmarkSubmit counts the rows that four Go writers have had acknowledged in ten seconds.
func BenchmarkSubmit(b *testing.B) {
	var rows []byte
	for id := range 20_000 {
		rows = append(rows, click(id)...)
	}
	onEachStore(b, func(b *testing.B, options cluster.Options) {
		c := cluster.Start(b, options)
		for _, way := range []string{"router", "direct"} {
			conn := c.Connect(b)
			conn.SQL("DROP TABLE IF EXISTS clicks; " + clicks)
			server, err := client.Dial(c.Router.Listen(), client.Options{ThroughServer: way == "router"})
			cluster.Must(b, err)
			var stored atomic.Uint64
			var writers sync.WaitGroup
			start := time.Now()
			for range 4 {
				w, err := server.NewWriter(b.Context(), "clicks", client.WriterOptions{})
				cluster.Must(b, err)
				writers.Go(func() {
					for time.Since(start) < 10*time.Second {
						if w.Write(b.Context(), rows) != nil {
							break // Close has the error.
						}
					}
					result, err := w.Close(b.Context())
					if stored.Add(result.Stored); err != nil {
						b.Error(err)
					}
				})
			}
			writers.Wait()
			b.ReportMetric(float64(stored.Load())/time.Since(start).Seconds(), way+"-rows/s")
			cluster.Must(b, server.Close())

			var kept int64
			for _, partition := range conn.Rows("SHOW PARTITIONS FROM clicks") {
				kept += partition.Int("next_offset")
			}
			if kept != int64(stored.Load()) {
				b.Errorf("%d rows were acknowledged, and the table has %d", stored.Load(), kept)
			}
		}
	})
}

// BenchmarkLoneSubmit times 2,000 submits of one row through a router, one after another.
func BenchmarkLoneSubmit(b *testing.B) {
	onEachStore(b, func(b *testing.B, options cluster.Options) {
		conn := cluster.Start(b, options).Connect(b)
		conn.SQL(clicks)
		var times []time.Duration
		for id := range 2000 {
			row, start := strings.TrimSpace(click(id)), time.Now()
			conn.Submit("clicks", row)
			times = append(times, time.Since(start))
		}
		b.ReportMetric(percentile(times, 50), "p50-ms")
		b.ReportMetric(percentile(times, 99), "p99-ms")
	})
}
