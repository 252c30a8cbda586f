//go:build unix

// Package deploy_test checks deploy/, and that Weir can be installed, as far as can be
// with no container engine. Containers are processes on loopback.
package deploy_test

import (
	"encoding/json/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.etcd.io/etcd/server/v3/etcdmain"

	"github.com/weirstream/weir/test/internal/cluster"
	"github.com/weirstream/weir/test/internal/weir"
)

var must = cluster.Must

// TestMain is also etcd, in the version that the images have, when it is run by that name.
func TestMain(m *testing.M) {
	if os.Args[0] == "etcd" {
		etcdmain.Main(os.Args)
		return
	}
	weir.Main(m)
}

// inRepository returns the whole path of a file.
func inRepository(t *testing.T, path string) string {
	t.Helper()
	return filepath.Join(weir.Root(t), path)
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

// write returns the path that it wrote.
func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// decode matches names whatever their case and underscores, so that fields need no tags.
func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	must(t, json.Unmarshal([]byte(text), &value, json.MatchCaseInsensitiveNames(true)))
	return value
}

func tool(t *testing.T, name string, args ...string) *exec.Cmd {
	t.Helper()
	return exec.CommandContext(t.Context(), cluster.Program(t, name), args...)
}

// output runs a command that must succeed.
func output(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	var complaints strings.Builder
	command.Stderr = &complaints
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", command, err, out, &complaints)
	}
	return string(out)
}
