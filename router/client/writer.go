package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"sync"
)

// batchBytes is the size of the largest request, unless that is a single line.
const batchBytes = 4 << 20

// ErrClosed is the error of a Write after Close.
var ErrClosed = errors.New("the writer is closed")

// WriterOptions are a Writer's settings.
type WriterOptions struct {
	// OnRefused, if set, is told of each refused line as soon as that is known, in place
	// of Flush and Close. It is called in order, and must not call them or Write.
	OnRefused func(Refusal)
}

// Writer adds rows to one grpc table, each once and, within a partition, in order.
// One request is in flight at a time while the next gathers, so a lone row leaves
// at once and a flood leaves in large batches. Any number of goroutines may use it.
//
// A request that fails for good stops the Writer: nothing after it is sent, and
// every method returns its error.
type Writer struct {
	sender    *sender
	onRefused func(Refusal)
	abandon   context.CancelFunc
	done      chan struct{}
	// turn keeps the lines of one Write together.
	turn chan struct{}

	mu sync.Mutex
	// changed is signalled after any change to what follows.
	changed  sync.Cond
	gathered []byte
	result   Result
	closed   bool
	err      error
}

// NewWriter checks that a table is there, within ctx, and returns a Writer for it,
// which must be closed.
func (c *Client) NewWriter(ctx context.Context, table string, options WriterOptions) (*Writer, error) {
	s := &sender{client: c, table: table, producer: "go-" + rand.Text()}
	err := c.retry(ctx, func() (err error) {
		if c.options.ThroughServer {
			_, err = s.getMap(ctx, c.address)
		} else {
			_, err = s.Map(ctx, table, true)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	w := &Writer{sender: s, onRefused: options.OnRefused, done: make(chan struct{}), turn: make(chan struct{}, 1)}
	w.changed.L = &w.mu
	ctx, w.abandon = context.WithCancel(context.WithoutCancel(ctx))
	go w.run(ctx)
	return w, nil
}

// Write queues a copy of whole JSON lines, of which the last needs no newline. It
// waits while a full batch is queued. The rows are durable once Flush has returned.
//
// If ctx ends, the first of the lines may have been queued: Progress counts those.
func (w *Writer) Write(ctx context.Context, lines []byte) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case w.turn <- struct{}{}:
		defer func() { <-w.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(lines) > 0 {
		if err := w.await(ctx, func() bool { return w.closed || w.fitting(lines) > 0 }); err != nil {
			return err
		} else if w.closed {
			return ErrClosed
		}
		n := w.fitting(lines)
		before := len(w.gathered)
		if w.gathered = append(w.gathered, lines[:n]...); lines[n-1] != '\n' {
			w.gathered = append(w.gathered, '\n')
		}
		w.result.Lines += countLines(w.gathered[before:])
		lines = lines[n:]
		w.changed.Broadcast()
	}
	return w.err
}

// fitting returns the size of those first lines that the gathering batch has room for.
func (w *Writer) fitting(lines []byte) int {
	room := max(batchBytes-len(w.gathered), 0)
	if len(lines) <= room {
		return len(lines)
	}
	if n := bytes.LastIndexByte(lines[:room], '\n') + 1; n > 0 || len(w.gathered) > 0 {
		return n
	}
	return cmp.Or(bytes.IndexByte(lines, '\n')+1, len(lines))
}

// Flush waits until all lines written so far are settled. A nil error says that they
// are durable, bar any given to OnRefused. If ctx ends first, the Writer carries on.
func (w *Writer) Flush(ctx context.Context) (Result, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	written := w.result.Lines
	return w.report(w.await(ctx, func() bool { return w.result.Settled >= written }))
}

// Close is a last Flush. If ctx ends first, it stops the Writer, so its Result is final.
func (w *Writer) Close(ctx context.Context) (Result, error) {
	w.update(func() { w.closed = true })
	select {
	case <-w.done:
	case <-ctx.Done():
	}
	w.abandon()
	<-w.done
	w.mu.Lock()
	defer w.mu.Unlock()
	if errors.Is(w.err, context.Canceled) {
		w.err = cmp.Or(ctx.Err(), w.err)
	}
	return w.report(w.err)
}

// Progress returns how things stand now, without the refusals.
func (w *Writer) Progress() Result {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := w.result
	now.Refused = nil
	return now
}

// Done returns a channel that is closed once the Writer has stopped, by an error or by Close.
func (w *Writer) Done() <-chan struct{} { return w.done }

// report hands over the refusals. It needs the lock.
func (w *Writer) report(err error) (Result, error) {
	result := w.result
	w.result.Refused = nil
	return result, cmp.Or(err, result.refusalError())
}

// await waits, with the lock, until ready is true, the Writer fails or ctx ends.
func (w *Writer) await(ctx context.Context, ready func() bool) error {
	if w.err != nil || ready() {
		return w.err
	}
	defer context.AfterFunc(ctx, func() { w.update(func() {}) })()
	for w.err == nil && !ready() {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		w.changed.Wait()
	}
	return w.err
}

func (w *Writer) update(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
	w.changed.Broadcast()
}

func countLines(lines []byte) uint64 { return uint64(bytes.Count(lines, []byte("\n"))) }
