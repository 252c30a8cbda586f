//go:build linux

package cluster_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/weirstream/weir/test/internal/cluster"
	"github.com/weirstream/weir/test/internal/weir"
)

// BenchmarkPython is Submit and LoneSubmit from grpcio, through a router. $WEIR_TEST_PYTHON
// names an interpreter that has examples/clients/python/requirements.txt.
func BenchmarkPython(b *testing.B) {
	python, dir := os.Getenv("WEIR_TEST_PYTHON"), b.TempDir()
	if python == "" {
		cluster.Missing(b, "WEIR_TEST_PYTHON is not set")
	}
	run := func(args ...string) string {
		command := exec.CommandContext(b.Context(), python, args...)
		command.Dir, command.Stderr = weir.Root(b), os.Stderr
		command.Env = append(os.Environ(), "PYTHONPATH="+dir, "no_grpc_proxy=127.0.0.1")
		printed, err := command.Output()
		cluster.Must(b, err)
		return string(printed)
	}
	var rows []byte
	for id := range 10_000 {
		rows = append(rows, click(id)...)
	}
	cluster.Must(b, os.WriteFile(filepath.Join(dir, "rows"), rows, 0o666))
	run("-m", "grpc_tools.protoc", "-I", "proto", "--python_out="+dir, "--grpc_python_out="+dir, "weir/v1/weir.proto")

	c := cluster.Start(b, cluster.Options{Nodes: 3, Router: true})
	c.Connect(b).SQL(clicks)
	var rate, median float64
	_, err := fmt.Sscan(run("test/bench/cluster/submit.py", c.Router.Listen(), filepath.Join(dir, "rows")), &rate, &median)
	cluster.Must(b, err)
	b.ReportMetric(rate, "rows/s")
	b.ReportMetric(median, "p50-ms")
}
