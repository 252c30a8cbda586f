// Package router is a cluster's front door: the gRPC service, PostgreSQL's port, health, and HTTP.
// It keeps nothing but a mirror of etcd, so a process may be only a router, and every node
// has one. Where rows go is package route's to decide, and what SQL means package node's.
package router

import (
	"context"
	"fmt"
	"io"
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
