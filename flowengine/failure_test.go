package flowengine_test

import (
	"context"
	"errors"
	"iter"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weirstream/weir/flowengine"
)

var errRefused = errors.New("refused")

func refuse(context.Context, int) error { return errRefused }

// Each flow has one worker, so the sessions that follow would hang if a failed one kept it.
func TestAFailureEndsOnlyItsOwnSession(t *testing.T) {
	const bad = 13
	from := flowengine.From[int]()
	places := map[string]func(f func(int) int, h flowengine.Handler) chain{
		"map": func(f func(int) int, h flowengine.Handler) chain { return from.Map(f).Named("it").OnError(h) },
		"sequence": func(f func(int) int, h flowengine.Handler) chain {
			return from.FlatMapSeq(func(n int) iter.Seq[int] {
				return func(yield func(int) bool) { _ = yield(1) && yield(2) && yield(f(n)) }
			}).Named("it").OnError(h)
		},
		"after a sequence": func(f func(int) int, h flowengine.Handler) chain {
			return from.FlatMapSeq(func(n int) iter.Seq[int] { return slices.Values([]int{n, n, n}) }).Map(f).Named("it").OnError(h)
		},
		"match": func(f func(int) int, h flowengine.Handler) chain {
			return from.Conditions(flowengine.Match(func(n int) bool { return f(n) > 0 }, from), flowengine.Others(from)).Named("it").OnError(h)
		},
		"fork": func(f func(int) int, h flowengine.Handler) chain {
			return from.Parallel(from, from.Map(f).Named("it").OnError(h)).Join(nil, add)
		},
		"join": func(f func(int) int, h flowengine.Handler) chain {
			return from.Parallel(from).Join(nil, func(_, n int) int { return f(n) }).Named("it").OnError(h)
		},
		"produce at the end": func(f func(int) int, h flowengine.Handler) chain {
			return from.Produce(func(all []int) []int { return []int{f(all[0])} }).Named("it").OnError(h).FlatMap(slices.Clone[[]int])
		},
		"after a deadline": func(f func(int) int, h flowengine.Handler) chain {
			return from.Just(func(int) {}).Block(flowengine.Block[int, bool]{Name: "gate", Deadline: time.Hour}).Map(unpark).Map(f).Named("it").OnError(h)
		},
	}
	for name, c := range map[string]struct {
		fail    func()
		handler flowengine.Handler
		want    string
	}{
		"panic":         {func() { panic("oops") }, nil, `step "it": panic: oops`},
		"Goexit":        {runtime.Goexit, flowengine.Skip, `step "it": its function ended the goroutine`},
		"handler panic": {func() { panic("oops") }, func(*flowengine.StepError) flowengine.Verdict { panic("again") }, `step "it": panic: oops; and in its handler: panic: again`},
		"handler Goexit": {func() { panic("oops") }, func(e *flowengine.StepError) flowengine.Verdict {
			runtime.Goexit()
			return flowengine.Skip(e)
		}, `step "it": its function ended the goroutine`},
	} {
		for place, around := range places {
			t.Run(name+"/"+place, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					flow := summing(around(func(n int) int {
						if n == bad {
							c.fail()
						}
						return n
					}, c.handler), flowengine.Workers(1), flowengine.QueueSize(1), flowengine.BatchSize(1))
					open := flow.Open(t.Context())
					succeed(t, open.Offer(t.Context(), 1))
					if _, err := flow.Collect(t.Context(), bad, 2, 3); err == nil || err.Error() != c.want {
						t.Errorf("got %v, want %s", err, c.want)
					}
					succeed(t, open.Offer(t.Context(), 2))
					open.Complete()
					succeed(t, open.Wait(t.Context()), flow.Offer(t.Context(), 3).Wait(t.Context()))
				})
			})
		}
	}
}

func TestAPanicKeepsItsValueAndStack(t *testing.T) {
	_, err := summing(flowengine.From[int]().Just(func(int) { panic(errRefused) })).Collect(t.Context(), 1)
	if p, ok := errors.AsType[*flowengine.PanicError](err); !ok || !errors.Is(err, errRefused) || !strings.Contains(p.Stack, t.Name()) {
		t.Errorf("got %#v", err)
	}
}

func TestAPanicInVerifyEndsOnlyItsOwnSession(t *testing.T) {
	gate := flowengine.Block[int, bool]{Name: "gate", Verify: func(n int, _ bool) bool { return 1/n > 0 }}
	flow := summing(flowengine.From[int]().Just(func(int) {}).Block(gate).Map(unpark))
	good, bad := flow.Offer(t.Context(), 1), flow.Offer(t.Context(), 0)
	succeed(t, good.Settle(t.Context()), bad.Settle(t.Context()))
	_, err := flow.Resume(gate, true)
	succeed(t, err, good.Wait(t.Context()))
	if err := bad.Wait(t.Context()); err == nil || !strings.HasPrefix(err.Error(), `step "gate": panic`) {
		t.Errorf("got %v", err)
	}
}

