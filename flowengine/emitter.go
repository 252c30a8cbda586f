package flowengine

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

// Emitter is a source of records that flows can subscribe to. A Flow emits its results, and a
// Feed what it is given.
type Emitter[T any] interface {
	// Attach has the emitter call open for each session that it wants to offer records to, until
	// it is detached. It completes a session, or cancels it, when it has no more for it.
	Attach(open func(context.Context) *Session[T]) (detach func())
}

// Subscribe runs what an emitter gives through the flow, in sessions of their own. ended, if
// it is not nil, is told how each ends; with none, failures go to [slog.Default], as does its
// own panic. Unsubscribing completes the sessions that are open.
func (e Entry[T]) Subscribe(emitter Emitter[T], ended func(error)) (unsubscribe func()) {
	subscribed, cancel := context.WithCancel(context.Background())
	detach := emitter.Attach(func(ctx context.Context) *Session[T] {
		s := e.Open(context.WithoutCancel(ctx))
		s.session.mu.Lock()
		defer s.session.mu.Unlock()
		unwatch := context.AfterFunc(subscribed, s.Complete)
		s.session.onEnd = func(err error) {
			if unwatch(); ended != nil {
				err = guard(func() error { ended(err); return nil })
			}
			if err != nil && !errors.Is(err, context.Canceled) {
				slog.Error("a subscription's session has failed", "flow", e.engine.name, "error", err)
			}
		}
		return s
	})
	return func() { detach(); cancel() }
}

// Attach implements Emitter. Each of the flow's sessions gets one of its own in each
// subscriber, from its first result on, and is held back while that has no room.
func (f *Flow[In, Out]) Attach(open func(context.Context) *Session[Out]) (detach func()) {
	return f.subscribers.attach(open)
}

// deliver is the end of the flow.
func (f *Flow[In, Out]) deliver(w *wave, batch []Out) {
	s, to := w.session, f.subscribers.now()
	if s.hosted {
		to = nil
	}
	if !s.collected && len(to) == 0 || !w.await(len(f.engine.steps)-1) {
		return
	}
	if s.outlet == nil {
		s.outlet = &outlet[Out]{}
	}
	_ = s.outlet.(*outlet[Out]).emit(s.context(), to, batch) // It fails only if the session does.
}

// collect has a new session's results given to a function, in order.
func (f *Flow[In, Out]) collect(s *session, take func([]Out)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.ended {
		s.outlet, s.collected = &outlet[Out]{take: take}, true
	}
}

// Feed is an Emitter of the records that it is given. Its zero value is ready, and any
// goroutine may use it.
type Feed[T any] struct {
	subscribers subscribers[T]
	mu          sync.Mutex
	outlet      outlet[T]
}

// Attach implements Emitter.
func (f *Feed[T]) Attach(open func(context.Context) *Session[T]) (detach func()) {
	return f.subscribers.attach(open)
}

// Emit offers records to each subscriber, and waits while one has no room. A subscriber whose
// session has failed gets them in a new one.
func (f *Feed[T]) Emit(ctx context.Context, records ...T) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.outlet.sessions, func(_ *subscriber[T], s *Session[T]) bool { return s.session.stopped.Load() })
	return f.outlet.emit(ctx, f.subscribers.now(), records)
}

// Complete completes the subscribers' sessions. The next Emit starts new ones.
func (f *Feed[T]) Complete() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.outlet.end(nil)
}

type subscriber[T any] struct {
	open func(context.Context) *Session[T]
}

// subscribers is a list that is read for every batch, and seldom changes.
type subscribers[T any] struct {
	mu   sync.Mutex
	list atomic.Pointer[[]*subscriber[T]]
}

func (l *subscribers[T]) now() []*subscriber[T] {
	if list := l.list.Load(); list != nil {
		return *list
	}
	return nil
}

func (l *subscribers[T]) attach(open func(context.Context) *Session[T]) (detach func()) {
	added := &subscriber[T]{open}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.list.Store(new(append(slices.Clip(l.now()), added)))
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.list.Store(new(slices.DeleteFunc(slices.Clone(l.now()), func(s *subscriber[T]) bool { return s == added })))
	}
}

// outlet gives one stream of records to those who want it.
type outlet[T any] struct {
	take     func([]T)
	sessions map[*subscriber[T]]*Session[T]
}

func (o *outlet[T]) emit(ctx context.Context, to []*subscriber[T], records []T) error {
	if o.take != nil {
		o.take(records)
	}
	maps.DeleteFunc(o.sessions, func(s *subscriber[T], _ *Session[T]) bool { return !slices.Contains(to, s) })
	for _, s := range to {
		if o.sessions == nil {
			o.sessions = map[*subscriber[T]]*Session[T]{}
		}
		if o.sessions[s] == nil {
			o.sessions[s] = s.open(ctx)
		}
		// A subscriber whose session has failed is told by that session, and stops no one else.
		if err := o.sessions[s].Offer(ctx, records...); err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

func (o *outlet[T]) end(err error) {
	for _, s := range o.sessions {
		if err != nil {
			s.session.stop(err)
		} else {
			s.Complete()
		}
	}
	o.sessions = nil
}
