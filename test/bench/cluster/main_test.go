//go:build linux

// Package cluster_test has the benchmarks of a cluster of real processes. Each measures
// for a set time, so run them alone, with:
//
//	go test ./test/bench/cluster -bench . -benchtime 1x -timeout 1h
package cluster_test

import (
	"io/fs"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/weirstream/weir/internal/store/s3test"
	"github.com/weirstream/weir/test/internal/cluster"
	"github.com/weirstream/weir/test/internal/weir"
)

const mib = 1 << 20

func TestMain(m *testing.M) { weir.Main(m) }

// onEachStore runs a benchmark with a directory for a store, and with S3.
func onEachStore(b *testing.B, run func(*testing.B, cluster.Options)) {
	options := cluster.Options{Nodes: 3, Router: true}
	b.Run("directory", func(b *testing.B) { run(b, options) })
	b.Run("S3", func(b *testing.B) {
		s3 := s3test.Start(b)
		options.Store, options.Env = s3.Location("bench"), s3.Env()
		run(b, options)
	})
}

// usage returns a process's CPU seconds so far, and its resident MiB.
func usage(b *testing.B, pid int) (cpu, resident float64) {
	process, err := procfs.NewProc(pid)
	cluster.Must(b, err)
	stat, err := process.Stat()
	cluster.Must(b, err)
	return stat.CPUTime(), float64(stat.ResidentMemory()) / mib
}

// diskUse returns the MiB that a directory takes, and its number of files.
func diskUse(dir string) (size, files float64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error { // Files come and go.
		if err == nil && !info.IsDir() {
			size, files = size+float64(info.Sys().(*syscall.Stat_t).Blocks)*512/mib, files+1
		}
		return nil
	})
	return size, files
}

// percentile returns one of some times, in milliseconds.
func percentile(times []time.Duration, p float64) float64 {
	sorted := slices.Sorted(slices.Values(times))
	return sorted[int(p/100*float64(len(sorted)-1))].Seconds() * 1000
}
