package tablelog

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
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
	// longestHold is how long readers may keep deletions from an index.
	longestHold = 5 * time.Second
)

var errNoIndex = errors.New("the table has no such index")

// Outbox has the changes to a table's global indexes that have committed with its rows, and
// have not yet been made. Any goroutine may use it.
type Outbox struct {
	stopped <-chan struct{}

	mu     sync.Mutex
	queues map[string]*queue
	// delivered has the parcels whose records are still stored.
	delivered []parcel
	bytes     int
	changed   chan struct{}
}

// queue is one index's. Its readers and its deliveries of deletions take turns.
type queue struct {
	// parcels are oldest first.
	parcels []parcel
	// known says that the keeper has been told of the index.
	known bool
	// turn names the present readers' turn, of whom there are holds. deleting says that a
	// delivery has asked for the next, or has it.
	turn     uint64
	holds    int
	deleting bool
	waiting  []*reader
}

// reader waits until an index has the changes that had committed by a time.
type reader struct {
	by   time.Time
	hold bool
	// turn is given before admitted is closed.
	turn     uint64
	admitted chan struct{}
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
	o := &Outbox{stopped: stopped, queues: map[string]*queue{}, changed: make(chan struct{})}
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

// queue returns an index's, with the lock held.
func (o *Outbox) queue(index string) *queue {
	if o.queues[index] == nil {
		o.queues[index] = &queue{turn: rand.Uint64()} // No other keeper's is the same.
	}
	return o.queues[index]
}

func (o *Outbox) add(parcels []parcel) {
	for _, p := range parcels {
		o.change(func() {
			q := o.queue(p.index)
			q.parcels, o.bytes = append(q.parcels, p), o.bytes+len(p.changes)
		})
	}
}

// remove takes out a queue's first parcels, with the lock held.
func (o *Outbox) remove(q *queue, n int) {
	for _, p := range q.parcels[:n] {
		o.bytes, p.changes = o.bytes-len(p.changes), nil
		o.delivered = append(o.delivered, p)
	}
	q.parcels = slices.Delete(q.parcels, 0, n)
}

// keep drops what is bound for any other index.
func (o *Outbox) keep(indexes []string) {
	o.change(func() {
		for index, q := range o.queues {
			if q.known = slices.Contains(indexes, index); !q.known {
				o.remove(q, len(q.parcels))
				delete(o.queues, index)
			}
		}
		for _, index := range indexes {
			o.queue(index).known = true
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

// await calls a function on an index's queue, with the lock held, at each change until it returns true.
func (o *Outbox) await(ctx context.Context, index string, done func(*queue) bool) error {
	for {
		o.mu.Lock()
		q, changed := o.queues[index], o.changed
		known := q != nil && q.known
		finished := known && done(q)
		if o.mu.Unlock(); !known {
			return errNoIndex
		} else if finished {
			return nil
		}
		select {
		case <-changed:
		case <-o.stopped:
			return ErrStopped
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Deliver waits for changes to an index, and has deliver make the oldest of them. Calls for
// one index must not overlap. A later keeper may deliver the same again, in the same order.
func (o *Outbox) Deliver(ctx context.Context, index string, deliver func(Changes) error) error {
	var from *queue
	var parcels []parcel
	if err := o.await(ctx, index, func(q *queue) bool {
		from, parcels = q, slices.Clone(q.parcels)
		return len(parcels) > 0
	}); err != nil {
		return err
	}
	var all Changes
	n := 0
	for ; n < len(parcels) && len(all) < deliveryBytes; n++ {
		all = append(all, parcels[n].changes...)
	}
	for _, row := range all.All() {
		if row == nil {
			o.takeTurn(ctx, index, from)
			break
		}
	}
	if err := deliver(all); err != nil {
		return err
	}
	o.change(func() {
		o.remove(from, min(n, len(from.parcels))) // There are none if it has been dropped.
		from.deleting, from.waiting = false, slices.DeleteFunc(from.waiting, func(r *reader) bool { return from.admit(r, false) })
	})
	return nil
}

// takeTurn ends the readers' turn, once they have all let go or have had their time.
func (o *Outbox) takeTurn(ctx context.Context, index string, from *queue) {
	ctx, cancel := context.WithTimeout(ctx, longestHold)
	defer cancel()
	_ = o.await(ctx, index, func(q *queue) bool { // Those that are left are told when they release.
		q.deleting = true
		return q.holds == 0
	})
	o.change(func() { from.turn, from.holds = from.turn+1, 0 })
}

// admit lets a reader in if it may come, and reports whether it has.
func (q *queue) admit(r *reader, deleting bool) bool {
	if len(q.parcels) > 0 && !q.parcels[0].made.After(r.by) || r.hold && deleting {
		return false
	}
	if r.turn = q.turn; r.hold {
		q.holds++
	}
	close(r.admitted)
	return true
}

// Lag returns how long the oldest change to an index has been waiting.
func (o *Outbox) Lag(index string) time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	if q := o.queues[index]; q != nil && len(q.parcels) > 0 {
		return time.Since(q.parcels[0].made)
	}
	return 0
}

// CatchUp waits until an index has every change that had committed by a time. With hold, no
// deletion is delivered to it until the turn that it returns is released, or has lasted too long.
func (o *Outbox) CatchUp(ctx context.Context, index string, by time.Time, hold bool) (turn uint64, _ error) {
	r := &reader{by: by, hold: hold, admitted: make(chan struct{})}
	if err := o.await(ctx, index, func(q *queue) bool {
		if !q.admit(r, q.deleting) {
			q.waiting = append(q.waiting, r)
		}
		return true
	}); err != nil {
		return 0, err
	}
	select {
	case <-r.admitted:
		return r.turn, nil
	case <-o.stopped:
		return 0, ErrStopped
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

// Release ends a hold, and reports whether it has lasted.
func (o *Outbox) Release(index string, turn uint64) (held bool) {
	o.change(func() {
		if q := o.queues[index]; q != nil && q.turn == turn {
			q.holds, held = q.holds-1, true
		}
	})
	return held
}
