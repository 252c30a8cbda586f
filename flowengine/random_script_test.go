package flowengine_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"time"
)

// scenario is a random flow, with scripts for sessions of it.
type scenario struct {
	*randomFlow
	scripts []script
}

// script is what is done to one session, and what the model says comes of it. The session has
// ended after its last action.
type script struct {
	// entry is the step that takes the offers.
	entry   string
	actions []action
	results []int
	// failed has the steps of which one must fail the session, after some of the results.
	failed []string
}

// action is one of an offer, a resume, a sleep and the session's completion.
type action struct {
	offer []int
	// resume is a block, which is given value and key once the session has settled, and releases so many.
	resume          *spec
	value, released int
	key             string
	// sleep never ends at the very moment at which something is due.
	sleep    time.Duration
	complete bool
	// results counts the session's so far, once it has settled.
	results int
}

// newScenario returns the same for the same seed. Without mayFail, no step fails a session.
func newScenario(seed uint64, mayFail bool) scenario {
	for r := rand.New(rand.NewPCG(seed, 0)); ; {
		s := scenario{randomFlow: newRandomFlow(r, mayFail)}
		for range 2 + r.IntN(3) {
			if script, ends := s.newScript(r); ends {
				s.scripts = append(s.scripts, script)
			}
		}
		if len(s.scripts) > 1 {
			return s
		}
	}
}

func (f *randomFlow) newScript(r *rand.Rand) (s script, ends bool) {
	m := &model{specs: f.specs, root: newModelScope(nil), fuel: 2000}
	entry := f.specs[0]
	if r.IntN(3) == 0 {
		entry = f.specs[r.IntN(len(f.specs))]
	}
	outermost := entry
	for outermost.in != nil {
		outermost = outermost.in.parallel
	}
	m.root.enter(outermost)
	for offers := r.IntN(7); m.fuel > 0 && (!m.completed || len(m.parked) > 0); m.fuel -= 10 {
		var a action
		switch {
		case f.timed && r.IntN(3) == 0:
			a.sleep = time.Duration(r.IntN(3))*tick + time.Millisecond
			m.sleep(a.sleep)
		case len(m.parked) > 0 && (m.completed || r.IntN(3) == 0):
			a.resume, a.value = m.parked[r.IntN(len(m.parked))].block, len(s.actions)
			if r.IntN(2) == 0 {
				a.key = strconv.Itoa(r.IntN(3))
			}
			a.released = m.resume(a.resume, a.value, a.key)
		case offers > 0:
			for range 1 + r.IntN(8) {
				a.offer = append(a.offer, r.IntN(1000))
			}
			m.offer(entry, a.offer)
			offers--
		default:
			a.complete, m.completed = true, true
			m.closeIfCompleted()
		}
		a.results = len(m.results)
		s.actions = append(s.actions, a)
	}
	s.entry, s.results, s.failed = entry.name, m.results, slices.Compact(m.failed)
	return s, m.fuel > 0
}
