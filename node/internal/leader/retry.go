package leader

import (
	"context"
	"slices"
	"time"

	"github.com/weirstream/weir/internal/wait"
	"github.com/weirstream/weir/node/internal/roster"
	"github.com/weirstream/weir/partition/registry"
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

// whileSameNodes returns a context that ends when other nodes can work than in a view.
func (l *Leader) whileSameNodes(ctx context.Context, v *registry.View) (context.Context, context.CancelFunc) {
	before := roster.Eligible(v, nil)
	return l.Mirror.While(ctx, errChanged, func(v *registry.View) bool {
		return slices.EqualFunc(before, roster.Eligible(v, nil), func(a, b registry.Node) bool { return a.Since == b.Since })
	})
}

// whileUnaltered returns a context that ends when a name's definition is other than in a view.
func (l *Leader) whileUnaltered(ctx context.Context, v *registry.View, name string) (context.Context, context.CancelFunc) {
	before, _ := v.Find(name)
	return l.Mirror.While(ctx, errChanged, func(v *registry.View) bool {
		now, _ := v.Find(name)
		return now.Revision == before.Revision
	})
}
