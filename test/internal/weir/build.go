// Package weir builds the weir binary for tests, and starts, watches and stops it.
// It knows nothing of what the binary's commands do.
package weir

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

var race = flag.Bool("weir.race", false, "build the weir binary with the race detector")

// binaryDir is set while Main runs.
var binaryDir string

// Main runs a package's tests, and then deletes the binary, unless $WEIR_TEST_BINARIES names
// a directory to keep it in. TestMain must call it.
func Main(m *testing.M) {
	if binaryDir = os.Getenv("WEIR_TEST_BINARIES"); binaryDir == "" {
		var err error
		if binaryDir, err = os.MkdirTemp("", "weir-binary-"); err != nil {
			panic(err)
		}
		defer func() { _ = os.RemoveAll(binaryDir) }() // The tests' verdict stands either way.
	}
	// Packages of real processes take turns. Side by side they starve each other past any deadline.
	turn := flock.New(filepath.Join(os.TempDir(), fmt.Sprintf("weir-tests-%d.lock", os.Getuid())))
	if err := turn.Lock(); err != nil {
		panic(err)
	}
	defer func() { _ = turn.Close() }() // So does the end of the process.
	m.Run()
}

// Root returns the repository's directory.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := root()
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// Binary returns the path of the binary, which the first call builds.
func Binary(t testing.TB) string {
	t.Helper()
	return BinaryOf(t, "cmd/weir")
}

// BinaryOf is Binary for the main package in a folder of the repository, which calls cmd.Main.
func BinaryOf(t testing.TB, folder string) string {
	t.Helper()
	if binaryDir == "" {
		t.Fatal("this package needs: func TestMain(m *testing.M) { weir.Main(m) }")
	}
	builds.Lock()
	if builds.byFolder[folder] == nil {
		builds.byFolder[folder] = sync.OnceValues(func() (string, error) { return build(folder) })
	}
	once := builds.byFolder[folder]
	builds.Unlock()
	path, err := once()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var root = sync.OnceValues(func() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	return filepath.Dir(strings.TrimSpace(string(goMod))), err
})

var builds = struct {
	sync.Mutex
	byFolder map[string]func() (string, error)
}{byFolder: map[string]func() (string, error){}}

func build(folder string) (string, error) {
	dir, err := root()
	if err != nil {
		return "", err
	}
	path := filepath.Join(binaryDir, filepath.Base(folder))
	command := exec.Command("go", "build", "-buildvcs=false", fmt.Sprint("-race=", *race), "-o", path, "./"+folder)
	if command.Dir = dir; !*race {
		command.Env = append(os.Environ(), "CGO_ENABLED=0")
	}
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", folder, err, output)
	}
	return path, dependOnSources(dir)
}

// dependOnSources lists every directory, since go test reuses a result until something
// that the test itself has opened changes, and it does not see what the build opens.
func dependOnSources(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != dir && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return err
	})
}
