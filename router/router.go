// Package router is a cluster's front door: the gRPC service, PostgreSQL's port, health, and HTTP.
// It keeps nothing but a mirror of etcd, so a process may be only a router, and every node
// has one. Where rows go is package route's to decide, and what SQL means package node's.
package router

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/producer"
	"github.com/weirstream/weir/internal/rowlog"
	"github.com/weirstream/weir/internal/rpc"
	"github.com/weirstream/weir/internal/suggest"
	"github.com/weirstream/weir/partition/registry"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/internal/route"
	"github.com/weirstream/weir/router/session"
)

// patience is how long a call is held while the cluster recovers.
const patience = 3 * registry.LeaseTime

// Local is the node that a router is part of.
type Local interface {
	Name() string
	// Append stores rows in partitions that the node owns.
	Append(ctx context.Context, d registry.Definition, w rowlog.Write) (repeated uint64, err error)
	// Reader returns that of a table's log.
	Reader(d registry.Definition) *rowlog.Reader
	// Leader is Unavailable unless the node is that.
	Leader() (Leader, error)
}

// Leader answers the calls that are about the whole cluster.
type Leader interface {
	Execute(ctx context.Context, r *weirv1.ExecuteRequest, send func(*weirv1.ExecuteResponse) error) error
	GetStatus(context.Context, *weirv1.GetStatusRequest) (*weirv1.GetStatusResponse, error)
	GetPlan(context.Context, *weirv1.GetPlanRequest) (*weirv1.GetPlanResponse, error)
	SetMode(context.Context, *weirv1.SetModeRequest) (*weirv1.SetModeResponse, error)
	Drain(context.Context, *weirv1.DrainRequest) (*weirv1.DrainResponse, error)
	ListRuns(context.Context, *weirv1.ListRunsRequest) (*weirv1.ListRunsResponse, error)
	AwaitRun(context.Context, *weirv1.AwaitRunRequest) (*weirv1.AwaitRunResponse, error)
	Backup(ctx context.Context, to io.Writer) error
	Restore(ctx context.Context, from io.Reader) (*weirv1.RestoreResponse, error)
}

// Config is what a router works with.
type Config struct {
	Mirror *registry.Mirror
	Pool   *rpc.Pool
	// Local is nil in a process that is only a router.
	Local Local
	// Sessions run SQL.
	Sessions session.Open
	// Busy reports whether one of them is running a statement that will end by itself.
	Busy func() bool
	// RoomBytes is how many bytes of submitted rows may be on their way at once.
	RoomBytes int64
}

// Router serves weir.v1.WeirService.
type Router struct {
	weirv1.UnimplementedWeirServiceServer
	Config
	// Rows to forward and rows to store have room apart. Otherwise nodes that were
	// full of the first would wait on each other for ever.
	forwarding, storing *semaphore.Weighted
	// producers number the requests that come with none, so that the router's own retries are harmless.
	producers producer.Pool
	metrics   metrics

	mu sync.Mutex
	// tables are compiled from the view as of tablesAt.
	tables   map[string]*route.Table
	tablesAt int64
}

// New returns a router, and registers its metrics.
func New(config Config, registerer prometheus.Registerer) *Router {
	room := max(config.RoomBytes/2, weirv1.MaxRowBytes)
	return &Router{
		Config: config, forwarding: semaphore.NewWeighted(room), storing: semaphore.NewWeighted(room), metrics: newMetrics(registerer),
		producers: producer.Pool{NewName: func() string { return "router-" + checkpoint.NewID() }},
	}
}

// Run lets go of what belongs to nodes and tables that have gone, until ctx ends.
func (r *Router) Run(ctx context.Context) {
	_, _ = r.Mirror.Until(ctx, func(v *registry.View) bool { // It only ends with ctx.
		addresses := map[string]bool{}
		for _, n := range v.Nodes {
			addresses[n.Address] = true
		}
		_ = r.Pool.Keep(func(address string) bool { return addresses[address] }) // Closing fails only if done twice.
		r.metrics.keep(v)
		return false
	})
}

