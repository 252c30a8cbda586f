package flowengine

import (
	"container/list"
	"encoding/json/jsontext"
	"reflect"
	"slices"
	"time"
)

// Block describes a place where records of type T wait to be resumed with a value of type V.
// Use struct{} for V if there is nothing to say.
type Block[T, V any] struct {
	// Name is the step's, and is required.
	Name string
	// Key, if set, gives the key by which a resume can name a record.
	Key func(T) string
	// Verify, if set, says whether a resume releases a record. The others stay.
	Verify func(T, V) bool
	// Deadline, if set, is how long a record waits before it goes on as timed out.
	Deadline time.Duration
}

// Released is a record that has left a block.
type Released[T, V any] struct {
	Record T `json:"record"`
	// Value is the resume's. It is zero if the record has TimedOut.
	Value    V    `json:"value"`
	TimedOut bool `json:"timed_out"`
}

// Block parks records until they are resumed, and holds their session open meanwhile. Other
// records pass them, and they hold no worker. It cannot be the first step of a flow.
func (c Steps[In, T]) Block[V any, Result Released[T, V]](block Block[T, V]) Steps[In, Result] {
	return then(c, kindBlock, func(b *builder, s *step, out *link[Result]) push[T] {
		if !slices.ContainsFunc(b.steps[:s.index], func(s *step) bool { return s.kind != kindStart }) {
			b.refuse(s, "a block cannot be the first step: offer the records when they are to go on, or put a step before it")
		}
		if block.Deadline < 0 {
			b.refuse(s, "its Deadline is %v: give more than 0, or 0 for none", block.Deadline)
		}
		x := &blocker[T, V]{Block: block, step: s, pass: func(w *wave, r Released[T, V]) { out.push(w, []Result{Result(r)}) }}
		s.holds(func(sc *scope) holding { return &lot[T, V]{blocker: x, scope: sc} }, reflect.TypeFor[T](), reflect.TypeFor[V]())
		s.keepOrder()
		s.gate, b.counted = x, true
		return func(w *wave, batch []T) { w.scope.of(s).(*lot[T, V]).park(w, batch) }
	}).Named(block.Name)
}

// lot is the holding of a block: its parked records, by when they are due. One that a resume has
// claimed stays here until its wave comes for it.
type lot[T, V any] struct {
	*blocker[T, V]
	scope  *scope
	parked list.List
}

// parked is a record at a block. Its exported fields are stored.
type parked[T, V any] struct {
	trail
	// Number orders a session's.
	Number uint64    `json:"number"`
	Key    string    `json:"key,omitempty"`
	Due    time.Time `json:"due,omitzero"`
	Record T         `json:"record"`

	lot    *lot[T, V]
	listed *list.Element
}

func (h *lot[T, V]) park(w *wave, batch []T) {
	var due time.Time
	if h.Deadline > 0 {
		due = time.Now().Add(h.Deadline)
	}
	w.each(h.step, len(batch), func(i int) error {
		p := &parked[T, V]{trail: w.trailOf(h.step, w.calls.number), Due: due, Record: batch[i]}
		if h.Key != nil {
			p.Key = h.Key(p.Record)
		}
		p.Number = w.session.parkings.Add(1)
		h.add(p)
		return nil
	})
	w.session.remind(due)
	w.pass(h.step)
}

func (h *lot[T, V]) add(p *parked[T, V]) {
	p.lot, p.listed = h, h.parked.PushBack(p)
	// Only a record that was saved under a longer deadline can be due later.
	for e := p.listed.Prev(); e != nil && !sooner(e.Value.(*parked[T, V]).Due, p.Due).Equal(e.Value.(*parked[T, V]).Due); e = p.listed.Prev() {
		h.parked.MoveBefore(p.listed, e)
	}
	h.index.add(p)
}

// release passes on records that have been claimed, each on its own trail.
func (x *blocker[T, V]) release(w *wave, claimed []*parked[T, V], value V, timedOut bool) {
	inFork := x.step.region.fork != nil
	if !inFork {
		for _, p := range claimed {
			p.lot.parked.Remove(p.listed)
		}
		w.pass(x.step)
	}
	w.pins++
	for _, p := range claimed {
		if w.stopped() {
			break
		}
		// A fork's scope would be closed too soon if its other records had left before this one.
		if inFork {
			p.lot.parked.Remove(p.listed)
		}
		w.scope = p.lot.scope
		w.follow(p.trail)
		x.pass(w, Released[T, V]{p.Record, value, timedOut})
		w.ascend(p.lot.scope)
	}
	w.pins--
}

func (h *lot[T, V]) len() int { return h.parked.Len() }

func (h *lot[T, V]) expire(w *wave, now time.Time) {
	var due []*parked[T, V]
	for p := range listed[*parked[T, V]](&h.parked) {
		if p.Due.IsZero() || p.Due.After(now) {
			break
		}
		due = append(due, p)
	}
	h.release(w, h.index.claim(due), *new(V), true)
}

func (h *lot[T, V]) due() time.Time {
	for p := range listed[*parked[T, V]](&h.parked) {
		return p.Due
	}
	return time.Time{}
}

func (h *lot[T, V]) all() []*parked[T, V] { return slices.Collect(listed[*parked[T, V]](&h.parked)) }

func (h *lot[T, V]) free() { h.index.claim(h.all()) }

func (h *lot[T, V]) countParked(counts map[string]int) { counts[h.step.name] += h.len() }

func (h *lot[T, V]) save() (jsontext.Value, error) { return encode(h.all()) }

func (h *lot[T, V]) load(value jsontext.Value) error {
	all, err := decodeSaved[[]*parked[T, V]](value)
	for _, p := range all {
		h.add(p)
	}
	return err
}
