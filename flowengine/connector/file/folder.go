package file

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/weirstream/weir/internal/disk"
)

// folder is where a sink's files are: a directory, or a prefix in S3.
type folder interface {
	// names lists what is there, which is nothing if the folder is not.
	names() ([]string, error)
	// claim makes the folder, and keeps other runs out where it can, until release.
	claim() (locked bool, _ error)
	release() error
	// discard deletes the staged files whose names are picked.
	discard(picked func(name string) bool) error
	create(name string) (part, error)
	// publish shows staged files. It may be called again.
	publish(receipts [][]byte) error
}

// part is a file that is being staged.
type part interface {
	io.Writer
	// finish makes it durable, and returns a receipt whose first line is its name.
	finish() (receipt []byte, err error)
	abandon() error
}

const (
	stagedSuffix = ".staged"
	lockName     = ".weir.lock"
)

func stagedName(name string) string { return "." + name + stagedSuffix }

// directory is a folder in which a file is staged under another name.
type directory struct {
	within Files
	dir    string
	lock   *flock.Flock
}

func (d *directory) names() ([]string, error) {
	names, err := d.within.names(d.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the sink's 'path' must be a directory: %w", err)
	}
	return names, nil
}

func (d *directory) claim() (locked bool, _ error) {
	// A cluster's catalog keeps its sinks apart, and a lock would let a paused leader shut its successor out.
	if err := d.within.makeDir(d.dir); err != nil || d.within.onCluster() {
		return false, err
	}
	d.lock = flock.New(filepath.Join(d.dir, lockName))
	if locked, err := d.lock.TryLock(); err != nil || locked {
		return locked, err
	}
	return false, fmt.Errorf("another run is writing to the sink directory %s: wait for it, or choose another 'path'", d.dir)
}

func (d *directory) release() error {
	if d.lock == nil {
		return nil
	}
	return d.lock.Close()
}

func (d *directory) discard(picked func(name string) bool) error {
	names, err := d.within.names(d.dir)
	for _, staged := range names {
		if name := strings.TrimSuffix(strings.TrimPrefix(staged, "."), stagedSuffix); staged == stagedName(name) && picked(name) {
			err = errors.Join(err, d.remove(name))
		}
	}
	return err
}

// remove removes a staged file, unless its worker or a later attempt already has.
func (d *directory) remove(name string) error {
	if err := d.within.remove(filepath.Join(d.dir, stagedName(name))); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (d *directory) create(name string) (part, error) {
	file, err := d.within.open(filepath.Join(d.dir, stagedName(name)), os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	return &stagedFile{File: file, in: d, name: name}, err
}

func (d *directory) publish(receipts [][]byte) error {
	for _, receipt := range receipts {
		name := string(receipt)
		// A staged file that is not there was renamed before a crash, and its reader
		// may have taken it away since.
		err := d.within.rename(filepath.Join(d.dir, stagedName(name)), filepath.Join(d.dir, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return disk.SyncDir(d.within.Abs(d.dir))
}

type stagedFile struct {
	*os.File
	in   *directory
	name string
	// waiting counts the bytes that the disk has not been told of.
	waiting int
}

// writebackBytes lets the disk work while rows are being made, and not only once their epoch has ended.
const writebackBytes = 8 << 20

func (f *stagedFile) Write(p []byte) (int, error) {
	if f.waiting += len(p); f.waiting >= writebackBytes {
		f.waiting = 0
		disk.StartWriteback(f.File)
	}
	return f.File.Write(p)
}

func (f *stagedFile) finish() ([]byte, error) { return []byte(f.name), disk.Finish(f.File) }

func (f *stagedFile) abandon() error {
	_ = f.Close() // Its rows are being thrown away, and it may be closed already.
	return f.in.remove(f.name)
}
