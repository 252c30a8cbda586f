package dataflow_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/internal/checkpoint"
)

var errCrash = errors.New("crash")

// committer is a checkpoint.Committer with something else in place of Commit.
type committer struct {
	checkpoint.Committer
	commit func(next checkpoint.Commit) error
}

func (c committer) Commit(next checkpoint.Commit) error { return c.commit(next) }

func TestNothingLeavesBeforeItsCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, allowed := newRig(t, "SELECT k FROM t"), make(chan struct{})
		stored := r.config.Committer
		r.config.Committer = committer{stored, func(next checkpoint.Commit) error {
			if next.Epoch > 0 {
				<-allowed
			}
			return stored.Commit(next)
		}}
		r.start()
		r.a.send(0, 1)
		pass(time.Minute)
		if r.expect(); r.Status().In != 0 {
			t.Error("a count was shown before its commit")
		}
		close(allowed)
		synctest.Wait()
		r.expect(`{"k":1}`)
	})
}

func TestEachRowIsPublishedOnceWhereverTheCrash(t *testing.T) {
	failCommit := func(r *rig, store bool) {
		stored := r.config.Committer
		r.config.Committer = committer{stored, func(next checkpoint.Commit) error {
			if next.Epoch == 0 {
				return stored.Commit(next)
			} else if store {
				return errors.Join(stored.Commit(next), errCrash)
			}
			return errCrash
		}}
	}
	for name, crash := range map[string]func(*rig){
		"while staging":        func(r *rig) { r.sink.write = func() error { return errCrash } },
		"before the commit":    func(r *rig) { failCommit(r, false) },
		"an unanswered commit": func(r *rig) { failCommit(r, true) },
		"before publishing":    func(r *rig) { r.sink.publish = func() error { return errCrash } },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, "SELECT k FROM t")
				sound := r.config
				crash(r)
				r.a.send(0, 1, 2)
				r.start()
				if err := r.wait(); !errors.Is(err, errCrash) {
					t.Fatalf("the run ended with %v", err)
				}
				r.expect()

				r.config, r.sink.write, r.sink.publish = sound, nil, nil
				r.a.send(0, 3)
				r.start()
				r.finish()
				r.expect(`{"k":1}`, `{"k":2}`, `{"k":3}`)
			})
		})
	}
}

func TestPublishedOutputIsNotOfferedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "SELECT k FROM t")
		r.a.send(0, 1)
		r.start()
		r.finish()
		r.sink.publish = func() error { return errors.New("published again") }
		r.start()
		r.finish()
		r.expect(`{"k":1}`)
	})
}

func TestAnIdlePipelineCommitsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, perMinute)
		r.start()
		r.a.send(0, 1)
		pass(time.Minute)
		before, err := r.config.Committer.Last()
		must(t, err)
		pass(time.Hour)
		after, err := r.config.Committer.Last()
		if must(t, err); after.Sequence != before.Sequence {
			t.Errorf("an hour with no rows made %d commits", after.Sequence-before.Sequence)
		}
	})
}

func TestAFencedAttemptPublishesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "SELECT k FROM t")
		r.start()
		pass(2 * time.Second)
		successor, err := checkpoint.Open(r.config.Store, r.config.Committer)
		must(t, err)
		must(t, successor.Begin(256))
		r.a.send(0, 1)
		if err := r.wait(); !errors.Is(err, checkpoint.ErrFenced) {
			t.Errorf("the run ended with %v", err)
		}
		r.expect()
	})
}

type exchange func(context.Context, dataflow.Address, dataflow.Message) error

func (x exchange) Send(ctx context.Context, to dataflow.Address, m dataflow.Message) error {
	return x(ctx, to, m)
}

func TestMessagesOfAnEarlierAttemptAreDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, perMinute)
		r.config.Exchange = func(local dataflow.Exchange) dataflow.Exchange {
			return exchange(func(ctx context.Context, to dataflow.Address, m dataflow.Message) error {
				stale := m
				stale.Attempt--
				return errors.Join(local.Send(ctx, to, stale), local.Send(ctx, to, m))
			})
		}
		r.a.send(0, 1, 2)
		r.start()
		r.finish()
		r.expect(`{"m":0,"n":2}`)
	})
}

func TestAHotKeyCrossesTheExchangeOnceForManyRows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, crossed := newRig(t, perMinute+" GROUP BY k"), make(chan int, 1000)
		r.config.Exchange = func(local dataflow.Exchange) dataflow.Exchange {
			return exchange(func(ctx context.Context, to dataflow.Address, m dataflow.Message) error {
				if m.Batch != nil {
					crossed <- m.Batch.Len
				}
				return local.Send(ctx, to, m)
			})
		}
		r.a.send(0, make([]int, 50_000)...)
		r.start()
		r.finish()
		r.expect(`{"m":0,"n":50000}`)
		close(crossed)
		total := 0
		for rows := range crossed {
			total += rows
		}
		if total > 20 {
			t.Errorf("%d rows crossed", total)
		}
	})
}
