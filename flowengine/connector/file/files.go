package file

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/weirstream/weir/internal/disk"
	"github.com/weirstream/weir/internal/store"
)

// Files is the files that SQL may reach. The zero Files is all that the process can,
// by paths from its working directory.
type Files struct {
	root *os.Root
	none bool
	s3   *grants
}

// None returns no files at all.
func None() Files { return Files{none: true} }

// Under returns the files below a root, by paths from there. No path leads out of it,
// by .. or by a symbolic link. The root must have been opened by its absolute path.
func Under(root *os.Root) Files { return Files{root: root} }

// IsNone reports whether no file on a disk may be reached.
func (f Files) IsNone() bool { return f.none }

// onCluster tells the files of a node from those of weir run.
func (f Files) onCluster() bool { return f != Files{} }

// Abs returns the absolute form of a path, or "" for "". That of one in S3 is only to compare.
func (f Files) Abs(path string) string {
	if path == "" {
		return ""
	}
	if store.IsS3(path) {
		return filepath.Join("/\x00s3", path[len(s3Scheme):])
	}
	if f.root != nil && !filepath.IsAbs(path) {
		return filepath.Join(f.root.Name(), path)
	}
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// inRoot returns a path as the root takes it.
func (f Files) inRoot(path string) string {
	if local, err := filepath.Rel(f.root.Name(), path); err == nil {
		return local
	}
	return path
}

// Check says why a path may not be used, if it leads outside.
func (f Files) Check(path string) error {
	if store.IsS3(path) && f.onCluster() {
		_, err := f.grantFor(path)
		return err
	}
	if f.none {
		return fmt.Errorf("SQL may reach no files on this cluster, and so not %q: start the nodes with --files DIR", path)
	} else if f.root == nil {
		return nil
	}
	// The root's own error, which has no name, is what Stat gives for "..".
	_, outside := f.root.Stat("..")
	if _, err := f.stat(path); !filepath.IsLocal(f.inRoot(path)) || errors.Is(err, errors.Unwrap(outside)) {
		return fmt.Errorf("the path %q leads outside the --files directory", path)
	}
	return nil
}

// explain returns Check's reason for a failure, if it has one: the root's does not say what it is.
func (f Files) explain(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return cmp.Or(f.Check(failed.Path), err)
	}
	return err
}

func (f Files) stat(path string) (fs.FileInfo, error) {
	if f.root == nil {
		return os.Stat(path)
	}
	return f.root.Stat(f.inRoot(path))
}

func (f Files) lstat(path string) (fs.FileInfo, error) {
	if f.root == nil {
		return os.Lstat(path)
	}
	return f.root.Lstat(f.inRoot(path))
}

func (f Files) open(path string, flag int) (*os.File, error) {
	if f.none {
		return nil, cmp.Or(f.Check(path), fs.ErrNotExist)
	} else if f.root == nil {
		return os.OpenFile(path, flag, 0o666)
	}
	return f.root.OpenFile(f.inRoot(path), flag, 0o666)
}

// maxSmall is the size of the largest file that ReadSmall reads.
const maxSmall = 4 << 20

// ReadSmall returns the start of a file, which is all of one such as a certificate.
func (f Files) ReadSmall(path string) ([]byte, error) {
	file, err := f.open(path, os.O_RDONLY)
	if err != nil {
		return nil, f.explain(err)
	}
	data, err := io.ReadAll(io.LimitReader(file, maxSmall))
	return data, errors.Join(err, file.Close())
}

func (f Files) rename(from, to string) error {
	if f.root == nil {
		return os.Rename(from, to)
	}
	return f.root.Rename(f.inRoot(from), f.inRoot(to))
}

func (f Files) remove(path string) error {
	if f.root == nil {
		return os.Remove(path)
	}
	return f.root.Remove(f.inRoot(path))
}

func (f Files) glob(pattern string) ([]string, error) {
	if f.root == nil {
		return doublestar.FilepathGlob(pattern, doublestar.WithFailOnIOErrors())
	}
	matches, err := doublestar.Glob(f.root.FS(), filepath.ToSlash(filepath.Clean(f.inRoot(pattern))), doublestar.WithFailOnIOErrors())
	for i := range matches {
		if matches[i] = filepath.FromSlash(matches[i]); filepath.IsAbs(pattern) {
			matches[i] = f.Abs(matches[i])
		}
	}
	return matches, err
}

// makeDir creates a directory and its parents, durably.
func (f Files) makeDir(dir string) error {
	if f.root == nil {
		return disk.MakeDir(dir)
	}
	dir = filepath.Clean(f.inRoot(dir))
	err := f.root.MkdirAll(dir, 0o777)
	for ; err == nil && dir != "."; dir = filepath.Dir(dir) {
		err = disk.SyncDir(f.Abs(filepath.Dir(dir)))
	}
	return err
}

// names returns those in a directory, sorted.
func (f Files) names(dir string) (names []string, err error) {
	var entries []fs.DirEntry
	if f.root == nil {
		entries, err = os.ReadDir(dir)
	} else {
		entries, err = fs.ReadDir(f.root.FS(), filepath.ToSlash(filepath.Clean(f.inRoot(dir))))
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}
