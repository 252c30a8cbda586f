// Package wait owns the ways in which a loop lets time pass, and is woken.
package wait

import (
	"context"
	"time"
)

// Sleep reports whether ctx outlasted a time.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// UntilBeat returns the time to the next whole multiple of a pace. All who wait so wake
// together, which costs an idle process far less than one by one.
func UntilBeat(pace time.Duration) time.Duration {
	return time.Until(time.Now().Truncate(pace).Add(pace))
}

// Signal wakes its one waiter. Several raised before that wakes are one.
type Signal chan struct{}

// NewSignal returns one that is not raised.
func NewSignal() Signal { return make(Signal, 1) }

// Raise never waits.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
