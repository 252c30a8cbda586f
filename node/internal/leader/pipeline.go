package leader

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/internal/fault"
	"github.com/weirstream/weir/node/internal/worker"
	"github.com/weirstream/weir/partition/registry"
	peerv1 "github.com/weirstream/weir/proto/weir/peer/v1"
)

var (
	errChanged  = errors.New("its definition or the cluster's nodes have changed")
	errNodeLost = fault.Passing(errors.New("one of its nodes has left the cluster"))
	errNoNode   = fault.Passing(errors.New("no node is up"))
)

// pipeline runs a streaming table, one attempt after another.
type pipeline struct {
	leader   *Leader
	id, name string
	stop     func()

	mu sync.Mutex
	// basis is that of the latest attempt, and coordinator that attempt's while it runs.
	basis       basis
	coordinator *dataflow.Coordinator
	// resting is the status between attempts.
	resting dataflow.Status
}

// basis is what an attempt is made from. It makes way for another when that changes.
type basis struct {
	view  *registry.View
	nodes []registry.Node
	// needs are the names of the definitions that script has.
	needs  []string
	script string
	plan   *plan.Plan
}

func (b basis) sameDefinitions(v *registry.View) bool {
	return b.view != nil && !slices.ContainsFunc(b.needs, func(name string) bool {
		was, _ := b.view.Find(name)
		now, _ := v.Find(name)
		return was.Revision != now.Revision
	})
}

func (b basis) holds(v *registry.View) bool {
	return b.sameDefinitions(v) && slices.Equal(b.nodes, v.Up())
}

func (b basis) alive(v *registry.View) bool {
	return !slices.ContainsFunc(b.nodes, func(n registry.Node) bool { return !v.Has(n) })
}

func (l *Leader) startPipeline(tasks *sync.WaitGroup, d registry.Definition) *pipeline {
	p := &pipeline{leader: l, id: d.ID, name: d.Name, resting: unstarted}
	p.stop = l.spawn(tasks, p.run)
	return p
}

var unstarted = dataflow.Status{Phase: dataflow.Recovering, Watermark: operator.NoWatermark}

func (p *pipeline) run(ctx context.Context) {
	var pace backoff
	for ctx.Err() == nil {
		b, err := p.prepare(p.leader.Mirror.View())
		current, release := p.leader.Mirror.While(ctx, errChanged, b.holds)
		if err == nil {
			err = p.attempt(ctx, current.Done(), b)
		}
		switch status := p.rest(err); {
		case status.Phase == dataflow.Finished:
			release()
			return
		case ctx.Err() != nil || err == nil:
		case status.Phase == dataflow.Failed:
			p.leader.Log.Error("pipeline failed", "pipeline", p.name, "error", err)
			<-current.Done()
		default:
			p.leader.Log.Warn("pipeline recovering", "pipeline", p.name, "error", err)
			sleep(current, pace.next())
		}
		release()
	}
}

