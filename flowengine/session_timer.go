package flowengine

import "time"

// remind has the session look for what is due, no later than at a time.
func (s *session) remind(at time.Time) {
	if s.hosted || at.IsZero() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case !s.due.IsZero() && !at.Before(s.due):
		return
	case s.timer == nil:
		s.timer = time.AfterFunc(time.Until(at), s.expire)
	default:
		s.timer.Reset(time.Until(at))
	}
	s.due = at
}

// expire closes the windows, and releases the parked records, whose time has come.
func (s *session) expire() {
	s.send(func(w *wave) {
		if !w.awaitAll() {
			return
		}
		s.mu.Lock()
		s.due = time.Time{}
		s.mu.Unlock()
		s.root.expire(w, time.Now())
		s.remind(s.root.due())
	})
}

// sooner returns the earlier of two times, of which the zero one is never.
func sooner(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
