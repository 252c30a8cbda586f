package node

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyAKilledRunsTemporaryDirectoryIsDeleted(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	users := dataDir(filepath.Join(os.TempDir(), temporaryPrefix+"mine"))
	usersLock, err1 := users.lock()
	live, liveLock, err2 := temporaryDataDir()
	killed, killedLock, err3 := temporaryDataDir()
	if err := errors.Join(err1, err2, err3); err != nil {
		t.Fatal(err)
	}
	closed := errors.Join(usersLock.Close(), killedLock.Close())
	_, nextLock, err := temporaryDataDir()
	if err := errors.Join(closed, err, liveLock.Close(), nextLock.Close()); err != nil {
		t.Fatal(err)
	}
	for dir, stays := range map[dataDir]bool{users: true, live: true, killed: false} {
		if _, err := os.Stat(string(dir)); (err == nil) != stays {
			t.Errorf("%s: %v", dir, err)
		}
	}
}
