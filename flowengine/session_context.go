package flowengine

import (
	"context"
	"sync"
	"time"
)

// contexts are a session's. The session's lock guards those that change.
type contexts struct {
	// given is the one that it was opened with.
	given   context.Context
	unwatch func() bool
	// ctx is its own. It is made when something first depends on it, which for most short sessions is never.
	ctx    context.Context
	cancel context.CancelCauseFunc
	making sync.Once
}

// context returns one that has the values of the given one, and ends when the session does.
func (s *session) context() context.Context {
	s.making.Do(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.ctx, s.cancel = context.WithCancelCause(context.WithoutCancel(s.given))
		s.endContext()
	})
	return s.ctx
}

// endContext cancels the session's if it should be, with the lock held.
func (s *session) endContext() {
	if s.ctx != nil && (s.ended || s.err != nil) {
		s.cancel(s.err)
	}
}

// callContext is what a wave gives a user's function: the session's context, with the wave in it.
type callContext wave

type waveKey struct{}

func (w *wave) context() context.Context { return (*callContext)(w) }

func (*callContext) Deadline() (time.Time, bool) { return time.Time{}, false }
func (c *callContext) Done() <-chan struct{}     { return c.session.context().Done() }
func (c *callContext) Err() error                { return c.session.context().Err() }

func (c *callContext) Value(key any) any {
	if key == (waveKey{}) {
		return (*wave)(c)
	}
	return c.session.context().Value(key)
}
