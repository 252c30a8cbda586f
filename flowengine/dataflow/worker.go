package dataflow

import (
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/store"
	"github.com/weirstream/weir/partition"
)

// defaultChunkBytes keeps a chunk and its columns in a core's cache.
const defaultChunkBytes = 256 << 10

// Config is what a pipeline runs on. None of it changes the results.
type Config struct {
	Store store.Store
	// Committer is for Open. A worker commits nothing.
	Committer checkpoint.Committer
	Budget    *Budget
	// Copies, if set, is where a worker finds state that is warm, and leaves its own.
	Copies *Copies
	// Meter, if set, is told how the worker fares.
	Meter *Meter
	// Exchange, if set, stands before the exchange between this process's threads.
	Exchange func(local Exchange) Exchange
	// Threads is the number in each stage; 0 means one for each core.
	Threads int
	// ChunkBytes is how much of a split is read at once; 0 means the default.
	ChunkBytes int
}

// Meter adds up how a process's workers for one pipeline fare, committed or not.
type Meter struct {
	BytesRead atomic.Int64
	// Blocked is the nanoseconds for which threads have waited to pass rows on.
	Blocked atomic.Int64
}

// Peers connects a worker to the attempt's others: one stream each way for each keyed
// operator. A stream lasts until it is closed or ctx ends.
type Peers interface {
	Dial(ctx context.Context, worker int, operator uint64) (io.WriteCloser, error)
	Accept(ctx context.Context, worker int, operator uint64) (io.ReadCloser, error)
}

// worker is one process's share of an attempt: its splits, its partitions and their threads.
type worker struct {
	plan   *Plan
	config Config
	graph  graph
	share  *assignment

	// routes gives each partition's receiver: a thread, or past those another worker.
	routes    partition.Map
	splits    []*split
	scheduler *scheduler
	stages    []*keyedStage
	memory    *spender
	// uploader is nil if the coordinator is in this process, and takes changes as they are.
	uploader *checkpoint.Writer
}

// Serve is a worker for the Coordinator at the other end of the stream, until that
// hangs up or ctx ends. Its failures go to the coordinator.
func Serve(ctx context.Context, plan *Plan, config Config, coordinator io.ReadWriteCloser, peers Peers) error {
	l := newStreamLink[notice, order](coordinator)
	defer l.hangUp()
	defer context.AfterFunc(ctx, l.hangUp)()
	first, err := l.receive()
	if err != nil || first.Assignment == nil {
		return err
	}
	w, err := openWorker(ctx, plan, config, first.Assignment)
	if err != nil {
		for err := l.send(notice{Failure: failureOf(err)}); err == nil; {
			_, err = l.receive()
		}
		return nil
	}
	w.uploader = checkpoint.NewWriter(config.Store, w.share.Run.Incarnation, w.share.Run.Attempt)
	w.run(l, peers)
	return w.close()
}

// openWorker restores a share of the last commit. It writes nothing.
func openWorker(ctx context.Context, plan *Plan, config Config, share *assignment) (*worker, error) {
	config.Threads = cmp.Or(config.Threads, runtime.GOMAXPROCS(0))
	config.ChunkBytes = cmp.Or(config.ChunkBytes, defaultChunkBytes)
	config.Meter = cmp.Or(config.Meter, &Meter{})
	w := &worker{plan: plan, config: config, graph: newGraph(plan.Root), share: share, memory: config.Budget.join()}
	if err := w.restore(ctx); err != nil {
		return nil, errors.Join(err, w.close())
	}
	return w, nil
}

// close frees all that the worker holds.
func (w *worker) close() error { return errors.Join(w.plan.Sink.Close(), w.release()) }

// release frees all but the sink.
func (w *worker) release() (err error) {
	w.memory.leave()
	for _, sp := range w.splits {
		err = errors.Join(err, sp.reader.Close())
	}
	w.splits, w.stages = nil, nil
	return err
}

// others returns the number of the other workers.
func (w *worker) others() int { return w.share.Workers - 1 }

