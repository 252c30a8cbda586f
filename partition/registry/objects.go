package registry

import (
	"context"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// objectsOf returns the prefix of the small objects that go with an id's commits.
func objectsOf(id string) string { return objectPrefix + id + "/" }

// Object returns a small object, or nil if there is none.
func (r *Registry) Object(ctx context.Context, id, name string) ([]byte, error) {
	response, err := r.get(ctx, objectsOf(id)+name)
	if err != nil || len(response.Kvs) == 0 {
		return nil, err
	}
	return response.Kvs[0].Value, nil
}

// Objects returns the names of an id's small objects.
func (r *Registry) Objects(ctx context.Context, id string) ([]string, error) {
	return r.keysBelow(ctx, objectsOf(id))
}

func (r *Registry) keysBelow(ctx context.Context, prefix string) (names []string, err error) {
	response, err := r.get(ctx, prefix, clientv3.WithPrefix(), clientv3.WithKeysOnly())
	for i := 0; err == nil && i < len(response.Kvs); i++ {
		names = append(names, strings.TrimPrefix(string(response.Kvs[i].Key), prefix))
	}
	return names, err
}
