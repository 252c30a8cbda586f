package tables

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// An owner answers from its own disk for leaseTime after it last found the map in etcd to be
// the one that it has. So a successor waits for LeaseWait, or until the owner has taken in the new map.
const (
	leaseTime = time.Second
	LeaseWait = leaseTime + leaseTime/5
)

var errDropped = errors.New("the table has been dropped")

// lease is renewed only while there are reads.
type lease struct {
	// until is a time since born, by the monotonic clock.
	born     time.Time
	until    atomic.Int64
	renewing chan struct{}
}

func (l *lease) left() time.Duration { return time.Duration(l.until.Load()) - time.Since(l.born) }

// confirm returns once it is sure that the parts which the node takes for its own have had no other owner.
func (r *replica) confirm(ctx context.Context) error {
	l := &r.lease
	if left := l.left(); left > leaseTime/2 {
		return nil
	} else if left > 0 {
		select {
		case l.renewing <- struct{}{}:
			r.tasks.Go(func() { _ = r.renew(r.ctx) }) // If it fails, a read will have to wait for another.
		default:
		}
		return nil
	}
	select {
	case l.renewing <- struct{}{}:
	case <-ctx.Done():
		return refusal("node %s cannot reach etcd", r.host.Name)
	}
	if err := r.renew(ctx); err != nil {
		return refusal("node %s: %v", r.host.Name, err)
	} else if l.left() <= 0 {
		return refusal("etcd answers node %s too slowly", r.host.Name)
	}
	return nil
}

// renew is called with the lease's token, and gives it back.
func (r *replica) renew(ctx context.Context) error {
	l := &r.lease
	defer func() { <-l.renewing }()
	if l.left() > leaseTime/2 {
		return nil
	}
	asked := time.Since(l.born)
	revision, err := r.host.Etcd.MapRevision(ctx, r.id)
	if err == nil && revision == 0 {
		return errDropped
	} else if err == nil {
		err = r.awaitMap(ctx, revision)
	}
	if err == nil {
		l.until.Store(int64(asked + leaseTime))
	}
	return err
}

// awaitMap waits until the replica has taken in a revision of the map, or a later one.
func (r *replica) awaitMap(ctx context.Context, revision int64) error {
	ctx, cancel := context.WithTimeout(ctx, leaseTime)
	defer cancel()
	if _, err := r.host.Mirror.Reach(ctx, revision); err != nil {
		return err
	}
	for {
		r.mu.RLock()
		there, adopted := r.layout.revision >= revision, r.adopted
		if r.mu.RUnlock(); there {
			return nil
		}
		r.news.Raise()
		select {
		case <-adopted:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
