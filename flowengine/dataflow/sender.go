package dataflow

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/weirstream/weir/flowengine/operator"
)

// keyedBatches recycles the batches that cross exchanges.
var keyedBatches = sync.Pool{New: func() any {
	b := operator.NewKeyedBatch()
	return &b
}}

func recycle(b *operator.Batch) {
	if b != nil {
		b.Reset()
		keyedBatches.Put(b)
	}
}

const (
	// senderBytes is how much a sender gathers for all its receivers together,
	// before their batches count as full.
	senderBytes = 512 << 10
	// keyedRowBytes is the size of a keyed row without its key and value.
	keyedRowBytes = 40
)

// sender is the operator that ends a stage: it routes rows to their partitions' threads.
type sender struct {
	thread    *thread
	to        uint64
	number    int
	watermark int64
	// waited is nil if the rows are another worker's, whose own senders wait in turn.
	waited *atomic.Int64
	// Both have an entry for each receiver.
	batches []*operator.Batch
	rows    [][]int32
}

func (t *thread) newSender(to uint64, number, receivers int) *sender {
	return &sender{
		thread: t, to: to, number: number, watermark: operator.NoWatermark,
		batches: make([]*operator.Batch, receivers), rows: make([][]int32, receivers),
	}
}

func (s *sender) Process(b *operator.Batch) error {
	routes := s.thread.routes
	for row, hash := range b.Keyed().Hashes.Ints {
		owner := routes.Owner(routes.Locate(uint64(hash)))
		if owner >= len(s.rows) {
			return errors.New("another worker sent a row whose partition is not here")
		}
		s.rows[owner] = append(s.rows[owner], int32(row))
	}
	for owner, rows := range s.rows {
		if len(rows) == 0 {
			continue
		}
		if s.batches[owner] == nil {
			s.batches[owner], _ = keyedBatches.Get().(*operator.Batch)
		}
		batch := s.batches[owner]
		batch.AppendRows(&b.Batch, rows)
		s.rows[owner] = rows[:0]
		if batch.TextBytes()+batch.Len*keyedRowBytes >= senderBytes/len(s.batches) {
			if err := s.send(owner, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *sender) Advance(watermark int64) error {
	if watermark <= s.watermark {
		return nil
	}
	s.watermark = watermark
	return s.broadcast(nil)
}

func (s *sender) Flush() error {
	for owner, batch := range s.batches {
		if batch != nil {
			if err := s.send(owner, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *sender) broadcast(barrier *Barrier) error {
	for owner := range s.batches {
		if err := s.send(owner, barrier); err != nil {
			return err
		}
	}
	return nil
}

func (s *sender) send(owner int, barrier *Barrier) error {
	t := s.thread
	m := Message{Attempt: t.share.Run.Attempt, Epoch: t.epoch, Sender: s.number, Batch: s.batches[owner], Watermark: s.watermark, Barrier: barrier, waited: s.waited}
	s.batches[owner] = nil
	return t.exchange.Send(t.ctx, Address{s.to, owner}, m)
}
