package node

import (
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

const (
	temporaryPrefix = "weir-run-"
	// temporaryMark is a file that tells such a directory from a user's. It is made once the directory is locked.
	temporaryMark = "temporary"
)

// temporaryDataDir makes and locks one, and deletes those of runs that were killed.
func temporaryDataDir() (dataDir, *flock.Flock, error) {
	marks, _ := filepath.Glob(filepath.Join(os.TempDir(), temporaryPrefix+"*", temporaryMark)) // Tidying up must not stop a run.
	for _, mark := range marks {
		left := flock.New(filepath.Join(filepath.Dir(mark), "lock"), flock.SetFlag(os.O_RDONLY))
		if dead, _ := left.TryLock(); dead {
			_, _ = left.Close(), os.RemoveAll(filepath.Dir(mark)) // The next run tries again.
		}
	}
	dir, err := os.MkdirTemp("", temporaryPrefix)
	if err != nil {
		return "", nil, err
	}
	lock, err := dataDir(dir).lock()
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, temporaryMark), nil, 0o600)
	}
	return dataDir(dir), lock, err
}
