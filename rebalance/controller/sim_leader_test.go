package controller_test

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/fault"
	"github.com/weirstream/weir/partition"
	"github.com/weirstream/weir/rebalance"
	"github.com/weirstream/weir/rebalance/controller"
)

// leader is one term of a process.
type leader struct {
	*process
	term int64
	// ctx ends when it learns that the term has, and staying when it should hand over.
	ctx, staying  context.Context
	depose, leave context.CancelFunc
}

func (p *process) lead(term int64) *leader {
	l := &leader{process: p, term: term}
	l.ctx, l.depose = context.WithCancel(p.ctx)
	l.staying, l.leave = context.WithCancel(l.ctx)
	p.tasks.Go(func() {
		for sleep(l.staying, 100*time.Millisecond) {
			// Any other error would fail the pipeline for good.
			if err := l.coordinate(); err != nil && !fault.IsPassing(err) && l.ctx.Err() == nil && p.etcd.read().leads(term) {
				p.fail(err)
				return
			}
		}
		if l.awake(l.ctx) {
			p.etcd.resign(term)
		}
	})
	return l
}

func (l *leader) coordinate() error {
	cluster := &cluster{leader: l}
	c, err := dataflow.OpenCoordinator(l.flow(), l.process, cluster)
	if err != nil {
		return err
	}
	v, err := l.refresh(l.ctx)
	if err == nil {
		err = (&controller.Controller{Cluster: cluster, Map: v.m}).Run(l.ctx, c, l.staying.Done())
	}
	if err = errors.Join(err, c.Close()); c.Status().Phase == dataflow.Finished {
		l.locked(func() { l.finished = true })
		<-l.staying.Done()
	}
	return err
}

func (l *leader) refresh(ctx context.Context) (view, error) {
	v, err := call(ctx, l.process, func() (view, error) { return l.etcd.read(), nil })
	if err == nil {
		l.see(v)
	}
	return v, err
}

// cluster is the controller.Cluster and the checkpoint.Committer of one coordinator.
type cluster struct {
	*leader
	revision int64
	nextMap  *rebalance.Map
}

func (c *cluster) Last() (checkpoint.Commit, error) {
	v, err := c.refresh(c.ctx)
	c.revision = v.commitRevision
	return v.commit, err
}

func (c *cluster) write(ctx context.Context, txn func() (view, bool)) (view, error) {
	return call(ctx, c.process, func() (view, error) {
		if v, ok := txn(); ok {
			return v, nil
		}
		return view{}, fault.Passing(checkpoint.ErrFenced)
	})
}

func (c *cluster) Commit(next checkpoint.Commit) error {
	after, m := c.revision, c.nextMap
	v, err := c.write(c.ctx, func() (view, bool) { return c.etcd.commit(c.term, after, next, m) })
	if err == nil {
		c.revision, c.nextMap = v.revision, nil
	}
	return err
}

func (c *cluster) CommitWith(m rebalance.Map) { c.nextMap = &m }

func (c *cluster) PutMap(ctx context.Context, m rebalance.Map) error {
	before, err := c.refresh(ctx)
	if err == nil {
		_, err = c.write(ctx, func() (view, bool) { return c.etcd.putMap(c.term, before.mapRevision, m) })
	}
	return err
}

func (c *cluster) Goal(rebalance.Map) rebalance.Goal {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.goal(c.view)
}

func (c *cluster) Leases() (map[string]int64, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.view.leases, c.changed
}

// ask calls a node, which may be gone or paused.
func ask[T any](ctx context.Context, from *process, node string, serve func(*process) (T, error)) (T, error) {
	return call(ctx, from, func() (none T, _ error) {
		if p := from.process(node); sleep(ctx, p.asleep()) && p.ctx.Err() == nil {
			return serve(p)
		}
		return none, errNetwork
	})
}

func (c *cluster) Hire(ctx context.Context, attempt uint64, nodes []string, worker int) (io.ReadWriteCloser, error) {
	return ask(ctx, c.process, nodes[worker], func(p *process) (io.ReadWriteCloser, error) {
		orders, notices := newWire(), newWire()
		c.locked(func() { c.hires = append(c.hires, hire{p.name, attempt, notices}) })
		return c.open(ctx, notices, orders), p.serve(peers{p, c.term, attempt, worker}, orders, notices)
	})
}

func (c *cluster) Progress(ctx context.Context, node string, partitions []int) (dataflow.Progress, error) {
	ids := make([]partition.ID, len(partitions))
	for i, id := range partitions {
		ids[i] = partition.ID(id)
	}
	return ask(ctx, c.process, node, func(p *process) (dataflow.Progress, error) { return p.copies.Progress(ids), nil })
}
