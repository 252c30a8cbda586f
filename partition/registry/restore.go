package registry

import (
	"context"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// restoreKey exists while a restore's keys are not all there.
const restoreKey = "/weir/restore"

// Restore fills a cluster that has never had a table, in any number of transactions. Views
// have no definitions until there is a catalog key, so all of it takes effect by the last one.
type Restore struct {
	term *Term
	// began is the revision of restoreKey. Each write is conditional on it, so none that is late can outlive AbandonRestore.
	began   int64
	pending []clientv3.Op
}

// neverDefined is true of a cluster that has never had a table.
var neverDefined = unchangedSince(catalogKey, 0)

// BeginRestore is ErrFenced if the cluster has had a table, or has a restore that was not abandoned.
func (t *Term) BeginRestore(ctx context.Context) (*Restore, error) {
	began, err := t.write(ctx, []clientv3.Op{clientv3.OpPut(restoreKey, "")}, neverDefined, unchangedSince(restoreKey, 0))
	return &Restore{term: t, began: began}, err
}

// AbandonRestore deletes the keys of one that has not finished, if there is one.
func (t *Term) AbandonRestore(ctx context.Context) error {
	began, err := t.registry.revision(ctx, restoreKey)
	if err != nil || began == 0 {
		return err
	}
	ops := []clientv3.Op{clientv3.OpDelete(restoreKey)}
	for _, prefix := range []string{tablePrefix, mapPrefix, commitPrefix, objectPrefix} {
		ops = append(ops, clientv3.OpDelete(prefix, clientv3.WithPrefix()))
	}
	_, err = t.write(ctx, ops, neverDefined, unchangedSince(restoreKey, began))
	return err
}

// Object adds a small object.
func (r *Restore) Object(ctx context.Context, id, name string, data []byte) error {
	return r.put(ctx, objectsOf(id)+name, string(data))
}

// Commit adds an id's last commit.
func (r *Restore) Commit(ctx context.Context, id string, data []byte) error {
	return r.put(ctx, commitPrefix+id, string(data))
}

// Map adds an id's map.
func (r *Restore) Map(ctx context.Context, id string, m Map) error {
	return r.put(ctx, mapPrefix+id, encode(m))
}

// Define adds a definition.
func (r *Restore) Define(ctx context.Context, d Definition) error {
	return r.put(ctx, tablePrefix+strings.ToLower(d.Name), encode(d))
}

func (r *Restore) put(ctx context.Context, key, value string) error {
	r.pending = append(r.pending, clientv3.OpPut(key, value))
	if some, rest := firstRequest(r.pending); len(rest) > 0 {
		r.pending = rest
		return r.write(ctx, some)
	}
	return nil
}

func (r *Restore) write(ctx context.Context, ops []clientv3.Op) error {
	_, err := r.term.write(ctx, ops, neverDefined, unchangedSince(restoreKey, r.began))
	return err
}

// Finish makes all that was added take effect, with some settings.
func (r *Restore) Finish(ctx context.Context, s Settings) error {
	return r.write(ctx, append(r.pending, clientv3.OpPut(settingsKey, encode(s)), clientv3.OpPut(catalogKey, ""), clientv3.OpDelete(restoreKey)))
}
