//go:build linux

package cluster_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/prometheus/procfs"

	"github.com/weirstream/weir/test/internal/cluster"
)

// BenchmarkBackup copies a node that has half of its rows in a stored table and half in a grpc table to a new one.
func BenchmarkBackup(b *testing.B) {
	for _, size := range []int{100 * mib, 1000 * mib} {
		b.Run(fmt.Sprint(size/mib, "MiB"), func(b *testing.B) { benchmarkBackup(b, size) })
	}
}

func benchmarkBackup(b *testing.B, size int) {
	const rowBytes, batchRows = 1024, 1024
	rows, body := size/2/rowBytes, strings.Repeat("x", rowBytes)
	old := cluster.Start(b, cluster.Options{Alone: true})
	conn := old.Connect(b)
	conn.SQL("CREATE TABLE kept (id BIGINT PRIMARY KEY, body VARCHAR); CREATE TABLE logged (body VARCHAR) WITH ('connector' = 'grpc')")
	pg, err := pgx.Connect(b.Context(), old.Nodes[0].PGURL())
	cluster.Must(b, err)
	_, err = pg.CopyFrom(b.Context(), pgx.Identifier{"kept"}, []string{"id", "body"}, pgx.CopyFromSlice(rows, func(i int) ([]any, error) { return []any{i, body}, nil }))
	cluster.Must(b, err)
	for range rows / batchRows {
		conn.Submit("logged", slices.Repeat([]string{`{"body":"` + body + `"}`}, batchRows)...)
	}
	// So that the node's peak is not that of the load.
	old.Stop()
	old.Start()

	path := filepath.Join(b.TempDir(), "weir.tar")
	run := func(s *cluster.Server, command string) {
		start := time.Now()
		p := s.Command(b, command, path).Run().WantSuccess()
		took := time.Since(start)
		file, err := os.Stat(path)
		cluster.Must(b, err)
		node, err := procfs.NewProc(s.Pid())
		cluster.Must(b, err)
		status, err := node.NewStatus()
		cluster.Must(b, err)
		b.ReportMetric(float64(file.Size())/mib/took.Seconds(), command+"-MiB/s")
		b.ReportMetric(float64(status.VmHWM)/mib, command+"-node-peak-MiB")
		b.ReportMetric(float64(p.Cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, command+"-client-peak-MiB")
	}
	run(old.Nodes[0], "backup")
	old.Kill()
	c := cluster.Start(b, cluster.Options{Alone: true})
	run(c.Nodes[0], "restore")
	start := time.Now()
	cluster.Eventually(b, func() error {
		got, err := c.Connect(b).Try("SELECT COUNT(*) AS n FROM kept")
		if want := fmt.Sprintf(`[{"n":%d}]`, rows); err == nil && fmt.Sprint(got) != want {
			b.Fatalf("got %v, want %s", got, want)
		}
		return err
	})
	b.ReportMetric(time.Since(start).Seconds(), "then-readable-s")
}
