// Package embedded runs the etcd of a one-node cluster inside its process.
package embedded

import (
	"context"
	"errors"
	"fmt"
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

	server, err := embed.StartEtcd(config)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot start the embedded etcd in %s: %w", dir, err)
	}
	etcd := registry.Embedded(v3client.New(server.Server))
	select {
	case <-server.Server.ReadyNotify():
		// etcd renews every lease when it starts, but the only node that can hold one is this.
		err = etcd.EvictAll(ctx)
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err != nil {
		defer server.Close()
		return nil, nil, errors.Join(err, etcd.Close())
	}
	return etcd, server.Close, nil
}
