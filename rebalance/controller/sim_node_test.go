package controller_test

import (
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/internal/store"
	"github.com/weirstream/weir/partition"
)

// process is one run of a node. It does what package node does around the simulated code.
type process struct {
	*world
	name   string
	ctx    context.Context
	crash  context.CancelFunc
	budget *dataflow.Budget
	copies *dataflow.Copies
	// bornAt is the revision at which it started. A lease from before then is its predecessor's.
	bornAt int64

	mu      sync.Mutex
	wakes   time.Time
	view    view
	changed chan struct{}
	leading *leader
	working *work
}

// work is a process's latest worker.
type work struct {
	term   int64
	cancel context.CancelFunc
	done   chan struct{}
}

func (w *world) boot(name string) {
	p := &process{world: w, name: name, bornAt: w.etcd.read().revision, budget: dataflow.NewBudget(1 << 30), changed: make(chan struct{})}
	p.ctx, p.crash = context.WithCancel(w.ctx)
	p.copies = dataflow.NewCopies(p.flow(), p, p.budget)
	w.locked(func() { w.processes[name] = p })
	w.tasks.Go(func() {
		p.copies.Run(p.ctx, func(ctx context.Context, _ int) { sleep(ctx, w.upTo(200*time.Millisecond)) })
	})
	w.tasks.Go(func() {
		// The leader and the workers of a process that wakes have a while before it learns anything.
		for lease := int64(0); p.awake(p.ctx) && sleep(p.ctx, w.upTo(leaseTime/2)); {
			if p.asleep() <= 0 {
				p.see(w.etcd.renew(name, &lease))
			}
		}
	})
}

// pause stops a process at its next call or read.
func (p *process) pause(d time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.wakes = time.Now().Add(d)
}

func (p *process) asleep() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Until(p.wakes)
}

// awake waits out a pause, and reports whether ctx and the process have outlasted it.
func (p *process) awake(ctx context.Context) bool {
	return sleep(p.ctx, p.asleep()) && ctx.Err() == nil
}

// see takes in news from etcd.
func (p *process) see(v view) {
	if p.asleep() > 0 || p.ctx.Err() != nil {
		return
	}
	p.copies.Update(v.commit)
	p.mu.Lock()
	defer p.mu.Unlock()
	if v.revision <= p.view.revision {
		return
	}
	if v.mapRevision != p.view.mapRevision {
		var wanted []partition.ID
		for _, id := range v.m.Copies()[p.name] {
			wanted = append(wanted, partition.ID(id))
		}
		p.copies.Follow(wanted)
	}
	close(p.changed)
	p.view, p.changed = v, make(chan struct{})
	if p.working != nil && p.working.term < v.term {
		p.working.cancel()
	}
	if l := p.leading; l != nil && !v.leads(l.term) {
		l.depose()
		p.leading = nil
	} else if l != nil && !slices.Contains(v.eligible(), p.name) {
		l.leave()
	}
	if p.leading == nil && v.leader == p.name && v.leases[p.name] > p.bornAt {
		p.leading = p.lead(v.term)
	}
}

// serve starts a worker in place of any earlier one.
func (p *process) serve(as peers, in, out *wire) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	earlier := p.working
	if p.view.term > as.term || earlier != nil && earlier.term > as.term {
		return errNetwork
	}
	ctx, cancel := context.WithCancel(p.ctx)
	this := &work{as.term, cancel, make(chan struct{})}
	p.working = this
	p.tasks.Go(func() {
		defer close(this.done)
		defer cancel()
		if earlier != nil {
			earlier.cancel()
			<-earlier.done
		}
		config := dataflow.Config{Store: p, Budget: p.budget, Copies: p.copies, Threads: 1, ChunkBytes: 64}
		_ = dataflow.Serve(ctx, p.flow(), config, p.open(ctx, in, out), as) // The coordinator hears of failures.
	})
	return nil
}

// A process is also its own way to the store. Open cannot wait, since its callers hold a mutex.

func (p *process) Open(name string) (store.Object, error) {
	if p.unlucky(300) {
		return nil, errNetwork
	}
	return p.store.Open(name)
}

func (p *process) Create(name string) (io.WriteCloser, error) {
	if !p.awake(p.ctx) || p.unlucky(300) {
		return nil, errNetwork
	}
	return p.store.Create(name)
}

func (p *process) List() ([]string, error) { return call(p.ctx, p, p.store.List) }

func (p *process) Delete(name string) error {
	_, err := call(p.ctx, p, func() (any, error) { return nil, p.store.Delete(name) })
	return err
}
