//go:build linux

package cluster_test

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/test/internal/cluster"
	"github.com/weirstream/weir/test/internal/weir"
)

const (
	// The views span five windows, in each of which a user has about twenty.
	viewRows, viewFiles, viewUsers = 10_000_000, 6, 100_000
	viewSpan                       = 5 * time.Minute
	viewRounds                     = 3

	countViews = `CREATE TABLE views (user_id VARCHAR, ms BIGINT, at TIMESTAMP, WATERMARK FOR at) WITH ('connector' = 'file', 'path' = '%s');
CREATE STREAMING TABLE per_user WITH ('connector' = 'file', 'path' = '%s') AS
SELECT TUMBLE('1 minute') AS minute, user_id, COUNT(*) AS views, SUM(ms) AS ms FROM views GROUP BY 1, user_id;`
)

// writeViews fills a new directory with rows, of which a share has one key.
func writeViews(b *testing.B, dir string, hot float64) {
	cluster.Must(b, os.Mkdir(dir, 0o777))
	random, start := rand.New(rand.NewPCG(1, 1)), time.Date(2024, 3, 1, 10, 0, 0, 0, time.UTC)
	const rows = viewRows / viewFiles
	for i := range viewFiles {
		file, err := os.Create(filepath.Join(dir, fmt.Sprintf("%d.json", i)))
		cluster.Must(b, err)
		w := bufio.NewWriter(file)
		for row := range time.Duration(rows) {
			user := random.IntN(viewUsers)
			if random.Float64() < hot {
				user = 0
			}
			at := start.Add(viewSpan / rows * row).Format("2006-01-02T15:04:05.000")
			_, _ = fmt.Fprintf(w, `{"user_id":"user-%06d","ms":%d,"at":"%s"}`+"\n", user, random.IntN(1000), at) // Flush tells.
		}
		cluster.Must(b, errors.Join(w.Flush(), file.Close()))
	}
}

// BenchmarkHotKey times one windowed aggregation over even keys, and with half of all rows
// on one key. The ratio of their speeds must be 0.8 or more. Each is the median of three runs.
func BenchmarkHotKey(b *testing.B) {
	const rows = viewRows / viewFiles * viewFiles
	files := b.TempDir()
	writeViews(b, filepath.Join(files, "even"), 0)
	writeViews(b, filepath.Join(files, "hot"), 0.5)

	compare := func(b *testing.B, run func(script string) time.Duration) {
		times := map[string][]time.Duration{}
		for _, keys := range slices.Repeat([]string{"even", "hot"}, viewRounds) {
			out := filepath.Join(files, "out")
			times[keys] = append(times[keys], run(fmt.Sprintf(countViews, filepath.Join(files, keys), out)))
			cluster.Must(b, os.RemoveAll(out))
		}
		even, hot := rows*1000/percentile(times["even"], 50), rows*1000/percentile(times["hot"], 50)
		b.ReportMetric(even, "even-rows/s")
		b.ReportMetric(hot, "hot-rows/s")
		b.ReportMetric(hot/even, "hot/even")
	}
	b.Run("run", func(b *testing.B) {
		compare(b, func(script string) time.Duration {
			dir := b.TempDir()
			cluster.Must(b, os.WriteFile(filepath.Join(dir, "job.sql"), []byte(script), 0o666))
			job, start := weir.Command(b, dir, "run", "job.sql"), time.Now()
			job.Run().WantSuccess()
			return time.Since(start)
		})
	})
	b.Run("three nodes", func(b *testing.B) {
		conn := cluster.Start(b, cluster.Options{Nodes: 3, Flags: []string{"--files", files}}).Connect(b)
		compare(b, func(script string) time.Duration {
			start := time.Now()
			conn.SQL(script)
			p := conn.Await("per_user", func(p *weirv1.Pipeline) bool { return p.Status == "finished" })
			took := time.Since(start)
			if p.RowsIn != rows || p.LateRows+p.BadRows+p.Restarts > 0 {
				b.Errorf("the pipeline ended as %v", p)
			}
			conn.SQL("DROP STREAMING TABLE per_user; DROP TABLE views")
			return took
		})
	})
}
