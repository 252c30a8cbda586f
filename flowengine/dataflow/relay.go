package dataflow

import (
	"bufio"
	"context"
	"fmt"
	"sync"

	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/internal/fault"
)

// streamBuffer is how many bytes gather, at most, before they go to another worker.
const streamBuffer = 256 << 10

// streamBuffers are lent only while there is something to send, since a node has a stream for each
// operator of each pipeline on each other node.
var streamBuffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, streamBuffer) }}

// relay stands in for all of another worker's threads of one operator. It merges this
// worker's senders into one stream, so that streams and watermarks grow with the
// square of the workers, and not of their threads.
func (x *execution) relay(in *inbox, worker int, id uint64) error {
	stream, err := x.peers.Dial(x.attached, worker, id)
	if err != nil {
		return peerError(err)
	}
	context.AfterFunc(x.attached, func() { _ = stream.Close() }) // The attempt is over.
	var out frameWriter
	for {
		m, err := receive(x.ctx, in.queue)
		if err != nil {
			return err
		}
		advanced, aligned := in.note(m)
		if m.Batch != nil || advanced || aligned {
			if out.w == nil {
				out.w, _ = streamBuffers.Get().(*bufio.Writer)
				out.w.Reset(stream)
			}
			err = out.write(m.Batch, in.watermark, aligned)
			recycle(m.Batch)
		}
		if err == nil && out.w != nil && len(in.queue) == 0 {
			err = out.w.Flush()
			out.w.Reset(nil)
			streamBuffers.Put(out.w)
			out.w = nil
		}
		if err != nil || aligned && m.Barrier.Last {
			return peerError(err)
		}
		if aligned {
			in.admitNext()
		}
	}
}

// letIn hands what another worker's relay sends to this worker's threads.
func (t *thread) letIn(worker int, to *sender) error {
	stream, err := t.peers.Accept(t.attached, worker, to.to)
	if err != nil {
		return peerError(err)
	}
	context.AfterFunc(t.attached, func() { _ = stream.Close() }) // The attempt is over.
	in, batch := frameReader{r: bufio.NewReader(stream)}, operator.NewKeyedBatch()
	for {
		watermark, endsEpoch, err := in.read(&batch)
		if err != nil {
			return peerError(err)
		}
		if err := to.Process(&batch); err != nil {
			return err
		}
		if err := to.Advance(watermark); err != nil {
			return err
		}
		if endsEpoch {
			barrier, err := t.scheduler.barrier(t.ctx, t.epoch)
			if err == nil {
				err = to.broadcast(barrier)
			}
			if err != nil || barrier.Last {
				return err
			}
			t.epoch++
		} else if in.r.Buffered() == 0 {
			if err := to.Flush(); err != nil {
				return err
			}
		}
	}
}

func peerError(err error) error {
	if err == nil {
		return nil
	}
	return fault.Passing(fmt.Errorf("cannot exchange rows: %w", err))
}
