package flowengine

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/weirstream/weir/internal/suggest"
)

// Resume releases the records that are parked at a block now, in any session, and that pass
// its Verify. With keys, it releases only the records that have one of them. It returns how
// many it has released, and does not wait for them to go on.
func (f *Flow[In, Out]) Resume[T, V any](block Block[T, V], value V, keys ...string) (int, error) {
	return resume(f.engine, nil, block, value, keys)
}

// Resume is [Flow.Resume] for this run's records alone. Call Settle first, to be sure that
// those which have been offered have got to the block.
func (r *Run) Resume[T, V any](block Block[T, V], value V, keys ...string) (int, error) {
	return resume(r.session.engine, r.session, block, value, keys)
}

func resume[T, V any](e *engine, in *session, block Block[T, V], value V, keys []string) (int, error) {
	s, err := e.block(block.Name)
	if err != nil {
		return 0, err
	}
	x, ok := s.gate.(*blocker[T, V])
	switch {
	case !ok:
		return 0, fmt.Errorf("block %q parks %v and takes %v, not %v and %v", s.name, s.stored[0], s.stored[1], reflect.TypeFor[T](), reflect.TypeFor[V]())
	case len(keys) > 0 && x.Key == nil:
		return 0, errKeyless(s)
	}
	return x.resume(in, value, keys), nil
}

func errKeyless(s *step) error {
	return fmt.Errorf("block %q has no Key, so a resume cannot name its records", s.name)
}

func (e *engine) block(name string) (*step, error) {
	if s := e.byName[name]; s != nil && s.gate != nil {
		return s, nil
	}
	hint := suggest.Hint(name, e.names(func(s *step) bool { return s.gate != nil }), "a block is known by its Name")
	return nil, fmt.Errorf("flow %q has no block %q: %s", e.name, name, hint)
}

// gate is a blocker of any type.
type gate interface {
	// decode reads the value of a resume, and returns what carries that out in a session.
	decode(value, key string) (resume func(*session) int, err error)
}

// blocker is a block in a flow.
type blocker[T, V any] struct {
	Block[T, V]
	step  *step
	pass  func(*wave, Released[T, V])
	index index[T, V]
}

// resume releases records of one session or, given nil, of all.
func (x *blocker[T, V]) resume(in *session, value V, keys []string) (released int) {
	for s, found := range x.index.find(in, keys) {
		if x.Verify != nil {
			if err := guard(func() error {
				found = slices.DeleteFunc(found, func(p *parked[T, V]) bool { return !x.Verify(p.Record, value) })
				return nil
			}); err != nil {
				s.stop(&StepError{x.step.name, 1, err})
				continue
			}
		}
		slices.SortFunc(found, func(a, b *parked[T, V]) int { return cmp.Compare(a.Number, b.Number) })
		found = x.index.claim(found)
		for batch := range slices.Chunk(found, s.engine.batchSize) {
			s.send(func(w *wave) {
				if x.step.region.fork != nil && w.awaitAll() || w.await(x.step.index) {
					x.release(w, batch, value, false)
				}
			})
		}
		released += len(found)
	}
	return released
}

// index finds the records at a block that no resume has claimed.
type index[T, V any] struct {
	mu        sync.Mutex
	byKey     sets[string, *parked[T, V]]
	bySession sets[*session, *parked[T, V]]
}

func (x *index[T, V]) add(p *parked[T, V]) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.bySession.add(p.lot.scope.session, p); p.lot.Key != nil {
		x.byKey.add(p.Key, p)
	}
}

func (x *index[T, V]) find(in *session, keys []string) map[*session][]*parked[T, V] {
	x.mu.Lock()
	defer x.mu.Unlock()
	found := map[*session][]*parked[T, V]{}
	take := func(set map[*parked[T, V]]struct{}, test func(*parked[T, V]) bool) {
		for p := range set {
			if s := p.lot.scope.session; test(p) {
				found[s] = append(found[s], p)
			}
		}
	}
	// On a cluster, a resume that was not in the inbox would be lost in a crash.
	allowed := func(p *parked[T, V]) bool { s := p.lot.scope.session; return s == in || in == nil && !s.hosted }
	for _, key := range keys {
		// Any number of other sessions may have the same key.
		if own := x.bySession[in]; in != nil && len(own) < len(x.byKey[key]) {
			take(own, func(p *parked[T, V]) bool { return p.Key == key })
		} else {
			take(x.byKey[key], allowed)
		}
	}
	switch {
	case len(keys) > 0:
	case in != nil:
		take(x.bySession[in], allowed)
	default:
		for _, set := range x.bySession {
			take(set, allowed)
		}
	}
	return found
}

// claim takes records out, and returns those that were still there.
func (x *index[T, V]) claim(records []*parked[T, V]) []*parked[T, V] {
	x.mu.Lock()
	defer x.mu.Unlock()
	return slices.DeleteFunc(records, func(p *parked[T, V]) bool {
		x.byKey.remove(p.Key, p)
		return !x.bySession.remove(p.lot.scope.session, p)
	})
}

// sets has a set for each key. It lets go of all its memory when the last is empty.
type sets[K, T comparable] map[K]map[T]struct{}

func (s *sets[K, T]) add(key K, member T) {
	if *s == nil {
		*s = sets[K, T]{}
	}
	if (*s)[key] == nil {
		(*s)[key] = map[T]struct{}{}
	}
	(*s)[key][member] = struct{}{}
}

func (s *sets[K, T]) remove(key K, member T) (was bool) {
	set := (*s)[key]
	if _, was = set[member]; !was {
		return false
	}
	if delete(set, member); len(set) == 0 {
		delete(*s, key)
	}
	if len(*s) == 0 {
		*s = nil
	}
	return true
}
