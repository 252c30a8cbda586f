// Package test holds the checks that cross packages.
package test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/weirstream/weir/"

// layers gives each top folder its height. A package imports only from its own
// folder and from lower ones.
var layers = map[string]int{
	"proto": 0, "partition": 0, "internal": 1, "flowengine": 2, "rebalance": 3, "router": 4, "node": 5, "cmd": 6,
	"examples": 7, "test": 7,
}

// list returns, for each of the module's packages, a list that go list has of it.
func list(t *testing.T, field string) map[string][]string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	lists := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		words := strings.Fields(line)
		lists[words[0]] = words[1:]
	}
	return lists
}

func folder(pkg string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(pkg, module), "/")
	return name
}

func TestImportsPointOneWay(t *testing.T) {
	for pkg, imports := range list(t, "Imports") {
		height, known := layers[folder(pkg)]
		if !known {
			t.Errorf("%s is in no folder of the layout", pkg)
		}
		for _, imported := range imports {
			if strings.HasPrefix(imported, module) && folder(imported) != folder(pkg) && layers[folder(imported)] >= height {
				t.Errorf("%s imports %s, which is not below it", pkg, imported)
			}
		}
	}
}

func TestPartitionIsPure(t *testing.T) {
	for _, imported := range list(t, "Imports")[module+"partition"] {
		if slices.Contains([]string{"io", "net", "os", "sync", "time"}, imported) {
			t.Errorf("partition imports %s", imported)
		}
	}
}

func TestTheClientNeedsNoEtcd(t *testing.T) {
	dependencies := list(t, "Deps")[module+"router/client"]
	if len(dependencies) == 0 {
		t.Fatal("there is no router/client")
	}
	for _, dependency := range dependencies {
		if strings.HasPrefix(dependency, "go.etcd.io/") {
			t.Errorf("router/client depends on %s", dependency)
		}
	}
}
