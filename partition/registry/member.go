package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// LeaseTime is how long a node may be silent before it is taken for dead.
const LeaseTime = 4 * time.Second

// Member is a node's place in the cluster.
type Member struct {
	registry *Registry
	lease    clientv3.LeaseID
	// node is as it was last stored, which one goroutine does at a time.
	mu   sync.Mutex
	node Node
	stop context.CancelFunc
	lost chan struct{}
}

// TakenError says that a node's name is another's.
type TakenError struct{ Holder Node }

func (e *TakenError) Error() string {
	return fmt.Sprintf("the name %q is taken by the node at %s: give this one its own --name", e.Holder.Name, e.Holder.Address)
}

// Evict ends a membership, as its lease running out would.
func (r *Registry) Evict(ctx context.Context, n Node) error {
	return r.revoke(ctx, clientv3.LeaseID(n.lease))
}

// EvictAll ends every membership. The caller must know that no node is running.
func (r *Registry) EvictAll(ctx context.Context) error {
	response, err := r.get(ctx, nodePrefix, clientv3.WithPrefix())
	for i := 0; err == nil && i < len(response.Kvs); i++ {
		err = r.revoke(ctx, clientv3.LeaseID(response.Kvs[i].Lease))
	}
	return err
}

func (r *Registry) revoke(ctx context.Context, lease clientv3.LeaseID) error {
	_, err := call(ctx, r, func(ctx context.Context) (*clientv3.LeaseRevokeResponse, error) { return r.client.Revoke(ctx, lease) })
	if errors.Is(err, rpctypes.ErrLeaseNotFound) {
		return nil
	}
	return err
}

// Join registers a node, under a lease that is renewed until it is lost or the node leaves.
func (r *Registry) Join(ctx context.Context, n Node) (*Member, error) {
	granted, err := call(ctx, r, func(ctx context.Context) (*clientv3.LeaseGrantResponse, error) {
		return r.client.Grant(ctx, int64(LeaseTime/time.Second))
	})
	if err != nil {
		return nil, err
	}
	response, err := r.create(ctx, nodePrefix+n.Name, encode(n), clientv3.WithLease(granted.ID))
	if err != nil {
		return nil, err
	}
	if !response.Succeeded {
		kv := response.Responses[0].GetResponseRange().Kvs[0]
		taken := &TakenError{Node{lease: kv.Lease}}
		return nil, errors.Join(taken, json.Unmarshal(kv.Value, &taken.Holder), r.revoke(ctx, granted.ID))
	}
	n.Since, n.lease = response.Header.Revision, int64(granted.ID)
	renewing, stop := context.WithCancel(context.Background())
	renewals, err := r.client.KeepAlive(renewing, granted.ID)
	if err != nil {
		stop()
		return nil, err
	}
	m := &Member{registry: r, lease: granted.ID, node: n, stop: stop, lost: make(chan struct{})}
	go func() {
		defer close(m.lost)
		for open := true; open; {
			_, open = <-renewals
		}
	}()
	return m, nil
}

// Node returns the node as it is stored.
func (m *Member) Node() Node {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.node
}

// Lost returns a channel that is closed when the lease has ended, or may have.
func (m *Member) Lost() <-chan struct{} { return m.lost }

// SetState tells the cluster the node's state.
func (m *Member) SetState(ctx context.Context, state State) error {
	return m.Update(ctx, func(n *Node) { n.State = state })
}

// Update stores a change to the node, if it is one.
func (m *Member) Update(ctx context.Context, change func(*Node)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	n := m.node
	if change(&n); encode(n) == encode(m.node) {
		return nil
	}
	_, err := m.registry.txn(ctx, nil, []clientv3.Op{clientv3.OpPut(nodePrefix+n.Name, encode(n), clientv3.WithLease(m.lease))})
	if err == nil {
		m.node = n
	}
	return err
}

// Leave gives up the lease, and with it any term as leader.
func (m *Member) Leave(ctx context.Context) error {
	m.stop()
	<-m.lost
	return m.registry.revoke(ctx, m.lease)
}

// Campaign makes the node leader if there is none, and returns nil if another is.
func (m *Member) Campaign(ctx context.Context) (*Term, error) {
	response, err := m.registry.create(ctx, leaderKey, m.Node().Name, clientv3.WithLease(m.lease))
	if err != nil {
		return nil, err
	}
	t := &Term{registry: m.registry, Number: response.Header.Revision, confirming: newSharedRead(), wrote: make(chan struct{}, 1)}
	if !response.Succeeded {
		// An earlier try whose answer was lost may have won.
		kv := response.Responses[0].GetResponseRange().Kvs[0]
		if t.Number = kv.CreateRevision; clientv3.LeaseID(kv.Lease) != m.lease {
			return nil, nil
		}
	}
	t.latest.Store(response.Header.Revision)
	return t, nil
}
