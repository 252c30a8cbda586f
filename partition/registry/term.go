package registry

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// ErrFenced refuses a write by a node that is no longer leader, or that rests on a value which has changed.
var ErrFenced = errors.New("the leader has changed")

// Term is a node's time as leader. Each of its writes is conditional on that not having
// ended, so a paused leader that wakes can change nothing.
type Term struct {
	registry *Registry
	Number   int64
	// latest is the revision of the term's latest write.
	latest     atomic.Int64
	confirming sharedRead
	// marked is the revision of its latest mark.
	marked atomic.Int64
	wrote  chan struct{}
	// history is held to compact, and shared to keep that from happening.
	history sync.RWMutex
}

func (t *Term) write(ctx context.Context, ops []clientv3.Op, conditions ...clientv3.Cmp) (revision int64, err error) {
	revision, err = t.writeUnnoted(ctx, ops, conditions...)
	select {
	case t.wrote <- struct{}{}:
	default:
	}
	return revision, err
}

func (t *Term) writeUnnoted(ctx context.Context, ops []clientv3.Op, conditions ...clientv3.Cmp) (revision int64, err error) {
	leading := clientv3.Compare(clientv3.CreateRevision(leaderKey), "=", t.Number)
	current := clientv3.Compare(clientv3.ModRevision(markKey), ">", t.marked.Load()-1)
	response, err := t.registry.txn(ctx, append(conditions, leading, current), ops)
	if err != nil {
		return 0, err
	} else if !response.Succeeded {
		return 0, ErrFenced
	}
	t.latest.Store(response.Header.Revision)
	return response.Header.Revision, nil
}

func unchangedSince(key string, revision int64) clientv3.Cmp {
	return clientv3.Compare(clientv3.ModRevision(key), "=", revision)
}

// Commit stores the commit that follows the one at a revision, and with it any new map,
// so that ownership and state change together. It stores small objects too, and deletes
// those that are nil. It returns the new revision.
func (t *Term) Commit(ctx context.Context, id string, after int64, data []byte, m *Map, objects map[string][]byte) (revision int64, err error) {
	ops := []clientv3.Op{clientv3.OpPut(commitPrefix+id, string(data))}
	for name, object := range objects {
		if object == nil {
			ops = append(ops, clientv3.OpDelete(objectsOf(id)+name))
		} else {
			ops = append(ops, clientv3.OpPut(objectsOf(id)+name, string(object)))
		}
	}
	if m != nil {
		ops = append(ops, clientv3.OpPut(mapPrefix+id, encode(*m)))
	}
	return t.write(ctx, ops, unchangedSince(commitPrefix+id, after))
}

// PutMap stores a map by itself, and returns its revision. Its owners may be new only if they hold no state.
func (t *Term) PutMap(ctx context.Context, id string, m Map) (int64, error) {
	// A write that has timed out may yet arrive, and must not then undo a later one.
	key := mapPrefix + id
	revision, err := t.registry.revision(ctx, key)
	if err != nil {
		return 0, err
	}
	return t.write(ctx, []clientv3.Op{clientv3.OpPut(key, encode(m))}, unchangedSince(key, revision))
}

// PutSettings stores the cluster's.
func (t *Term) PutSettings(ctx context.Context, s Settings) error {
	_, err := t.write(ctx, []clientv3.Op{clientv3.OpPut(settingsKey, encode(s))})
	return err
}

// Resign ends the term, so that another node can lead.
func (t *Term) Resign(ctx context.Context) error {
	_, err := t.write(ctx, []clientv3.Op{clientv3.OpDelete(leaderKey)})
	return err
}

// Committed returns the ids that have a commit.
func (r *Registry) Committed(ctx context.Context) (ids []string, err error) {
	return r.keysBelow(ctx, commitPrefix)
}

// Forget deletes the commit, the small objects and the map of what has been dropped.
func (t *Term) Forget(ctx context.Context, id string) error {
	_, err := t.write(ctx, []clientv3.Op{clientv3.OpDelete(commitPrefix + id), clientv3.OpDelete(objectsOf(id), clientv3.WithPrefix()), clientv3.OpDelete(mapPrefix + id)})
	return err
}

// Confirm fails unless the term still lasts.
func (t *Term) Confirm(ctx context.Context) error {
	return t.confirming.do(ctx, func() error {
		revision, err := t.registry.revision(ctx, leaderKey)
		if err == nil && revision != t.Number {
			return ErrFenced
		}
		return err
	})
}
