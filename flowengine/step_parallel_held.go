package flowengine

import (
	"container/list"
	"encoding/json/jsontext"
	"fmt"
	"iter"
	"slices"
	"time"
)

// joins is the holding of a Parallel: the records that are parked in one of its branches.
type joins[U any] struct {
	fork    *fork[U]
	scope   *scope
	waiting list.List
}

// forker is joins of any type.
type forker interface {
	// open adds a join, and returns the scope of one of its branches.
	open(branch int, t trail) *scope
}

func (h *joins[U]) open(branch int, t trail) *scope {
	j := h.fork.newJoin(h.scope, trail{Origin: mix(t.Origin, h.fork.step.salt)})
	j.list()
	return &j.branches[branch].scope
}

// scopes yields those of all branches of all joins.
func (h *joins[U]) scopes() iter.Seq[*scope] {
	return func(yield func(*scope) bool) {
		for j := range listed[*join[U]](&h.waiting) {
			for i := range j.branches {
				if !yield(&j.branches[i].scope) {
					return
				}
			}
		}
	}
}

func (h *joins[U]) len() int { return h.waiting.Len() }

func (h *joins[U]) expire(w *wave, now time.Time) {
	for _, sc := range slices.Collect(h.scopes()) {
		sc.expire(w, now)
	}
}

func (h *joins[U]) due() (at time.Time) {
	for sc := range h.scopes() {
		at = sooner(at, sc.due())
	}
	return at
}

func (h *joins[U]) free() {
	for sc := range h.scopes() {
		sc.free()
	}
}

func (h *joins[U]) countParked(counts map[string]int) {
	for sc := range h.scopes() {
		sc.countParked(counts)
	}
}

type savedJoin[U any] struct {
	trail
	Forks []savedFork[U] `json:"forks"`
}

type savedFork[U any] struct {
	savedScope
	Results []U `json:"results,omitempty"`
}

func (h *joins[U]) save() (jsontext.Value, error) {
	var all []savedJoin[U]
	for j := range listed[*join[U]](&h.waiting) {
		saved := savedJoin[U]{trail: j.trail}
		for i := range j.branches {
			sc, err := j.branches[i].scope.save()
			if err != nil {
				return nil, err
			}
			saved.Forks = append(saved.Forks, savedFork[U]{sc, j.branches[i].results})
		}
		all = append(all, saved)
	}
	return encode(all)
}

func (h *joins[U]) load(value jsontext.Value) error {
	all, err := decodeSaved[[]savedJoin[U]](value)
	for _, saved := range all {
		j := h.fork.newJoin(h.scope, saved.trail)
		if j.list(); len(saved.Forks) > len(j.branches) {
			return fmt.Errorf("it was saved with %d forks, and has %d", len(saved.Forks), len(j.branches))
		}
		for i, fork := range saved.Forks {
			j.branches[i].results = fork.Results
			if err := j.branches[i].scope.load(fork.savedScope); err != nil {
				return err
			}
		}
	}
	return err
}

// listed yields the values in a list, of which the one in hand may be removed.
func listed[T any](l *list.List) iter.Seq[T] {
	return func(yield func(T) bool) {
		for e := l.Front(); e != nil; {
			value := e.Value.(T)
			if e = e.Next(); !yield(value) {
				return
			}
		}
	}
}
