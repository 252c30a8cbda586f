//go:build unix

package cluster_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/weirstream/weir/test/internal/cluster"
	"github.com/weirstream/weir/test/internal/weir"
)

// pythonVariable names an interpreter that has examples/clients/python/requirements.txt.
const pythonVariable = "WEIR_TEST_PYTHON"

// run runs a program in the repository's root, and returns what it printed.
func run(t *testing.T, environment []string, program string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir, command.Env = weir.Root(t), append(os.Environ(), environment...)
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

func testGoExample(t *testing.T, c *cluster.Cluster) {
	output := run(t, []string{"CGO_ENABLED=0"}, "go", "run", "-buildvcs=false", "./examples/clients/go", c.Nodes[0].Listen())
	wantText(t, output, "stored 3 rows", `{"page":"/cart","ms":48}`)
}

func testPythonExample(t *testing.T, c *cluster.Cluster) {
	python, stubs := os.Getenv(pythonVariable), t.TempDir()
	if python == "" {
		cluster.Missing(t, pythonVariable+" does not name a Python that has examples/clients/python/requirements.txt")
	}
	run(t, nil, python, "-m", "grpc_tools.protoc", "-I", "proto", "--python_out="+stubs, "--grpc_python_out="+stubs, "weir/v1/weir.proto")
	output := run(t, []string{"PYTHONPATH=" + stubs, "no_grpc_proxy=127.0.0.1"}, python, "examples/clients/python/client.py", c.Nodes[1].Listen())
	wantText(t, output, "stored 3 rows", "sent again: 3 rows were there already", `{"page": "/cart", "ms": 48}`)
	wantEqual(t, "rows stored", len(c.Connect(t).Read("python_clicks", 3)), 3)
}

func testGrpcurlExample(t *testing.T, c *cluster.Cluster) {
	cluster.Program(t, "grpcurl")
	wantText(t, run(t, nil, "examples/clients/grpcurl.sh", c.Nodes[2].Listen()), `"stored": "2"`)
	wantEqual(t, "rows stored", len(c.Connect(t).Read("grpcurl_clicks", 2)), 2)
}
