package file

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/internal/disk"
)

// A finished file is part-INCARNATION-ATTEMPT-NUMBER-WORKER.EXTENSION, which says whose
// it is. Until it is published, it has a dot before that and stagedSuffix after.
const (
	partPrefix   = "part-"
	stagedSuffix = ".staged"
	lockName     = ".weir.lock"
)

// Sink writes a file for each thread and epoch into a directory.
type Sink struct {
	within         Files
	dir, extension string
	run            connector.Run
	lock           *flock.Flock

	mu       sync.Mutex
	files    int
	unsynced map[*os.File]string
}

// NewSink returns a sink whose files' names end in extension.
func NewSink(within Files, dir, extension string) *Sink {
	return &Sink{within: within, dir: dir, extension: extension, unsynced: map[*os.File]string{}}
}

// Check implements connector.Sink.
func (s *Sink) Check(last connector.Run) error {
	if err := s.within.Check(s.dir); err != nil {
		return err
	}
	names, err := s.within.names(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("the sink's 'path' must be a directory: %w", err)
	}
	for _, name := range names {
		attempt, ours := attemptOf(name, last.Incarnation)
		if !isData(name) || !ours && isOfPipeline(name, connector.PipelineOf(last.Incarnation)) {
			continue
		}
		if !ours && s.within.onCluster() {
			return fmt.Errorf("the sink directory %s already holds other output, such as %s, and adding to it could double rows. "+
				"Choose another 'path', or empty the directory", s.dir, name)
		} else if !ours {
			return fmt.Errorf("the sink directory %s already holds another run's output, such as %s, and adding to it could double rows. "+
				"Choose another 'path', empty the directory, or resume that run with its --data-dir", s.dir, name)
		}
		// An attempt is committed before it writes, so only an older copy of the checkpoints can be behind.
		if attempt > last.Attempt {
			checkpoints := "the data directory"
			if s.within.onCluster() {
				checkpoints = "the cluster's etcd"
			}
			return fmt.Errorf("the sink directory %s is ahead of %s, as if that had come from a backup, and going on would double rows. "+
				"Delete %s and the files whose names sort after it: their rows will be written again", s.dir, checkpoints, name)
		}
	}
	return nil
}

// Begin implements connector.Sink.
func (s *Sink) Begin(run connector.Run, committed [][]byte) error {
	if err := s.within.makeDir(s.dir); err != nil {
		return err
	}
	// A cluster's catalog keeps its sinks apart, and a lock would let a paused leader shut its successor out.
	if !s.within.onCluster() {
		s.lock = flock.New(filepath.Join(s.dir, lockName))
		if locked, err := s.lock.TryLock(); err != nil {
			return err
		} else if !locked {
			return fmt.Errorf("another run is writing to the sink directory %s: wait for it, or choose another 'path'", s.dir)
		}
	}
	if err := s.Check(run); err != nil {
		return err
	}
	names, err := s.within.names(s.dir)
	for _, staged := range names {
		name := strings.TrimSuffix(strings.TrimPrefix(staged, "."), stagedSuffix)
		// This attempt may itself have been fenced by now, so it leaves later ones' files alone.
		attempt, ours := attemptOf(name, run.Incarnation)
		if ours && attempt < run.Attempt && staged == stagedName(name) &&
			!slices.ContainsFunc(committed, func(receipt []byte) bool { return bytes.Equal(receipt, []byte(name)) }) {
			err = errors.Join(err, s.discard(name))
		}
	}
	return err
}

// Join implements connector.Sink.
func (s *Sink) Join(_ context.Context, run connector.Run) error {
	s.run = run
	return nil
}

// discard removes a staged file, unless its worker or a later attempt already has.
func (s *Sink) discard(name string) error {
	if err := s.within.remove(filepath.Join(s.dir, stagedName(name))); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// attemptOf returns the attempt that wrote a file, and whether an incarnation did.
func attemptOf(name, incarnation string) (attempt uint64, ours bool) {
	rest, ours := strings.CutPrefix(name, partPrefix+incarnation+"-")
	digits, _, _ := strings.Cut(rest, "-")
	attempt, _ = strconv.ParseUint(digits, 10, 64)
	return attempt, ours
}

// isOfPipeline reports whether any incarnation of a pipeline wrote a file. One that was restored adds to the others' output.
func isOfPipeline(name, id string) bool {
	rest, isPart := strings.CutPrefix(name, partPrefix)
	incarnation, _, _ := strings.Cut(rest, "-")
	return isPart && connector.PipelineOf(incarnation) == id
}

func partName(run connector.Run, number int, extension string) string {
	return fmt.Sprintf("%s%s-%04d-%08d-%d.%s", partPrefix, run.Incarnation, run.Attempt, number, run.Worker, extension)
}

func stagedName(name string) string { return "." + name + stagedSuffix }

// Publish implements connector.Sink.
func (s *Sink) Publish(_ context.Context, receipts [][]byte) error {
	for _, receipt := range receipts {
		name := string(receipt)
		// A staged file that is not there was renamed before a crash, and its reader
		// may have taken it away since.
		err := s.within.rename(filepath.Join(s.dir, stagedName(name)), filepath.Join(s.dir, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return disk.SyncDir(s.within.Abs(s.dir))
}

// Close implements connector.Sink.
func (s *Sink) Close() (err error) {
	for f, name := range s.unsynced {
		_ = f.Close() // Its rows are being thrown away, and it may be closed already.
		err = errors.Join(err, s.discard(name))
	}
	clear(s.unsynced)
	if s.lock != nil {
		err = errors.Join(err, s.lock.Close())
	}
	return err
}

func (s *Sink) create() (*os.File, string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files++
	name := partName(s.run, s.files, s.extension)
	f, err := s.within.open(filepath.Join(s.dir, stagedName(name)), os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err == nil {
		s.unsynced[f] = name
	}
	return f, name, err
}

// NewWriter implements connector.Sink.
func (s *Sink) NewWriter() connector.Writer { return &writer{sink: s} }

type writer struct {
	sink   *Sink
	file   *os.File // nil until the epoch has a row
	name   string
	buffer *bufio.Writer
}

func (w *writer) Write(rows connector.Rows) (full bool, err error) {
	if w.file == nil {
		if w.file, w.name, err = w.sink.create(); err != nil {
			return false, err
		}
		w.buffer = bufio.NewWriterSize(w.file, 32<<10)
	}
	_, err = w.buffer.Write(rows.Lines)
	return false, err
}

func (w *writer) Stage() (connector.Staged, error) {
	file, name := w.file, w.name
	if file == nil {
		return nil, nil
	}
	w.file = nil
	return func() ([]byte, error) {
		if err := disk.Finish(file); err != nil {
			return nil, err
		}
		w.sink.mu.Lock()
		defer w.sink.mu.Unlock()
		delete(w.sink.unsynced, file)
		return []byte(name), nil
	}, w.buffer.Flush()
}
