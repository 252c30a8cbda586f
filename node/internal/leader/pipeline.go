package leader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/internal/fault"
	"github.com/weirstream/weir/node/internal/site"
	"github.com/weirstream/weir/partition/registry"
	"github.com/weirstream/weir/rebalance/controller"
)

var (
	errChanged = errors.New("what it was made from has changed")
	errPaused  = errors.New("it has been paused")
)

// pipeline runs a streaming table, and starts it again after each failure.
type pipeline struct {
	leader   *Leader
	id, name string
	stop     func()
	// ended is closed once it will run no more under this leader.
	ended chan struct{}
	skew  skew

	mu sync.Mutex
	// basis is that of the latest coordinator, which is set while it runs.
	basis       basis
	coordinator *dataflow.Coordinator
	// resting is the status between coordinators.
	resting dataflow.Status
	// troubles says why a node cannot make its copies.
	troubles map[string]string
	// full has the nodes that had no room for partitions which were to come to them.
	full map[string]fullNode
}

// basis is what a coordinator is made from. It makes way for another when that changes.
type basis struct {
	view *registry.View
	// needs are the names of the definitions that script has.
	needs  []string
	script string
	plan   *plan.Plan
}

func (b basis) holds(v *registry.View) bool {
	return b.view != nil && !slices.ContainsFunc(b.needs, func(name string) bool {
		was, _ := b.view.Find(name)
		now, _ := v.Find(name)
		return was.Revision != now.Revision
	})
}

func (l *Leader) startPipeline(tasks *sync.WaitGroup, d registry.Definition) *pipeline {
	p := &pipeline{leader: l, id: d.ID, name: d.Name, resting: unstarted, ended: make(chan struct{}), troubles: map[string]string{}, full: map[string]fullNode{}}
	p.stop = l.spawn(tasks, p.run)
	return p
}

var unstarted = dataflow.Status{Phase: dataflow.Recovering, Watermark: operator.NoWatermark}

func (p *pipeline) run(ctx context.Context) {
	defer close(p.ended)
	l := p.leader
	staying, leave := context.WithCancel(ctx)
	defer leave()
	defer context.AfterFunc(l.staying, leave)()
	var failed failures
	for staying.Err() == nil {
		b, err := p.prepare(l.Mirror.View())
		current, release := l.Mirror.While(staying, errChanged, b.holds)
		if err == nil {
			err = p.coordinate(ctx, current.Done(), b)
		}
		if errors.Is(err, controller.ErrNoNode) {
			err = p.nowhere(l.Mirror.View())
		}
		switch status := p.rest(err); {
		case staying.Err() != nil:
		case status.Phase == dataflow.Finished, status.Phase == dataflow.Paused:
			p.lieStill(current)
		case err == nil:
		case status.Phase == dataflow.Failed:
			l.Log.Error("pipeline failed", "pipeline", p.name, "error", err)
			if d, _ := b.view.Find(p.name); dataflow.LacksMemory(err) || d.NeedsCode() {
				p.awaitOtherNodes(current, b.view)
			} else {
				p.lieStill(current)
			}
		case errors.Is(err, controller.ErrNoNode):
			p.awaitNode(current)
		default:
			l.Log.Warn("pipeline recovering", "pipeline", p.name, "error", err)
			same, release := l.whileSameNodes(current, b.view)
			failed.pause(same)
			release()
		}
		release()
	}
}

func (p *pipeline) prepare(v *registry.View) (basis, error) {
	b := basis{view: v, needs: []string{p.name}}
	catalog, err := p.leader.Catalog(v)
	if d, _ := v.Find(p.name); err == nil && d.ID != p.id {
		err = fault.Passing(errors.New("it has been dropped"))
	} else if err == nil {
		b.plan = catalog.Pipeline(p.name)
		b.needs, b.script = catalog.Needs(b.plan), catalog.Script(b.plan)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.resting.Phase == dataflow.Failed || p.resting.Phase == dataflow.Paused || p.resting.Phase == dataflow.Recovering && !p.basis.holds(v) {
		p.resting.Phase, p.resting.Reason = dataflow.Recovering, ""
	}
	p.basis = b
	return b, err
}

// coordinate runs the pipeline until it ends, fails or is stopped.
func (p *pipeline) coordinate(ctx context.Context, stop <-chan struct{}, b basis) error {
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
	} else if b.plan.Paused {
		return errPaused
	}
	// The map must be the one that goes with the commit, which a mirror may not have yet.
	v, err := l.Mirror.Refresh(ctx)
	if err != nil {
		return fault.Passing(err)
	}
	commits := &committer{Leader: l, id: p.id}
	c, err := saved.Coordinate(b.plan.Dataflow(l.Host(ctx, b.view)), l.Store.Sub(p.id), commits)
	if err != nil {
		return err
	}
	p.mu.Lock()
	p.coordinator = c
	p.mu.Unlock()
	driver := controller.Controller{Cluster: cluster{p, b, commits}, Map: site.MapOf(v.Maps[p.id], c.Status().Partitions)}
	return errors.Join(driver.Run(ctx, c, stop), c.Close())
}

// rest notes how a coordinator has ended, and returns the status from now on.
func (p *pipeline) rest(err error) dataflow.Status {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.coordinator != nil {
		p.resting, p.coordinator = p.coordinator.Status(), nil
	}
	s := &p.resting
	switch s.StateBytes, s.Sizes = 0, nil; {
	case s.Phase == dataflow.Finished:
	case errors.Is(err, errPaused):
		s.Phase, s.Reason = dataflow.Paused, ""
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
		s.Reason = cmp.Or(s.Reason, p.resting.Reason)
	}
	return s
}

// settled reports whether the pipeline runs as a view defines it, or has a reason not to.
func (p *pipeline) settled(v *registry.View) bool {
	p.mu.Lock()
	current := p.basis.holds(v)
	p.mu.Unlock()
	s := p.status()
	return s.Phase == dataflow.Finished || current && (s.Phase != dataflow.Recovering || s.Reason != "")
}

func (l *Leader) readSaved(id string) (dataflow.Saved, error) {
	return dataflow.ReadSaved(l.Store.Sub(id), &committer{Leader: l, id: id})
}
