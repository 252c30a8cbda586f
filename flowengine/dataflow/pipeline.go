package dataflow

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/weirstream/weir/partition"
)

// Pipeline is a coordinator with its one worker, in one process.
type Pipeline struct {
	coordinator *Coordinator
	worker      *worker
	placement   Placement
	stopped     chan struct{}
}

// Open restores a pipeline from its last commit, and checks its sources and sink.
// It writes nothing, so a pipeline that it refuses has harmed no data.
func Open(plan *Plan, config Config) (_ *Pipeline, err error) {
	c, err := OpenCoordinator(plan, config.Store, config.Committer)
	if err != nil {
		return nil, err
	}
	p := &Pipeline{coordinator: c, stopped: make(chan struct{})}
	p.placement = Placement{Partitions: make([]int, c.Status().Partitions), Splits: make([]int, len(c.splits))}
	if p.worker, err = openWorker(context.Background(), plan, config, c.assignment(p.placement, 0, 1)); err != nil {
		return nil, err
	}
	return p, nil
}

// Close frees all that the pipeline holds. Run does so itself.
func (p *Pipeline) Close() error { return p.worker.close() }

// Run runs the pipeline until its input ends or it fails. If ctx ends first, Run
// commits what has been read, closes no window for it, and returns nil.
func (p *Pipeline) Run(ctx context.Context) error {
	defer close(p.stopped)
	toWorker, toCoordinator := newLocalLinks()
	var working sync.WaitGroup
	working.Go(func() {
		// The worker has its assignment, but must wait until the attempt has begun.
		if _, err := toCoordinator.receive(); err == nil {
			p.worker.run(toCoordinator, nil)
		}
	})
	err := p.coordinator.lead(context.WithoutCancel(ctx), ctx.Done(), p.placement, []link[order, notice]{toWorker})
	working.Wait()
	if err = errors.Join(err, p.Close(), p.coordinator.Close()); err != nil {
		p.coordinator.setStatus(func(s *Status) { s.Phase, s.Reason = Failed, err.Error() })
	}
	return err
}

// Status may be called at any time.
func (p *Pipeline) Status() Status {
	status := p.coordinator.Status()
	status.BytesRead = p.worker.config.Meter.BytesRead.Load()
	return status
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
		if int(id) >= len(p.placement.Partitions) || thread < 0 || thread >= p.worker.config.Threads {
			return fmt.Errorf("there is no partition %d or no thread %d", id, thread)
		}
	}
	m := move{thread, ids, make(chan struct{})}
	select {
	case p.worker.moves <- m:
		p.worker.scheduler.ask()
	case <-p.stopped:
	}
	select {
	case <-m.done:
		return nil
	case <-p.stopped:
		return errors.New("the pipeline has stopped")
	}
}
