package dataflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/flowengine/state"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/partition"
)

// restore rebuilds the worker's share as of the last commit, whichever threads and
// workers saved it. What the process has in memory already, it need not read.
func (w *worker) restore(ctx context.Context) error {
	own := w.dealPartitions()
	if err := w.openSplits(); err != nil {
		return err
	}
	for _, n := range w.graph.keyed {
		stage := &keyedStage{node: n, memory: w.memory.open(n.Keyed.Name)}
		for range w.config.Threads {
			stage.states = append(stage.states, state.NewKeyed(w.routes))
		}
		w.stages = append(w.stages, stage)
	}
	h := newHistory(w.config.Store, w.graph.keyed, w.share.Epoch-1, checkpoint.Holding(w.share.Manifest, own))
	defer h.close()
	if w.config.Copies != nil {
		defer w.config.Copies.dropLeft()
	}
	group, ctx := errgroup.WithContext(ctx)
	for thread := range w.config.Threads {
		group.Go(func() error { return w.restoreThread(ctx, h, thread) })
	}
	return group.Wait()
}

// dealPartitions shares this worker's partitions evenly among its threads, and returns them.
func (w *worker) dealPartitions() (own []partition.ID) {
	self, threads := w.share.Run.Worker, w.config.Threads
	receivers := slices.Clone(w.share.Owners)
	for id, owner := range w.share.Owners {
		switch {
		case owner == self:
			own = append(own, partition.ID(id))
		case owner > self:
			receivers[id] = threads + owner - 1
		default:
			receivers[id] = threads + owner
		}
	}
	for i, id := range own {
		receivers[id] = i * threads / len(own)
	}
	w.routes = partition.Of(receivers)
	return own
}

func (w *worker) openSplits() error {
	for _, at := range w.share.Splits {
		source := w.graph.sources[at.Source].Source
		reader, err := source.Connector.Resume(at.Name, at.Reader)
		if err != nil {
			return fmt.Errorf("table %s: %w", source.Table, err)
		}
		w.splits = append(w.splits, &split{
			source: source, number: at.Source, index: at.Index, reader: reader,
			line: at.Line, watermark: at.Watermark, hadRows: at.Line > 0, idle: at.Idle,
		})
	}
	start := splits{watermark: w.share.Watermark, latest: w.share.Latest, drift: w.plan.Drift, alone: w.others() == 0}
	start.lead = int((standingPace(w.share.Workers) + orderPace(w.share.Workers)) / chunkTime)
	w.scheduler = newScheduler(start, w.splits, w.config.ChunkBytes)
	return nil
}

func (w *worker) restoreThread(ctx context.Context, h *history, thread int) error {
	for id := range partition.ID(w.routes.Len()) {
		if w.routes.Owner(id) != thread {
			continue
		}
		restored, err := h.bring(id, w.config.Copies.take(h, id))
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		for _, stage := range w.stages {
			part := restored.states[stage.node.Keyed.ID]
			if stage.states[thread].Attach(part); stage.memory.add(part.Bytes()) {
				reason, _ := w.memory.review()
				return outOfMemory(reason)
			}
		}
	}
	return nil
}

// leaveState gives the partitions to the process's Copies, as of the epoch at which the threads have ended.
func (w *worker) leaveState(epoch uint64) {
	left := map[partition.ID]*warm{}
	for _, stage := range w.stages {
		for _, keyed := range stage.states {
			for _, p := range keyed.Owned() {
				if left[p.ID] == nil {
					left[p.ID] = &warm{epoch: epoch, states: map[uint64]*state.Partition{}}
				}
				left[p.ID].states[stage.node.Keyed.ID] = p
			}
		}
	}
	if w.config.Copies != nil {
		w.config.Copies.leave(left)
	}
}
