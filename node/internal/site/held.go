package site

import (
	"maps"
	"sync"

	"github.com/weirstream/weir/partition/registry"
)

// Held is what a node keeps for each pipeline or log, by its id, for as long as that
// exists. The zero Held is empty, and any goroutine may use it.
type Held[T any] struct {
	mu   sync.Mutex
	byID map[string]T
}

// Get returns what is held for an id, which create makes the first time.
func (h *Held[T]) Get(id string, create func() T) T {
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, ok := h.byID[id]; !ok {
		if h.byID == nil {
			h.byID = map[string]T{}
		}
		h.byID[id] = create()
	}
	return h.byID[id]
}

// Find returns what is held for an id, if anything.
func (h *Held[T]) Find(id string) (held T, ok bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	held, ok = h.byID[id]
	return held, ok
}

// All returns a copy of all that is held.
func (h *Held[T]) All() map[string]T {
	h.mu.Lock()
	defer h.mu.Unlock()
	return maps.Clone(h.byID)
}

// Tidy removes and returns what belongs to ids that have been dropped.
func (h *Held[T]) Tidy(mirror *registry.Mirror) (dropped []T) {
	h.mu.Lock()
	defer h.mu.Unlock()
	// Under the lock, the view is no older than any from which an id has come.
	ids := mirror.View().IDs()
	for id, held := range h.byID {
		if !ids[id] {
			dropped = append(dropped, held)
			delete(h.byID, id)
		}
	}
	return dropped
}
