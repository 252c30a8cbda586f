package flowengine_test

import (
	"context"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weirstream/weir/flowengine"
)

// many is n, or far fewer where that would be slow.
func many(n int) int {
	if info, _ := debug.ReadBuildInfo(); testing.Short() || slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return n / 20
	}
	return n
}

func liveHeap() int64 {
	// A pool's memory survives one collection.
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// The bubble fails if a goroutine is left.
func TestAMillionSessionsLeaveNothingBehind(t *testing.T) {
	const (
		finished = iota
		failed
		resumed
		timedOut
		cancelledInAFork
		abandonedInAWindow
		ways
	)
	// Most just finish, which is the quickest.
	way := func(n int) int { return min(n%32, ways) % ways }
	synctest.Test(t, func(t *testing.T) {
		from := flowengine.From[int]()
		ends := func(how int) func(int) bool { return func(n int) bool { return way(n) == how } }
		gate := flowengine.Block[int, bool]{Name: "gate", Key: strconv.Itoa, Deadline: time.Second}
		never := flowengine.Block[int, bool]{Name: "never", Key: strconv.Itoa, Deadline: 1000 * time.Hour}
		flow := summing(from.Conditions(
			flowengine.Match(ends(finished), from),
			flowengine.Match(ends(failed), from.Do(refuse)),
			flowengine.Match(ends(cancelledInAFork), from.Parallel(from.Block(never).Map(unpark)).Join(nil, add)),
			flowengine.Match(ends(abandonedInAWindow), from.TimeWindow(1000*time.Hour).Reduce(add)),
			flowengine.Others(from.Block(gate).Map(unpark)),
		))
		var ended atomic.Int64
		summing(from).Subscribe(flow, func(error) { ended.Add(1) })
		round := func() {
			ctx, abandon := context.WithCancel(t.Context())
			runs := make([]*flowengine.Run, 200)
			for n := range runs {
				if way(n) != abandonedInAWindow {
					runs[n] = flow.Offer(t.Context(), n)
					continue
				}
				session := flow.Open(ctx)
				runs[n] = &session.Run
				succeed(t, session.Offer(ctx, n))
			}
			synctest.Wait()
			abandon()
			for n, run := range runs {
				switch way(n) {
				case resumed:
					_, err := flow.Resume(gate, true, strconv.Itoa(n))
					succeed(t, err)
				case cancelledInAFork:
					run.Cancel()
				}
			}
			for n, run := range runs {
				if err := run.Wait(t.Context()); (err == nil) != slices.Contains([]int{finished, resumed, timedOut}, way(n)) {
					t.Fatalf("session %d ended with %v", n, err)
				}
			}
			ended.Add(int64(len(runs)))
			synctest.Wait()
		}
		round()
		before := liveHeap()
		for sessions := int64(many(1_000_000)); ended.Load() < sessions; {
			round()
		}
		// The runtime keeps a little for each goroutine that there has been at once.
		if grown := liveHeap() - before; grown > 256<<10 {
			t.Errorf("the heap has grown by %d bytes", grown)
		}
		runtime.KeepAlive(flow)
	})
}

func TestAnEndedRunKeepsNoRecords(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		flow := flowengine.Must(flowengine.From[int]().Map(func(int) []byte { return make([]byte, 1<<20) }).Buffer().Close("large"))
		before, session := liveHeap(), flow.Open(t.Context())
		succeed(t, session.Offer(t.Context(), upTo(16)...), session.Settle(t.Context()))
		session.Cancel()
		if synctest.Wait(); liveHeap()-before > 1<<19 {
			t.Errorf("the heap has grown by %d bytes", liveHeap()-before)
		}
		runtime.KeepAlive(session)
	})
}

// A resume that looked at every parked record would take this test past any timeout.
func TestManyParkedSessionsResumeOneByOne(t *testing.T) {
	sessions := many(100_000)
	for name, key := range map[string]func(int) string{"by key": strconv.Itoa, "by run, with one key": func(int) string { return "same" }} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var verified, passed atomic.Int64
				gate := flowengine.Block[int, bool]{Name: "gate", Key: key, Verify: func(int, bool) bool { return verified.Add(1) > 0 }}
				flow := summing(flowengine.From[int]().Just(func(int) {}).Block(gate).Map(unpark).Just(func(int) { passed.Add(1) }))
				goroutines, runs := runtime.NumGoroutine(), make([]*flowengine.Run, sessions)
				for n := range runs {
					runs[n] = flow.Offer(t.Context(), n)
				}
				if synctest.Wait(); runtime.NumGoroutine() > goroutines+10 {
					t.Errorf("parked sessions have %d goroutines", runtime.NumGoroutine()-goroutines)
				}
				for n, run := range runs {
					resume := run.Resume[int, bool]
					if name == "by key" {
						resume = flow.Resume[int, bool]
					}
					released, err := resume(gate, true, key(n))
					if succeed(t, err, run.Wait(t.Context())); released != 1 || verified.Load() != int64(n+1) || passed.Load() != int64(n+1) {
						t.Fatalf("resume %d released %d, and %d have been verified and %d have passed", n, released, verified.Load(), passed.Load())
					}
				}
			})
		})
	}
}
