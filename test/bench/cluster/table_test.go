//go:build linux

package cluster_test

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/prometheus/procfs"

	"github.com/weirstream/weir/test/internal/cluster"
)

// BenchmarkLargeTable loads a table of five times a node's --memory, reads it, and moves it
// to a second node while a client reads and writes.
func BenchmarkLargeTable(b *testing.B) {
	const memory, rowBytes = 256 * mib, 250
	const rows = 5 * memory / rowBytes
	c := cluster.Start(b, cluster.Options{Nodes: 1, Router: true, Flags: []string{"--memory", fmt.Sprint(memory)}})
	ctx, conn := b.Context(), c.Connect(b)
	pg, err := pgx.Connect(ctx, c.Router.PGURL())
	cluster.Must(b, err)
	conn.SQL("CREATE TABLE big (id BIGINT PRIMARY KEY, n BIGINT, body VARCHAR)")
	timed := func(unit string, do func()) {
		start := time.Now()
		do()
		b.ReportMetric(time.Since(start).Seconds(), unit)
	}
	count := func() {
		var got int
		if cluster.Must(b, pg.QueryRow(ctx, "SELECT count(*) FROM big WHERE length(body) > 0").Scan(&got)); got != rows {
			b.Fatalf("there are %d rows of %d", got, rows)
		}
	}
	timed("load-s", func() {
		_, err := pg.CopyFrom(ctx, pgx.Identifier{"big"}, []string{"id", "n", "body"}, pgx.CopyFromSlice(rows, func(i int) ([]any, error) {
			return []any{i, 0, fmt.Sprintf("%0*d", rowBytes, i)}, nil
		}))
		cluster.Must(b, err)
	})
	timed("scan-s", count)

	var times []time.Duration
	var client sync.WaitGroup
	var moved atomic.Bool
	client.Go(func() {
		for !moved.Load() && !b.Failed() {
			start := time.Now()
			if tag, err := pg.Exec(ctx, "UPDATE big SET n = n + 1 WHERE id = $1", rand.IntN(rows)); err != nil || tag.RowsAffected() != 1 {
				b.Error(tag, err)
			}
			times = append(times, time.Since(start))
		}
	})
	timed("move-s", func() {
		c.AddNode()
		c.Router.Command(b, "drain", "n1").Run().WantSuccess()
	})
	moved.Store(true)
	client.Wait()
	b.ReportMetric(percentile(times, 50), "median-ms")
	b.ReportMetric(percentile(times, 100), "slowest-ms")
	var sum int
	if cluster.Must(b, pg.QueryRow(ctx, "SELECT sum(n) FROM big").Scan(&sum)); sum != len(times) {
		b.Errorf("%d updates have added %d", len(times), sum)
	}
	count()
	for _, s := range c.Servers() {
		process, err := procfs.NewProc(s.Pid())
		cluster.Must(b, err)
		status, err := process.NewStatus()
		cluster.Must(b, err)
		b.ReportMetric(float64(status.VmHWM)/mib, s.Name+"-peak-MiB")
	}
}
