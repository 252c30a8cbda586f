package flowengine

import (
	"encoding/json/jsontext"
	"iter"
	"slices"
	"time"
)

// scope is what a region's steps hold for a session or, in a branch of a Parallel, for one
// record. A wave touches a step's part only while it has its turn there.
type scope struct {
	session *session
	region  *region
	// held has an entry for each of the region's holders, which is nil until it is needed.
	held []holding
	// owed has the steps that must give a result even if no record comes. It is never changed in place.
	owed []*step
	// join is what a branch's results go to.
	join joiner
}

// holding is what one step holds in one scope: windows, parked records or unfinished joins.
type holding interface {
	// len counts them.
	len() int
	// expire lets go of those that are due.
	expire(w *wave, now time.Time)
	// due returns when the next will be, or zero.
	due() time.Time
	// free forgets all, at the end of the session.
	free()
	// countParked adds to the number of records at each block.
	countParked(counts map[string]int)
	save() (jsontext.Value, error)
	load(saved jsontext.Value) error
}

// closer is a holding that lets go of everything when no more can come.
type closer interface{ close(w *wave) }

func (sc *scope) init(s *session, r *region) {
	sc.session, sc.region, sc.held = s, r, make([]holding, len(r.holders))
}

// of returns a step's holding.
func (sc *scope) of(s *step) holding {
	if sc.held[s.slot] == nil {
		sc.held[s.slot] = s.hold(sc)
	}
	return sc.held[s.slot]
}

// enter notes that records come in at a step.
func (sc *scope) enter(s *step) {
	for s.region != sc.region {
		s = s.region.fork
	}
	if sc.owed == nil {
		sc.owed = s.seeds
		return
	}
	for _, seed := range s.seeds {
		if !slices.Contains(sc.owed, seed) {
			sc.owed = append(slices.Clip(sc.owed), seed)
		}
	}
}

// holdings yields those that are not empty, in the order of their steps.
func (sc *scope) holdings() iter.Seq2[*step, holding] {
	return func(yield func(*step, holding) bool) {
		for slot, h := range sc.held {
			if h != nil && h.len() > 0 && !yield(sc.region.holders[slot], h) {
				return
			}
		}
	}
}

func (sc *scope) empty() bool {
	for range sc.holdings() {
		return false
	}
	return true
}

func (sc *scope) expire(w *wave, now time.Time) {
	for _, h := range sc.holdings() {
		w.scope = sc
		h.expire(w, now)
	}
}

func (sc *scope) due() (at time.Time) {
	for _, h := range sc.holdings() {
		at = sooner(at, h.due())
	}
	return at
}

func (sc *scope) free() {
	for _, h := range sc.holdings() {
		h.free()
	}
}

func (sc *scope) countParked(counts map[string]int) {
	for _, h := range sc.holdings() {
		h.countParked(counts)
	}
}

// close has each step give what it holds, as far as no parked record can still come to it. A
// loop may bring more to a step that has been closed, so the search begins again after each.
func (w *wave) close(sc *scope) {
	for s := sc.nextToClose(); s != nil && !w.stopped(); s = sc.nextToClose() {
		sc.owed = slices.DeleteFunc(slices.Clone(sc.owed), func(owed *step) bool { return owed == s })
		sc.of(s).(closer).close(w)
	}
}

func (sc *scope) nextToClose() *step {
	for slot, s := range sc.region.holders {
		h := sc.held[slot]
		if _, closes := h.(closer); (closes && h.len() > 0 || slices.Contains(sc.owed, s)) && !sc.awaits(s) {
			return s
		}
	}
	return nil
}

// awaits reports whether a parked record can still come to a step.
func (sc *scope) awaits(s *step) bool {
	for holder, h := range sc.holdings() {
		if _, closes := h.(closer); !closes && holder.reaches[s.index] {
			return true
		}
	}
	return false
}
