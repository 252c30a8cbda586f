package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weirstream/weir/flowengine/connector/stdout"
	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/flowengine/extension"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/rowlog"
	"github.com/weirstream/weir/internal/store"
	"github.com/weirstream/weir/node/internal/embedded"
	"github.com/weirstream/weir/node/internal/gossip"
	"github.com/weirstream/weir/node/internal/leader"
	"github.com/weirstream/weir/node/internal/site"
	"github.com/weirstream/weir/node/internal/tables"
	"github.com/weirstream/weir/node/internal/worker"
	"github.com/weirstream/weir/partition/registry"
	peerv1 "github.com/weirstream/weir/proto/weir/peer/v1"
	"github.com/weirstream/weir/router"
)

// Config is what a node runs on. Its fields are the flags of weir node.
type Config struct {
	Name, DataDir string
	// Etcd has the endpoints of the cluster's etcd. With none, the node is a cluster by itself.
	Etcd []string
	// Compact says whether, as leader, to discard etcd's old history.
	Compact      bool
	Store, Files string
	// S3 has the prefixes that SQL may reach there.
	S3 []string
	// SecretEnv names the environment variables that SQL may use.
	SecretEnv []string
	router.Ports
	Security
	Gossip, Advertise string
	Zone              string
	Weight            float64
	// MoveRate is how many bytes of state the node copies in a second.
	MoveRate int64
	// StateBytes is the memory budget for state, and RoomBytes that for submitted rows.
	StateBytes, RoomBytes int64
	Log                   *slog.Logger
	// Stdout takes the rows of 'stdout' sinks.
	Stdout io.Writer
	// Set is the flows and functions that the node can run, from Register.
	Set extension.Set
}

// node is a process in a cluster.
type node struct {
	config Config
	dir    dataDir
	login  credentials
	// self is the node as it first joins.
	self    registry.Node
	files   *os.Root // nil without --files
	server  *router.Server
	gossip  *gossip.Gossip // nil in a cluster of one
	site    *site.Site
	workers *worker.Workers
	tables  *tables.Host
	rows    *tables.Client

	appenders site.Held[*rowlog.Appender]
	leader    atomic.Pointer[leader.Leader]
	// storeFails is as in gossip.News.
	storeFails atomic.Bool
	// closers undo what open has done, last first.
	closers []func() error
}

// Run makes the process a node until ctx ends, and then hands its work over.
func Run(ctx context.Context, config Config) (err error) {
	n := &node{config: config, dir: dataDir(config.DataDir)}
	defer func() {
		for _, closer := range slices.Backward(n.closers) {
			err = errors.Join(err, closer())
		}
	}()
	if err := n.open(ctx); err != nil {
		return err
	}
	n.serve()
	return n.belong(ctx)
}

func (n *node) atExit(closer func() error) { n.closers = append(n.closers, closer) }

func (n *node) stopAtExit(stop func()) { n.atExit(func() error { stop(); return nil }) }

// open takes all that the node needs, with what fails soonest first.
func (n *node) open(ctx context.Context) (err error) {
	if err := checkConfig(n.config); err != nil {
		return err
	}
	if n.login, err = n.config.credentials(); err != nil {
		return err
	}
	tree, err := store.OpenTree(n.storeLocation())
	if err != nil {
		return fmt.Errorf("--store: %w", err)
	}
	n.self = registry.Node{Name: n.config.Name, Boot: checkpoint.NewID(), Zone: n.config.Zone, Weight: n.config.Weight}
	n.site = &site.Site{
		Name: n.config.Name, Pool: n.login.pool(), Log: n.config.Log, Variable: n.config.variable, Set: n.config.Set,
		Stdout: stdout.NewSink(n.config.Stdout), Budget: dataflow.NewBudget(n.config.StateBytes),
	}
	n.site.Advertise(&n.self)
	for _, step := range []func() error{n.openFiles, n.openDataDir, n.listen, func() error { return n.openEtcd(ctx) }} {
		if err := step(); err != nil {
			return err
		}
	}
	return n.openCluster(ctx, tree)
}

