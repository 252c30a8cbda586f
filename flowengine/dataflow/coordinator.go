package dataflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/hotkey"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/fault"
	"github.com/weirstream/weir/internal/store"
	"github.com/weirstream/weir/internal/wait"
)

// Coordinator runs attempts of a pipeline on their workers: it decides the watermark,
// numbers the barriers and commits the epochs. It reads no rows and holds no state.
type Coordinator struct {
	plan   *Plan
	graph  graph
	log    *checkpoint.Log
	ledger *ledger
	splits []position
	// discarded removes the state of the operators that the plan no longer has.
	discarded []checkpoint.Section
	// handsOver says that after an interrupt the workers leave their state for others.
	handsOver bool
	// begun is closed by the next attempt's first commit, and continues says that it is not the first.
	begun     chan struct{}
	continues bool
	held      atomic.Uint64
	// recentKeys has those of each keyed operator, by its id.
	recentKeys map[uint64]*hotkey.Recent
	pace       pace
	// outgrown says that a source has other splits now, which ends the attempt.
	outgrown  atomic.Bool
	inquiries inquiries

	mu     sync.Mutex
	status Status
	// trouble is what a worker waits for, and warning why a source cannot be tended.
	trouble, warning string
	// committed has the splits of the last commit, if any source is tended.
	committed []position
}

// OpenCoordinator reads a pipeline's last commit, and checks its sources and sink.
// It writes no data, so a pipeline that it refuses has harmed none.
func OpenCoordinator(plan *Plan, s store.Store, committer checkpoint.Committer) (*Coordinator, error) {
	saved, err := ReadSaved(s, committer)
	if err != nil {
		return nil, err
	}
	return saved.Coordinate(plan, s, committer)
}

// Coordinate is OpenCoordinator for a caller that has read the commit already, and has no more use for it.
func (s Saved) Coordinate(plan *Plan, in store.Store, committer checkpoint.Committer) (_ *Coordinator, err error) {
	c := &Coordinator{plan: plan, ledger: s.ledger, graph: newGraph(plan.Root), begun: make(chan struct{}), recentKeys: map[uint64]*hotkey.Recent{}}
	c.held.Store(math.MaxUint64)
	c.pace.At = time.Now()
	c.inquiries.hurried, c.inquiries.closed = wait.NewSignal(), make(chan struct{})
	if c.log, err = checkpoint.Open(in, committer); err != nil {
		return nil, err
	}
	last := c.log.Last()
	if last.Sequence != s.commit.Sequence {
		return nil, fault.Passing(checkpoint.ErrFenced)
	}
	c.status = Status{Phase: Recovering, Restarts: last.Next().Restarts(), Partitions: plan.Partitions}
	if err := c.adopt(); err != nil {
		return nil, err
	}
	c.status.resume(c.ledger.progress)
	if err := c.listSplits(); err != nil {
		return nil, err
	}
	return c, plan.Sink.Check(c.run(last.Attempt))
}

func (c *Coordinator) run(attempt uint64) connector.Run {
	last := c.log.Last()
	return connector.Run{Incarnation: last.Incarnation, Attempt: attempt, Epoch: last.Epoch}
}

func (c *Coordinator) listSplits() error {
	var toRead int64
	c.splits = nil
	c.outgrown.Store(false)
	for number, n := range c.graph.sources {
		positions := c.ledger.positions(n.Source.Table)
		readers, err := n.Source.Connector.Open(readerPositions(positions))
		if err != nil {
			return fmt.Errorf("table %s: %w", n.Source.Table, err)
		}
		for _, reader := range readers {
			if len(reader.Position()) == 0 {
				c.ledger.delete(positionTable, positionPrefix(n.Source.Table)+reader.Name())
				continue
			}
			at, ok := positions[reader.Name()]
			if !ok {
				at = position{Name: reader.Name(), Watermark: operator.NoWatermark}
			}
			if numbered, ok := reader.(connector.Numbered); ok {
				at.Line = numbered.LinesBefore()
			}
			at.Source, at.Index, at.Reader = number, len(c.splits), reader.Position()
			c.splits = append(c.splits, at)
			toRead += reader.Remaining()
			err = errors.Join(err, reader.Close())
		}
		if err != nil {
			return err
		}
	}
	c.setStatus(func(s *Status) { s.BytesToRead, s.LagBytes = toRead, toRead })
	return nil
}

// Attempt returns the number that the next attempt will have.
func (c *Coordinator) Attempt() uint64 { return c.log.Last().Attempt + 1 }

// Handed reports whether the last coordinator ended with HandOver.
func (c *Coordinator) Handed() bool { return c.log.Last().Handed }

// Begun returns a channel that is closed once the next attempt has made its first commit.
func (c *Coordinator) Begun() <-chan struct{} { return c.begun }

// Hold says how far the slowest follower has come. It may be called at any time.
func (c *Coordinator) Hold(epoch uint64) { c.held.Store(epoch) }

