package file

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/internal/store"
)

// A finished file is part-INCARNATION-ATTEMPT-NUMBER-WORKER.EXTENSION, which says whose it is.
const partPrefix = "part-"

// Output is what a sink's files are like.
type Output struct {
	// Suffix is the format's, with no dot.
	Suffix string
	// Header begins each file.
	Header []byte
	// Compression is nil for none.
	Compression *Compression
}

// Extension returns what the files' names have after their first dot.
func (o Output) Extension() string {
	if o.Compression == nil {
		return o.Suffix
	}
	return o.Suffix + o.Compression.suffix
}

// Sink writes a file for each thread and epoch into a directory.
type Sink struct {
	within Files
	dir    string
	output Output
	run    connector.Run
	// folder is nil if there is an error instead.
	folder folder
	err    error
	// contested says that another run may have begun beside this one: no lock keeps it out, nor yet a file of ours.
	contested bool

	mu       sync.Mutex
	files    int
	unsynced map[part]bool
}

// NewSink returns a sink that has touched nothing yet.
func NewSink(within Files, dir string, output Output) *Sink {
	s := &Sink{within: within, dir: dir, output: output, unsynced: map[part]bool{}}
	if !store.IsS3(dir) {
		s.folder = &directory{within: within, dir: dir}
	} else if bucket, err := within.bucket(dir); err != nil {
		s.err = err
	} else {
		_, key := splitS3(dir)
		s.folder = s3Folder{bucket, strings.TrimPrefix(key+"/", "/")}
	}
	return s
}

// Check implements connector.Sink.
func (s *Sink) Check(last connector.Run) error {
	if err := cmp.Or(s.err, s.within.Check(s.dir)); err != nil {
		return err
	}
	names, err := s.folder.names()
	if err != nil {
		return err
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
	if s.err != nil {
		return s.err
	}
	locked, err := s.folder.claim()
	if err != nil {
		return err
	} else if err := s.Check(run); err != nil {
		return err
	}
	s.run, s.contested = run, !locked && !s.within.onCluster()
	kept := map[string]bool{}
	for _, receipt := range committed {
		name, _, _ := bytes.Cut(receipt, []byte("\n"))
		kept[string(name)] = true
	}
	return s.folder.discard(func(name string) bool {
		// This attempt may itself have been fenced by now, so it leaves later ones' files alone.
		attempt, ours := attemptOf(name, run.Incarnation)
		return ours && attempt < run.Attempt && !kept[name]
	})
}

// Join implements connector.Sink.
func (s *Sink) Join(_ context.Context, run connector.Run) error {
	s.run = run
	return s.err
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

// Publish implements connector.Sink.
func (s *Sink) Publish(_ context.Context, receipts [][]byte) error {
	if !s.contested {
		return s.folder.publish(receipts)
	}
	// Of two runs, the later to publish sees the other's files before it does, or else just after.
	if err := s.Check(s.run); err != nil {
		return err
	} else if err := s.folder.publish(receipts); err != nil {
		return err
	}
	err := s.Check(s.run)
	s.contested = err != nil
	return err
}

// Close implements connector.Sink.
func (s *Sink) Close() (err error) {
	for p := range s.unsynced {
		err = errors.Join(err, p.abandon())
	}
	if clear(s.unsynced); s.folder != nil {
		err = errors.Join(err, s.folder.release())
	}
	return err
}

func (s *Sink) create() (part, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files++
	p, err := s.folder.create(partName(s.run, s.files, s.output.Extension()))
	if err != nil {
		return nil, err
	}
	s.unsynced[p] = true
	return p, nil
}

// NewWriter implements connector.Sink.
func (s *Sink) NewWriter() connector.Writer { return &writer{sink: s} }

type writer struct {
	sink *Sink
	part part // nil until the epoch has a row
	// text leads to the part, through the compressor if there is one, and the buffer.
	text       io.Writer
	compressor compressor
	buffer     *bufio.Writer
	broken     []byte
}

func (w *writer) begin() (err error) {
	if w.part, err = w.sink.create(); err != nil {
		return err
	}
	w.buffer = bufio.NewWriterSize(w.part, 32<<10)
	if w.text = w.buffer; w.sink.output.Compression != nil {
		if w.compressor == nil {
			w.compressor = w.sink.output.Compression.writer()
		}
		w.compressor.Reset(w.buffer)
		w.text = w.compressor
	}
	_, err = w.text.Write(connector.Broken(w.sink.output.Header))
	return err
}

func (w *writer) Write(rows connector.Rows) (full bool, err error) {
	if w.part == nil {
		if err := w.begin(); err != nil {
			return false, err
		}
	}
	if bytes.IndexByte(rows.Lines, connector.Break) >= 0 {
		w.broken = connector.AppendBroken(w.broken[:0], rows.Lines)
		rows.Lines = w.broken
	}
	_, err = w.text.Write(rows.Lines)
	return false, err
}

func (w *writer) Stage() (_ connector.Staged, err error) {
	p := w.part
	if p == nil {
		w.compressor, w.broken = nil, nil // An idle pipeline should not hold them.
		return nil, nil
	}
	if w.part = nil; w.compressor != nil {
		err = w.compressor.Close()
	}
	return func() ([]byte, error) {
		receipt, err := p.finish()
		if err != nil {
			return nil, err
		}
		w.sink.mu.Lock()
		defer w.sink.mu.Unlock()
		delete(w.sink.unsynced, p)
		return receipt, nil
	}, cmp.Or(err, w.buffer.Flush())
}
