// Package wait owns the two ways in which a loop lets time pass.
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