// HandOver commits that the pipeline has stopped in good order, so that going on is no restart.
func (c *Coordinator) HandOver() error { return storeError(c.log.HandOver()) }

// Close abandons any work in the background.
func (c *Coordinator) Close() error {
	c.inquiries.close()
	c.log.Close()
	c.stopTending()
	return c.plan.Sink.Close()
}

// SplitID is a split by its table's name and its own.
type SplitID struct{ Table, Name string }

// Splits returns those that the attempt will read.
func (c *Coordinator) Splits() []SplitID {
	ids := make([]SplitID, len(c.splits))
	for i, at := range c.splits {
		ids[i] = SplitID{c.graph.sources[at.Source].Source.Table, at.Name}
	}
	return ids
}

// Placement gives the number of the worker that has each partition, and each of Splits.
type Placement struct{ Partitions, Splits []int }

func (c *Coordinator) assignment(p Placement, attempt uint64, worker, workers int) *assignment {
	last, saved := c.log.Last(), c.ledger.progress
	a := &assignment{
		Run: c.run(attempt), Workers: workers, Owners: p.Partitions, Epoch: last.Epoch + 1, Manifest: last.Manifest,
		Watermark: saved.Watermark, Latest: saved.Latest, Watermarks: saved.Watermarks,
	}
	a.Run.Worker = worker
	owners := c.withVacancies(p.Splits)
	for i, at := range c.splits {
		if owners[i] == worker {
			a.Splits = append(a.Splits, at)
		}
	}
	return a
}

// Run runs an attempt until its input ends or it fails, on workers that Serve the other
// ends of the streams. When interrupt is closed, it commits what has been read, has the
// workers leave their state to their Copies, and returns nil; it may then be called again,
// with any placement. It does the same by itself when a source has new splits, which only a
// new Coordinator finds. When ctx ends, it just stops. In the end, the caller must Close.
func (c *Coordinator) Run(ctx context.Context, interrupt <-chan struct{}, p Placement, workers []io.ReadWriteCloser) error {
	links := make([]link[order, notice], len(workers))
	for i, stream := range workers {
		links[i] = newStreamLink[order, notice](stream)
	}
	c.handsOver = true
	return c.lead(ctx, interrupt, p, links)
}

func (c *Coordinator) lead(ctx context.Context, interrupt <-chan struct{}, p Placement, links []link[order, notice]) error {
	ctx, stop := context.WithCancelCause(ctx)
	var tasks sync.WaitGroup
	tasks.Go(func() {
		<-ctx.Done()
		for _, l := range links {
			l.hangUp()
		}
	})
	tasks.Go(func() { stop(c.giveUp(ctx, interrupt)) })
	attempt := c.Attempt()
	err := c.begin(ctx)
	if err == nil {
		err = c.saveStart()
	}
	if err == nil {
		close(c.begun)
		c.begun, c.continues = make(chan struct{}), true
		saved := c.ledger.progress.Watermark
		crew := newCrew(links, clock{watermark: saved, front: saved, closing: c.plan.Closing}, c.ready, c.troubled)
		tasks.Go(func() { c.keepTending(ctx, crew) })
		for i, m := range crew.members {
			first := order{Assignment: c.assignment(p, attempt, i, len(links))}
			tasks.Go(func() { stop(crew.listen(ctx, m)) })
			tasks.Go(func() {
				if err := m.link.send(first); err != nil {
					stop(err)
				}
				stop(crew.speak(ctx, m))
			})
		}
		err = c.runEpochs(ctx, interrupt, crew)
	}
	stop(nil)
	tasks.Wait()
	c.troubled("")
	return err
}

// ready ends the recovery. A short attempt may be over before a worker's first notice is heard.
func (c *Coordinator) ready() {
	c.setStatus(func(s *Status) {
		if s.Phase == Recovering {
			s.Phase = Running
		}
	})
}

// begin fences earlier attempts, and publishes what they committed and may not have shown.
func (c *Coordinator) begin(ctx context.Context) error {
	if c.continues {
		return storeError(c.log.Continue())
	}
	if err := c.log.Begin(c.Status().Partitions); err != nil {
		return storeError(err)
	}
	receipts := c.ledger.takeReceipts()
	if err := c.plan.Sink.Begin(c.run(c.log.Last().Attempt), receipts); err != nil || len(receipts) == 0 {
		return err
	}
	if err := c.plan.Sink.Publish(ctx, receipts); err != nil {
		return sinkError(err)
	}
	return c.amend(noReceipts())
}

// Status may be called at any time. Its slices never change.
func (c *Coordinator) Status() Status {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.status
	if trouble := cmp.Or(c.plan.Troubles.First(), c.trouble); trouble != "" && (s.Phase == Running || s.Phase == Recovering) {
		s.Phase, s.Reason = Recovering, trouble
	} else if s.Phase == Running {
		s.Reason = c.warning
	}
	return s
}

func (c *Coordinator) setStatus(change func(*Status)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.status)
}
