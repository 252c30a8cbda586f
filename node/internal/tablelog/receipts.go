package tablelog

import (
	"context"
	"time"

	"github.com/weirstream/weir/internal/checkpoint"
)

// producerMemory is how long a producer's last write is known. Its sender gives up long before.
const producerMemory = time.Hour

// Receipt is for one write in a batch. A producer has one write under way at a time.
type Receipt struct {
	Producer string
	Sequence uint64
	Changed  int64
	// Attempt, unless it is 0, fences writes with an earlier one.
	Attempt uint64
}

// receipt is a producer's last write. With no epoch, that was given up.
type receipt struct {
	sequence, epoch uint64
	changed         int64
	at              time.Time
}

type receipts map[string]receipt

func readReceipts(s *checkpoint.Snapshot) (receipts, error) {
	all := receipts{}
	records, err := s.Latest(checkpoint.Address{Operator: receiptsOperator})
	for _, r := range records {
		number := func(i int) uint64 { return be.Uint64(r.Value[8*i:]) }
		all[string(r.Key)] = receipt{number(0), number(1), int64(number(2)), time.Unix(int64(number(3)), 0)}
	}
	return all, err
}

func (all receipts) put(e *epoch, producer string, r receipt) {
	all[producer] = r
	value := make([]byte, 0, 32)
	for _, number := range [...]uint64{r.sequence, r.epoch, uint64(r.changed), uint64(r.at.Unix())} {
		value = be.AppendUint64(value, number)
	}
	e.receipts.Add(checkpoint.Record{Op: checkpoint.Put, Key: []byte(producer), Value: value}, nil)
}

func (all receipts) forget(e *epoch, now time.Time) {
	for producer, r := range all {
		if now.Sub(r.at) > producerMemory {
			delete(all, producer)
			e.receipts.Add(checkpoint.Record{Op: checkpoint.Delete, Key: []byte(producer)}, nil)
		}
	}
}

// Resolve says what has come of a write whose answer was lost: the epoch in which it
// committed and the rows that it changed, or else 0, and then it never will commit.
func (k *Keeper) Resolve(ctx context.Context, producer string, sequence uint64) (committed uint64, changed int64, err error) {
	err = k.ask(ctx, func(e *epoch) {
		if r := k.receipts[producer]; r.sequence == sequence {
			committed, changed = r.epoch, r.changed
		} else if r.sequence < sequence {
			k.receipts.put(e, producer, receipt{sequence: sequence, at: time.Now()})
		}
	})
	return committed, changed, err
}