// refresh returns a view that has every change made before the call.
func (r *Router) refresh(ctx context.Context) (*registry.View, error) {
	v, err := r.Mirror.Refresh(ctx)
	if err != nil {
		return v, status.Error(codes.Unavailable, err.Error())
	}
	return v, nil
}

// find returns a grpc table's definition, and the view that it is from. It asks etcd
// if told that the mirror is stale, and before it says that there is no such table.
func (r *Router) find(ctx context.Context, name string, stale bool) (d registry.Definition, v *registry.View, err error) {
	v = r.Mirror.View()
	if d, _ = v.Find(name); stale || d.Log == nil || len(v.Maps[d.Log.ID].Owners) == 0 {
		if v, err = r.refresh(ctx); err != nil {
			return d, v, err
		}
	}
	d, ok := v.Find(name)
	switch {
	case !ok:
		hint := suggest.Hint(name, slices.Collect(maps.Keys(v.Definitions)), "create it first, with CREATE TABLE … WITH ('connector' = 'grpc')")
		return d, v, status.Errorf(codes.NotFound, "no table %.200q: %s", name, hint)
	case d.Log == nil:
		return d, v, status.Errorf(codes.InvalidArgument, "%s has no log of rows: that takes 'connector' = 'grpc'", d.Name)
	default:
		return d, v, nil
	}
}

// table returns a grpc table's map, ready to route by.
func (r *Router) table(ctx context.Context, name string, stale bool) (registry.Definition, *route.Table, error) {
	d, v, err := r.find(ctx, name, stale)
	if err != nil {
		return d, nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if v.Changed > r.tablesAt {
		r.tables, r.tablesAt = map[string]*route.Table{}, v.Changed
	}
	t := r.tables[d.Log.ID]
	if t == nil {
		if t, err = route.NewTable(d.Name, describe(d.Log, v)); err == nil && v.Changed == r.tablesAt {
			r.tables[d.Log.ID] = t
		}
	}
	return d, t, err
}

func describe(log *registry.Log, v *registry.View) *weirv1.GetMapResponse {
	m := &weirv1.GetMapResponse{TableId: log.ID, Version: v.Changed, TimestampUnit: int64(log.TimestampUnit), Scheme: route.Schemes[log.Scheme]}
	for _, c := range log.Columns {
		m.Columns = append(m.Columns, &weirv1.Column{Name: c.Name, Type: c.Type, NotNull: c.NotNull})
	}
	for _, i := range log.Key {
		m.Key = append(m.Key, uint32(i))
	}
	for id, owner := range v.Maps[log.ID].Names(len(log.Keys)) {
		m.Partitions = append(m.Partitions, &weirv1.Partition{Node: owner, Address: v.Nodes[owner].Address, Keys: log.Keys[id]})
	}
	return m
}

// GetMap implements weirv1.WeirServiceServer. A client asks when its map has failed, so this one is fresh.
func (r *Router) GetMap(ctx context.Context, request *weirv1.GetMapRequest) (*weirv1.GetMapResponse, error) {
	_, t, err := r.table(ctx, request.Table, true)
	if err != nil {
		return nil, err
	}
	return t.GetMapResponse, nil
}

func (r *Router) isLocal(node string) bool { return r.Local != nil && r.Local.Name() == node }

// callNode calls another node, and gives up if that leaves the cluster.
func (r *Router) callNode(ctx context.Context, n registry.Node, call func(context.Context) error) error {
	err := r.Mirror.Call(ctx, n, rpc.Gone(n.Name), call)
	if rpc.Refused(err) {
		// The client's token is not the one at fault.
		return status.Errorf(codes.Internal, "node %s refuses this server's own token: give every server the same --token", n.Name)
	}
	return err
}

// gaveUp adds to a failure that has lasted.
func gaveUp(err error, since time.Time, advice string) error {
	if !rpc.Passing(err) {
		return err
	}
	code := codes.Unavailable
	if status.Code(err) == codes.ResourceExhausted {
		code = codes.ResourceExhausted
	}
	return status.Error(code, fmt.Sprintf("%s (tried for %s)%s", status.Convert(err).Message(), time.Since(since).Round(time.Second), advice))
}
