package store

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/weirstream/weir/internal/disk"
)

// Dir is a Tree in a local directory, which the first Create makes.
type Dir string

// Create implements Store.
func (d Dir) Create(name string) (io.WriteCloser, error) {
	if err := disk.MakePrivateDir(string(d)); err != nil {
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
	return openFile{f}, nil
}

type openFile struct{ *os.File }

func (f openFile) Size() (int64, error) { return f.Seek(0, io.SeekEnd) }

// List implements Store.
func (d Dir) List() ([]string, error) { return d.entries(false) }

// Subs implements Tree.
func (d Dir) Subs() ([]string, error) { return d.entries(true) }

func (d Dir) entries(directories bool) (names []string, err error) {
	entries, err := os.ReadDir(string(d))
	for _, entry := range entries {
		if entry.IsDir() == directories {
			names = append(names, entry.Name())
		}
	}
	return names, unlessMissing(err)
}

// Sub implements Tree.
func (d Dir) Sub(name string) Tree { return Dir(d.path(name)) }

// Clear implements Tree.
func (d Dir) Clear() error { return os.RemoveAll(string(d)) }

// Delete implements Store.
func (d Dir) Delete(name string) error { return unlessMissing(os.Remove(d.path(name))) }

func (d Dir) path(name string) string { return filepath.Join(string(d), name) }

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
