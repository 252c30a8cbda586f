package dataflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/store"
	"github.com/weirstream/weir/partition"
)

// defaultChunkBytes keeps a chunk and its columns in a core's cache.
const defaultChunkBytes = 256 << 10

// Config is what a pipeline runs on. None of it changes the results.
type Config struct {
	Store     store.Store
	Committer checkpoint.Committer
	Budget    *Budget
	// Exchange, if set, stands before the exchange between this process's threads.
	Exchange func(local Exchange) Exchange
	// Threads is the number in each stage; 0 means one for each core.
	Threads int
	// ChunkBytes is how much of a split is read at once; 0 means the default.
	ChunkBytes int
}

// Pipeline is a plan with its state.
type Pipeline struct {
	plan   *Plan
	config Config
	graph  graph

	log       *checkpoint.Log
	ledger    *ledger
	routes    partition.Map
	splits    []*split
	scheduler *scheduler
	stages    []*keyedStage
	memory    *spender

	// hurried asks for a barrier now, and moves for one that changes the map.
	hurried chan struct{}
	moves   chan move
	stopped chan struct{}

	bytesRead atomic.Int64
	mu        sync.Mutex
	status    Status
}

// Open restores a pipeline from its last commit, and checks its sources and sink.
// It writes nothing, so a pipeline that it refuses has harmed no data.
func Open(plan *Plan, config Config) (_ *Pipeline, err error) {
	config.Threads = cmp.Or(config.Threads, runtime.GOMAXPROCS(0))
	config.ChunkBytes = cmp.Or(config.ChunkBytes, defaultChunkBytes)
	p := &Pipeline{
		plan: plan, config: config, graph: newGraph(plan.Root),
		hurried: make(chan struct{}, 1), moves: make(chan move), stopped: make(chan struct{}),
	}
	if p.log, err = checkpoint.Open(config.Store, config.Committer); err != nil {
		return nil, err
	}
	p.memory = config.Budget.join()
	if err := p.restore(); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	saved := p.ledger.progress
	p.status.Phase, p.status.Restarts, p.status.Partitions = Recovering, p.log.Last().Attempt, p.routes.Len()
	p.status.Counts, p.status.Before, p.status.Watermark = saved.Counts, saved.Counts, saved.Watermark
	return p, nil
}

// Close frees all that the pipeline holds. Run does so itself.
func (p *Pipeline) Close() error {
	p.log.Close()
	p.memory.leave()
	err := p.plan.Sink.Close()
	for _, sp := range p.splits {
		err = errors.Join(err, sp.reader.Close())
	}
	p.splits, p.stages = nil, nil
	return err
}

// Run runs the pipeline until its input ends or it fails. If ctx ends first, Run
// commits what has been read, closes no window for it, and returns nil.
func (p *Pipeline) Run(ctx context.Context) error {
	defer close(p.stopped)
	err := errors.Join(p.run(ctx), p.Close())
	if err != nil {
		p.setStatus(func(s *Status) { s.Phase, s.Reason = Failed, err.Error() })
	}
	return err
}

func (p *Pipeline) run(interrupt context.Context) error {
	if err := p.log.Begin(p.routes.Len()); err != nil {
		return storeError(err)
	}
	last := p.log.Last()
	run := connector.Run{Incarnation: last.Incarnation, Attempt: last.Attempt}
	if err := p.plan.Sink.Begin(run, p.ledger.values(receiptTable)); err != nil {
		return err
	}
	if err := p.publish(last.Epoch); err != nil {
		return err
	}
	p.setStatus(func(s *Status) { s.Phase = Running })

	group, ctx := errgroup.WithContext(context.WithoutCancel(interrupt))
	defer context.AfterFunc(ctx, func() { p.scheduler.change(func() {}) })()
	threads := (1 + len(p.stages)) * p.config.Threads
	x := &execution{Pipeline: p, ctx: ctx, attempt: last.Attempt, reports: make(chan report, threads)}
	for _, run := range x.newThreads(last.Epoch + 1) {
		group.Go(run)
	}
	group.Go(func() error { return x.coordinate(interrupt, last.Epoch+1) })
	return group.Wait()
}

// newThreads builds every stage's threads and the exchange between them.
func (x *execution) newThreads(epoch uint64) (runs []func() error) {
	local := &localExchange{attempt: x.attempt, inboxes: map[Address]*inbox{}}
	if x.exchange = local; x.config.Exchange != nil {
		x.exchange = x.config.Exchange(local)
	}
	for number := range x.config.Threads {
		t := thread{execution: x, number: number, epoch: epoch, routes: x.routes}
		runs = append(runs, newSourceThread(t).run)
		for _, stage := range x.stages {
			watermark, ok := x.ledger.progress.Watermarks[stage.node.Keyed.ID]
			if !ok {
				watermark = operator.NoWatermark
			}
			k := newKeyedThread(t, stage, watermark)
			local.inboxes[Address{stage.node.Keyed.ID, number}] = k.inbox
			runs = append(runs, k.run)
		}
	}
	return runs
}

// hurry stops reading until the next barrier, and asks for that now.
func (p *Pipeline) hurry() {
	p.scheduler.hold()
	select {
	case p.hurried <- struct{}{}:
	default:
	}
}

// move is a request to give partitions to a thread.
type move struct {
	thread int
	ids    []partition.ID
	done   chan struct{}
}

// Move hands partitions to a thread at a barrier, while the pipeline runs. It
// returns once that thread has them.
func (p *Pipeline) Move(thread int, ids ...partition.ID) error {
	for _, id := range ids {
		if int(id) >= p.Status().Partitions || thread < 0 || thread >= p.config.Threads {
			return fmt.Errorf("there is no partition %d or no thread %d", id, thread)
		}
	}
	m := move{thread, ids, make(chan struct{})}
	select {
	case p.moves <- m:
	case <-p.stopped:
	}
	select {
	case <-m.done:
		return nil
	case <-p.stopped:
		return errors.New("the pipeline has stopped")
	}
}

// Rejected returns the latest bad and late rows as of the last commit, oldest
// first. The pipeline must not be running.
func (p *Pipeline) Rejected() ([]operator.Rejection, error) {
	snapshot, err := p.log.Snapshot()
	if err != nil {
		return nil, err
	}
	committed, err := readLedger(snapshot)
	if err := errors.Join(err, snapshot.Close()); err != nil {
		return nil, err
	}
	return decodeRejected(committed.values(rejectedTable))
}
