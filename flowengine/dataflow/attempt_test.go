package dataflow_test

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"

	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/internal/checkpoint/checkpointtest"
)

// attempt is a rig's query on a coordinator and several workers, which share only
// pipes, the store and the sink.
type attempt struct {
	*dataflow.Coordinator
	interrupt chan struct{}
	// abandon stops the coordinator at once, and kill a worker.
	abandon context.CancelFunc
	kill    []context.CancelFunc
	// wait returns the coordinator's error, once every worker has ended too.
	wait func() error
}

// inMemory gives the rig a store that is quick, and whose calls can fail.
func (r *rig) inMemory() *checkpointtest.Memory {
	m := &checkpointtest.Memory{}
	r.config.Store, r.config.Committer = m, m
	return m
}

// spread starts an attempt with the split a on the first worker and b on the last.
// Each has its own number of threads, and whatever adjust gives it.
func (r *rig) spread(workers int, adjust ...func(worker int, c *dataflow.Config)) *attempt {
	r.t.Helper()
	coordinator, err := dataflow.OpenCoordinator(r.flow(), r.config.Store, r.config.Committer)
	must(r.t, err)
	placement := dataflow.Placement{Splits: []int{0, workers - 1}}
	for id := range coordinator.Status().Partitions {
		placement.Partitions = append(placement.Partitions, id%workers)
	}

	a := &attempt{Coordinator: coordinator, interrupt: make(chan struct{})}
	var running sync.WaitGroup
	var links []io.ReadWriteCloser
	pipes := &sync.Map{}
	for worker := range workers {
		config, flow := r.config, r.flow()
		config.Threads = 1 + worker%2
		for _, f := range adjust {
			f(worker, &config)
		}
		ours, theirs := net.Pipe()
		ctx, kill := context.WithCancel(context.Background())
		links, a.kill = append(links, ours), append(a.kill, kill)
		running.Go(func() {
			defer kill()
			_ = dataflow.Serve(ctx, flow, config, theirs, peers{worker, pipes}) // The coordinator hears of failures.
		})
	}
	ctx, abandon := context.WithCancel(context.Background())
	running.Go(func() { err = errors.Join(coordinator.Run(ctx, a.interrupt, placement, links), coordinator.Close()) })
	a.abandon, a.wait = abandon, func() error { running.Wait(); return err }
	r.t.Cleanup(func() { abandon(); running.Wait() })
	return a
}

// finishOn ends the input, and waits for an attempt.
func (r *rig) finishOn(a *attempt) dataflow.Status {
	r.t.Helper()
	r.a.end()
	r.b.end()
	must(r.t, a.wait())
	return a.Status()
}

type peers struct {
	self  int
	pipes *sync.Map
}

func (p peers) pipe(from, to int, operator uint64) [2]net.Conn {
	in, out := net.Pipe()
	ends, _ := p.pipes.LoadOrStore([3]uint64{uint64(from), uint64(to), operator}, [2]net.Conn{in, out})
	return ends.([2]net.Conn)
}

func (p peers) Dial(_ context.Context, worker int, operator uint64) (io.WriteCloser, error) {
	return p.pipe(p.self, worker, operator)[0], nil
}

func (p peers) Accept(_ context.Context, worker int, operator uint64) (io.ReadCloser, error) {
	return p.pipe(worker, p.self, operator)[1], nil
}
