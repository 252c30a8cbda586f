package registry

import (
	"context"
	"encoding/json"
	"fmt"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// read gets some keys, the cluster's among them, and notices an etcd that has lost any.
func (m *Mirror) read(ctx context.Context, key string, options ...clientv3.OpOption) (*clientv3.GetResponse, error) {
	before := m.View()
	response, err := m.registry.get(ctx, key, options...)
	if err != nil {
		return nil, err
	}
	if how := before.contradiction(response); how != "" {
		m.Lose(fmt.Errorf("%s %s", m.registry.where, how))
	}
	return response, m.Err()
}

// contradiction says how a later reading shows etcd to be another than that of the view, if it does.
func (v *View) contradiction(all *clientv3.GetResponse) string {
	var now Cluster
	for _, kv := range all.Kvs {
		if string(kv.Key) == clusterKey {
			_ = json.Unmarshal(kv.Value, &now) // One that cannot be read is not the same.
		}
	}
	switch {
	case v.Cluster.ID != "" && now.ID != v.Cluster.ID:
		return "no longer has the cluster " + v.Cluster.ID + ", as if it had been emptied or replaced"
	case all.Header.Revision < v.Revision:
		return fmt.Sprintf("has gone back from revision %d to %d, as if it had come from a snapshot or a copy", v.Revision, all.Header.Revision)
	default:
		return ""
	}
}

// LostAdvice ends each message about an etcd that has lost keys.
const LostAdvice = "Nothing in the store has been deleted. Bring back the cluster's latest etcd, or start a new cluster on an empty etcd " +
	"and new data directories, and run weir restore. docs/backup.md has the steps"

// Lose says that etcd has lost keys. The view then changes no more, and Refresh fails.
func (m *Mirror) Lose(cause error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.err == nil {
		m.err = fmt.Errorf("%w\n  %s", cause, LostAdvice)
		close(m.lost)
	}
}

// Lost returns a channel that is closed once etcd is known to have lost keys. The server must then stop.
func (m *Mirror) Lost() <-chan struct{} { return m.lost }

// Err says why Lost is closed, and is nil until then.
func (m *Mirror) Err() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.err
}
