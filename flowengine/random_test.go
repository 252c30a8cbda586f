package flowengine_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weirstream/weir/flowengine"
)

var (
	seeds     = flag.Uint64("seeds", 500, "how many random flows to compare with the model")
	firstSeed = flag.Uint64("seed", 0, "the seed of the first random flow")
)

// A bubble fails if its goroutines deadlock, or if any is left at its end.
func TestRandomFlowsAgreeWithTheModel(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+seedCount() && !t.Failed(); seed++ {
		synctest.Test(t, func(t *testing.T) {
			s := newScenario(seed, true)
			flow := s.closeRecording(t, seed)
			last := len(s.scripts) - 1
			var sessions sync.WaitGroup
			for i, script := range s.scripts[:last] {
				sessions.Go(func() { script.check(t, flow, (seed+uint64(i))%4 == 0) })
			}
			sessions.Wait()
			// However those have ended, they have left the flow fit for another.
			s.scripts[last].check(t, flow, false)
			if s.checkAtRest(t, flow); t.Failed() {
				t.Logf("-seed %d -seeds 1\n%s", seed, flow.Mermaid())
			}
		})
	}
}

type resultsKey struct{}

// closeRecording has each session's results added to the slice in its context, in one of the three ways to see them.
func (s scenario) closeRecording(t *testing.T, seed uint64) *flowengine.Flow[int, int] {
	recordAll := func(ctx context.Context, batch []int) error {
		results := ctx.Value(resultsKey{}).(*recording)
		results.mu.Lock()
		defer results.mu.Unlock()
		results.all = append(results.all, batch...)
		return nil
	}
	switch seed % 3 {
	case 0:
		return flowengine.Must(s.steps.CloseWithBatch("random", recordAll, s.options...))
	case 1:
		record := func(ctx context.Context, n int) error { return recordAll(ctx, []int{n}) }
		return flowengine.Must(s.steps.CloseWith("random", record, s.options...))
	}
	flow := flowengine.Must(s.steps.Close("random", s.options...))
	t.Cleanup(flowengine.Must(flowengine.From[int]().CloseWithBatch("results", recordAll, s.options...)).Subscribe(flow, nil))
	return flow
}

type recording struct {
	mu  sync.Mutex
	all []int
}

func (s script) check(t *testing.T, flow *flowengine.Flow[int, int], cancelled bool) {
	entry, err := flow.At[int](s.entry)
	if err != nil {
		t.Error(err)
		return
	}
	var results recording
	ctx, cancel := context.WithCancel(context.WithValue(t.Context(), resultsKey{}, &results))
	defer cancel()
	session := entry.Open(ctx)
	var canceller sync.WaitGroup
	for i, a := range s.actions {
		if cancelled && rand.IntN(len(s.actions)-i) == 0 {
			canceller.Go(func() {
				for range rand.IntN(20) {
					runtime.Gosched()
				}
				[]func(){cancel, session.Cancel}[i%2]()
			})
		}
		if err := a.do(t.Context(), session); err != nil && !cancelled && s.failed == nil {
			t.Errorf("action %d, %+v: %v", i, a, err)
		}
	}
	patience, giveUp := context.WithTimeout(t.Context(), time.Hour)
	defer giveUp()
	err = session.Wait(patience)
	canceller.Wait()
	// A subscriber may be behind.
	time.Sleep(time.Second)
	results.mu.Lock()
	defer results.mu.Unlock()
	want := s.results
	if failure, ok := errors.AsType[*flowengine.StepError](err); ok && slices.Contains(s.failed, failure.Step) || cancelled && errors.Is(err, context.Canceled) {
		want = want[:min(len(want), len(results.all))]
	} else if err != nil || s.failed != nil {
		t.Errorf("the session ended with %v, and the model's failed at %q", err, s.failed)
	}
	if !slices.Equal(results.all, want) {
		t.Errorf("offered to %s: %+v\n got %v\nwant %v", s.entry, s.actions, results.all, want)
	}
}

func (a action) do(ctx context.Context, session *flowengine.Session[int]) error {
	switch {
	case a.offer != nil:
		return session.Offer(ctx, a.offer...)
	case a.complete:
		session.Complete()
	case a.resume != nil:
		if err := session.Settle(ctx); err != nil {
			return err
		}
		released, err := session.Resume(a.resume.block(), a.value, strings.Fields(a.key)...)
		if err == nil && released != a.released {
			err = fmt.Errorf("it released %d", released)
		}
		return err
	default:
		time.Sleep(a.sleep)
	}
	return nil
}

func (s scenario) checkAtRest(t *testing.T, flow *flowengine.Flow[int, int]) {
	for _, step := range s.specs {
		if step.kind == blockSpec {
			if left, err := flow.Resume(step.block(), 0); left > 0 || err != nil {
				t.Errorf("%s still had %d records: %v", step.name, left, err)
			}
		}
	}
	for id, tries := range s.calls {
		if tries > 2 {
			t.Errorf("two calls had the id %s", id)
		}
	}
}

func seedCount() uint64 {
	if testing.Short() {
		return *seeds / 3
	}
	return *seeds
}
