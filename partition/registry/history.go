package registry

import (
	"context"
	"errors"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// etcd keeps every old value until it is compacted, and stops at 2 GiB. History is kept
// for a while, so that watches can catch up, but not beyond a number of revisions.
const (
	historyTime      = 5 * time.Minute
	historyRevisions = 10_000
	compactInterval  = 2 * time.Second
)

// Compact discards etcd's old history now and then, until ctx ends.
func (t *Term) Compact(ctx context.Context) {
	ticker := time.NewTicker(compactInterval)
	defer ticker.Stop()
	var compacted int64
	mark, marked := t.latest.Load(), time.Now()
	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		latest, upTo := t.latest.Load(), compacted
		if latest-compacted > historyRevisions {
			upTo = latest - historyRevisions/2
		}
		if time.Since(marked) >= historyTime {
			upTo, mark, marked = max(upTo, mark), latest, time.Now()
		}
		if upTo > compacted && t.history.TryLock() {
			_, err := call(ctx, t.registry, func(ctx context.Context) (*clientv3.CompactResponse, error) {
				return t.registry.client.Compact(ctx, upTo)
			})
			if t.history.Unlock(); err == nil || errors.Is(err, rpctypes.ErrCompacted) {
				compacted = upTo
			}
		}
	}
}

// KeepHistory keeps the term from discarding any of etcd's, until release is called.
func (t *Term) KeepHistory() (release func()) {
	t.history.RLock()
	return t.history.RUnlock
}
