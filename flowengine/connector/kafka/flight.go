package kafka

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// flight counts some records until the broker has answered for them all.
type flight struct {
	// pending has one more until land is called.
	pending atomic.Int64
	failure atomic.Pointer[error]
	landed  chan struct{}
	// answered is a promise for kgo.Client.Produce.
	answered func(*kgo.Record, error)
}

func newFlight() *flight {
	f := &flight{landed: make(chan struct{})}
	f.pending.Store(1)
	f.answered = func(_ *kgo.Record, err error) {
		if err != nil {
			f.failure.CompareAndSwap(nil, new(err))
		}
		if f.pending.Add(-1) == 0 {
			close(f.landed)
		}
	}
	return f
}

func (f *flight) send(ctx context.Context, k *client, records []kgo.Record) {
	f.pending.Add(int64(len(records)))
	now := time.Now()
	for i := range records {
		records[i].Timestamp = now
		k.Produce(ctx, &records[i], f.answered)
	}
}

// land waits for the answers, once all has been sent.
func (f *flight) land(ctx context.Context) error {
	f.answered(nil, nil)
	select {
	case <-f.landed:
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := f.failure.Load(); err != nil {
		return *err
	}
	return nil
}
