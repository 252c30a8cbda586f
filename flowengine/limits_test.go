package flowengine_test

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weirstream/weir/flowengine"
)

// gauge finds how many slow calls are ever under way at once.
type gauge struct {
	mu        sync.Mutex
	now, peak int
}

func (g *gauge) move(by int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.now += by
	g.peak = max(g.peak, g.now)
}

func slowly(gauges ...*gauge) func(int) {
	return func(int) {
		for _, g := range gauges {
			g.move(1)
			defer g.move(-1)
		}
		time.Sleep(time.Second)
	}
}

func succeed(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// runSessions spreads some records over sessions that run at once.
func runSessions(t *testing.T, flow *flowengine.Flow[int, int], sessions, records int) {
	t.Helper()
	var runs []*flowengine.Run
	for range sessions {
		runs = append(runs, flow.Offer(t.Context(), upTo(records/sessions)...))
	}
	for _, run := range runs {
		succeed(t, run.Wait(t.Context()))
	}
}

func TestAStepWorksOnSixteenBatchesAtOnce(t *testing.T) {
	from := flowengine.From[int]()
	for name, c := range map[string]struct {
		around func(see func(int)) chain
		want   int
	}{
		"alone":          {from.Just, 16},
		"after a window": {from.CountWindow(2).Reduce(add).Just, 16},
		"after a window in a branch": {from.Conditions(
			flowengine.Match(isEven, from.CountWindow(2).Reduce(add)), flowengine.Others(from)).Just, 16},
		"before a window":      {func(see func(int)) chain { return from.Just(see).CountWindow(2).Reduce(add) }, 16},
		"in a fork":            {func(see func(int)) chain { return from.Parallel(from.Just(see), from).Join(nil, add) }, 16},
		"in a loop":            {func(see func(int)) chain { return from.Just(see).Named("a").Loop("a", func(int) bool { return false }) }, 16},
		"with a limit its own": {func(see func(int)) chain { return from.Just(see).Concurrency(3) }, 3},
	} {
		for _, sessions := range []int{1, 200} {
			t.Run(name+"/"+strconv.Itoa(sessions), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					var step gauge
					runSessions(t, summing(c.around(slowly(&step)), flowengine.BatchSize(1)), sessions, 400)
					if step.peak != c.want {
						t.Errorf("at most %d batches at once, want %d", step.peak, c.want)
					}
				})
			})
		}
	}
}

func TestAFlowHasAHundredWorkers(t *testing.T) {
	for _, sessions := range []int{1, 500} {
		synctest.Test(t, func(t *testing.T) {
			var all gauge
			steps, c := make([]gauge, 10), flowengine.From[int]()
			for i := range steps {
				c = c.Just(slowly(&all, &steps[i]))
			}
			runSessions(t, summing(c, flowengine.BatchSize(1)), sessions, 500)
			if all.peak != 100 {
				t.Errorf("%d sessions had at most %d workers", sessions, all.peak)
			}
			for i := range steps {
				if steps[i].peak > 16 {
					t.Errorf("%d sessions had %d batches in step %d", sessions, steps[i].peak, i)
				}
			}
		})
	}
}

func TestForksRunAtOnceWithinTheWorkers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var all gauge
		forks := slices.Repeat([]chain{flowengine.From[int]().Just(slowly(&all))}, 150)
		runSessions(t, summing(flowengine.From[int]().Parallel(forks...).Join(nil, add)), 1, 1)
		if all.peak != 100 {
			t.Errorf("at most %d forks at once", all.peak)
		}
	})
}

func TestOffersFeelBackPressure(t *testing.T) {
	const records = 100
	for name, c := range map[string]struct {
		offer func(ctx context.Context, flow *flowengine.Flow[int, int], taken func())
		want  int64
	}{
		"one session has half of the queue": {func(ctx context.Context, flow *flowengine.Flow[int, int], taken func()) {
			session := flow.Open(ctx)
			defer session.Complete()
			for n := 0; n < records && session.Offer(ctx, n) == nil; n++ {
				taken()
			}
		}, 4},
		"many have all of it": {func(ctx context.Context, flow *flowengine.Flow[int, int], taken func()) {
			for n := range records {
				flow.Offer(ctx, n)
				taken()
			}
		}, 8},
		"a subscriber holds back its flow": {func(ctx context.Context, flow *flowengine.Flow[int, int], taken func()) {
			source := flowengine.Must(flowengine.From[int]().Close("source", flowengine.QueueSize(2)))
			flow.Subscribe(source, nil)
			session := source.Open(ctx)
			defer session.Complete()
			for n := 0; n < records && session.Offer(ctx, n) == nil; n++ {
				taken()
			}
		}, 4 + 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var taken, seen atomic.Int64
				open := make(chan struct{})
				flow := summing(flowengine.From[int]().Just(func(int) { <-open; seen.Add(1) }), flowengine.QueueSize(8))
				go c.offer(t.Context(), flow, func() { taken.Add(1) })
				if synctest.Wait(); taken.Load() != c.want {
					t.Errorf("the flow took %d offers, want %d", taken.Load(), c.want)
				}
				close(open)
				if synctest.Wait(); seen.Load() != records {
					t.Errorf("%d records went through", seen.Load())
				}
			})
		})
	}
}

