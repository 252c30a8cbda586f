// Package embedded runs an etcd inside this process: that of a one-node cluster, or of a demo.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"time"

	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/weirstream/weir/partition/registry"
)

// walBytes is the size of a file of etcd's log, of which it allocates two at once.
const walBytes = 4 << 20

// Start returns the registry of an etcd that keeps its data in dir and listens on no
// port. The caller must hold dir's lock, close the registry, and then call stop.
func Start(ctx context.Context, dir string) (_ *registry.Registry, stop func(), err error) {
	server, err := start(ctx, configure(dir))
	if err != nil {
		return nil, nil, err
	}
	etcd := registry.Embedded(v3client.New(server.Server))
	// etcd renews every lease when it starts, but the only node that can hold one is this.
	if err := etcd.EvictAll(ctx); err != nil {
		defer server.Close()
		return nil, nil, errors.Join(err, etcd.Close())
	}
	return etcd, server.Close, nil
}

// Serve starts an etcd on a free port of loopback. Its data, in dir, is not synced, and
// so is of no use to a later run.
func Serve(ctx context.Context, dir string) (address string, stop func(), err error) {
	config := configure(dir)
	loopback := []url.URL{{Scheme: "http", Host: "127.0.0.1:0"}}
	config.ListenClientUrls, config.AdvertiseClientUrls = loopback, loopback
	config.EnableGRPCGateway, config.UnsafeNoFsync = false, true
	server, err := start(ctx, config)
	if err != nil {
		return "", nil, err
	}
	return server.Clients[0].Addr().String(), server.Close, nil
}

func configure(dir string) *embed.Config {
	wal.SegmentSizeBytes = walBytes
	config := embed.NewConfig()
	config.Dir = dir
	config.ListenPeerUrls, config.ListenClientUrls, config.AdvertiseClientUrls = nil, nil, nil
	// A lone member elects itself at its first tick, and has no follower to keep entries for.
	config.TickMs, config.ElectionMs = 50, 250
	config.SnapshotCount, config.SnapshotCatchUpEntries = 1000, 100
	// Writes are durable by the log, so the database need not wake an idle process ten times a second.
	config.BackendBatchInterval = time.Second
	config.MaxSnapFiles, config.MaxWalFiles = 2, 2
	// Errors come back from calls. Only what ends the process would otherwise go untold.
	fatal := zapcore.NewCore(zapcore.NewConsoleEncoder(zap.NewProductionEncoderConfig()), os.Stderr, zap.DPanicLevel)
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.New(fatal))
	return config
}

func start(ctx context.Context, config *embed.Config) (*embed.Etcd, error) {
	server, err := embed.StartEtcd(config)
	if err != nil {
		return nil, fmt.Errorf("cannot start the embedded etcd in %s: %w", config.Dir, err)
	}
	select {
	case <-server.Server.ReadyNotify():
		return server, nil
	case <-ctx.Done():
		// Close waits for the listeners, which wait for a server that is ready or has stopped.
		server.Server.HardStop()
		server.Close()
		return nil, context.Cause(ctx)
	}
}
