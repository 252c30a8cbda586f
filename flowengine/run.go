package flowengine

import (
	"context"
	"iter"
	"slices"
	"sync"
)

// Entry is a way into a flow: its first step, or one that [Flow.At] has found.
type Entry[T any] struct {
	engine *engine
	port   *port[T]
}

func (e Entry[T]) open(ctx context.Context) *session {
	s := e.engine.open(ctx)
	s.root.enter(e.port.step)
	return s
}

// Offer starts a session over a copy of some records. It waits only for room for the first
// batch. The run is cancelled if ctx ends.
func (e Entry[T]) Offer(ctx context.Context, records ...T) *Run {
	s := e.open(ctx)
	first := min(len(records), e.engine.batchSize)
	rest := slices.Clone(records[first:])
	// An offer fails only if the session does, and Wait tells of that.
	if e.port.offer(context.Background(), s, records[:first], offering{last: len(rest) == 0}) == nil && len(rest) > 0 {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.feeding = true
		go func() { _ = e.port.offer(context.Background(), s, rest, offering{last: true}) }()
	}
	return &s.run
}

// Open starts a session that takes offers until it is completed. It is cancelled if ctx ends.
func (e Entry[T]) Open(ctx context.Context) *Session[T] {
	s := e.open(ctx)
	s.watch()
	return &Session[T]{s.run, e.port}
}

// Run is a session, as those who wait for it see it.
type Run struct{ session *session }

// ID returns the run's own.
func (r *Run) ID() string { return r.session.name() }

// Wait returns once the run has ended and none of its functions is running, or when ctx ends.
// The error of a run that has failed is a [*StepError], and of a cancelled one its cause.
func (r *Run) Wait(ctx context.Context) error {
	select {
	case <-r.session.done:
		return r.session.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Done returns a channel that is closed when the run has ended.
func (r *Run) Done() <-chan struct{} { return r.session.done }

// Cancel ends the run with [context.Canceled], and drops all that it holds.
func (r *Run) Cancel() { r.session.stop(context.Canceled) }

// Settle waits until every record so far has left the flow, is in a window or is parked. It
// returns the run's error if that has failed.
func (r *Run) Settle(ctx context.Context) error { return r.session.settle(ctx) }

func (s *session) settle(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.until(ctx, func() bool { return len(s.waves) == 0 && (s.completed || !s.feeding) || s.err != nil }); err != nil {
		return err
	}
	return s.err
}

// Session is a run that takes offers until it is completed. Any goroutine may use it.
type Session[T any] struct {
	Run
	port *port[T]
}

// Offer adds a copy of some records to the session, in batches of their own. It waits while
// the flow is full, and not for the records to be processed.
func (s *Session[T]) Offer(ctx context.Context, records ...T) error {
	return s.port.offer(ctx, s.session, records, offering{})
}

// OfferChan offers all that a channel gives, until it is closed. A batch is what is there at once.
func (s *Session[T]) OfferChan(ctx context.Context, records <-chan T) error {
	var batch []T
	for {
		select {
		case record, open := <-records:
			if !open {
				return nil
			}
			batch = drain(records, append(batch, record), s.session.engine.batchSize)
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-s.session.context().Done():
			return s.session.refused()
		}
		if err := s.Offer(ctx, batch...); err != nil {
			return err
		}
		empty(&batch)
	}
}

// drain adds to a batch what a channel has ready.
func drain[T any](records <-chan T, batch []T, size int) []T {
	for len(batch) < size {
		select {
		case record, open := <-records:
			if !open {
				return batch
			}
			batch = append(batch, record)
		default:
			return batch
		}
	}
	return batch
}

// OfferSeq offers all that a sequence gives. No record waits for the sequence to give the next.
func (s *Session[T]) OfferSeq(ctx context.Context, records iter.Seq[T]) (err error) {
	ready, failed := make(chan T, min(s.session.engine.batchSize, defaults.batchSize)), make(chan struct{})
	var offering sync.WaitGroup
	offering.Go(func() {
		if err = s.OfferChan(ctx, ready); err != nil {
			close(failed)
		}
	})
	func() {
		defer offering.Wait()
		defer close(ready)
		for record := range records {
			// A select with one case is much the quicker.
			select {
			case ready <- record:
				continue
			default:
			}
			select {
			case ready <- record:
			case <-failed:
				return
			}
		}
	}()
	return err
}

// Complete says that no more will be offered. The session ends once its windows have closed
// and nothing is parked.
func (s *Session[T]) Complete() { s.session.complete() }