func (n *node) storeLocation() string { return cmp.Or(n.config.Store, n.dir.clusterStore()) }

func (n *node) openDataDir() error {
	lock, err := n.dir.lock()
	if err != nil {
		return err
	}
	n.atExit(lock.Close)
	n.self.Home, err = n.dir.home()
	return errors.Join(err, os.RemoveAll(n.dir.queries()))
}

func (n *node) listen() (err error) {
	if n.server, err = router.Listen(n.config.Ports, n.login.ports); err != nil {
		return err
	}
	n.stopAtExit(n.server.Stop)
	if n.self.Address, err = advertised(n.config.Advertise, n.server.Ports().Listen); err != nil || len(n.config.Etcd) == 0 {
		return err
	}
	if n.gossip, err = gossip.Listen(n.config.Gossip, n.self.Address, n.self.Boot, n.config.Tokens.GossipKeys()); err != nil {
		return err
	}
	n.atExit(n.gossip.Close)
	n.self.Gossip = n.gossip.Address()
	return nil
}

func (n *node) openEtcd(ctx context.Context) (err error) {
	stop := func() {}
	if len(n.config.Etcd) == 0 {
		n.site.Etcd, stop, err = embedded.Start(ctx, n.dir.etcd())
	} else {
		n.site.Etcd, err = registry.Dial(ctx, n.config.Etcd, n.login.etcd)
	}
	if err == nil {
		n.stopAtExit(stop)
		n.atExit(n.site.Etcd.Close)
	}
	return err
}

// serve starts to answer calls. A node must before it joins, since its peers call it then.
func (n *node) serve() {
	s := n.site
	n.serveTables()
	sql := newGateway(s, n.dir.queries(), n.config.StateBytes)
	r := router.New(router.Config{Mirror: s.Mirror, Pool: s.Pool, Local: local{n}, Sessions: sql.Open, Busy: sql.Busy, RoomBytes: n.config.RoomBytes}, n.server.Metrics)
	s.Publish, n.workers = r.Publish, worker.New(s, n.config.MoveRate)

	ctx, stop := context.WithCancel(context.Background())
	var tasks sync.WaitGroup
	tasks.Go(func() { s.Mirror.Run(ctx) })
	tasks.Go(func() { r.Run(ctx) })
	tasks.Go(func() { n.tend(ctx) })
	if n.gossip != nil {
		tasks.Go(func() { n.gossip.Run(ctx, s.Mirror, n.ownNews) })
		tasks.Go(func() { n.buryDead(ctx) })
	}
	n.server.Metrics.MustRegister(collector{n})
	peerv1.RegisterPeerServiceServer(n.server.GRPC, peer{node: n})
	n.server.Serve(r, s.Etcd)
	n.atExit(func() error {
		n.server.Stop()
		stop()
		tasks.Wait()
		n.workers.Close()
		err := n.tables.Close()
		s.Close()
		return errors.Join(err, s.Pool.Close())
	})
}

// tend keeps what the node holds for each table in step with the view, until ctx ends.
func (n *node) tend(ctx context.Context) {
	_, _ = n.site.Mirror.Until(ctx, func(v *registry.View) bool { // It only ends with ctx.
		n.site.Tidy()
		n.workers.Tend(v)
		n.tables.Tend(v)
		n.appenders.Tidy(n.site.Mirror)
		return false
	})
}

func (n *node) ownNews() gossip.News {
	used, limit := n.site.Budget.Use()
	return gossip.News{StateBytes: used, StateBudget: limit, Revision: n.site.Mirror.View().Changed, StoreFails: n.storeFails.Load()}
}

func (n *node) newsOf(other registry.Node) gossip.News {
	if n.gossip == nil || other.Boot == n.self.Boot {
		return n.ownNews()
	}
	return n.gossip.Of(other)
}
