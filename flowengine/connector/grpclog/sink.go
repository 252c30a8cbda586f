package grpclog

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/internal/rowlog"
)

const (
	// writeBytes is how much is submitted at once. Receipts are cut by it, so it is
	// part of a stored format.
	writeBytes = 4 << 20
	// maxLine is the size of the longest row that a request can hold.
	maxLine = 32 << 20
	// writesAtOnce bounds the receipts that are published side by side.
	writesAtOnce = 4
)

// Submit stores lines in the log, once however often it is called with a producer's sequence.
type Submit func(producer string, sequence uint64, lines []byte) error

// Sink writes to a log. An epoch's rows are part of its checkpoint, and each thread is a
// producer whose receipts carry their sequence numbers, so publishing again adds nothing.
type Sink struct {
	connector.Unclaimed
	submit  Submit
	run     connector.Run
	writers int
}

// NewSink returns a sink whose producers' names begin with the pipeline's id and a slash.
func NewSink(submit Submit) *Sink { return &Sink{submit: submit} }

// Join implements connector.Sink.
func (s *Sink) Join(_ context.Context, run connector.Run) error {
	s.run = run
	return nil
}

// Limits implements connector.Limited.
func (*Sink) Limits() connector.Limits { return connector.Limits{MaxLine: maxLine} }

// Publish implements connector.Sink. A receipt is the first sequence number, in eight
// bytes, then the producer's name on a line, and then the rows.
func (s *Sink) Publish(_ context.Context, receipts [][]byte) error {
	var group errgroup.Group
	group.SetLimit(writesAtOnce)
	for _, receipt := range receipts {
		group.Go(func() error {
			sequence := binary.BigEndian.Uint64(receipt)
			producer, rows, _ := bytes.Cut(receipt[8:], []byte("\n"))
			for lines := range rowlog.Cut(rows, writeBytes) {
				// A producer goes on only once a write is stored, so one that is too old was.
				if err := s.submit(string(producer), sequence, lines); err != nil && !errors.Is(err, rowlog.ErrTooOld) {
					return err
				}
				sequence++
			}
			return nil
		})
	}
	return group.Wait()
}

// NewWriter implements connector.Sink.
func (s *Sink) NewWriter() connector.Writer {
	s.writers++
	return &writer{producer: fmt.Sprintf("%s/%d/%d\n", connector.PipelineOf(s.run.Incarnation), s.run.Worker, s.writers), sequence: s.run.Attempt << 40}
}

type writer struct {
	connector.Held
	producer string
	sequence uint64
}

func (w *writer) Write(rows connector.Rows) (full bool, err error) {
	if w.Receipt == nil {
		w.Receipt = append(binary.BigEndian.AppendUint64(nil, w.sequence), w.producer...)
	}
	w.Receipt = append(w.Receipt, rows.Lines...)
	return w.Full(), nil
}

func (w *writer) Stage() (connector.Staged, error) {
	if w.Receipt != nil {
		for range rowlog.Cut(w.Receipt[8+len(w.producer):], writeBytes) {
			w.sequence++
		}
	}
	return w.Held.Stage()
}