// other returns the worker with a rank among the others.
func (w *worker) other(rank int) int {
	if rank >= w.share.Run.Worker {
		return rank + 1
	}
	return rank
}

// execution is what all of a running worker's goroutines share.
type execution struct {
	*worker
	link  link[notice, order]
	peers Peers
	// attached lasts until the coordinator hangs up, and ctx until then or a failure.
	// Streams to peers last as long as attached, so that a worker's failure reaches the
	// coordinator before any that it causes in others.
	attached, ctx context.Context

	exchange Exchange
	reports  chan threadReport
	// receipts is the buffer in which gather saves them.
	receipts []byte
}

func (w *worker) run(l link[notice, order], peers Peers) {
	attached, detach := context.WithCancel(context.Background())
	ctx, fail := context.WithCancelCause(attached)
	defer fail(nil)
	x := &execution{worker: w, link: l, peers: peers, attached: attached, ctx: ctx}
	x.reports = make(chan threadReport, (1+len(w.stages))*w.config.Threads)
	if err := w.plan.Sink.Join(ctx, w.share.Run); err != nil {
		fail(sinkError(err))
	}
	w.plan.Troubles.Watch(w.scheduler.news.Raise)

	var tasks sync.WaitGroup
	duties := make(chan duty, 1)
	for _, task := range append(x.newThreads(), x.tell, func() error { return x.carryOut(duties) }) {
		tasks.Go(func() {
			if err := task(); err != nil {
				fail(err)
			}
		})
	}
	tasks.Go(func() {
		<-ctx.Done()
		if w.scheduler.change(func() {}); attached.Err() == nil {
			_ = l.send(notice{Failure: failureOf(context.Cause(ctx))}) // If this fails, so does listen.
		}
	})
	x.listen(duties)
	detach()
	l.hangUp()
	tasks.Wait()
}

// newThreads builds every stage's threads, and the exchange between them and to other workers.
func (x *execution) newThreads() (runs []func() error) {
	local := &localExchange{attempt: x.share.Run.Attempt, inboxes: map[Address]*inbox{}, blocked: &x.config.Meter.Blocked}
	if x.exchange = local; x.config.Exchange != nil {
		x.exchange = x.config.Exchange(local)
	}
	threads, t := x.config.Threads, thread{execution: x, epoch: x.share.Epoch}
	for t.number = range threads {
		runs = append(runs, newSourceThread(t).run)
	}
	for _, stage := range x.stages {
		id, senders := stage.node.Keyed.ID, len(stage.node.Inputs)*threads
		watermark, ok := x.share.Watermarks[id]
		if !ok {
			watermark = operator.NoWatermark
		}
		for t.number = range threads {
			in := newInbox(senders+x.others(), t.epoch, watermark)
			local.inboxes[Address{id, t.number}] = in
			runs = append(runs, newKeyedThread(t, stage, in).run)
		}
		for rank := range x.others() {
			in, from := newInbox(senders, t.epoch, watermark), t
			local.inboxes[Address{id, threads + rank}] = in
			runs = append(runs,
				func() error { return x.relay(in, x.other(rank), id) },
				func() error { return from.letIn(x.other(rank), from.newSender(id, senders+rank, threads)) })
		}
	}
	return runs
}

// chunkTime is about how long a worker takes over a chunk, at a gigabyte a second.
const chunkTime = 250 * time.Microsecond

// tell keeps the coordinator up with how the splits stand.
func (x *execution) tell() error {
	for {
		s, hurry := x.scheduler.takeNews()
		if err := x.link.send(notice{Standing: &s, Hurry: hurry, Trouble: x.plan.Troubles.First()}); err != nil {
			return err
		}
		if x.others() > 0 {
			if _, err := receive(x.ctx, time.After(standingPace(x.share.Workers))); err != nil {
				return err
			}
		}
		if _, err := receive(x.ctx, x.scheduler.news); err != nil {
			return err
		}
	}
}
