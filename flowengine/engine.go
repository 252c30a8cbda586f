package flowengine

import (
	"container/list"
	"sync"
)

// engine is a flow without its types. It starts a goroutine for a wave and keeps none.
type engine struct {
	options
	name   string
	steps  []*step
	byName map[string]*step
	root   region
	// counted says that some step needs the calls of each wave to be counted.
	counted bool

	// working has a token for each batch in a user's function, and queue one for each offered
	// batch that is still in the flow.
	working, queue chan struct{}

	mu      sync.Mutex
	running int
	// waiting has the waves for which there is no goroutine yet, oldest first. So a wave that
	// has one only ever waits for others that have.
	waiting list.List
}

func (e *engine) start(w *wave) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.running < max(e.queueSize, e.workers) {
		e.running++
		go e.serve(w)
	} else {
		e.waiting.PushBack(w)
	}
}

func (e *engine) serve(w *wave) {
	defer e.handOn()
	w.run()
}

// handOn gives a goroutine's place to the next wave.
func (e *engine) handOn() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if first := e.waiting.Front(); first != nil {
		go e.serve(e.waiting.Remove(first).(*wave))
	} else {
		e.running--
	}
}

// sessionQueue is how many waves one session may have before its offers wait.
func (e *engine) sessionQueue() int { return max(min(e.workers, e.queueSize/2), 1) }

// pool lends the memory of batches.
type pool[T any] struct{ free sync.Pool }

func (p *pool[T]) get() *[]T {
	if batch, ok := p.free.Get().(*[]T); ok {
		return batch
	}
	return new([]T)
}

func (p *pool[T]) put(batch *[]T) {
	empty(batch)
	p.free.Put(batch)
}

// empty lets go of a batch's records, and keeps its memory.
func empty[T any](batch *[]T) {
	clear(*batch)
	*batch = (*batch)[:0]
}
