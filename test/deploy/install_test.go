//go:build unix

package deploy_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"

	"github.com/weirstream/weir/test/internal/cluster"
	"github.com/weirstream/weir/test/internal/weir"
)

const modulePath = "github.com/weirstream/weir"

// published returns a copy of the module as a proxy would serve it, which leaves out links and nested modules.
func published(t *testing.T) string {
	version, dir := module.Version{Path: modulePath, Version: "v0.1.0"}, t.TempDir()
	archive, err := os.Create(filepath.Join(t.TempDir(), "weir.zip"))
	must(t, err)
	must(t, zip.CreateFromDir(archive, version, weir.Root(t)))
	must(t, archive.Close())
	must(t, zip.Unzip(dir, version, archive.Name()))
	return dir
}

// With -trimpath in GOFLAGS, as in CI, the copy's packages are in the build cache already.
func TestInstallFromACopy(t *testing.T) {
	t.Parallel()
	source, bin, outside := published(t), t.TempDir(), t.TempDir()
	goMod, err := modfile.Parse("go.mod", []byte(read(t, filepath.Join(source, "go.mod"))), nil)
	must(t, err)
	if len(goMod.Replace)+len(goMod.Exclude) > 0 {
		t.Error("go install refuses a module whose go.mod has replace or exclude")
	}
	goIn := func(dir string, args ...string) {
		command := tool(t, "go", args...)
		command.Dir, command.Env = dir, append(os.Environ(), "GOBIN="+bin, "CGO_ENABLED=0")
		output(t, command)
	}
	goIn(source, "install", "./cmd/weir")

	header := fmt.Sprintf("module example.com/outside\ngo %s\n", goMod.Go.Version)
	write(t, outside, "main.go", read(t, "testdata/outside/main.go"))
	write(t, outside, "go.sum", read(t, filepath.Join(source, "go.sum")))
	write(t, outside, "go.mod", header+fmt.Sprintf("require %s v0.1.0\nreplace %[1]s => %q\n", modulePath, source))
	goIn(outside, "list", "-mod=mod", "-deps")
	// As a dependency, Weir would be compiled again. In a workspace it is not.
	write(t, outside, "go.mod", header)
	goIn(outside, "work", "init", ".", source)
	goIn(outside, "install", ".")
	must(t, os.RemoveAll(source))

	address := cluster.UnusedAddress(t)
	demo := weir.Command(t, t.TempDir(), "demo", "--rate", "500", "--listen", address)
	demo.Cmd.Path = filepath.Join(bin, "weir")
	demo.Start().Until(func() bool { return strings.Contains(demo.Stdout.String(), "impressions") })
	if got := output(t, tool(t, filepath.Join(bin, "outside"), address)); got != "[N1 N2 N3]\n" {
		t.Errorf("a program outside the module printed %q", got)
	}
	demo.Signal(syscall.SIGTERM).WantSuccess("The demo has ended")
}
