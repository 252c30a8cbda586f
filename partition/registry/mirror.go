package registry

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// Mirror is a server's copy of the view.
type Mirror struct {
	registry *Registry
	reading  sharedRead

	mu      sync.Mutex
	view    *View
	changed chan struct{}
	// lost is closed once err is set.
	lost chan struct{}
	err  error
}

// Mirror reads the view. It stays current while the caller has it Run.
func (r *Registry) Mirror(ctx context.Context) (*Mirror, error) {
	m := &Mirror{registry: r, reading: newSharedRead(), view: emptyView(), changed: make(chan struct{}), lost: make(chan struct{})}
	_, err := m.Refresh(ctx)
	return m, err
}

// checkPace is how often etcd is asked whether it is still the same. A watch would wait in
// silence for one that had gone back to catch up.
const checkPace = 2 * time.Second

// Run follows etcd until ctx ends.
func (m *Mirror) Run(ctx context.Context) {
	var checking sync.WaitGroup
	defer checking.Wait()
	checking.Go(func() {
		for {
			select {
			case <-time.After(time.Until(time.Now().Truncate(checkPace).Add(checkPace))):
				_, _ = m.read(ctx, clusterKey) // An etcd that is away is no other.
			case <-ctx.Done():
				return
			}
		}
	})
	m.registry.follow(ctx, viewPrefix, func() (int64, error) {
		v, err := m.Refresh(ctx)
		return v.Revision, err
	}, m.see, clientv3.WithPrefix())
}

// View returns the latest that the mirror knows.
func (m *Mirror) View() *View {
	v, _ := m.Watch()
	return v
}

// Watch returns the view, and a channel that is closed when it changes.
func (m *Mirror) Watch() (*View, <-chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.view, m.changed
}

// Until waits for a view of which something is true.
func (m *Mirror) Until(ctx context.Context, holds func(*View) bool) (*View, error) {
	for {
		v, changed := m.Watch()
		if holds(v) {
			return v, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return v, context.Cause(ctx)
		}
	}
}

// While returns a context that ends, with a cause, when something is no longer true of the view.
func (m *Mirror) While(ctx context.Context, cause error, holds func(*View) bool) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, _ = m.Until(ctx, func(v *View) bool { return !holds(v) }) // Either way, the context is over.
		cancel(cause)
	}()
	return ctx, func() { cancel(nil); <-done }
}

// Call makes a call to a node, and gives up if that leaves the cluster: one that is paused would
// not answer, and its connection would not break. It then returns gone.
func (m *Mirror) Call(ctx context.Context, n Node, gone error, call func(context.Context) error) error {
	ctx, stop := m.While(ctx, gone, func(v *View) bool { return v.Has(n) })
	defer stop()
	err := call(ctx)
	if err != nil && errors.Is(context.Cause(ctx), gone) {
		return gone
	}
	return err
}

// Refresh returns a view that has every change made before the call. Calls that
// overlap share their requests. After an error, it returns the latest known.
func (m *Mirror) Refresh(ctx context.Context) (*View, error) {
	err := m.reading.do(ctx, func() error {
		response, err := m.read(ctx, viewPrefix, clientv3.WithPrefix())
		if err != nil {
			return err
		}
		return m.update(response.Header.Revision, func(v *View) (changed bool, err error) { return v.replace(response) })
	})
	return m.View(), cmp.Or(m.Err(), err)
}

// watchDelay is well above the time that a watch takes to bring a change.
const watchDelay = 20 * time.Millisecond

// Reach returns a view that has the change to it at a revision. It reads all keys only if the watch is slow to bring that.
func (m *Mirror) Reach(ctx context.Context, revision int64) (*View, error) {
	brief, cancel := context.WithTimeout(ctx, watchDelay)
	defer cancel()
	if v, err := m.Until(brief, func(v *View) bool { return v.Revision >= revision }); err == nil {
		return v, nil
	}
	return m.Refresh(ctx)
}

func (v *View) replace(all *clientv3.GetResponse) (changed bool, err error) {
	present := map[string]bool{}
	for _, kv := range all.Kvs {
		if present[string(kv.Key)] = true; v.revisions[string(kv.Key)] != kv.ModRevision {
			if changed, err = true, v.put(kv); err != nil {
				return false, err
			}
		}
	}
	for key := range v.revisions {
		if !present[key] {
			changed = true
			v.delete(key)
		}
	}
	return changed, nil
}

// errRead ends a watch, so that all keys are read again.
var errRead = errors.New("the cluster's key has changed")

func (m *Mirror) see(events []*clientv3.Event) error {
	return m.update(events[len(events)-1].Kv.ModRevision, func(v *View) (bool, error) {
		for _, e := range events {
			if string(e.Kv.Key) == clusterKey && v.Cluster.ID != "" {
				return false, errRead
			}
			if e.Kv.ModRevision <= v.Revision {
				continue // A Refresh has got ahead of the watch.
			}
			if e.Type == clientv3.EventTypeDelete {
				v.delete(string(e.Kv.Key))
			} else if err := v.put(e.Kv); err != nil {
				return false, err
			}
		}
		return true, nil
	})
}

// update brings the view to a revision, unless it is there already.
func (m *Mirror) update(revision int64, change func(*View) (changed bool, err error)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if revision <= m.view.Revision || m.err != nil {
		return m.err
	}
	next := m.view.clone()
	changed, err := change(next)
	if err != nil {
		return err
	}
	if m.view, next.Revision = next, revision; changed {
		next.Changed = revision
		close(m.changed)
		m.changed = make(chan struct{})
	}
	return nil
}
