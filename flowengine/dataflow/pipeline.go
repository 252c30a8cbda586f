package dataflow

import (
	"cmp"
	"context"
	"errors"
	"sync"
)

// Pipeline is a coordinator with its one worker, in one process.
type Pipeline struct {
	coordinator *Coordinator
	config      Config
	worker      *worker
	partitions  int
}

// Open restores a pipeline from its last commit, and checks its sources and sink.
// It writes no data, so a pipeline that it refuses has harmed none.
func Open(plan *Plan, config Config) (*Pipeline, error) {
	c, err := OpenCoordinator(plan, config.Store, config.Committer)
	if err != nil {
		return nil, err
	}
	config.Meter = cmp.Or(config.Meter, &Meter{})
	p := &Pipeline{coordinator: c, config: config, partitions: c.Status().Partitions}
	if err := p.openWorker(); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Pipeline) placement() Placement {
	return Placement{Partitions: make([]int, p.partitions), Splits: make([]int, len(p.coordinator.splits))}
}

func (p *Pipeline) openWorker() error {
	c := p.coordinator
	w, err := openWorker(context.Background(), c.plan, p.config, c.assignment(p.placement(), c.Attempt(), 0, 1))
	if err == nil {
		p.worker = w
	}
	return err
}

// Close frees all that the pipeline holds. Run does so itself.
func (p *Pipeline) Close() error { return p.worker.close() }

// Run runs the pipeline until its input ends or it fails. If ctx ends first, Run
// commits what has been read, closes no window for it, and returns nil.
func (p *Pipeline) Run(ctx context.Context) error {
	err := p.attempt(ctx)
	for errors.Is(err, errOutgrown) {
		if err = errors.Join(p.worker.release(), p.coordinator.listSplits()); err == nil {
			err = p.openWorker()
		}
		if err == nil {
			err = p.attempt(ctx)
		}
	}
	if err = errors.Join(err, p.Close(), p.coordinator.Close()); err != nil {
		p.coordinator.setStatus(func(s *Status) { s.Phase, s.Reason = Failed, err.Error() })
	}
	return err
}

func (p *Pipeline) attempt(ctx context.Context) error {
	toWorker, toCoordinator := newLocalLinks()
	var working sync.WaitGroup
	working.Go(func() {
		// The worker has its assignment, but must wait until the attempt has begun.
		if _, err := toCoordinator.receive(); err == nil {
			p.worker.run(toCoordinator, nil)
		}
	})
	defer working.Wait()
	return p.coordinator.lead(context.WithoutCancel(ctx), ctx.Done(), p.placement(), []link[order, notice]{toWorker})
}

// Status may be called at any time.
func (p *Pipeline) Status() Status {
	status := p.coordinator.Status()
	status.BytesRead = p.config.Meter.BytesRead.Load()
	return status
}