func TestAnEndlessLoopEndsOnlyItsOwnSession(t *testing.T) {
	start := flowengine.From[int]().Just(func(int) {}).Named("start")
	for name, body := range map[string]chain{
		"plain":       start,
		"multiplying": start.FlatMap(func(n int) []int { return []int{n, n} }),
		"a fork":      start.Parallel(flowengine.From[int]()).Join(nil, add),
		"a window":    start.CountWindow(2).Reduce(add),
		"a timed one": start.TimeWindow(time.Second).Reduce(add),
		"a fold":      start.Fold(nil, add),
		"a block":     start.Block(flowengine.Block[int, bool]{Name: "gate", Deadline: time.Second}).Map(unpark),
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				flow := summing(body.Loop("start", func(n int) bool { return n > 0 }).Named("round"), flowengine.MaxTurns(100))
				endless, other := flow.Offer(t.Context(), 1), flow.Offer(t.Context(), 0)
				if err := endless.Wait(t.Context()); !errors.Is(err, flowengine.ErrEndless) || !strings.HasPrefix(err.Error(), `step "round"`) {
					t.Errorf("got %v", err)
				}
				succeed(t, other.Wait(t.Context()))
			})
		})
	}
}

func TestAnInnerLoopCountsAfreshOnEachOuterTurn(t *testing.T) {
	flow := summing(flowengine.From[int]().Named("outer").
		Map(increment).Named("inner").
		Loop("inner", func(n int) bool { return n%10 != 0 }).
		Loop("outer", func(n int) bool { return n < 100 }).Named("tens"), flowengine.MaxTurns(9))
	if results, err := flow.Collect(t.Context(), 0); !slices.Equal(results, []int{100}) {
		t.Errorf("got %v, %v", results, err)
	}
	if _, err := flow.Collect(t.Context(), -10); err == nil || !strings.HasPrefix(err.Error(), `step "tens"`) {
		t.Errorf("one more outer turn gave %v", err)
	}
}

func TestRetriesBackOffAndKeepTheirID(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var times []time.Duration
		start, ids := time.Now(), map[string]bool{}
		flow := summing(flowengine.From[int]().Do(func(ctx context.Context, _ int) error {
			times, ids[flowengine.CallOf(ctx).ID] = append(times, time.Since(start)/time.Second), true
			return errRefused
		}), flowengine.OnError(flowengine.Retry(5, 20*time.Second, flowengine.Skip)))
		_, err := flow.Collect(t.Context(), 1, 1)
		if succeed(t, err); !slices.Equal(times, []time.Duration{0, 20, 60, 120, 180, 180, 200, 240, 300, 360}) || len(ids) != 2 {
			t.Errorf("tried at %d seconds, with the ids %v", times, ids)
		}
	})
}

func TestAFailedSessionCancelsItsSubscribersAndNotTheReverse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source, ended := summing(flowengine.From[int]().Map(func(n int) int { return 1 / n })), make(chan error, 1)
		unsubscribe := summing(flowengine.From[int]().Do(refuse)).Subscribe(source, func(err error) { ended <- err })
		succeed(t, source.Offer(t.Context(), 1).Wait(t.Context()))
		if err := <-ended; !errors.Is(err, errRefused) {
			t.Errorf("the subscriber ended with %v", err)
		}
		unsubscribe()

		summing(flowengine.From[int]()).Subscribe(source, func(err error) { ended <- err })
		session := source.Open(t.Context())
		succeed(t, session.Offer(t.Context(), 1), session.Settle(t.Context()), session.Offer(t.Context(), 0))
		if err := <-ended; err == nil || !errors.Is(err, session.Wait(t.Context())) {
			t.Errorf("the subscriber ended with %v", err)
		}
	})
}

func TestAFeedGoesOnAfterASubscribersFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		defer slog.SetDefault(slog.Default())
		slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))

		var feed flowengine.Feed[int]
		var taken atomic.Int64
		flow := summing(flowengine.From[int]().Just(func(n int) { taken.Add(int64(6 / n)) }))
		defer flow.Subscribe(&feed, nil)()
		defer flow.Subscribe(&feed, func(error) { panic("in the callback") })()
		for _, n := range []int{0, 2} {
			succeed(t, feed.Emit(t.Context(), n))
			synctest.Wait()
		}
		feed.Complete()
		synctest.Wait()
		if said := log.String(); taken.Load() != 6 || !strings.Contains(said, "divide by zero") || !strings.Contains(said, "in the callback") {
			t.Errorf("the subscribers took %d, and the log has %q", taken.Load(), said)
		}
	})
}

func TestARunOfOneRecordEndsWithItsContextWhereverItIs(t *testing.T) {
	from, pause := flowengine.From[int](), func(int) { time.Sleep(time.Minute) }
	for name, steps := range map[string]chain{
		"in a function":    from.Just(pause),
		"in a loop":        from.Just(pause).Named("again").Loop("again", func(int) bool { return true }),
		"in a batch":       from.FlatMap(func(int) []int { return upTo(100) }).Just(pause),
		"awaiting its end": from.Do(func(ctx context.Context, _ int) error { <-ctx.Done(); return nil }),
		"parked":           from.Just(func(int) {}).Block(flowengine.Block[int, bool]{Name: "gate"}).Map(unpark),
		"in a lazy sequence": from.FlatMapSeq(func(int) iter.Seq[int] {
			return func(yield func(int) bool) {
				for pause(0); yield(0); {
					pause(0)
				}
			}
		}),
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			start := time.Now()
			if err := summing(steps).Offer(ctx, 1).Wait(t.Context()); !errors.Is(err, context.DeadlineExceeded) || time.Since(start) > time.Minute {
				t.Errorf("%s, it ended after %s with %v", name, time.Since(start), err)
			}
		})
	}
}
