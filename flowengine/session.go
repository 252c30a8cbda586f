package flowengine

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"uuid"
)

// session is one run through a flow: what it holds, and the order of its waves.
type session struct {
	engine *engine
	// run is the session as its users see it.
	run Run
	contexts
	// stopped says that it has failed or been cancelled, so that its waves only unwind.
	stopped atomic.Bool
	done    chan struct{}
	root    scope
	// outlet takes the results, once anyone wants them.
	outlet interface{ end(error) }
	// collected says that someone has from the start.
	collected bool
	// onEnd is told how it ended, before Wait returns.
	onEnd func(error)

	// hosted says that a cluster runs it for one turn, and keeps its time.
	hosted  bool
	key, id string
	naming  sync.Once
	// parkings numbers the records that it parks.
	parkings atomic.Uint64

	mu sync.Mutex
	// waves has those that have not finished, oldest first.
	waves []*wave
	// firstWave is the memory of waves, until there are two at once.
	firstWave        [1]*wave
	offers           uint64
	completed, ended bool
	// feeding says that a goroutine makes the offers, and will complete it.
	feeding bool
	err     error
	// changed, if anyone waits for that, is closed when a wave finishes.
	changed chan struct{}
	timer   *time.Timer
	due     time.Time
}

func (e *engine) open(ctx context.Context) *session {
	s := &session{engine: e, given: ctx, done: make(chan struct{})}
	s.run.session, s.waves = s, s.firstWave[:0]
	s.root.init(s, &e.root)
	s.look()
	return s
}

func (s *session) name() string {
	s.naming.Do(func() {
		if s.id == "" {
			s.id = uuid.NewV7().String()
		}
	})
	return s.id
}

// launch starts a wave after all others, with the lock held.
func (s *session) launch(w *wave) {
	w.session, w.scope = s, &s.root
	if len(s.waves) == 0 {
		w.cleared = math.MaxInt
	}
	s.waves = append(s.waves, w)
	s.engine.start(w)
}

// send starts a wave that needs no room in the queue, since its records are in the flow already.
func (s *session) send(work func(*wave)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.ended && s.err == nil {
		s.launch(&wave{work: work})
	}
}

// complete says that there will be no more offers.
func (s *session) complete() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.completed && s.err == nil && len(s.waves) == 0 {
		s.launch(&wave{})
	}
	s.completed = true
}

// until waits, with the lock held, for a test that may pass whenever a wave finishes.
func (s *session) until(ctx context.Context, passes func() bool) error {
	for !passes() {
		if s.watchLocked(); s.changed == nil {
			s.changed = make(chan struct{})
		}
		changed := s.changed
		s.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		if s.mu.Lock(); ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

func (s *session) announce() {
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

func (s *session) awaitTurn(w *wave, index int) {
	wake := make(chan struct{})
	s.mu.Lock()
	w.wake, w.wants = wake, index
	s.giveTurns()
	s.mu.Unlock()
	<-wake
}

// giveTurns wakes the waves whose turn has come, with the lock held.
func (s *session) giveTurns() {
	cleared := math.MaxInt
	for _, w := range s.waves {
		if w.wake != nil && (w.wants < cleared || s.err != nil) {
			// The wave reads cleared without the lock as soon as it wakes.
			w.cleared = cleared
			close(w.wake)
			w.wake = nil
		}
		if cleared = min(cleared, w.reached); cleared == 0 && s.err == nil {
			return
		}
	}
}

func (s *session) advance(w *wave, reached int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.reached = max(w.reached, reached)
	s.giveTurns()
}

// passToClosing reports whether a wave that has done its work is the last of a completed
// session, and must close it. If not, the wave is taken out of the order at once, so that of
// two which finish together, one is the last.
func (s *session) passToClosing(w *wave) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.completed && s.err == nil && len(s.waves) == 1 {
		w.reached, w.cleared, w.pins = 0, math.MaxInt, 1
		return true
	}
	s.remove(w)
	return false
}

func (s *session) remove(w *wave) {
	if i := slices.Index(s.waves, w); i >= 0 {
		s.waves = slices.Delete(s.waves, i, i+1)
		s.giveTurns()
		s.announce()
	}
}

// leave follows a wave's end. closed says that it has closed all that could be.
func (s *session) leave(w *wave, closed bool) {
	if w.queued {
		<-s.engine.queue
	}
	s.mu.Lock()
	last := len(s.waves) == 1 && s.waves[0] == w
	s.remove(w)
	s.endIf(len(s.waves) == 0 && s.err != nil || last && closed && s.root.empty())
}

// stop fails the session, unless it has ended or failed already.
func (s *session) stop(cause error) {
	s.mu.Lock()
	if !s.ended && s.err == nil {
		s.err = cause
		s.stopped.Store(true)
		s.endContext()
		s.giveTurns()
		s.announce()
	}
	s.endIf(len(s.waves) == 0)
}

// endIf releases the lock, and may end the session and free all that it holds.
func (s *session) endIf(over bool) {
	over = over && !s.ended
	s.ended = s.ended || over
	s.endContext()
	s.watchLocked()
	s.mu.Unlock()
	if !over {
		return
	}
	defer close(s.done) // onEnd may end the goroutine.
	if s.unwatch != nil {
		s.unwatch()
	}
	if s.timer != nil {
		s.timer.Stop()
	}
	s.root.free()
	if s.outlet != nil {
		s.outlet.end(s.err)
	}
	if s.onEnd != nil {
		s.onEnd(s.err)
	}
	s.root.held, s.outlet, s.onEnd, s.firstWave[0] = nil, nil, nil, nil
}
