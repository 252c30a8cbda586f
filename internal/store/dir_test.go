//go:build unix

package store_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestADirectoryThatIsMadeIsClosedToOtherUsers(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0))
	root := filepath.Join(t.TempDir(), "store")
	cluster := open(t, root).Sub("cluster")
	must(t, put(cluster, "marker", nil))
	must(t, put(cluster.Sub("pipeline"), "object", []byte("rows")))
	for _, dir := range []string{"cluster", "cluster/pipeline"} {
		info, err := os.Stat(filepath.Join(root, dir))
		if must(t, err); info.Mode().Perm() != 0o770 {
			t.Errorf("%s has the mode %v", dir, info.Mode())
		}
	}
}
