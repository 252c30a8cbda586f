package dataflow

import (
	"context"
	"encoding/gob"
	"io"
	"sync"

	"github.com/weirstream/weir/internal/fault"
)

// link is one end of a conversation. Any goroutine may send, and one receives.
type link[S, R order | notice] interface {
	send(S) error
	receive() (R, error)
	// hangUp ends the conversation, and any calls that wait in it.
	hangUp()
}

// streamLink is a link between processes.
type streamLink[S, R order | notice] struct {
	stream  io.Closer
	sending sync.Mutex
	encoder *gob.Encoder
	decoder *gob.Decoder
}

func newStreamLink[S, R order | notice](stream io.ReadWriteCloser) *streamLink[S, R] {
	return &streamLink[S, R]{stream: stream, encoder: gob.NewEncoder(stream), decoder: gob.NewDecoder(stream)}
}

func (l *streamLink[S, R]) send(message S) error {
	l.sending.Lock()
	defer l.sending.Unlock()
	return fault.Passing(l.encoder.Encode(&message))
}

func (l *streamLink[S, R]) receive() (message R, err error) {
	err = l.decoder.Decode(&message)
	return message, fault.Passing(err)
}

func (l *streamLink[S, R]) hangUp() { _ = l.stream.Close() } // Nothing more depends on it.

// localLink is a link within a process, which copies nothing.
type localLink[S, R order | notice] struct {
	ctx    context.Context
	cancel context.CancelFunc
	out    chan<- S
	in     <-chan R
}

func newLocalLinks() (link[order, notice], link[notice, order]) {
	ctx, cancel := context.WithCancel(context.Background())
	orders, notices := make(chan order), make(chan notice)
	return localLink[order, notice]{ctx, cancel, orders, notices}, localLink[notice, order]{ctx, cancel, notices, orders}
}

func (l localLink[S, R]) send(message S) error { return send(l.ctx, l.out, message) }
func (l localLink[S, R]) receive() (R, error)  { return receive(l.ctx, l.in) }
func (l localLink[S, R]) hangUp()              { l.cancel() }

func send[T any](ctx context.Context, to chan<- T, v T) error {
	select {
	case to <- v:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func receive[T any](ctx context.Context, from <-chan T) (v T, err error) {
	select {
	case v = <-from:
		return v, nil
	case <-ctx.Done():
		return v, context.Cause(ctx)
	}
}