func (p *pipeline) prepare(v *registry.View) (basis, error) {
	b := basis{view: v, nodes: v.Up(), needs: []string{p.name}}
	catalog, err := p.leader.catalogOf(v)
	if d, _ := v.Find(p.name); err == nil && d.ID != p.id {
		err = fault.Passing(errors.New("it has been dropped"))
	} else if err == nil {
		b.plan = catalog.Pipeline(p.name)
		b.needs, b.script = catalog.Needs(b.plan), catalog.Script(b.plan)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.basis.sameDefinitions(v) || p.resting.Phase == dataflow.Failed {
		p.resting.Phase, p.resting.Reason = dataflow.Recovering, ""
	}
	p.basis = b
	return b, err
}

// attempt runs the pipeline until it ends, fails or is interrupted.
func (p *pipeline) attempt(ctx context.Context, interrupt <-chan struct{}, b basis) error {
	l := p.leader
	saved, err := l.readSaved(p.id)
	if err != nil {
		return err
	}
	p.mu.Lock()
	reason := p.resting.Reason
	if p.resting = saved.Status(); p.resting.Phase != dataflow.Finished {
		p.resting.Reason = reason
	}
	p.mu.Unlock()
	if saved.Status().Phase == dataflow.Finished {
		return nil
	} else if len(b.nodes) == 0 {
		return errNoNode
	}

	ctx, release := l.Mirror.While(ctx, errNodeLost, b.alive)
	defer release()
	commits := &committer{Leader: l, id: p.id}
	c, err := dataflow.OpenCoordinator(b.plan.Dataflow(l.Host(ctx, b.view)), l.Store.Sub(p.id), commits)
	if err != nil {
		return err
	}
	workers, err := p.hire(ctx, b, c.Attempt())
	if err != nil {
		return err
	}
	owners := spread(b.view, p.id, c.Status().Partitions, b.nodes)
	commits.nextMap = &owners
	placement := dataflow.Placement{Partitions: owners.Owners, Splits: spread(b.view, p.id+"/splits", len(c.Splits()), b.nodes).Owners}
	p.mu.Lock()
	p.coordinator = c
	p.mu.Unlock()
	l.Log.Info("pipeline starting", "pipeline", p.name, "attempt", c.Attempt(), "nodes", len(b.nodes))
	return c.Run(ctx, interrupt, placement, workers)
}

// hire starts a worker on each node. That comes before the attempt's first commit, so
// a node that cannot be reached costs no restart.
func (p *pipeline) hire(ctx context.Context, b basis, attempt uint64) (workers []io.ReadWriteCloser, err error) {
	var addresses []string
	for _, n := range b.nodes {
		addresses = append(addresses, n.Address)
	}
	for i, n := range b.nodes {
		stream, err := p.leader.Workers.Hire(ctx, n, &peerv1.Work{
			Pipeline: p.id, Attempt: attempt, Term: p.leader.term.Number, Catalog: b.view.Catalog,
			Script: b.script, Signature: worker.Signature(b.plan), Workers: addresses, Worker: uint32(i),
		})
		if err != nil {
			for _, hired := range workers {
				err = errors.Join(err, hired.Close())
			}
			return nil, err
		}
		workers = append(workers, stream)
	}
	return workers, nil
}

// rest notes how an attempt has ended, and returns the status from now on.
func (p *pipeline) rest(err error) dataflow.Status {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.coordinator != nil {
		p.resting, p.coordinator = p.coordinator.Status(), nil
	}
	s := &p.resting
	switch s.StateBytes, s.Sizes = 0, nil; {
	case s.Phase == dataflow.Finished:
	case err == nil:
		s.Phase, s.Reason = dataflow.Recovering, ""
	case fault.IsPassing(err):
		s.Phase, s.Reason = dataflow.Recovering, err.Error()
	default:
		s.Phase = dataflow.Failed
		s.Reason = fmt.Sprintf("%v\n  Any ALTER of %s, or of a table that it reads, starts it again from its last checkpoint", err, p.name)
	}
	return *s
}

func (p *pipeline) status() dataflow.Status {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.coordinator == nil {
		return p.resting
	}
	s := p.coordinator.Status()
	if s.Phase == dataflow.Recovering {
		s.Reason = p.resting.Reason
	}
	return s
}

// settled reports whether the pipeline runs as a view defines it, or has a reason not to.
func (p *pipeline) settled(v *registry.View) bool {
	p.mu.Lock()
	current := p.basis.sameDefinitions(v)
	p.mu.Unlock()
	s := p.status()
	return s.Phase == dataflow.Finished || current && (s.Phase != dataflow.Recovering || s.Reason != "")
}

func (l *Leader) readSaved(id string) (dataflow.Saved, error) {
	return dataflow.ReadSaved(l.Store.Sub(id), &committer{Leader: l, id: id})
}
