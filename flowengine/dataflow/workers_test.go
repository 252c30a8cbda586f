package dataflow_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/fault"
	"github.com/weirstream/weir/partition"
)

func TestWorkersAndTheirFailuresDoNotChangeTheAnswer(t *testing.T) {
	const hop = "SELECT HOP(INTERVAL '10' SECOND, INTERVAL '30' SECOND) AS w, k % 20 AS g, COUNT(DISTINCT k) AS n FROM t GROUP BY w, g"
	// feed sends rows, of which some are late, and calls between after each second's.
	feed := func(r *rig, between func()) {
		data := rand.New(rand.NewPCG(1, 1))
		r.config.ChunkBytes = 100
		for second := range 60 {
			for range 5 {
				r.a.send(second-data.IntN(8)/7*20, data.IntN(300))
				r.b.send(second, data.IntN(300))
			}
			between()
		}
	}
	for seed, query := range []string{
		"SELECT k, ts FROM t",
		hop,
		"SELECT SESSION(INTERVAL '5' SECOND) AS w, k % 50 AS g, COUNT(*) AS n FROM t GROUP BY w, g",
		"SELECT a.k, a.ts AS first, b.ts AS second FROM t a JOIN t b ON a.k = b.k",
		"WITH c AS (" + hop + ") SELECT a.w, a.g, b.n FROM c a LEFT JOIN c b ON a.w = b.w AND a.g = b.g + 1",
	} {
		synctest.Test(t, func(t *testing.T) {
			alone := newRig(t, query)
			feed(alone, func() {})
			alone.start()
			alone.finish()

			r, random := newRig(t, query), rand.New(rand.NewPCG(uint64(seed), 2))
			var untilFault atomic.Int64
			r.inMemory().Around = func(call string, do func() error) error {
				if call == "commit" && untilFault.Add(-1) == 0 {
					return errors.Join(do(), errCrash)
				}
				return do()
			}
			a := r.spread(3)
			feed(r, func() {
				time.Sleep(time.Duration(random.IntN(700)) * time.Millisecond)
				switch random.IntN(12) {
				case 0:
					close(a.interrupt)
				case 1:
					a.abandon()
				case 2:
					a.kill[random.IntN(len(a.kill))]()
				case 3:
					untilFault.Store(1 + random.Int64N(2))
					close(a.interrupt)
				default:
					return
				}
				if err := a.wait(); err != nil && !fault.IsPassing(err) && !errors.Is(err, context.Canceled) {
					t.Fatalf("an attempt ended with %v, which would not be tried again", err)
				}
				untilFault.Store(0)
				a = r.spread(1 + random.IntN(4))
			})
			status, got, want := r.finishOn(a), r.sink.rows(), alone.sink.rows()
			if len(want) == 0 || !slices.Equal(got, want) || status.Counts != alone.Status().Counts || status.Restarts < 5 {
				t.Errorf("%s: one worker counts %+v. After %d restarts, several count %+v, or give other rows", query, alone.Status().Counts, status.Restarts, status.Counts)
			}
		})
	}
}

func TestAWorkersOwnFailureIsTheOneReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, perMinute+" GROUP BY k")
		a := r.spread(3)
		r.a.send(0, keys(100)...)
		synctest.Wait()
		r.b.change(func() { r.b.data = []byte(`{"k":"x"}` + "\n") })
		if err := a.wait(); err == nil || fault.IsPassing(err) || !strings.HasPrefix(err.Error(), "b:1: k:") || a.Status().In != 0 {
			t.Errorf("after %d rows, the attempt ended with %v", a.Status().In, err)
		}
	})
}

func TestLargeChangesGoStraightToTheStore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, perMinute+" GROUP BY k")
		var away atomic.Bool
		r.inMemory().Around = func(call string, do func() error) error {
			if away.Load() && (call == "write" || call == "open") {
				return errCrash
			}
			return do()
		}
		r.b.end()
		r.a.send(0, keys(20_000)...)
		a := r.spread(2)
		pass(2 * time.Second)
		if last, _ := r.config.Committer.Last(); len(last.Manifest) != 3 {
			t.Errorf("two workers and their coordinator wrote %v", last.Manifest)
		}
		away.Store(true)
		r.a.send(0, keys(20_000)...)
		if err := a.wait(); !fault.IsPassing(err) {
			t.Errorf("a failed upload gives %v", err)
		}
		away.Store(false)
		r.finishOn(r.spread(3))
		if rows := r.sink.rows(); len(rows) != 20_000 || rows[0] != `{"m":0,"n":2}` || rows[0] != rows[len(rows)-1] {
			t.Errorf("%d groups came out, from %s to %s", len(rows), rows[0], rows[len(rows)-1])
		}
	})
}

func TestAFencedCoordinatorCommitsAndPublishesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "SELECT k FROM t")
		a := r.spread(2)
		pass(2 * time.Second)
		successor, err := checkpoint.Open(r.config.Store, r.config.Committer)
		must(t, err)
		must(t, successor.Begin(256))
		r.a.send(0, 1)
		r.b.send(0, 2)
		err = a.wait()
		if last, _ := r.config.Committer.Last(); !errors.Is(err, checkpoint.ErrFenced) || last.Sequence != successor.Last().Sequence {
			t.Errorf("the attempt ended with %v, at the commit %d", err, last.Sequence)
		}
		r.expect()
		r.finishOn(r.spread(2))
		r.expect(`{"k":1}`, `{"k":2}`)
	})
}

