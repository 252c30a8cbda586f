package registry

import (
	"context"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// pageKeys keeps a response to a few MiB.
const pageKeys = 200

// EachCommit gives see every id's last commit as of a revision, or as it is now for 0.
func (r *Registry) EachCommit(ctx context.Context, revision int64, see func(id string, data []byte) error) error {
	return r.each(ctx, commitPrefix, revision, see)
}

// EachObject gives see every small object as of a revision.
func (r *Registry) EachObject(ctx context.Context, revision int64, see func(id, name string, data []byte) error) error {
	return r.each(ctx, objectPrefix, revision, func(key string, data []byte) error {
		id, name, _ := strings.Cut(key, "/")
		return see(id, name, data)
	})
}

func (r *Registry) each(ctx context.Context, prefix string, revision int64, see func(key string, value []byte) error) error {
	end := clientv3.WithRange(clientv3.GetPrefixRangeEnd(prefix))
	for from := prefix; ; {
		page, err := r.get(ctx, from, end, clientv3.WithRev(revision), clientv3.WithLimit(pageKeys))
		if err != nil {
			return err
		}
		for _, kv := range page.Kvs {
			if err := see(strings.TrimPrefix(string(kv.Key), prefix), kv.Value); err != nil {
				return err
			}
			from = string(kv.Key) + "\x00"
		}
		if !page.More {
			return nil
		}
	}
}
