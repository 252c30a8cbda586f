package flowengine

import (
	"context"
	"reflect"
	"slices"

	"github.com/weirstream/weir/flowengine/runs"
)

// inlet is a port of any type.
type inlet interface {
	takes() reflect.Type
	// decode reads a command's records, and returns what offers them.
	decode(c runs.Command) (offer func(*session) error, err error)
}

// port is the way into a step.
type port[T any] struct {
	step    *step
	process push[T]
	batches pool[T]
}

func (*port[T]) takes() reflect.Type { return reflect.TypeFor[T]() }

func (p *port[T]) enter(w *wave, batch []T) {
	switch c := p.step.circuit; c {
	case nil:
		p.admit(w, batch)
	case w.circuit:
		// One at a time, overlapping loops send records back in the same order however they are batched.
		for i := range batch {
			p.admit(w, batch[i:i+1])
		}
	default:
		w.circle(c, len(batch), func(i int) { p.admit(w, batch[i:i+1]) })
	}
}

func (p *port[T]) admit(w *wave, batch []T) {
	if !p.step.ordered || w.await(p.step.index) {
		p.process(w, batch)
	}
}

// offering is the terms of an offer.
type offering struct {
	// origin is that of the command, on a cluster.
	origin uint64
	// last completes the session with the last batch.
	last bool
}

// offer copies records into a session, and waits while that or the flow has no room.
func (p *port[T]) offer(ctx context.Context, s *session, records []T, o offering) error {
	left := len(records)
	for batch := range slices.Chunk(records, s.engine.batchSize) {
		left -= len(batch)
		if err := p.offerBatch(ctx, s, batch, offering{mix(o.origin, uint64(left)), o.last && left == 0}); err != nil {
			return err
		}
	}
	if o.last && len(records) == 0 {
		s.complete()
	}
	return nil
}

func (p *port[T]) offerBatch(ctx context.Context, s *session, records []T, o offering) error {
	if err := s.awaitRoom(ctx); err != nil {
		return err
	}
	batch := p.batches.get()
	*batch = append(*batch, records...)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.refusal(); err != nil {
		<-s.engine.queue
		return err
	}
	if s.completed = o.last; !s.hosted {
		s.offers++
		o.origin = s.offers
	}
	s.launch(&wave{queued: true, Origin: o.origin, work: func(w *wave) {
		p.arrive(w, *batch)
		p.batches.put(batch)
	}})
	return nil
}

// arrive brings offered records to the step. In a branch of a Parallel, each is joined by itself.
func (p *port[T]) arrive(w *wave, batch []T) {
	if p.step.region.fork == nil {
		p.enter(w, batch)
		return
	}
	if !w.awaitAll() {
		return
	}
	origin := w.Origin
	for i := range batch {
		w.follow(trail{Origin: mix(origin, uint64(i))})
		sc := w.descend(p.step)
		w.scope = sc
		p.enter(w, batch[i:i+1])
		w.ascend(sc)
	}
}

// refusal says why the session takes no offer, with the lock held.
func (s *session) refusal() error {
	if s.err == nil && s.completed {
		return ErrCompleted
	}
	return s.err
}

// awaitRoom takes a token in the flow's queue, once the session may have another.
func (s *session) awaitRoom(ctx context.Context) error {
	s.mu.Lock()
	err := s.until(ctx, func() bool { return len(s.waves) < s.engine.sessionQueue() || s.refusal() != nil })
	if err == nil {
		err = s.refusal()
	}
	if s.mu.Unlock(); err != nil {
		return err
	}
	select {
	case s.engine.queue <- struct{}{}:
		return nil
	default:
	}
	select {
	case s.engine.queue <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-s.context().Done():
		return s.refused()
	}
}

// refused is refusal without the lock.
func (s *session) refused() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refusal()
}
