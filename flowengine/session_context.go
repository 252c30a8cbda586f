package flowengine

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// contexts are a session's. The session's lock guards those that change.
type contexts struct {
	// given is the one that it was opened with. Watching that costs an eighth of a short session,
	// so it is only looked at between calls until the session may wait, rest or make many calls at once.
	given   context.Context
	watched atomic.Bool
	unwatch func() bool
	// ctx is its own. It is made when something first depends on it, which for most short sessions is never.
	ctx    context.Context
	cancel context.CancelCauseFunc
	making sync.Once
}

// look stops the session if the given context has ended unwatched.
func (s *session) look() {
	if !s.watched.Load() && s.given.Err() != nil {
		s.stop(context.Cause(s.given))
	}
}

// watch has the session stopped as soon as the given context ends.
func (s *session) watch() {
	if !s.watched.Load() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.watchLocked()
	}
}

func (s *session) watchLocked() {
	if !s.ended && !s.watched.Swap(true) && s.given.Done() != nil {
		s.unwatch = context.AfterFunc(s.given, func() { s.stop(context.Cause(s.given)) })
	}
}

// context returns one that has the values of the given one, and ends when the session does.
func (s *session) context() context.Context {
	s.making.Do(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.ctx, s.cancel = context.WithCancelCause(context.WithoutCancel(s.given))
		s.endContext()
		s.watchLocked()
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
