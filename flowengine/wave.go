package flowengine

import (
	"math"

	"github.com/weirstream/weir/internal/wait"
)

// wave is a goroutine that takes one batch, and all that comes of it, through the flow. Steps
// call each other, so there are no queues between them to fill up.
//
// Nothing can deadlock, because a wave holds a permit and a worker only while it is in a
// user's function, and otherwise waits only for earlier waves of its session.
type wave struct {
	session *session
	work    func(*wave)
	// queued says that it has a token in the engine's queue.
	queued bool
	// next is the wave after it in the engine's list.
	next  *wave
	scope *scope
	trail
	calls calls

	// pins counts the steps up the call stack that may pass on more after the batch in hand.
	pins int
	// cleared is the index of a step below which earlier waves are known to have finished.
	cleared int
	// permit is the step whose permit it holds, with a worker.
	permit *step
	// merge is the Conditions that is gathering its branches' results.
	merge *merge
	looping

	// The session's lock guards the rest. The wave will touch no step below reached.
	reached int
	// wake is set while it waits for its turn at the step with index wants.
	wake  chan struct{}
	wants int
}

func (w *wave) run() {
	s := w.session
	closing := false
	defer func() { s.leave(w, closing) }()
	if s.look(); w.work != nil {
		w.work(w)
	}
	if closing = s.passToClosing(w); closing {
		w.scope, w.trail = &s.root, trail{}
		w.close(&s.root)
	}
}

// branch returns a wave that works for w in scopes of its own, and so waits for no turn.
func (w *wave) branch() *wave {
	return &wave{session: w.session, pins: 1, cleared: math.MaxInt}
}

func (w *wave) stopped() bool { return w.session.stopped.Load() }

// await waits until earlier waves have finished with a step. It reports whether the session goes on.
func (w *wave) await(index int) bool {
	if index >= w.cleared {
		w.session.awaitTurn(w, index)
	}
	return !w.stopped()
}

// awaitAll waits until the wave has the session to itself, which it then keeps.
func (w *wave) awaitAll() bool {
	w.pins++
	return w.await(len(w.session.engine.steps))
}

// pass lets later waves have the steps up to s, unless this one may come back to them.
func (w *wave) pass(s *step) {
	if w.pins == 0 && s.circuit == nil && s.region.fork == nil {
		w.session.advance(w, s.index+1)
	}
}

// acquire waits for a step's permit and a worker.
func (w *wave) acquire(s *step) bool {
	if w.stopped() || !s.permits.take(w.session) {
		return false
	}
	if !w.session.engine.working.take(w.session) {
		s.permits.release()
		return false
	}
	w.permit = s
	return true
}

func (w *wave) release() {
	if w.permit != nil {
		w.session.engine.working.release()
		w.permit.permits.release()
		w.permit = nil
	}
}

// each makes n calls of a user's code in order, within the flow's limits, and deals with
// those that fail as the step's handler says. It reports whether the session goes on.
func (w *wave) each(s *step, n int, call func(i int) error) bool {
	return w.sweep(s, n, func(first, from int) error {
		for i := from; i < n && w.begin(first+i); i++ {
			if err := call(i); err != nil {
				return err
			}
		}
		return nil
	})
}

// begin notes the number of the next call, and reports whether to make it.
func (w *wave) begin(number int) bool {
	w.calls.number = number
	return !w.stopped()
}

// sweep is each for a step that has its own loop, and so saves a call for each record. calls
// goes from an index to the end or an error, and numbers the call at index 0 as first.
func (w *wave) sweep(s *step, n int, calls func(first, from int) error) bool {
	first := w.count(s, n)
	if n > 1 {
		w.session.watch()
	}
	failed, returned := StepError{Step: s.name}, false
	defer func() {
		if w.release(); !returned {
			w.session.stop(&StepError{Step: s.name, Tries: 1, Err: errGoexit})
		}
	}()
	for from := 0; from < n && w.acquire(s); {
		w.calls.step = s
		err := guard(func() error { return calls(first, from) })
		if w.release(); err == nil || w.stopped() {
			break
		}
		at := w.calls.number - first
		if at > from {
			failed.Tries = 0
		}
		failed.Tries, failed.Err, from = failed.Tries+1, err, at
		report := failed
		switch verdict := s.handler.verdict(&report); {
		case verdict.skip:
			failed.Tries, from = 0, at+1
		case verdict.retry:
			wait.Sleep(w.session.context(), verdict.pause)
		default:
			w.session.stop(&report)
		}
	}
	returned = true
	w.session.look()
	return !w.stopped()
}
