package controller_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/weirstream/weir/internal/fault"
)

const callTimeout = time.Second / 2

var errNetwork = fault.Passing(errors.New("the network or the process has failed"))

// unlucky is true once in so many times, until the faults stop.
func (w *world) unlucky(times int) (is bool) {
	w.locked(func() { is = !w.calm && w.random.IntN(times) == 0 })
	return is
}

func (w *world) upTo(most time.Duration) (d time.Duration) {
	w.locked(func() { d = time.Duration(w.random.Int64N(int64(most))) })
	return d
}

func sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

func (w *world) after(d time.Duration, do func()) {
	w.tasks.Go(func() {
		if sleep(w.ctx, d) {
			do()
		}
	})
}

// call makes a unary call, whose request may be lost, late or repeated, and whose answer may be lost.
func call[T any](ctx context.Context, from *process, serve func() (T, error)) (none T, _ error) {
	if !sleep(ctx, from.upTo(100*time.Millisecond)) || !from.awake(ctx) {
		return none, errNetwork
	}
	unheard := func() { _, _ = serve() }
	switch fails := from.unlucky(20); {
	case fails && from.unlucky(3):
		unheard()
	case fails && from.unlucky(2):
		from.after(from.upTo(leaseTime), unheard)
	case !fails:
		if from.unlucky(30) {
			from.after(from.upTo(leaseTime), unheard)
		}
		if answer, err := serve(); from.awake(ctx) {
			return answer, err
		}
	}
	sleep(ctx, callTimeout)
	return none, errNetwork
}

// notify delivers news never, once or twice, and in any order.
func (w *world) notify(deliver func()) {
	if !w.unlucky(10) {
		w.after(w.upTo(20*time.Millisecond), deliver)
	}
	if w.unlucky(10) {
		w.after(w.upTo(leaseTime), deliver)
	}
}

// wire is one direction of a stream. It keeps its order, but may stall or break. Writes
// never wait, since they hold a mutex, and a bubble's clock stands while one is waited for.
type wire struct {
	arrived chan struct{}

	mu     sync.Mutex
	sent   []byte
	read   int
	closed bool
}

func newWire() *wire { return &wire{arrived: make(chan struct{}, 1)} }

func (w *wire) change(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
	select {
	case w.arrived <- struct{}{}:
	default:
	}
}

// end is a process's end of a stream.
type end struct {
	process *process
	in, out *wire
	ctx     context.Context
	cancel  context.CancelFunc
	unread  bytes.Reader
}

// open returns an end that lasts until it is closed or ctx ends.
func (p *process) open(ctx context.Context, in, out *wire) *end {
	e := &end{process: p, in: in, out: out}
	e.ctx, e.cancel = context.WithCancel(ctx)
	context.AfterFunc(e.ctx, func() { out.change(func() { out.closed = true }) })
	return e
}

func (e *end) Close() error {
	e.cancel()
	return nil
}

func (e *end) Write(data []byte) (int, error) {
	if e.ctx.Err() != nil {
		return 0, errNetwork
	}
	e.out.change(func() { e.out.sent = append(e.out.sent, data...) })
	return len(data), nil
}

func (e *end) Read(to []byte) (int, error) {
	for p, in := e.process, e.in; e.unread.Len() == 0; {
		select {
		case <-in.arrived:
		case <-e.ctx.Done():
		}
		if p.unlucky(1000) {
			e.cancel()
		} else if p.unlucky(300) {
			sleep(e.ctx, p.upTo(leaseTime))
		}
		if !p.awake(e.ctx) {
			return 0, errNetwork
		}
		in.mu.Lock()
		e.unread.Reset(in.sent[in.read:])
		closed := in.closed
		in.read = len(in.sent)
		in.mu.Unlock()
		if closed {
			if in.change(func() {}); e.unread.Len() == 0 {
				return 0, io.EOF
			}
		}
	}
	return e.unread.Read(to)
}

// peers are a worker's.
type peers struct {
	process *process
	term    int64
	attempt uint64
	self    int
}

func (p peers) wire(from, to int) *wire {
	found, _ := p.process.wires.LoadOrStore([4]int{int(p.term), int(p.attempt), from, to}, newWire())
	return found.(*wire)
}

func (p peers) Dial(ctx context.Context, worker int, _ uint64) (io.WriteCloser, error) {
	return p.process.open(ctx, nil, p.wire(p.self, worker)), nil
}

func (p peers) Accept(ctx context.Context, worker int, _ uint64) (io.ReadCloser, error) {
	return p.process.open(ctx, p.wire(worker, p.self), newWire()), nil
}
