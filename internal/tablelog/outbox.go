package tablelog

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/weirstream/weir/internal/checkpoint"
)

const (
	// outboxBytes is how far global indexes may fall behind before writes wait for them.
	outboxBytes = 64 << 20
	// deliveryBytes is about the most that is delivered at once.
	deliveryBytes = 16 << 20
)

var errNoIndex = errors.New("the table has no such index")

// Outbox has the changes to a table's global indexes that have committed with its rows, and
// have not yet been made. Any goroutine may use it.
type Outbox struct {
	stopped <-chan struct{}

	mu sync.Mutex
	// parcels has each index's, oldest first, and delivered those whose records are still stored.
	parcels   map[string][]parcel
	delivered []parcel
	bytes     int
	indexes   []string
	changed   chan struct{}
}

// parcel is one batch's changes to one index.
type parcel struct {
	index   string
	epoch   uint64
	number  uint32
	made    time.Time
	changes Changes
}

func (p parcel) key() []byte {
	return append(be.AppendUint32(be.AppendUint64(nil, p.epoch), p.number), p.index...)
}

func readOutbox(s *checkpoint.Snapshot, stopped <-chan struct{}) (*Outbox, error) {
	o := &Outbox{stopped: stopped, parcels: map[string][]parcel{}, changed: make(chan struct{})}
	records, err := s.Latest(checkpoint.Address{Operator: outboxOperator})
	slices.SortFunc(records, func(a, b checkpoint.Record) int { return bytes.Compare(a.Key, b.Key) })
	for _, r := range records {
		o.add([]parcel{{string(r.Key[12:]), be.Uint64(r.Key), be.Uint32(r.Key[8:]), time.Now(), r.Value}})
	}
	return o, err
}

func (o *Outbox) change(do func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	do()
	close(o.changed)
	o.changed = make(chan struct{})
}

func (o *Outbox) add(parcels []parcel) {
	for _, p := range parcels {
		o.change(func() { o.parcels[p.index], o.bytes = append(o.parcels[p.index], p), o.bytes+len(p.changes) })
	}
}

// remove takes out an index's first parcels, with the lock held.
func (o *Outbox) remove(index string, n int) {
	for _, p := range o.parcels[index][:n] {
		o.bytes, p.changes = o.bytes-len(p.changes), nil
		o.delivered = append(o.delivered, p)
	}
	if o.parcels[index] = slices.Delete(o.parcels[index], 0, n); len(o.parcels[index]) == 0 {
		delete(o.parcels, index)
	}
}

// keep drops what is bound for any other index.
func (o *Outbox) keep(indexes []string) {
	o.change(func() {
		o.indexes = indexes
		for index, parcels := range o.parcels {
			if !slices.Contains(indexes, index) {
				o.remove(index, len(parcels))
			}
		}
	})
}

func (o *Outbox) full() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.bytes > outboxBytes
}

// records returns those that store new parcels, and delete the delivered ones.
func (o *Outbox) records(added []parcel) []byte {
	var c checkpoint.Changes
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, p := range o.delivered {
		c.Add(checkpoint.Record{Op: checkpoint.Delete, Key: p.key()}, nil)
	}
	for _, p := range added {
		c.Add(checkpoint.Record{Op: checkpoint.Put, Key: p.key(), Value: p.changes}, nil)
	}
	o.delivered = nil
	return c.Bytes
}

// await returns an index's parcels once they pass a test.
func (o *Outbox) await(ctx context.Context, index string, passes func([]parcel) bool) ([]parcel, error) {
	for {
		o.mu.Lock()
		parcels, changed := o.parcels[index], o.changed
		if !slices.Contains(o.indexes, index) {
			o.mu.Unlock()
			return nil, errNoIndex
		} else if passes(parcels) {
			defer o.mu.Unlock()
			return slices.Clone(parcels), nil
		}
		o.mu.Unlock()
		select {
		case <-changed:
		case <-o.stopped:
			return nil, ErrStopped
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Deliver waits for changes to an index, and has deliver make the oldest of them. Calls for
// one index must not overlap. A later keeper may deliver the same again, in the same order.
func (o *Outbox) Deliver(ctx context.Context, index string, deliver func(Changes) error) error {
	parcels, err := o.await(ctx, index, func(parcels []parcel) bool { return len(parcels) > 0 })
	if err != nil {
		return err
	}
	var all Changes
	n := 0
	for ; n < len(parcels) && len(all) < deliveryBytes; n++ {
		all = append(all, parcels[n].changes...)
	}
	if err := deliver(all); err != nil {
		return err
	}
	o.change(func() { o.remove(index, min(n, len(o.parcels[index]))) }) // There are none if it has been dropped.
	return nil
}

// Lag returns how long the oldest change to an index has been waiting.
func (o *Outbox) Lag(index string) time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	if parcels := o.parcels[index]; len(parcels) > 0 {
		return time.Since(parcels[0].made)
	}
	return 0
}

// CatchUp waits until an index has every change that had committed by a time.
func (o *Outbox) CatchUp(ctx context.Context, index string, by time.Time) error {
	_, err := o.await(ctx, index, func(parcels []parcel) bool { return len(parcels) == 0 || parcels[0].made.After(by) })
	return err
}
