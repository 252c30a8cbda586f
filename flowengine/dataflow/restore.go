package dataflow

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/weirstream/weir/flowengine/state"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/partition"
)

// restore rebuilds the worker's share as of the last commit.
func (w *worker) restore(ctx context.Context) (err error) {
	w.dealPartitions()
	if err := w.openSplits(); err != nil || len(w.graph.keyed) == 0 {
		return err
	}
	snapshot, err := checkpoint.OpenSnapshot(w.config.Store, w.share.Manifest)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, snapshot.Close()) }()
	for _, n := range w.graph.keyed {
		if err := w.restoreStage(ctx, n, snapshot); err != nil {
			return err
		}
	}
	return nil
}

// dealPartitions shares this worker's partitions evenly among its threads.
func (w *worker) dealPartitions() {
	self, threads := w.share.Run.Worker, w.config.Threads
	receivers := slices.Clone(w.share.Owners)
	var own []int
	for id, owner := range w.share.Owners {
		switch {
		case owner == self:
			own = append(own, id)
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
			line: at.Line, watermark: at.Watermark, hadRows: at.Line > 0,
		})
	}
	start := splits{watermark: w.share.Watermark, latest: w.share.Latest, drift: w.plan.Drift, alone: w.others() == 0}
	w.scheduler = newScheduler(start, w.splits, w.config.ChunkBytes)
	return nil
}

// restoreStage gives each thread its partitions, whichever thread and worker saved them.
func (w *worker) restoreStage(ctx context.Context, n *Node, snapshot *checkpoint.Snapshot) error {
	stage := &keyedStage{node: n, memory: w.memory.open(n.Keyed.Name)}
	for range w.config.Threads {
		stage.states = append(stage.states, state.NewKeyed(w.routes))
		stage.arrivals = append(stage.arrivals, make(chan *state.Partition, w.routes.Len()))
	}
	for id := range partition.ID(w.routes.Len()) {
		thread := w.routes.Owner(id)
		if thread >= w.config.Threads {
			continue
		}
		part := state.NewPartition(id, n.Keyed.Shapes)
		if err := snapshot.Replay(checkpoint.Address{Operator: n.Keyed.ID, Partition: id}, part.Apply); err != nil || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		part.MarkSaved()
		stage.states[thread].Attach(part)
		if stage.memory.add(part.Bytes()) {
			reason, _ := w.memory.review()
			return outOfMemory(reason)
		}
	}
	w.stages = append(w.stages, stage)
	return nil
}
