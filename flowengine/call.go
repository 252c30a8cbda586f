package flowengine

import (
	"context"
	"fmt"
	"math/bits"

	"github.com/cespare/xxhash/v2"
)

// Call describes one call of a step's function.
type Call struct {
	// Run is the run's id, and Key its key on a cluster.
	Run, Key string
	Step     string
	// ID is 32 hex digits. It is this call's alone, and is the same when the call is retried, or repeated after a
	// crash or a move. Give it to other systems, to have a side effect happen once.
	ID string
}

// CallOf describes the call that was given ctx. It must be asked before that call returns.
// For any other context it returns the zero Call.
func CallOf(ctx context.Context) Call {
	w, ok := ctx.Value(waveKey{}).(*wave)
	if !ok {
		return Call{}
	}
	s, run := w.calls.step, w.session.name()
	whose := xxhash.Sum64(fmt.Appendf(nil, "%q %q %q", w.session.engine.name, w.session.key, run))
	return Call{Run: run, Key: w.session.key, Step: s.name, ID: fmt.Sprintf("%016x%016x", whose, w.originOf(s, w.calls.number))}
}

// trail is where the records in hand have come from. It is saved with those that are held.
type trail struct {
	// Origin is the same each time that a run gets here, however its batches overlap.
	Origin uint64 `json:"origin"`
	Turns  turns  `json:"turns,omitempty"`
}

// calls numbers a wave's calls of each step since it took up its trail.
type calls struct {
	counts []int
	// step and number are those of the call under way.
	step   *step
	number int
}

// follow takes up the trail of records that were held.
func (w *wave) follow(t trail) {
	w.trail = t
	clear(w.calls.counts)
}

// count numbers n calls of a step, and returns the first number.
func (w *wave) count(s *step, n int) (first int) {
	e := w.session.engine
	if !e.counted {
		return 0
	}
	if w.calls.counts == nil {
		w.calls.counts = make([]int, len(e.steps))
	}
	first = w.calls.counts[s.index]
	w.calls.counts[s.index] += n
	return first
}

// trailOf returns the trail of what a step holds back from the call with a number.
func (w *wave) trailOf(s *step, number int) trail { return trail{w.originOf(s, number), w.Turns} }

func (w *wave) originOf(s *step, number int) uint64 {
	return mix(mix(w.Origin, s.salt), uint64(number))
}

// mix hashes two numbers into one.
func mix(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a^0x9e3779b97f4a7c15, 0xd6e8feb86659fd93)
	hi, lo = bits.Mul64((hi^lo)+b, 0xa0761d6478bd642f)
	return hi ^ lo
}
