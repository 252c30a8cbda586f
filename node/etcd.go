package node

import (
	"context"

	"github.com/weirstream/weir/node/internal/embedded"
)

// ServeEtcd runs an etcd in this process, on a free port of loopback, for a cluster that
// need not outlast the process. It keeps its files in dir. The caller must call stop.
func ServeEtcd(ctx context.Context, dir string) (address string, stop func(), err error) {
	return embedded.Serve(ctx, dir)
}
