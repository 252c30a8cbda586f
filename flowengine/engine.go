package flowengine

import (
	"runtime"
	"sync"
)

// engine is a flow without its types. It has goroutines only while it has waves.
type engine struct {
	options
	name   string
	steps  []*step
	byName map[string]*step
	root   region
	// counted says that some step needs the calls of each wave to be counted.
	counted bool

	// working has a place for each batch in a user's function.
	working semaphore
	// queue has a token for each offered batch that is still in the flow.
	queue chan struct{}
	// entry is where its goroutines begin.
	entry func()

	mu      sync.Mutex
	running int
	// starting says that a goroutine is on its way to take a wave.
	starting bool
	// first and last end the list of waves for which there is no goroutine yet. The oldest gets
	// the next, so a wave that has one only ever waits for others that have.
	first, last *wave
}

func newEngine(name string, o options) *engine {
	e := &engine{options: o, name: name, queue: make(chan struct{}, o.queueSize)}
	e.working.init(o.workers)
	e.entry = func() {
		growStack(false)
		e.serve()
	}
	return e
}

func (e *engine) start(w *wave) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.first == nil {
		e.first = w
	} else {
		e.last.next = w
	}
	e.last = w
	e.recruit()
}

// recruit starts a goroutine if a wave needs one, with the lock held. They start one at a time,
// so that those which are running take most of the waves that are quick.
func (e *engine) recruit() {
	if e.first != nil && !e.starting && e.running < max(e.queueSize, e.workers) {
		e.running++
		e.starting = true
		go e.entry()
	}
}

// serve runs waves until there are none, or a user's function ends the goroutine.
func (e *engine) serve() {
	defer func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.running--
		e.recruit()
	}()
	for w := e.take(true); w != nil; w = e.take(false) {
		w.run()
	}
}

// take returns the oldest wave that has no goroutine, if any.
func (e *engine) take(fresh bool) *wave {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.starting = e.starting && !fresh
	w := e.first
	if w != nil {
		if e.first, w.next = w.next, nil; e.first == nil {
			e.last = nil
		}
		e.recruit()
	}
	return w
}

// growStack has the stack grow while it has few frames to move. Left to the steps, that takes
// a third of the time of a short session. Room is made for the frame whether or not it is used.
//
//go:noinline
func growStack(use bool) {
	if use {
		var frame [8 << 10]byte
		runtime.KeepAlive(&frame)
	}
}

// sessionQueue is how many waves one session may have before its offers wait.
func (e *engine) sessionQueue() int { return max(min(e.workers, e.queueSize/2), 1) }
