package dataflow_test

import (
	"context"
	"io"
	"math"
	"net"
	"sync"
	"sync/atomic"
	"testing/synctest"

	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/store"
	"github.com/weirstream/weir/partition"
)

// host is a process that outlasts its workers. It counts the bytes that it reads from the store.
type host struct {
	store.Store
	read   atomic.Int64
	budget *dataflow.Budget
	copies *dataflow.Copies
	// deaf keeps the news of commits from it.
	deaf atomic.Bool
}

func (h *host) Open(name string) (store.Object, error) {
	object, err := h.Store.Open(name)
	return countedObject{object, &h.read}, err
}

type countedObject struct {
	store.Object
	read *atomic.Int64
}

func (o countedObject) ReadAt(to []byte, offset int64) (int, error) {
	o.read.Add(int64(len(to)))
	return o.Object.ReadAt(to, offset)
}

func (h *host) used() int64 {
	used, _ := h.budget.Use()
	return used
}

// fleet runs a rig's query under one coordinator, on hosts between which it moves.
type fleet struct {
	*rig
	checkpoint.Committer
	hosts       []*host
	coordinator *dataflow.Coordinator
	// stop ends the attempt at a barrier, and ended waits for it.
	stop, ended func()
}

// onHosts returns a fleet that has a host for each budget, and no attempt yet.
func (r *rig) onHosts(budgets ...int64) *fleet {
	f := &fleet{rig: r, Committer: r.inMemory(), stop: func() {}, ended: func() {}}
	for _, limit := range budgets {
		h := &host{Store: r.config.Store, budget: dataflow.NewBudget(limit)}
		h.copies, f.hosts = dataflow.NewCopies(r.flow(), h, h.budget), append(f.hosts, h)
		go h.copies.Run(r.t.Context(), func(context.Context, int) {})
	}
	var err error
	f.coordinator, err = dataflow.OpenCoordinator(r.flow(), r.config.Store, f)
	must(r.t, err)
	r.t.Cleanup(func() {
		f.ended()
		must(r.t, f.coordinator.Close())
	})
	return f
}

const plenty = math.MaxInt64

func (f *fleet) Commit(next checkpoint.Commit) error {
	err := f.Committer.Commit(next)
	for _, h := range f.hosts {
		if err == nil && !h.deaf.Load() {
			h.copies.Update(next)
		}
	}
	return err
}

// place ends any attempt, and starts the next with the splits a and b on those hosts.
func (f *fleet) place(owner func(partition int) (host int), a, b int) {
	f.stop()
	f.ended()
	p := dataflow.Placement{Splits: []int{a, b}}
	for id := range f.coordinator.Status().Partitions {
		p.Partitions = append(p.Partitions, owner(id))
	}
	var running sync.WaitGroup
	var links []io.ReadWriteCloser
	ctx, pipes, interrupt := f.t.Context(), &sync.Map{}, make(chan struct{})
	for i, h := range f.hosts {
		config := dataflow.Config{Store: h, Budget: h.budget, Copies: h.copies, Threads: 1 + i%2, ChunkBytes: f.config.ChunkBytes}
		ours, theirs := net.Pipe()
		links = append(links, ours)
		flow := f.flow()
		running.Go(func() { _ = dataflow.Serve(ctx, flow, config, theirs, peers{i, pipes}) }) // The coordinator hears of failures.
	}
	running.Go(func() {
		if err := f.coordinator.Run(ctx, interrupt, p, links); err != nil && ctx.Err() == nil {
			f.t.Errorf("an attempt ended with %v", err)
		}
	})
	f.stop, f.ended = sync.OnceFunc(func() { close(interrupt) }), running.Wait
	synctest.Wait()
}

// allOn puts all partitions and splits on one host.
func (f *fleet) allOn(host int) { f.place(func(int) int { return host }, host, host) }

func (f *fleet) drain() dataflow.Status {
	f.a.end()
	f.b.end()
	f.ended()
	return f.coordinator.Status()
}

func (f *fleet) restarts() uint64 {
	last, err := f.Last()
	must(f.t, err)
	return last.Restarts()
}

func everyPartition() []partition.ID { return partitions(keys(256)) }

func partitions(numbers []int) (ids []partition.ID) {
	for _, n := range numbers {
		ids = append(ids, partition.ID(n))
	}
	return ids
}
