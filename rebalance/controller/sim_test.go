package controller_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/internal/checkpoint/checkpointtest"
	"github.com/weirstream/weir/rebalance"
)

// The simulation runs the product's controller, coordinator, workers, copies and log on a
// fake clock, network and etcd. A seed fixes a history's events, but not how its goroutines
// interleave, so to see a failure again may take -count.
var (
	histories = flag.Int("histories", 300, "how many histories to simulate")
	firstSeed = flag.Int("seed", 0, "the seed of the first history")
)

var (
	errTwoOwners = errors.New("two owners")
	errWrongRows = errors.New("lost or doubled rows")
)

func TestSimulation(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // Little is live, so it would collect all the time.
	if testing.Short() {
		*histories = min(*histories, 60)
	}
	query, seen := planQuery(t), map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+*histories; seed++ {
		w := simulate(t, query, seed, fences{commits: true, maps: true})
		if w.wrong != nil {
			t.Fatalf("-seed %d: %v", seed, w.wrong)
		}
		for what, count := range w.seen {
			seen[what] += count
		}
	}
	t.Logf("%d histories had %v", *histories, seen)
	for _, what := range []string{"change", "handover", "restart", "abandoned move", "commit of an old term", "commit out of turn"} {
		if seen[what] == 0 && *histories >= 100 {
			t.Errorf("no history had this: %s", what)
		}
	}
}

func TestSimulationFailsWithoutTheFence(t *testing.T) {
	query := planQuery(t)
	for _, c := range []struct {
		fences
		want error
	}{
		{fences{maps: true}, errWrongRows},
		{fences{commits: true}, errTwoOwners},
	} {
		seed := 0
		for ; !errors.Is(simulate(t, query, seed, c.fences).wrong, c.want); seed++ {
			if seed == 2000 {
				t.Fatalf("with the fences %+v, no history has %v", c.fences, c.want)
			}
		}
		t.Logf("with the fences %+v, history %d has %v", c.fences, seed, c.want)
	}
}

// world is one history: a cluster that runs one pipeline.
type world struct {
	ctx       context.Context
	tasks     sync.WaitGroup
	query     *plan.Plan
	operator  uint64
	followers int
	began     time.Time
	store     checkpointtest.Memory
	etcd      etcd
	wires     sync.Map

	mu        sync.Mutex
	random    *rand.Rand
	processes map[string]*process
	// calm says that faults have stopped, ending that the input may end, and finished that the pipeline has.
	calm, ending, finished bool
	staged                 int
	published              map[string]bool
	hires                  []hire
	seen                   map[string]int
	wrong                  error
}

var nodeNames = []string{"a", "b", "c", "d"}

func simulate(t *testing.T, query *plan.Plan, seed int, f fences) (w *world) {
	synctest.Test(t, func(t *testing.T) {
		ctx, end := context.WithCancel(t.Context())
		w = &world{
			ctx: ctx, query: query, operator: operatorOf(query), followers: seed % 2, began: time.Now(), random: rand.New(rand.NewPCG(uint64(seed), 1)),
			processes: map[string]*process{}, published: map[string]bool{}, seen: map[string]int{},
		}
		w.etcd = etcd{world: w, fences: f, view: view{m: rebalance.NewMap(partitions)}, renewed: map[string]time.Time{}}
		for _, name := range nodeNames[:3] {
			w.boot(name)
		}
		for events := rand.New(rand.NewPCG(uint64(seed), 2)); time.Since(w.began) < rowsInSplit*rowPace; {
			time.Sleep(time.Duration(events.IntN(2500)) * time.Millisecond)
			w.disturb(events)
		}
		w.recover()
		end()
		w.tasks.Wait()
		w.checkOwners()
		w.checkRows()
		last := w.etcd.read().commit
		w.seen["handover"], w.seen["restart"], w.seen["change"] = int(last.Handovers), int(last.Restarts()), len(w.etcd.changes)
	})
	return w
}

// disturb makes something happen to a node, which is often the leader.
func (w *world) disturb(events *rand.Rand) {
	name, lasting := nodeNames[events.IntN(len(nodeNames))], time.Duration(events.Int64N(int64(3*leaseTime)))
	if leader := w.etcd.read().leader; events.IntN(3) == 0 && leader != "" {
		name = leader
	}
	switch p, event := w.process(name), events.IntN(6); {
	case p == nil || p.ctx.Err() != nil:
		w.count("join")
		w.boot(name)
	case event == 0:
		w.count("crash")
		p.crash()
	case event <= 2:
		w.count("pause")
		p.pause(lasting)
	case event == 3:
		w.count("drain")
		w.etcd.toggleDrain(name)
	default:
		w.count("drain undone")
		w.etcd.toggleDrain(name)
		w.after(lasting/32, func() { w.etcd.toggleDrain(name) })
	}
}

// recover stops the faults, and waits for the map to settle and then for the pipeline to finish.
func (w *world) recover() {
	w.locked(func() { w.calm = true })
	if p := w.process("a"); p.ctx.Err() != nil {
		w.boot("a")
	}
	w.await("the map does not settle", func() bool {
		v := w.etcd.read()
		next, _ := rebalance.Plan(v.m, w.goal(v))
		return v.leader != "" && next.Equal(v.m)
	})
	w.locked(func() { w.ending = true })
	w.await("the pipeline does not finish", func() (finished bool) {
		w.locked(func() { finished = w.finished })
		return finished
	})
}

func (w *world) await(failure string, done func() bool) {
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(time.Second / 2) {
		if time.Now().After(deadline) {
			w.fail(fmt.Errorf("%s: %+v", failure, w.etcd.read()))
			return
		}
	}
}

func (w *world) goal(v view) rebalance.Goal {
	g := rebalance.Goal{Followers: w.followers, Return: true, Even: true}
	for _, name := range v.eligible() {
		g.Nodes = append(g.Nodes, rebalance.Node{Name: name, Weight: 1})
	}
	return g
}

// checkOwners compares who sent each committed change with the map that was stored at the time.
func (w *world) checkOwners() {
	senders := sendersOf(w.hires)
	for _, c := range w.etcd.changes {
		if from := senders[c.share]; !slices.Equal(from, []string{c.owner}) {
			w.fail(fmt.Errorf("%w: in epoch %d the map gives %+v to %q, and its changes came from %v", errTwoOwners, c.epoch, c.share, c.owner, from))
		}
	}
}

func (w *world) checkRows() {
	if got, want := w.rows(), model(); w.finished && !slices.Equal(got, want) {
		w.fail(fmt.Errorf("%w: got %v, want %v", errWrongRows, got, want))
	}
}

func (w *world) locked(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
}

func (w *world) fail(err error)    { w.locked(func() { w.wrong = errors.Join(w.wrong, err) }) }
func (w *world) count(what string) { w.locked(func() { w.seen[what]++ }) }

func (w *world) process(name string) (p *process) {
	w.locked(func() { p = w.processes[name] })
	return p
}
