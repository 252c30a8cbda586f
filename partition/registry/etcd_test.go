package registry

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.uber.org/zap"
)

func init() { wal.SegmentSizeBytes = 4 << 20 }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

// start returns the registry in a new etcd, which has etcd's default limits and no port.
func start(t *testing.T) *Registry {
	t.Parallel()
	config := embed.NewConfig()
	config.Dir, config.UnsafeNoFsync = t.TempDir(), true
	config.ListenPeerUrls, config.ListenClientUrls, config.AdvertiseClientUrls = nil, nil, nil
	config.TickMs, config.ElectionMs = 10, 100
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop())
	server, err := embed.StartEtcd(config)
	must(t, err)
	t.Cleanup(server.Close)
	<-server.Server.ReadyNotify()
	r := Embedded(v3client.New(server.Server))
	t.Cleanup(func() { must(t, r.Close()) })
	return r
}

func join(t *testing.T, r *Registry, name string) *Member {
	t.Helper()
	m, err := r.Join(t.Context(), Node{Name: name, Address: name + ":1", State: Joining})
	must(t, err)
	return m
}

// lead returns a new member that is leader.
func lead(t *testing.T, r *Registry, name string) (*Member, *Term) {
	t.Helper()
	m := join(t, r, name)
	term, err := m.Campaign(t.Context())
	if must(t, err); term == nil {
		t.Fatalf("%s was not elected", name)
	}
	return m, term
}

func view(t *testing.T, r *Registry) *View {
	t.Helper()
	m, err := r.Mirror(t.Context())
	must(t, err)
	return m.View()
}

// background runs a task until the test ends.
func background(t *testing.T, task func(context.Context)) {
	var running sync.WaitGroup
	running.Go(func() { task(t.Context()) })
	t.Cleanup(running.Wait)
}

func until(t *testing.T, m *Mirror, holds func(*View) bool) *View {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	v, err := m.Until(ctx, holds)
	must(t, err)
	return v
}

// beforeWatch has something happen between the first read and the watch that follows it.
func beforeWatch(r *Registry, do func()) {
	r.client.Watcher = delayedWatcher{r.client.Watcher, sync.OnceFunc(do)}
}

type delayedWatcher struct {
	clientv3.Watcher
	first func()
}

func (w delayedWatcher) Watch(ctx context.Context, key string, options ...clientv3.OpOption) clientv3.WatchChan {
	w.first()
	return w.Watcher.Watch(ctx, key, options...)
}

// compactAll discards all history up to now.
func compactAll(t *testing.T, r *Registry) {
	response, err := r.client.Put(t.Context(), "other", "")
	must(t, err)
	_, err = r.client.Compact(t.Context(), response.Header.Revision)
	must(t, err)
}
