package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// ErrFenced refuses a write by a node that is no longer leader, or that rests on a value which has changed.
var ErrFenced = errors.New("the leader has changed")

// By default etcd takes 128 operations and 1.5 MiB in a request.
const (
	maxOperations   = 120
	maxRequestBytes = 1 << 20
)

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

// rememberedScripts is far more than can change the catalog while one call is retried.
const rememberedScripts = 256

// digest makes a script's id short and plain.
func digest(id string) string { return strconv.FormatUint(xxhash.Sum64String(id), 36) }

// Ran reports whether the script with an id has changed the catalog of late.
func (v *View) Ran(script string) bool { return slices.Contains(v.scripts, digest(script)) }

// Define changes the catalog of a view, for the script with an id: it drops some names, which must be in an order
// that leaves nothing in use, and then stores some definitions. That is one transaction
// if it fits in one; otherwise a failure may leave the first part done.
func (t *Term) Define(ctx context.Context, v *View, script string, drop []string, put []Definition) error {
	scripts := append(slices.Clone(v.scripts[max(len(v.scripts)+1-rememberedScripts, 0):]), digest(script))
	var ops []clientv3.Op
	for _, name := range drop {
		ops = append(ops, clientv3.OpDelete(tablePrefix+strings.ToLower(name)))
	}
	for _, d := range put {
		// etcd would refuse it too, but only after the drops had taken effect.
		value := encode(d)
		if len(value) > maxRequestBytes {
			return fmt.Errorf("the definition of %s takes %d bytes in etcd, and the limit is %d MiB: nothing was changed", d.Name, len(value), maxRequestBytes>>20)
		}
		ops = append(ops, clientv3.OpPut(tablePrefix+strings.ToLower(d.Name), value))
	}
	if v.Catalog == 0 {
		if err := t.AbandonRestore(ctx); err != nil {
			return err
		}
	}
	for revision := v.Catalog; len(ops) > 0; {
		some, rest := firstRequest(ops)
		var err error
		if revision, err = t.write(ctx, append(some, clientv3.OpPut(catalogKey, strings.Join(scripts, " "))), unchangedSince(catalogKey, revision)); err != nil {
			return err
		}
		ops = rest
	}
	return nil
}

// firstRequest returns the operations that fit in one. A put takes the place of a
// delete of its key, since a transaction may not name a key twice.
func firstRequest(ops []clientv3.Op) (some, rest []clientv3.Op) {
	size, index := 0, map[string]int{}
	for i, op := range ops {
		if size += len(op.KeyBytes()) + len(op.ValueBytes()); i > 0 && (size > maxRequestBytes || i == maxOperations) {
			return some, ops[i:]
		}
		if earlier, ok := index[string(op.KeyBytes())]; ok {
			some[earlier] = op
		} else {
			index[string(op.KeyBytes())], some = len(some), append(some, op)
		}
	}
	return some, nil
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

// PutMap stores a map by itself. Its owners may be new only if they hold no state.
func (t *Term) PutMap(ctx context.Context, id string, m Map) error {
	// A write that has timed out may yet arrive, and must not then undo a later one.
	key := mapPrefix + id
	revision, err := t.registry.revision(ctx, key)
	if err != nil {
		return err
	}
	_, err = t.write(ctx, []clientv3.Op{clientv3.OpPut(key, encode(m))}, unchangedSince(key, revision))
	return err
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
