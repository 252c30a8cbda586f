package demo

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os"

	"github.com/gofrs/flock"

	"github.com/weirstream/weir/node"
)

// cluster is what the demo has started, and must stop.
type cluster struct {
	dir      Dir
	running  *flock.Flock
	stopEtcd func()
	nodes    []*child
	router   *child
	// address is the router's.
	address string
}

func newCluster() (*cluster, error) {
	sweep()
	dir, running, err := makeDir()
	return &cluster{dir: dir, running: running}, err
}

// start returns once every server is ready.
func (c *cluster) start(ctx context.Context, listen string) error {
	etcd, stop, err := node.ServeEtcd(ctx, c.dir.path("etcd"))
	if err != nil {
		return err
	}
	c.stopEtcd = stop
	if err := os.WriteFile(c.dir.path(etcdFile), []byte(etcd), 0o600); err != nil {
		return err
	}
	// Another process may take a port between the look and the start.
	if err = c.startRouter(ctx, cmp.Or(listen, ifFree(UsualAddress)), ifFree(usualDashboard)); err != nil && ctx.Err() == nil {
		err = c.startRouter(ctx, cmp.Or(listen, freePort), freePort)
	}
	if err != nil {
		return err
	}
	for _, name := range []string{"n1", "n2", "n3"} {
		started, err := startChild(c.dir, name, "node", "--name", name)
		if err != nil {
			return err
		}
		c.nodes = append(c.nodes, started)
	}
	for _, started := range c.nodes {
		if _, err := started.awaitReady(ctx); err != nil {
			return err
		}
	}
	return nil
}

// ifFree returns an address if nothing listens there, and otherwise one with any port.
func ifFree(address string) string {
	if l, err := net.Listen("tcp", address); err == nil && l.Close() == nil {
		return address
	}
	return freePort
}

func (c *cluster) startRouter(ctx context.Context, listen, http string) (err error) {
	if c.router, err = startChild(c.dir, "router", "router", "--listen", listen, "--http", http); err == nil {
		c.address, err = c.router.awaitReady(ctx)
	}
	return err
}

// stop undoes as much of start as was done. No data is to be kept, so no node is drained.
func (c *cluster) stop() error {
	for _, started := range append(c.nodes, c.router) {
		if started != nil {
			started.kill()
		}
	}
	err := c.running.Close() // This ends the nodes that the user has added.
	if c.stopEtcd != nil {
		c.stopEtcd()
	}
	return errors.Join(err, c.dir.remove())
}
