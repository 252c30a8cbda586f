package flowengine

import (
	"context"
	"fmt"
	"reflect"

	"github.com/weirstream/weir/internal/suggest"
)

// Flow takes records of type In and gives results of type Out. Any goroutine may use it. It
// needs no shutting down: with no sessions, it holds no goroutine and no records.
type Flow[In, Out any] struct {
	Entry[In]
	subscribers subscribers[Out]
}

// Close ends a chain, and makes it a flow or says what is wrong with it.
func (c Steps[In, T]) Close(name string, options ...Option) (*Flow[In, T], error) {
	return c.close(name, options, func(_ *builder, _ *step, out *link[T]) push[T] {
		return func(w *wave, batch []T) { out.push(w, batch) }
	})
}

// CloseWith is Close with a function that is given each result, in its session's order.
func (c Steps[In, T]) CloseWith(name string, take func(context.Context, T) error, options ...Option) (*Flow[In, T], error) {
	return c.close(name, options, func(b *builder, s *step, out *link[T]) push[T] {
		b.needs(s, take != nil)
		s.keepOrder()
		return trying(b, s, out, passing(take))
	})
}

// CloseWithBatch is CloseWith for a batch at a time. The slice is the function's only until it returns.
func (c Steps[In, T]) CloseWithBatch(name string, take func(context.Context, []T) error, options ...Option) (*Flow[In, T], error) {
	return c.close(name, options, func(b *builder, s *step, out *link[T]) push[T] {
		b.needs(s, take != nil)
		s.keepOrder()
		b.counted = true
		return func(w *wave, batch []T) {
			taken := false
			if w.each(s, 1, func(int) error {
				err := take(w.context(), batch)
				taken = err == nil
				return err
			}) && taken {
				out.push(w, batch)
			}
		}
	})
}

func (c Steps[In, T]) close(name string, given []Option, last func(*builder, *step, *link[T]) push[T]) (*Flow[In, T], error) {
	o, err := newOptions(given)
	if err != nil {
		return nil, fmt.Errorf("flow %q: %w", name, err)
	}
	e := newEngine(name, o)
	b, f := &builder{engine: e, region: &e.root}, &Flow[In, T]{}
	then(c, kindClose, last).layAfter(b, &link[In]{}).push = f.deliver
	if err := b.finish(); err != nil {
		return nil, err
	}
	f.Entry = Entry[In]{e, e.steps[0].port.(*port[In])}
	return f, nil
}

// Must returns a flow, and panics if it could not be built. It is for flows in package variables.
func Must[In, Out any](f *Flow[In, Out], err error) *Flow[In, Out] {
	if err != nil {
		panic(err)
	}
	return f
}

// Name returns the one that the flow was closed with.
func (f *Flow[In, Out]) Name() string { return f.engine.name }

// Collect runs one session over some records, and returns its results once it has ended.
func (f *Flow[In, Out]) Collect(ctx context.Context, records ...In) ([]Out, error) {
	var results []Out
	s := f.open(ctx)
	f.collect(s, func(batch []Out) { results = append(results, batch...) })
	_ = f.port.offer(context.Background(), s, records, offering{last: true}) // It fails only if the session does.
	<-s.done
	return results, s.err
}

// At returns the way into the step with a name, which must take T.
func (f *Flow[In, Out]) At[T any](name string) (Entry[T], error) {
	s, err := f.engine.step(name)
	if err != nil {
		return Entry[T]{}, err
	}
	p, ok := s.port.(*port[T])
	if !ok {
		return Entry[T]{}, fmt.Errorf("step %q takes %v, not %v", name, s.port.takes(), reflect.TypeFor[T]())
	}
	return Entry[T]{f.engine, p}, nil
}

func (e *engine) step(name string) (*step, error) {
	if s := e.byName[name]; s != nil {
		return s, nil
	}
	hint := suggest.Hint(name, e.names(func(*step) bool { return true }), "name it with Named")
	return nil, fmt.Errorf("flow %q has no step %q: %s", e.name, name, hint)
}