// The pipeline's next attempt on a node waits for this one's worker to end.
func TestAWorkerThatWaitsForAFrozenPeerStillEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, perMinute)
		r.config.ChunkBytes = 1
		r.config.Exchange = func(local dataflow.Exchange) dataflow.Exchange {
			return exchange(func(ctx context.Context, to dataflow.Address, m dataflow.Message) error {
				if m.Watermark != operator.NoWatermark {
					<-ctx.Done()
				}
				return local.Send(ctx, to, m)
			})
		}
		for minute := range 1000 {
			r.a.send(60*minute, 1)
			r.b.send(60*minute, 1)
		}
		a := r.spread(2)
		pass(time.Minute)
		a.abandon()
		if err := a.wait(); !errors.Is(err, context.Canceled) {
			t.Errorf("the attempt ended with %v", err)
		}
	})
}

func TestOneWorkersLackOfMemoryPausesAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		steady, r := newRig(t, perMinute+" GROUP BY k"), newRig(t, perMinute+" GROUP BY k")
		steady.config.Budget, r.config.ChunkBytes = dataflow.NewBudget(1<<40), 4<<10
		steady.a.send(0, keys(20_000)...)
		steady.b.end()
		r.b.send(0, -1)
		steady.start()
		pass(2 * time.Second)
		steady.interrupt()
		must(t, steady.wait())
		scarce := dataflow.NewBudget(steady.Status().StateBytes * 5 / 4)
		steady.config.Budget = scarce
		steady.start()

		// The worker that is short of memory has no split.
		a := r.spread(3, func(worker int, c *dataflow.Config) {
			if worker == 1 {
				c.Budget = scarce
			}
		})
		r.a.send(0, keys(30_000)...)
		pass(2 * time.Second)
		before := a.Status().In
		r.b.send(0, -2)
		pass(2 * time.Second)
		if s := a.Status(); s.Phase != dataflow.Paused || !strings.Contains(s.Reason, "memory budget") || s.In != before {
			t.Fatalf("the pipeline is %s (%s), and has gone from row %d to %d", s.Phase, s.Reason, before, s.In)
		}
		steady.finish()
		out := r.finishOn(a).Out
		if used, _ := scarce.Use(); out != 30_002 || used != 0 {
			t.Errorf("%d groups came out, and %d bytes of the budget are still in use", out, used)
		}
	})
}

func TestPipelinesThatWaitForEachOthersMemoryDoNotWaitForEver(t *testing.T) {
	var keysOf [2][]int
	for key := range 10_000 {
		id, _ := partition.Hashed(256).Locator()(partition.AppendInt(nil, int64(key)))
		keysOf[id%2] = append(keysOf[id%2], key)
	}
	synctest.Test(t, func(t *testing.T) {
		// Each budget has room for one pipeline's share, and not for two.
		sample := newRig(t, perMinute+" GROUP BY k")
		sample.b.end()
		sample.a.send(0, keysOf[0]...)
		sample.start()
		pass(2 * time.Second)
		room := sample.Status().StateBytes * 3 / 2
		budgets := []*dataflow.Budget{dataflow.NewBudget(room), dataflow.NewBudget(room)}
		var rigs [2]*rig
		ended := make(chan error, len(rigs))
		for i := range rigs {
			r := newRig(t, perMinute+" GROUP BY k")
			r.b.end()
			r.a.send(0, keysOf[i]...)
			a := r.spread(2, func(worker int, c *dataflow.Config) { c.Budget = budgets[worker] })
			go func() { ended <- a.wait() }()
			rigs[i] = r
		}
		if pass(2 * time.Second); len(ended) > 0 {
			t.Fatal(<-ended)
		}
		for i, r := range rigs {
			r.a.send(0, keysOf[1-i]...)
		}
		if pass(5 * time.Second); len(ended) == 0 {
			t.Fatal("both pipelines still wait")
		}
		if err := <-ended; err == nil || !strings.Contains(err.Error(), "memory budget") {
			t.Errorf("one ended with %v", err)
		}
	})
}

func TestASilentSplitOnAnotherWorkerHoldsWindowsOnlyUntilItIsIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, perMinute)
		a := r.spread(3)
		r.a.send(10, 1, 2)
		pass(9 * time.Second)
		r.a.send(70, 1)
		pass(time.Second / 2)
		r.expect()
		pass(3 * time.Second) // The watermark may take two graces to get there.
		r.expect(`{"m":0,"n":2}`)

		r.b.send(20, 1)
		r.b.send(80, 1)
		late := r.finishOn(a).Late
		if r.expect(`{"m":0,"n":2}`, `{"m":1,"n":2}`); late != 1 {
			t.Errorf("%d rows were late, want the woken split's old one", late)
		}
	})
}

func TestSplitsThatWakeOneByOneMakeNoRowLate(t *testing.T) {
	for _, workers := range []int{1, 3} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, perMinute)
			a := r.spread(workers)
			r.a.send(0, 1)
			pass(time.Minute)
			r.a.send(300, 1)
			pass(time.Second / 2)
			r.b.send(100, 1)
			if late := r.finishOn(a).Late; late != 0 {
				t.Errorf("on %d workers, %d rows were late", workers, late)
			}
		})
	}
}

func TestIdleWorkersFollowTheClockOrCommitNothing(t *testing.T) {
	for advance, want := range map[string][]string{"true": {`{"m":0,"n":1}`}, "false": nil} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, perMinute, "'idle_advance' = '"+advance+"'")
			r.inMemory()
			a := r.spread(3)
			r.a.send(30, 1)
			pass(time.Minute)
			r.expect(want...)
			before := a.Status().Checkpoints
			pass(time.Minute)
			if s := a.Status(); !s.Idle || want == nil && s.Checkpoints != before {
				t.Errorf("with idle_advance %s, idle is %t after %d more checkpoints", advance, s.Idle, s.Checkpoints-before)
			}
		})
	}
}
