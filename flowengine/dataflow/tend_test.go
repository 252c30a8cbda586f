package dataflow_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/dataflow"
)

// topic is a tended source, of which a test can show more splits.
type topic struct {
	streams
	mu        sync.Mutex
	shown     int
	committed map[string][]byte
	failure   error
}

func (r *rig) useTopic(shown int) *topic {
	p := &topic{streams: streams{r.a, r.b}, shown: shown}
	r.adjust = func(_ *dataflow.Plan, source *dataflow.Source) { source.Connector, source.Endless = p, true }
	return p
}

func (p *topic) change(do func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	do()
}

func (p *topic) Open(saved map[string][]byte) (splits []connector.Split, err error) {
	p.change(func() { splits, err = p.streams[:p.shown].Open(saved) })
	return splits, err
}

func (p *topic) Tend(_ context.Context, committed map[string][]byte) (survey connector.Survey, err error) {
	p.change(func() {
		p.committed, survey, err = maps.Clone(committed), connector.Survey{Lag: 7, Changed: len(committed) != p.shown}, p.failure
	})
	return survey, err
}

func (*topic) Close() {}

func TestANewSplitIsReadWithTheStateKeptAndNoRestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, perMinute)
		source := r.useTopic(1)
		r.start()
		r.a.send(10, 1, 2)
		r.b.send(20, 3)
		pass(3 * time.Second)
		source.change(func() { source.shown = 2 })
		pass(3 * time.Second)
		r.finish()
		r.expect(`{"m":0,"n":3}`)
		if s := r.Status(); s.Restarts != 0 || s.LagRows != 7 {
			t.Errorf("the status is %+v", s)
		}
		if at := source.committed; string(at["a"]) != fmt.Sprint(len(r.a.data)) || string(at["b"]) != fmt.Sprint(len(r.b.data)) {
			t.Errorf("the source was last told of the positions %q", at)
		}
	})
}

func TestWhereSplitsBeginIsSavedBeforeTheFirstBarrier(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, perMinute)
		r.useTopic(2)
		r.start()
		synctest.Wait()
		saved, err := dataflow.ReadSaved(r.config.Store, r.config.Committer)
		if must(t, err); len(saved.Positions("t")) != 2 {
			t.Errorf("the positions are %q", saved.Positions("t"))
		}
	})
}

func TestASourceThatCannotBeTendedIsReportedAndStillRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "SELECT k FROM t")
		r.useTopic(2).failure = errors.New("the group is in use")
		r.start()
		r.a.send(0, 1)
		pass(3 * time.Second)
		r.expect(`{"k":1}`)
		if s := r.Status(); s.Phase != dataflow.Running || s.Reason != "table t: the group is in use" {
			t.Errorf("the pipeline is %s: %s", s.Phase, s.Reason)
		}
	})
}

func TestASplitThatCannotVouchForItsSilenceIsNotIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, perMinute)
		r.b.unsure = true
		r.start()
		r.a.send(10, 1)
		r.a.send(70, 1)
		pass(5 * time.Minute)
		r.expect()
		r.b.change(func() { r.b.unsure = false })
		pass(15 * time.Second)
		r.expect(`{"m":0,"n":1}`)
	})
}

func TestAWaitIsShownAndAnInterruptEndsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "SELECT k FROM t")
		r.adjust = func(flow *dataflow.Plan, _ *dataflow.Source) { flow.Sink = awaySink{r.sink, &flow.Troubles} }
		r.start()
		r.a.send(0, 1)
		pass(time.Minute)
		if s := r.Status(); s.Phase != dataflow.Recovering || s.Reason != "it is away" {
			t.Errorf("the pipeline is %s: %s", s.Phase, s.Reason)
		}
		r.interrupt()
		if err := r.wait(); err == nil || !strings.Contains(err.Error(), "it is away") {
			t.Errorf("it ended with %v", err)
		}
		r.adjust = nil
		r.start()
		r.finish()
		r.expect(`{"k":1}`)
	})
}

type awaySink struct {
	*sink
	troubles *connector.Troubles
}

func (s awaySink) Publish(ctx context.Context, _ [][]byte) error {
	defer s.troubles.Wait(func() string { return "it is away" })()
	<-ctx.Done()
	return ctx.Err()
}

// orderedSink notes rows as they are written, by any thread.
type orderedSink struct {
	*sink
	written []string
}

func (s *orderedSink) NewWriter() connector.Writer    { return s }
func (*orderedSink) Stage() (connector.Staged, error) { return nil, nil }

func (s *orderedSink) Write(rows connector.Rows) (bool, error) {
	runtime.Gosched()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.written = append(s.written, strings.Fields(string(rows.Lines))...)
	return false, nil
}

func TestEndlessSplitsTakeTurnsAndEachKeepsItsOrder(t *testing.T) {
	const rows = 2000
	r := newRig(t, "SELECT k FROM t")
	sink := &orderedSink{sink: r.sink}
	r.config.ChunkBytes = 1
	r.adjust = func(flow *dataflow.Plan, source *dataflow.Source) {
		flow.Sink, flow.KeepOrder, source.Endless = sink, true, true
	}
	var want []string
	for k := range rows {
		r.a.send(0, k)
		r.b.send(0, -1)
		want = append(want, fmt.Sprintf(`{"k":%d}`, k))
	}
	r.start()
	r.finish()
	fromB := func(row string) bool { return row == `{"k":-1}` }
	if first := slices.IndexFunc(sink.written, fromB); first < 0 || first >= rows {
		t.Errorf("the second split's first row came at %d", first)
	}
	if !slices.Equal(slices.DeleteFunc(sink.written, fromB), want) {
		t.Error("the first split's rows are out of order")
	}
}

func TestAWatchedSourceThatCannotBeListedDoesNotIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, perMinute, "'idle_advance' = 'true'")
		r.a.name = connector.Vacancy
		folder := r.useTopic(2)
		r.adjust = func(_ *dataflow.Plan, source *dataflow.Source) { source.Connector, source.Watch = folder, time.Second }
		r.b.send(10, 1)
		r.b.end()
		r.start()
		pass(20 * time.Second)
		folder.change(func() { folder.failure = errors.New("it is away") })
		pass(5 * time.Minute)
		r.expect()
		folder.change(func() { folder.failure = nil })
		pass(3 * time.Second)
		r.expect(`{"m":0,"n":1}`)
	})
}

// forgotten is a split that its source wants no position kept for.
type forgotten struct{ connector.Split }

func (forgotten) Position() []byte { return nil }

type forgetful struct{ streams }

func (f forgetful) Open(saved map[string][]byte) ([]connector.Split, error) {
	splits, err := f.streams.Open(saved)
	return []connector.Split{splits[0], forgotten{splits[1]}}, err
}

func TestASourceMayForgetASplit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "SELECT k FROM t")
		r.a.send(0, 1)
		r.b.send(0, 2)
		r.start()
		r.finish()
		r.adjust = func(_ *dataflow.Plan, source *dataflow.Source) { source.Connector = forgetful{streams{r.a, r.b}} }
		r.start()
		r.finish()
		saved, err := dataflow.ReadSaved(r.config.Store, r.config.Committer)
		if must(t, err); !slices.Equal(slices.Collect(maps.Keys(saved.Positions("t"))), []string{"a"}) {
			t.Errorf("the positions are %q", saved.Positions("t"))
		}
	})
}
