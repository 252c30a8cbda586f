// Package disk makes changes to a local file system survive a power cut. A file
// counts only once both it and the directory that names it have been synced.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// SyncDir makes the names in a directory durable.
func SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // Windows cannot sync a directory, and journals its names.
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// MakeDir creates a directory and its parents, durably.
func MakeDir(dir string) error { return makeDir(dir, 0o777) }

// MakePrivateDir is MakeDir for one that only its owner and group may enter.
func MakePrivateDir(dir string) error { return makeDir(dir, 0o770) }

func makeDir(dir string, mode fs.FileMode) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return os.MkdirAll(dir, mode)
	}
	parent := filepath.Dir(filepath.Clean(dir))
	if err := MakeDir(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, mode); err != nil {
		return err
	}
	return SyncDir(parent)
}

// Finish makes a new file durable under its name, and closes it.
func Finish(f *os.File) error {
	if err := errors.Join(f.Sync(), f.Close()); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(f.Name()))
}

// Replace gives path new contents. After a crash it has all of them or the old ones.
func Replace(path string, data []byte) error { return ReplaceAs(path, data, 0o666) }

// ReplaceAs is Replace for a file with some permissions.
func ReplaceAs(path string, data []byte, mode fs.FileMode) error {
	f, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	return Fill(f, path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Fill writes a new file, which then durably takes the place of path. After a failure it is removed.
func Fill(f *os.File, path string, write func(io.Writer) error) error {
	err := write(f)
	if err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return SyncDir(filepath.Dir(path))
}
