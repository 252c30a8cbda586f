package leader

import (
	"context"
	"time"

	"github.com/weirstream/weir/internal/wait"
)

var dutyBackoff = wait.Backoff{First: 50 * time.Millisecond, Last: 5 * time.Second}

// failures counts those in a row of something that is tried for ever. Its zero value has none.
type failures struct {
	count int
	last  time.Time
}

// pause notes one more, waits, and reports whether ctx outlasted that. A try that lasted counts as a fresh start.
func (f *failures) pause(ctx context.Context) bool {
	if time.Since(f.last) > 4*dutyBackoff.Last {
		f.count = 0
	}
	f.count, f.last = f.count+1, time.Now()
	return wait.Sleep(ctx, dutyBackoff.After(f.count))
}

// persist does a table's duty again and again until ctx ends, with a pause after each failure.
func (l *Leader) persist(ctx context.Context, name string, duty func(context.Context) error) {
	var failed failures
	for ctx.Err() == nil {
		if err := duty(ctx); err != nil && ctx.Err() == nil {
			l.Log.Warn("table recovering", "table", name, "error", err)
			failed.pause(ctx)
		}
	}
}
