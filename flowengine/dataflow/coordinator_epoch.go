package dataflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/fault"
	"github.com/weirstream/weir/internal/wait"
)

// pausedInterval is how often, at least, a paused pipeline looks for freed memory.
const pausedInterval = 100 * time.Millisecond

// asleepInterval is how often a pipeline with no input has a barrier, at which state that
// ages by the clock is freed.
const asleepInterval = time.Minute

// runEpochs ends one epoch after another, until the last.
func (c *Coordinator) runEpochs(ctx context.Context, interrupt <-chan struct{}, crew *crew) error {
	timer := time.NewTimer(c.plan.Interval)
	defer timer.Stop()
	// A flow finishes only once it has been told that the input has ended, and has worked all of it off.
	mayFinish := !c.graph.flow
	for number := c.log.Last().Epoch + 1; ; number++ {
		if err := c.awaitBarrier(ctx, interrupt, crew, timer); err != nil {
			return err
		}
		start := time.Now()
		asked, questions := c.inquiries.take()
		e, err := crew.endEpoch(ctx, order{Last: closed(interrupt) || c.outgrown.Load(), Questions: questions}, mayFinish)
		if err != nil {
			return err
		}
		if e.drained && !e.flow.Working && !c.graph.inbox {
			mayFinish = true
			crew.due.Raise()
		}
		full, hopeless := e.fullness()
		crew.pause(full != "", e.flow.Behind)
		live, err := c.commit(number, e, start)
		if err != nil {
			return err
		}
		if published, err := crew.publish(ctx, e); err != nil {
			return err
		} else if published {
			if err := c.confirmPublished(number, live); err != nil {
				return err
			}
		}
		c.noteCommitted()
		c.reply(asked, e)
		switch {
		case e.last && !e.finished && c.handsOver:
			return crew.require(ctx, crew.members, order{Leave: true, Epoch: c.log.Last().Epoch})
		case e.last && !e.finished && !closed(interrupt):
			return errOutgrown
		case e.last:
			return c.finish(e.finished, live)
		case hopeless:
			return outOfMemory(full)
		case full != "":
			timer.Reset(min(c.plan.Interval, pausedInterval))
		}
		c.setStatus(func(s *Status) {
			if s.Phase, s.Reason = Running, full; full != "" {
				s.Phase = Paused
			}
		})
	}
}

// awaitBarrier returns when the next is due.
func (c *Coordinator) awaitBarrier(ctx context.Context, interrupt <-chan struct{}, crew *crew, timer *time.Timer) error {
	for start, interval := time.Now(), c.plan.Interval; ; {
		select {
		case <-timer.C:
			if crew.asleep() && !c.graph.flow && time.Since(start) < asleepInterval {
				// On the beat, so that all the pipelines that are asleep wake the process once.
				timer.Reset(wait.UntilBeat(interval))
				continue
			}
		case <-crew.due:
		case <-c.inquiries.hurried:
		case <-interrupt:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		timer.Reset(interval)
		return nil
	}
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// fullness says why the pipeline must pause, if it must, and whether waiting can help.
func (e epoch) fullness() (reason string, hopeless bool) {
	for _, r := range e.reports {
		if r.Hopeless {
			return r.Full, true
		}
		reason = cmp.Or(reason, r.Full)
	}
	return reason, false
}

// commit makes an epoch durable. It returns at least the size of a checkpoint with no
// garbage, once the epoch's output has been published.
func (c *Coordinator) commit(number uint64, e epoch, start time.Time) (live int64, err error) {
	l, delta := c.ledger, checkpoint.Delta{Epoch: number}
	var rejected []operator.Rejection
	var receipts, lag, state int64
	sizes, rows := make([]int64, c.log.Last().Partitions), make([]int64, c.log.Last().Partitions)
	copy(rows, c.Status().Rows)
	l.progress.Watermarks, l.progress.Finished = map[uint64]int64{}, e.finished
	delta.Sections, c.discarded = c.discarded, nil
	for _, r := range e.reports {
		l.progress.add(r.Counts)
		l.progress.Watermark, l.progress.Latest = max(l.progress.Watermark, r.Watermark), max(l.progress.Latest, r.Latest)
		maps.Copy(l.progress.Watermarks, r.Watermarks)
		for _, at := range r.Positions {
			c.splits[at.Index] = at
			l.putPosition(c.graph.sources[at.Source].Source.Table, at)
		}
		for id, size := range r.Sizes {
			sizes[id], rows[id], state = size, rows[id]+r.Rows[id], state+size
		}
		delta.Uploaded, delta.Sections = append(delta.Uploaded, r.Uploaded...), append(delta.Sections, r.Sections...)
		rejected, receipts, lag = append(rejected, r.Rejected...), receipts+r.Receipts, lag+r.LagBytes
	}
	if err := errors.Join(l.addRejected(rejected), l.putProgress(c.plan)); err != nil {
		return 0, err
	}
	delta.Sections = append(delta.Sections, l.takeChanges())
	live, before := state+l.bytes, c.log.Last().Epoch
	c.log.Hold(c.held.Load())
	if err := c.log.Append(delta, live+receipts); err != nil {
		return 0, storeError(err)
	}
	c.noteHotKeys(e, start)
	traffic := c.pace.note(e, start, c.plan.Interval)
	c.setStatus(func(s *Status) {
		s.Counts, s.Watermark, s.Idle, s.Traffic = l.progress.Counts, l.progress.Watermark, e.resting, traffic
		if s.Sizes, s.Rows, s.StateBytes, s.LagBytes = sizes, rows, state, lag; c.log.Last().Epoch != before {
			s.Checkpoints, s.CheckpointTime = s.Checkpoints+1, s.CheckpointTime+time.Since(start)
		}
	})
	return live, nil
}

// confirmPublished commits that the output has been shown, since not every sink can tell a repeat.
func (c *Coordinator) confirmPublished(epoch uint64, live int64) error {
	return storeError(c.log.Append(checkpoint.Delta{Epoch: epoch, Sections: []checkpoint.Section{noReceipts()}}, live))
}

func (c *Coordinator) finish(drained bool, live int64) error {
	if err := c.log.Settle(live); err != nil {
		return storeError(err)
	}
	c.setStatus(func(s *Status) {
		if s.Phase, s.Reason = Finished, ""; !drained {
			s.Phase, s.Reason = Paused, "interrupted"
		}
	})
	return nil
}

func storeError(err error) error { return writeError("the checkpoint", err) }
func sinkError(err error) error  { return writeError("the output", err) }

// writeError is for a failure that loses nothing, and that another attempt may not meet.
func writeError(what string, err error) error {
	if err == nil || errors.Is(err, checkpoint.ErrDamaged) {
		return err
	}
	return fault.Passing(fmt.Errorf("cannot write %s: %w", what, err))
}
