package dataflow

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/runs"
)

// Exchange carries messages to the threads of keyed operators.
type Exchange interface {
	// Send delivers one sender's messages in order, and waits while the receiver
	// has no room. It takes the message's batch over.
	Send(ctx context.Context, to Address, m Message) error
}

// Address is a thread of a keyed operator, or past those the relay to another worker.
type Address struct {
	Operator uint64
	Thread   int
}

// Message is what crosses an exchange: rows, then a watermark, then a barrier.
type Message struct {
	Attempt, Epoch uint64
	// Sender numbers the receiver's senders: all threads of its first input, and so
	// on, and then the other workers.
	Sender    int
	Batch     *operator.Batch // may be nil
	Watermark int64
	Barrier   *Barrier // may be nil

	// waited, if set, gains the nanoseconds for which Send waits.
	waited *atomic.Int64
}

// Barrier ends an epoch.
type Barrier struct {
	// Last says that there is no next epoch.
	Last bool
	// Drained says that the input has ended, and Questions are for a flow to answer.
	Drained   bool
	Questions []runs.Question
}

// inboxDepth is how many messages may wait for a thread, beyond one for each sender.
const inboxDepth = 8

// inbox is a thread's queue. It aligns barriers by making a sender that has passed
// one wait, so the queue only ever has messages of one epoch. That cannot deadlock,
// since a thread gives a barrier to all its receivers before it sends anything later.
type inbox struct {
	queue chan Message
	gate  atomic.Pointer[gate]

	// Only the receiver uses the rest. watermark is the least of the senders'.
	watermarks []int64
	watermark  int64
	barriers   int
}

type gate struct {
	epoch  uint64
	passed chan struct{}
}

func newInbox(senders int, epoch uint64, watermark int64) *inbox {
	in := &inbox{queue: make(chan Message, senders+inboxDepth), watermarks: slices.Repeat([]int64{watermark}, senders), watermark: watermark}
	in.gate.Store(&gate{epoch, make(chan struct{})})
	return in
}

// note takes a message's watermark and barrier. It reports whether the inbox's own
// watermark has advanced, and whether every sender has now ended the epoch.
func (in *inbox) note(m Message) (advanced, aligned bool) {
	if m.Watermark > in.watermarks[m.Sender] {
		in.watermarks[m.Sender] = m.Watermark
		least := slices.Min(in.watermarks)
		advanced, in.watermark = least > in.watermark, least
	}
	if m.Barrier != nil {
		in.barriers++
	}
	return advanced, in.barriers == len(in.watermarks)
}

// admitNext lets the messages of the next epoch in.
func (in *inbox) admitNext() {
	in.barriers = 0
	close(in.gate.Swap(&gate{in.gate.Load().epoch + 1, make(chan struct{})}).passed)
}

// localExchange is the Exchange between the threads of one process.
type localExchange struct {
	attempt uint64
	inboxes map[Address]*inbox
	blocked *atomic.Int64
}

func (x *localExchange) Send(ctx context.Context, to Address, m Message) error {
	if m.Attempt != x.attempt {
		return nil // Its epoch was abandoned.
	}
	in := x.inboxes[to]
	if in.gate.Load().epoch < m.Epoch || len(in.queue) == cap(in.queue) {
		defer x.noteWait(m.waited, time.Now())
	}
	for g := in.gate.Load(); g.epoch < m.Epoch; g = in.gate.Load() {
		if _, err := receive(ctx, g.passed); err != nil {
			return err
		}
	}
	return send(ctx, in.queue, m)
}

func (x *localExchange) noteWait(sender *atomic.Int64, start time.Time) {
	waited := int64(time.Since(start))
	if x.blocked.Add(waited); sender != nil {
		sender.Add(waited)
	}
}
