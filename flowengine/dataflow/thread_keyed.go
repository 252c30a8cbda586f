package dataflow

import (
	"context"

	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/state"
	"github.com/weirstream/weir/internal/checkpoint"
)

// keyedStage is a stage that begins with a keyed operator.
type keyedStage struct {
	node *Node
	// states has an entry for each thread.
	states []*state.Keyed
	memory *account
}

// keyedThread runs a keyed stage over the partitions that it owns.
type keyedThread struct {
	thread
	stage *keyedStage
	inbox *inbox
	state *state.Keyed
	head  operator.Operator
	// background is head, if that works between batches.
	background operator.Background
	// charged is the size of the state as the budget knows it.
	charged int
	// rows counts each partition's in this epoch.
	rows []int64
}

func newKeyedThread(t thread, stage *keyedStage, in *inbox) *keyedThread {
	k := &keyedThread{thread: t, stage: stage, inbox: in, state: stage.states[t.number]}
	k.charged, k.rows = k.state.Bytes(), make([]int64, t.routes.Len())
	k.head = stage.node.Operator(operator.Env{
		Next: k.after(stage.node), Reject: k.reject, SetAside: k.setAside, Ask: t.scheduler.ask, Hurry: t.scheduler.hurry,
		State: k.state, Watermark: in.watermark,
	})
	k.background, _ = k.head.(operator.Background)
	return k
}

func (k *keyedThread) run() error {
	var woken <-chan struct{}
	if k.background != nil {
		defer k.background.Close()
		if err := k.background.Adopt(); err != nil {
			return err
		}
		woken = k.background.Woken()
	}
	for last := false; !last; {
		if len(k.inbox.queue) == 0 {
			if err := k.head.Flush(); err != nil {
				return err
			}
		}
		var err error
		select {
		case m := <-k.inbox.queue:
			advanced, aligned := k.inbox.note(m)
			if err = k.take(m.Batch, advanced); err == nil && aligned {
				last, err = m.Barrier.Last, k.endEpoch(m.Barrier)
			}
		case <-woken:
			err = k.background.Work()
			k.recharge()
		case <-k.ctx.Done():
			err = context.Cause(k.ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (k *keyedThread) take(b *operator.Batch, advanced bool) error {
	defer k.recharge()
	if b != nil {
		for _, hash := range b.Keyed().Hashes.Ints {
			k.rows[k.routes.Locate(uint64(hash))]++
		}
		if err := k.head.Process(b); err != nil {
			return err
		}
		recycle(b)
	}
	if advanced {
		return k.head.Advance(k.inbox.watermark)
	}
	return nil
}

// recharge tells the budget how the state's size has changed.
func (k *keyedThread) recharge() {
	bytes := k.state.Bytes()
	if k.stage.memory.add(bytes - k.charged) {
		k.scheduler.hurry()
	}
	k.charged = bytes
}

func (k *keyedThread) endEpoch(b *Barrier) error {
	if err := k.head.Flush(); err != nil {
		return err
	}
	if settler, ok := k.head.(operator.Settler); ok {
		if err := settler.Settle(); err != nil {
			return err
		}
	}
	if k.background != nil {
		k.report.flow = k.background.Barrier(b.Drained, b.Questions)
	}
	k.report.operator, k.report.watermark = k.stage.node.Keyed.ID, k.inbox.watermark
	for _, p := range k.state.Owned() {
		if records := p.TakeChanges(); len(records) > 0 {
			at := checkpoint.Address{Operator: k.report.operator, Partition: p.ID}
			k.report.delta = append(k.report.delta, checkpoint.Section{Address: at, Records: records})
		}
		if p.Bytes() > 0 || k.rows[p.ID] > 0 {
			k.report.sizes = append(k.report.sizes, partitionSize{p.ID, int64(p.Bytes()), k.rows[p.ID]})
			k.rows[p.ID] = 0
		}
	}
	k.recharge()
	k.report.steps = append(k.report.steps, stepTally{Step: k.report.operator, StateBytes: int64(k.charged)})
	if err := k.passBarrier(b); err != nil {
		return err
	}
	k.inbox.admitNext()
	return nil
}
