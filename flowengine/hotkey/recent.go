package hotkey

import (
	"math"
	"time"
)

const (
	// halfLife makes a steady stream's counts those of its last 30 to 60 seconds.
	halfLife = 30 * time.Second
	// forgotten is the weight below which a key is no longer listed.
	forgotten = 0.5
)

// Recent is a summary in which old rows fade. They fade in steps, so that the counts of
// a short run stay whole, and only as new rows come. The zero Recent is empty.
type Recent struct {
	summary Summary
	faded   time.Time
}

// Merge adds a tally of rows that came at a time.
func (r *Recent) Merge(t Tally, now time.Time) {
	if r.faded.IsZero() {
		r.faded = now
	}
	if steps := now.Sub(r.faded) / halfLife; steps > 0 {
		r.summary.scale(math.Ldexp(1, -int(steps)))
		r.faded = r.faded.Add(steps * halfLife)
	}
	r.summary.Merge(t)
}

// Top returns the keys to show.
func (r *Recent) Top() Tally {
	t := r.summary.Top(Shown)
	for len(t.Keys) > 0 && t.Keys[len(t.Keys)-1].Rows < forgotten {
		t.Keys = t.Keys[:len(t.Keys)-1]
	}
	return t
}

func (s *Summary) scale(by float64) {
	s.rows, s.floor = s.rows*by, s.floor*by
	for i := range s.counters {
		s.counters[i].rows *= by
		s.counters[i].missed *= by
	}
}
