package flowengine

// Steps is a chain of steps that takes In and gives Out. It never changes, so one chain can
// be part of many flows. Mistakes in it are reported when it is closed.
type Steps[In, Out any] struct {
	last settings
	// lay adds the chain to a flow after in, and returns its end.
	lay func(b *builder, in *link[In], last settings) *link[Out]
}

// settings are what a user has said about one step.
type settings struct {
	name        string
	named       bool
	handler     Handler
	concurrency *int
}

// From begins a flow, or a branch, that takes records of type T.
func From[T any]() Steps[T, T] {
	return Steps[T, T]{lay: func(b *builder, in *link[T], last settings) *link[T] {
		if !last.named {
			return in
		}
		s := b.add(kindStart, last)
		out := after[T](s)
		in.connect(s, func(w *wave, batch []T) { out.push(w, batch) })
		return out
	}}
}

// Named names the last step, for errors, offers, loops and saved state.
func (c Steps[In, T]) Named(name string) Steps[In, T] {
	c.last.name, c.last.named = name, true
	return c
}

// OnError gives the last step a handler, in place of the flow's.
func (c Steps[In, T]) OnError(h Handler) Steps[In, T] {
	c.last.handler = h
	return c
}

// Concurrency sets how many batches the last step works on at once, in place of the flow's
// limit. With 1, it sees each session's records in order.
func (c Steps[In, T]) Concurrency(batches int) Steps[In, T] {
	c.last.concurrency = &batches
	return c
}

func (c Steps[In, T]) layAfter(b *builder, in *link[In]) *link[T] {
	if c.lay == nil {
		b.refuse(nil, "a chain of steps must begin with From")
		return &link[T]{}
	}
	return c.lay(b, in, c.last)
}

// push hands a batch to a step, which may use its memory only until it returns.
type push[T any] = func(w *wave, batch []T)

// then adds a step to a chain. start is called for each flow that the chain is part of.
func then[In, T, U any](c Steps[In, T], kind kind, start func(b *builder, s *step, out *link[U]) push[T]) Steps[In, U] {
	return Steps[In, U]{lay: func(b *builder, in *link[In], last settings) *link[U] {
		before := c.layAfter(b, in)
		s := b.add(kind, last)
		out := after[U](s)
		before.connect(s, start(b, s, out))
		return out
	}}
}

// link leads from some steps to the next.
type link[T any] struct {
	from []exit
	push push[T]
}

// exit is a way out of a step, with its label in a diagram.
type exit struct {
	step  *step
	label string
}

func after[T any](s *step) *link[T] { return &link[T]{from: []exit{{step: s}}} }

// connect makes s the step that the link leads to.
func (l *link[T]) connect(s *step, process push[T]) {
	p := &port[T]{step: s, process: process}
	s.port, l.push = p, p.enter
	l.leadTo(s)
}

func (l *link[T]) leadTo(s *step) {
	for _, e := range l.from {
		e.step.next = append(e.step.next, exit{s, e.label})
	}
}

// pour passes on any number of records, a batch at a time.
func (l *link[T]) pour(w *wave, records []T) {
	for size := w.session.engine.batchSize; len(records) > size; records = records[size:] {
		w.pins++
		l.push(w, records[:size])
		w.pins--
	}
	if len(records) > 0 {
		l.push(w, records)
	}
}
