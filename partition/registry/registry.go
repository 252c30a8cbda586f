// Package registry keeps a cluster's catalog, maps, nodes and commits in etcd. It owns
// the keys, the leases and the fencing, and gives SQL and commits no meaning.
// docs/formats.md lists the keys.
package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// Version is that of the keys and their values.
const Version = 1

// The keys below viewPrefix change seldom, and every server mirrors them. Commits are
// many, so they stand apart.
const (
	viewPrefix    = "/weir/view/"
	clusterKey    = viewPrefix + "cluster"
	catalogKey    = viewPrefix + "catalog"
	leaderKey     = viewPrefix + "leader"
	settingsKey   = viewPrefix + "settings"
	tablePrefix   = viewPrefix + "tables/"
	mapPrefix     = viewPrefix + "maps/"
	nodePrefix    = viewPrefix + "nodes/"
	commitPrefix  = "/weir/commits/"
	objectPrefix  = "/weir/objects/"
	requestLimit  = 3 * time.Second
	retryInterval = 200 * time.Millisecond
)

// Registry is a connection to a cluster's etcd.
type Registry struct {
	client *clientv3.Client
	// where is what errors call it.
	where string
}

// Embedded returns the registry in an etcd that runs in this process.
func Embedded(client *clientv3.Client) *Registry { return &Registry{client, "the embedded etcd"} }

// Close ends the connection.
func (r *Registry) Close() error {
	if err := r.client.Close(); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// Ping reports whether etcd answers.
func (r *Registry) Ping(ctx context.Context) error {
	_, err := r.get(ctx, clusterKey)
	return err
}

var errSilent = errors.New("did not answer")

func (r *Registry) silent() error { return fmt.Errorf("%s %w in %s", r.where, errSilent, requestLimit) }

// call makes one request, within a limit. One that fails may yet have taken effect.
func call[T any](ctx context.Context, r *Registry, request func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	response, err := request(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		return response, r.silent()
	} else if err != nil {
		return response, fmt.Errorf("%s: %w", r.where, err)
	}
	return response, nil
}

func (r *Registry) get(ctx context.Context, key string, options ...clientv3.OpOption) (*clientv3.GetResponse, error) {
	return call(ctx, r, func(ctx context.Context) (*clientv3.GetResponse, error) { return r.client.Get(ctx, key, options...) })
}

func (r *Registry) txn(ctx context.Context, conditions []clientv3.Cmp, then []clientv3.Op, otherwise ...clientv3.Op) (*clientv3.TxnResponse, error) {
	return call(ctx, r, func(ctx context.Context) (*clientv3.TxnResponse, error) {
		return r.client.Txn(ctx).If(conditions...).Then(then...).Else(otherwise...).Commit()
	})
}

// create stores a key unless it exists, and returns the transaction's response, which
// otherwise has the key as it is.
func (r *Registry) create(ctx context.Context, key, value string, options ...clientv3.OpOption) (*clientv3.TxnResponse, error) {
	absent := clientv3.Compare(clientv3.CreateRevision(key), "=", 0)
	return r.txn(ctx, []clientv3.Cmp{absent}, []clientv3.Op{clientv3.OpPut(key, value, options...)}, clientv3.OpGet(key))
}

func encode[T Cluster | Settings | Definition | Map | Node](value T) string {
	encoded, _ := json.Marshal(value) // These types always encode.
	return string(encoded)
}

// Found makes a cluster with an id, unless there is one, and returns the cluster's id.
func (r *Registry) Found(ctx context.Context, id string) (string, error) {
	response, err := r.create(ctx, clusterKey, encode(Cluster{Version, id}))
	if err != nil || response.Succeeded {
		return id, err
	}
	var c Cluster
	err = json.Unmarshal(response.Responses[0].GetResponseRange().Kvs[0].Value, &c)
	return c.ID, errors.Join(err, c.check())
}

// Commit returns the last commit of the pipeline or log with an id, and its revision,
// which is 0 if there is none.
func (r *Registry) Commit(ctx context.Context, id string) (data []byte, revision int64, err error) {
	response, err := r.get(ctx, commitPrefix+id)
	if err != nil || len(response.Kvs) == 0 {
		return nil, 0, err
	}
	return response.Kvs[0].Value, response.Kvs[0].ModRevision, nil
}

// WatchCommits gives see an id's last commit, and later ones, until ctx ends. It may skip or repeat some.
func (r *Registry) WatchCommits(ctx context.Context, id string, see func(data []byte)) {
	r.follow(ctx, commitPrefix+id, func() (int64, error) {
		response, err := r.get(ctx, commitPrefix+id)
		if err != nil {
			return 0, err
		}
		for _, kv := range response.Kvs {
			see(kv.Value)
		}
		return response.Header.Revision, nil
	}, func(events []*clientv3.Event) error {
		if last := events[len(events)-1]; last.Type == clientv3.EventTypePut {
			see(last.Kv.Value)
		}
		return nil
	})
}

// follow reads keys and then watches them. A watch is only a hint: whenever it ends,
// by a compaction or a lost connection, the keys are read again.
func (r *Registry) follow(ctx context.Context, key string, read func() (revision int64, err error), see func([]*clientv3.Event) error, options ...clientv3.OpOption) {
	for ctx.Err() == nil {
		if revision, err := read(); err == nil {
			watching, stop := context.WithCancel(clientv3.WithRequireLeader(ctx))
			watcher, release := r.watcher()
			for response := range watcher.Watch(watching, key, append(options, clientv3.WithRev(revision+1))...) {
				if response.Err() != nil || len(response.Events) > 0 && see(response.Events) != nil {
					break
				}
			}
			stop()
			release()
		}
		select {
		case <-time.After(retryInterval):
		case <-ctx.Done():
		}
	}
}

// MapRevision returns that of an id's map, as etcd has it now.
func (r *Registry) MapRevision(ctx context.Context, id string) (int64, error) {
	return r.revision(ctx, mapPrefix+id)
}

// CommitRevision does the same for its last commit.
func (r *Registry) CommitRevision(ctx context.Context, id string) (int64, error) {
	return r.revision(ctx, commitPrefix+id)
}

// revision returns a key's last, or 0 if there is no such key.
func (r *Registry) revision(ctx context.Context, key string) (int64, error) {
	response, err := r.get(ctx, key, clientv3.WithKeysOnly())
	if err != nil || len(response.Kvs) == 0 {
		return 0, err
	}
	return response.Kvs[0].ModRevision, nil
}
