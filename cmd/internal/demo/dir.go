package demo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// Dir has all of a demo's files. Two locks in it tie the processes together, whoever
// started them and however they end, since the system frees the locks of the dead.
type Dir string

const (
	dirPrefix = "weir-demo-"
	// demoLock is held by the demo. Every server waits for it, and ends on getting it.
	demoLock = "demo.lock"
	// nodesLock is shared by the nodes. Whoever removes the directory takes it first, since a node's next write would bring the directory back.
	nodesLock = "nodes.lock"
	// etcdFile has etcd's address.
	etcdFile = "etcd.address"
	// nodesLimit is how long removal waits for a node that does not end, such as a paused one.
	nodesLimit = 5 * time.Second
)

func (d Dir) path(name string) string { return filepath.Join(string(d), name) }

// lock returns one of the locks, whose file must exist.
func (d Dir) lock(name string) *flock.Flock {
	return flock.New(d.path(name), flock.SetFlag(os.O_RDWR))
}

// makeDir returns a new directory, and its demoLock.
func makeDir() (Dir, *flock.Flock, error) {
	path, err := filepath.Abs(os.TempDir())
	if err == nil {
		path, err = os.MkdirTemp(path, dirPrefix)
	}
	if err != nil {
		return "", nil, fmt.Errorf("cannot make the demo's directory: %w\n  Set TMPDIR to a directory that you can write to", err)
	}
	// The lock gets its name once it is held, or another demo could take this one for ended.
	d := Dir(path)
	running := flock.New(d.path("new.lock"))
	if err := errors.Join(running.Lock(), os.WriteFile(d.path(nodesLock), nil, 0o600), os.Rename(running.Path(), d.path(demoLock))); err != nil {
		return "", nil, errors.Join(err, running.Close(), os.RemoveAll(path))
	}
	return d, running, nil
}

// ended reports whether d is a demo's directory, and that demo no longer runs.
func (d Dir) ended() bool {
	lock := d.lock(demoLock)
	free, _ := lock.TryRLock() // What cannot be locked is not known to have ended.
	return lock.Close() == nil && free
}

// remove deletes the directory of a demo that has ended, once its nodes have too.
func (d Dir) remove() error {
	ctx, cancel := context.WithTimeout(context.Background(), nodesLimit)
	defer cancel()
	nodes := d.lock(nodesLock)
	_, _ = nodes.TryLockContext(ctx, pollPace) // It goes in any case.
	return errors.Join(os.RemoveAll(string(d)), nodes.Close())
}

// sweep removes what this user's demos have left, by being killed along with their routers.
func sweep() {
	entries, _ := os.ReadDir(os.TempDir()) // makeDir tells of a bad TMPDIR.
	for _, entry := range entries {
		d := Dir(filepath.Join(os.TempDir(), entry.Name()))
		if entry.IsDir() && strings.HasPrefix(entry.Name(), dirPrefix) && isMine(entry) && d.ended() {
			_ = d.remove() // It is no reason not to start.
		}
	}
}

func isMine(entry os.DirEntry) bool {
	info, err := entry.Info()
	if err != nil {
		return false
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Getuid()
}