func TestAnOfferThatGivesUpLeavesItsSessionOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var seen []int
		flow := summing(flowengine.From[int]().Just(func(n int) { time.Sleep(time.Hour); seen = append(seen, n) }), flowengine.QueueSize(1))
		session := flow.Open(t.Context())
		succeed(t, session.Offer(t.Context(), 1))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := session.Offer(ctx, 2); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("an offer to a full flow gave %v", err)
		}
		succeed(t, session.Offer(t.Context(), 3))
		session.Complete()
		if err := session.Offer(t.Context(), 4); !errors.Is(err, flowengine.ErrCompleted) {
			t.Errorf("an offer to a completed session gave %v", err)
		}
		if succeed(t, session.Wait(t.Context())); !slices.Equal(seen, []int{1, 3}) {
			t.Errorf("the step saw %v", seen)
		}
	})
}

func TestAnEndlessSequenceIsReadOnlyAsFastAsItIsUsed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var made atomic.Int64
		endless := func(yield func(int) bool) {
			for yield(int(made.Add(1))) {
				continue
			}
		}
		stuck := func(ctx context.Context, _ int) error { <-ctx.Done(); return nil }
		small := []flowengine.Option{flowengine.BatchSize(10), flowengine.QueueSize(2)}
		expanded := summing(flowengine.From[int]().FlatMapSeq(func(int) iter.Seq[int] { return endless }).Do(stuck), small...).Offer(t.Context(), 0)
		session, offered := summing(flowengine.From[int]().Do(stuck), small...).Open(t.Context()), make(chan error)
		go func() { offered <- session.OfferSeq(t.Context(), endless) }()
		if synctest.Wait(); made.Load() > 50 {
			t.Errorf("%d records were read", made.Load())
		}
		expanded.Cancel()
		session.Cancel()
		for _, err := range []error{expanded.Wait(t.Context()), <-offered} {
			if !errors.Is(err, context.Canceled) {
				t.Errorf("it ended with %v", err)
			}
		}
	})
}

func TestNoRecordWaitsForASequenceToGiveTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		seen := make(chan int)
		session := summing(flowengine.From[int]().Just(func(n int) { seen <- n })).Open(t.Context())
		defer session.Complete()
		succeed(t, session.OfferSeq(t.Context(), func(yield func(int) bool) {
			for n := 0; n < 100 && yield(n); n++ {
				<-seen
			}
		}))
	})
}

func TestRecordsThatWaitHoldNoWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		from, gate := flowengine.From[int](), flowengine.Block[int, bool]{Name: "gate"}
		flow := summing(from.Conditions(
			flowengine.Match(func(n int) bool { return n > 0 }, from.Parallel(from.Block(gate).Map(unpark), from).Join(nil, add)),
			flowengine.Match(func(n int) bool { return n < 0 }, from.Do(refuse).OnError(flowengine.Retry(2, time.Hour, flowengine.Skip))),
			flowengine.Others(from),
		), flowengine.Workers(1), flowengine.Concurrency(2), flowengine.QueueSize(2))
		start, runs := time.Now(), []*flowengine.Run{flow.Offer(t.Context(), -1)}
		for n := range 500 {
			runs = append(runs, flow.Offer(t.Context(), n+1))
		}
		if succeed(t, flow.Offer(t.Context(), 0).Wait(t.Context())); time.Since(start) > 0 {
			t.Errorf("a record waited %v for a retry's pause", time.Since(start))
		}
		synctest.Wait()
		if released, err := flow.Resume(gate, true); released != 500 {
			t.Fatalf("released %d: %v", released, err)
		}
		for _, run := range runs {
			succeed(t, run.Wait(t.Context()))
		}
	})
}

func unpark(r flowengine.Released[int, bool]) int { return r.Record }
