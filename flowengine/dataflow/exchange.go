package dataflow

import (
	"context"
	"sync/atomic"

	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/partition"
)

// Exchange carries messages to the threads of keyed operators.
type Exchange interface {
	// Send delivers one sender's messages in order, and waits while the receiver
	// has no room. It takes the message's batch over.
	Send(ctx context.Context, to Address, m Message) error
}

// Address is a thread of a keyed operator.
type Address struct {
	Operator uint64
	Thread   int
}

// Message is what crosses an exchange: rows, then a watermark, then a barrier.
type Message struct {
	Attempt, Epoch uint64
	// Sender numbers the receiver's senders: all threads of its first input, and so on.
	Sender    int
	Batch     *operator.Batch // may be nil
	Watermark int64
	Barrier   *Barrier // may be nil
}

// Barrier ends an epoch.
type Barrier struct {
	// Map gives the thread that owns each partition in the next epoch.
	Map partition.Map
	// Last says that there is no next epoch.
	Last bool
}

// inboxDepth is how many messages may wait for a thread, beyond one for each sender.
const inboxDepth = 8

// inbox is a thread's queue. It aligns barriers by making a sender that has passed
// one wait, so the queue only ever has messages of one epoch. That cannot deadlock,
// since a thread gives a barrier to all its receivers before it sends anything later.
type inbox struct {
	queue chan Message
	gate  atomic.Pointer[gate]
}

type gate struct {
	epoch  uint64
	passed chan struct{}
}

func newInbox(senders int) *inbox { return &inbox{queue: make(chan Message, senders+inboxDepth)} }

// admit lets the messages of an epoch in.
func (in *inbox) admit(epoch uint64) {
	if old := in.gate.Swap(&gate{epoch, make(chan struct{})}); old != nil {
		close(old.passed)
	}
}

// localExchange is the Exchange between the threads of one process.
type localExchange struct {
	attempt uint64
	inboxes map[Address]*inbox
}

func (x *localExchange) Send(ctx context.Context, to Address, m Message) error {
	if m.Attempt != x.attempt {
		return nil // Its epoch was abandoned.
	}
	in := x.inboxes[to]
	for g := in.gate.Load(); g.epoch < m.Epoch; g = in.gate.Load() {
		if _, err := receive(ctx, g.passed); err != nil {
			return err
		}
	}
	select {
	case in.queue <- m:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func receive[T any](ctx context.Context, from <-chan T) (v T, err error) {
	select {
	case v = <-from:
		return v, nil
	case <-ctx.Done():
		return v, context.Cause(ctx)
	}
}
