package node

import (
	"context"
	"errors"
	"os"
	"sync"

	"github.com/weirstream/weir/node/internal/leader"
	"github.com/weirstream/weir/node/internal/session"
	"github.com/weirstream/weir/node/internal/site"
	"github.com/weirstream/weir/node/internal/tables"
	"github.com/weirstream/weir/partition/registry"
	"github.com/weirstream/weir/router"
)

// maxStatementBytes is the most memory that one statement takes before it spills to disk.
const maxStatementBytes = 512 << 20

// newGateway returns what runs clients' SQL, in a process with a budget for state.
func newGateway(s *site.Site, scratch string, stateBytes int64) *session.Gateway {
	return &session.Gateway{Site: s, Rows: s.Rows, Scratch: scratch, Memory: min(stateBytes/8, maxStatementBytes)}
}

// RunRouter makes the process only a router until ctx ends. Of its config it uses Etcd, Ports,
// Security, StateBytes, RoomBytes, Log and Set.
func RunRouter(ctx context.Context, config Config) error {
	login, err := config.credentials()
	if err != nil {
		return err
	}
	server, err := router.Listen(config.Ports, login.ports)
	if err != nil {
		return err
	}
	defer server.Stop()
	s := &site.Site{Pool: login.pool(), Log: config.Log, Set: config.Set}
	if s.Etcd, err = registry.Dial(ctx, config.Etcd, login.etcd); err != nil {
		return err
	}
	if s.Mirror, err = s.Etcd.Mirror(ctx); err != nil {
		return errors.Join(err, s.Etcd.Close())
	}
	s.Rows = tables.NewClient(s, nil)
	sql := newGateway(s, os.TempDir(), config.StateBytes)
	r := router.New(router.Config{Mirror: s.Mirror, Pool: s.Pool, Sessions: sql.Open, Busy: sql.Busy, RoomBytes: config.RoomBytes}, server.Metrics)
	working, stop := context.WithCancel(context.WithoutCancel(ctx))
	var tasks sync.WaitGroup
	tasks.Go(func() { s.Mirror.Run(working) })
	tasks.Go(func() { r.Run(working) })
	server.Serve(r, s.Etcd)
	server.SetReady(true)
	ports := server.Ports()
	s.Log.Info("ready", "listen", ports.Listen, "http", ports.HTTP, "pg", ports.PG)

	select {
	case <-ctx.Done():
	case <-s.Mirror.Lost():
	}
	s.Log.Info("stopping")
	server.Stop()
	stop()
	tasks.Wait()
	return errors.Join(s.Mirror.Err(), s.Pool.Close(), s.Etcd.Close())
}

// local is the node as its router sees it.
type local struct{ *node }

func (l local) Name() string { return l.self.Name }

func (l local) Leader() (router.Leader, error) {
	if here := l.leader.Load(); here != nil {
		return here, nil
	}
	return nil, leader.ErrNotLeading
}
