package dataflow

import (
	"context"
	"fmt"
	"time"

	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/internal/checkpoint"
)

// pausedInterval is how often, at least, a paused pipeline looks for freed memory.
const pausedInterval = 100 * time.Millisecond

// coordinate ends one epoch after another, until the last.
func (x *execution) coordinate(interrupt context.Context, epoch uint64) error {
	timer := time.NewTimer(x.plan.Interval)
	defer timer.Stop()
	for ; ; epoch++ {
		var moved move
		select {
		case <-timer.C:
		case <-x.hurried:
		case <-x.scheduler.done:
		case <-interrupt.Done():
		case moved = <-x.moves:
			x.routes = x.routes.Moved(moved.thread, moved.ids...)
		case <-x.ctx.Done():
			return context.Cause(x.ctx)
		}
		timer.Reset(x.plan.Interval)
		_, reason, _ := x.memory.review()
		x.scheduler.pause(reason != "")

		c, err := x.scheduler.cut(x.ctx, epoch, Barrier{Map: x.routes, Last: interrupt.Err() != nil})
		if err != nil {
			return err
		}
		reports := make([]report, cap(x.reports))
		for i := range reports {
			if reports[i], err = receive(x.ctx, x.reports); err != nil {
				return err
			}
		}
		if moved.done != nil {
			close(moved.done)
		}
		if err := x.commit(c, reports); err != nil {
			return err
		}
		if c.barrier.Last {
			return x.stop(c.drained)
		}
		if paused, err := x.reviewMemory(); err != nil {
			return err
		} else if paused {
			timer.Reset(min(x.plan.Interval, pausedInterval))
		}
	}
}

// commit makes an epoch durable, and then publishes it.
func (p *Pipeline) commit(c cut, reports []report) error {
	l := p.ledger
	var delta []checkpoint.Section
	var rejected []operator.Rejection
	for i, r := range reports {
		l.progress.add(r.Counts)
		delta, rejected = append(delta, r.delta...), append(rejected, r.rejected...)
		if r.operator != 0 {
			l.progress.Watermarks[r.operator] = r.watermark
		}
		if r.staged != nil {
			receipt, err := r.staged()
			if err != nil {
				return sinkError(err)
			}
			l.put(receiptTable, serial(uint64(i)), receipt)
		}
	}
	for _, at := range c.positions {
		l.putPosition(at)
	}
	l.progress.Watermark, l.progress.Latest = c.watermark, c.latest
	if err := l.addRejected(rejected); err != nil {
		return err
	}
	if err := l.putProgress(p.plan.Signature); err != nil {
		return err
	}
	if err := p.append(c.epoch, delta); err != nil {
		return err
	}
	p.setStatus(func(s *Status) { s.Counts, s.Watermark, s.Idle = l.progress.Counts, c.watermark, c.resting })
	return p.publish(c.epoch)
}

// publish shows the committed output, and at once commits that it has, since not
// every sink can tell a repeat.
func (p *Pipeline) publish(epoch uint64) error {
	receipts := p.ledger.values(receiptTable)
	if len(receipts) == 0 {
		return nil
	}
	if err := p.plan.Sink.Publish(receipts); err != nil {
		return sinkError(err)
	}
	for key := range p.ledger.tables[receiptTable] {
		p.ledger.delete(receiptTable, key)
	}
	return p.append(epoch, nil)
}

func (p *Pipeline) append(epoch uint64, delta []checkpoint.Section) error {
	return storeError(p.log.Append(epoch, append(delta, p.ledger.takeChanges()), p.liveBytes()))
}

// liveBytes is at least the size of a checkpoint with no garbage.
func (p *Pipeline) liveBytes() int64 {
	used, _, _ := p.memory.review()
	p.setStatus(func(s *Status) { s.StateBytes = used })
	return used + p.ledger.bytes
}

// reviewMemory pauses or resumes reading, as the budget says.
func (p *Pipeline) reviewMemory() (paused bool, err error) {
	_, reason, hopeless := p.memory.review()
	if hopeless {
		return false, outOfMemory(reason)
	}
	paused = reason != ""
	p.scheduler.pause(paused)
	p.setStatus(func(s *Status) {
		if s.Phase, s.Reason = Running, reason; paused {
			s.Phase = Paused
		}
	})
	return paused, nil
}

func (p *Pipeline) stop(drained bool) error {
	if err := p.log.Settle(p.liveBytes()); err != nil {
		return storeError(err)
	}
	p.setStatus(func(s *Status) {
		if s.Phase, s.Reason = Finished, ""; !drained {
			s.Phase, s.Reason = Paused, "interrupted"
		}
	})
	return nil
}

func storeError(err error) error { return writeError("the checkpoint", err) }
func sinkError(err error) error  { return writeError("the output", err) }

func writeError(what string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write %s: %w\n  What was committed is safe. Once that is put right, run again", what, err)
}
