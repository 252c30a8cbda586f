package dataflow

import (
	"slices"

	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/state"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/partition"
)

// keyedStage is a stage that begins with a keyed operator.
type keyedStage struct {
	node *Node
	// states and arrivals have an entry for each thread.
	states   []*state.Keyed
	arrivals []chan *state.Partition
	memory   *account
}

// keyedThread runs a keyed stage over the partitions that it owns.
type keyedThread struct {
	thread
	stage *keyedStage
	inbox *inbox
	state *state.Keyed
	head  operator.Operator

	watermarks []int64 // of each sender
	watermark  int64
	barriers   int
	charged    int
}

func newKeyedThread(t thread, stage *keyedStage, watermark int64) *keyedThread {
	senders := len(stage.node.Inputs) * t.config.Threads
	k := &keyedThread{
		thread: t, stage: stage, inbox: newInbox(senders), state: stage.states[t.number],
		watermarks: slices.Repeat([]int64{watermark}, senders), watermark: watermark,
	}
	k.charged = k.state.Bytes()
	k.head = stage.node.Operator(operator.Env{Next: k.after(stage.node), Reject: k.reject, State: k.state, Watermark: watermark})
	k.inbox.admit(k.epoch)
	return k
}

func (k *keyedThread) run() error {
	for {
		if len(k.inbox.queue) == 0 {
			if err := k.head.Flush(); err != nil {
				return err
			}
		}
		m, err := receive(k.ctx, k.inbox.queue)
		if err != nil {
			return err
		}
		if err := k.take(m); err != nil {
			return err
		}
		if m.Barrier != nil {
			if k.barriers++; k.barriers == len(k.watermarks) {
				if err := k.endEpoch(m.Barrier); err != nil || m.Barrier.Last {
					return err
				}
			}
		}
	}
}

func (k *keyedThread) take(m Message) error {
	defer k.recharge()
	if m.Batch != nil {
		if err := k.head.Process(m.Batch); err != nil {
			return err
		}
		m.Batch.Reset()
		keyedBatches.Put(m.Batch)
	}
	if m.Watermark <= k.watermarks[m.Sender] {
		return nil
	}
	k.watermarks[m.Sender] = m.Watermark
	if least := slices.Min(k.watermarks); least > k.watermark {
		k.watermark = least
		return k.head.Advance(least)
	}
	return nil
}

// recharge tells the budget how the state's size has changed.
func (k *keyedThread) recharge() {
	bytes := k.state.Bytes()
	if k.stage.memory.add(bytes - k.charged) {
		k.hurry()
	}
	k.charged = bytes
}

func (k *keyedThread) endEpoch(b *Barrier) error {
	if err := k.head.Flush(); err != nil {
		return err
	}
	k.report.operator, k.report.watermark = k.stage.node.Keyed.ID, k.watermark
	for _, p := range k.state.Owned() {
		at := checkpoint.Address{Operator: k.report.operator, Partition: p.ID}
		k.report.delta = append(k.report.delta, checkpoint.Section{Address: at, Records: p.TakeChanges()})
	}
	k.recharge()
	if err := k.handOver(b.Map); err != nil {
		return err
	}
	if err := k.passBarrier(b); err != nil {
		return err
	}
	k.barriers = 0
	k.inbox.admit(k.epoch)
	return nil
}

// handOver swaps partitions with the stage's other threads, as the next map says.
// At a barrier they all have the same watermark, so only pointers need to move.
func (k *keyedThread) handOver(next partition.Map) error {
	for _, p := range k.state.Detach(func(id partition.ID) bool { return next.Owner(id) != k.number }) {
		k.stage.arrivals[next.Owner(p.ID)] <- p // There is room for every partition.
	}
	for id := range partition.ID(next.Len()) {
		if next.Owner(id) == k.number && k.routes.Owner(id) != k.number {
			p, err := receive(k.ctx, k.stage.arrivals[k.number])
			if err != nil {
				return err
			}
			k.state.Attach(p)
		}
	}
	k.charged = k.state.Bytes()
	return nil
}
