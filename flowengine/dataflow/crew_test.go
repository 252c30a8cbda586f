package dataflow

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// Workers report by turns, so nearly every standing moves the watermark.
func TestAHundredWorkersGetFewWatermarksAndEachBarrierAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const workers = 100
		ctx, stop := context.WithCancel(t.Context())
		var tasks sync.WaitGroup
		var orders, barriers, watermark atomic.Int64
		links := make([]link[order, notice], workers)
		for i := range links {
			var theirs link[notice, order]
			links[i], theirs = newLocalLinks()
			context.AfterFunc(ctx, theirs.hangUp)
			tasks.Go(func() {
				for o, err := theirs.receive(); err == nil; o, err = theirs.receive() {
					orders.Add(1)
					if watermark.Store(o.Watermark); o.Barrier {
						barriers.Add(1)
					}
				}
			})
		}
		c := newCrew(links, clock{}, func() {}, func(string) {})
		for _, m := range c.members {
			tasks.Go(func() { _ = c.speak(ctx, m) }) // It ends with ctx.
		}
		for i := range int64(1000) {
			<-time.After(standingPace(workers) / workers)
			c.hear(c.members[i%workers], notice{Standing: &standing{Least: i}})
		}
		if synctest.Wait(); orders.Load() > 1100 || watermark.Load() < 800 {
			t.Errorf("a second took %d orders, and the watermark is at %d of 900", orders.Load(), watermark.Load())
		}
		c.mu.Lock()
		c.postAll(order{Barrier: true})
		c.mu.Unlock()
		if synctest.Wait(); barriers.Load() != workers {
			t.Errorf("only %d workers have the barrier", barriers.Load())
		}
		stop()
		tasks.Wait()
	})
}
