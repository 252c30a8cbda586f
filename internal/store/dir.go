package store

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/weirstream/weir/internal/disk"
)

// Dir is a Store in a local directory, which the first Create makes.
type Dir string

// Create implements Store.
func (d Dir) Create(name string) (io.WriteCloser, error) {
	if err := disk.MakeDir(string(d)); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(d.path(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	return durableFile{f}, nil
}

type durableFile struct{ *os.File }

func (f durableFile) Close() error { return disk.Finish(f.File) }

// Open implements Store.
func (d Dir) Open(name string) (Object, error) {
	f, err := os.Open(d.path(name))
	if err != nil {
		return nil, err
	}
	return f, nil
}

// List implements Store.
func (d Dir) List() ([]string, error) {
	entries, err := os.ReadDir(string(d))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, unlessMissing(err)
}

// Delete implements Store.
func (d Dir) Delete(name string) error { return unlessMissing(os.Remove(d.path(name))) }

func (d Dir) path(name string) string { return filepath.Join(string(d), name) }

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
