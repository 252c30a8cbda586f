package tables

import (
	"context"
	"errors"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/producer"
	"github.com/weirstream/weir/internal/rpc"
	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/node/internal/site"
	"github.com/weirstream/weir/partition/registry"
	peerv1 "github.com/weirstream/weir/proto/weir/peer/v1"
)

// patience is how long a statement waits with no progress, while the cluster recovers.
const patience = 30 * time.Second

// Client is the stored.Rows of a cluster.
type Client struct {
	site *site.Site
	// host is nil on a router.
	host *Host
	// producers number writes, so that the leader can say what came of any.
	producers producer.Pool
}

// NewClient returns one that calls the host, if there is one, without the network.
func NewClient(s *site.Site, host *Host) *Client {
	newName := func() string { return checkpoint.NewID() + checkpoint.NewID() }
	return &Client{site: s, host: host, producers: producer.Pool{NewName: newName}}
}

// Rows names a table's rows, or a global index's.
type Rows struct{ Name, ID string }

// RowsOf returns those of a global index, or else of the table.
func RowsOf(t *stored.Table, index *stored.Index) Rows {
	if index != nil && index.Global {
		return Rows{index.Name, index.ID}
	}
	return Rows{t.Name, t.ID}
}

// Ready implements stored.Rows.
func (c *Client) Ready(index *stored.Index) bool {
	return slices.Contains(c.site.Mirror.View().Maps[index.Table.ID].Indexes, index.ID)
}

// Partitions implements stored.Rows.
func (c *Client) Partitions(t *stored.Table, global *stored.Index) (all []stored.Partition) {
	keyspace := t.Keyspace
	if global != nil {
		keyspace = global.Keyspace
	}
	m := c.site.Mirror.View().Maps[RowsOf(t, global).ID]
	for i, at := range m.Ranges {
		all = append(all, stored.Partition{ID: at.ID, Span: m.Span(i), Name: keyspace.NameOf(at.Start), Owner: m.Owner(i)})
	}
	return all
}

// route is a map, with the view that it is from.
type route struct {
	registry.Map
	view *registry.View
	// again says that an earlier try has failed.
	again bool
}

// persist calls try with the map of some rows, and again with a fresh one for as long as it
// fails for a reason that may pass. Its error is sqlstate's, or the context's.
func (c *Client) persist(ctx context.Context, rows Rows, try func(route) error) error {
	again, start := false, time.Now()
	err := rpc.Retry(ctx, patience, func() error {
		v := c.site.Mirror.View()
		d, _ := v.Find(rows.Name)
		if again || d.Rows != rows.ID {
			var err error
			// A call may yet succeed by the old map.
			if v, err = c.site.Mirror.Refresh(ctx); err == nil {
				if d, _ = v.Find(rows.Name); d.Rows != rows.ID {
					return taskError{sqlstate.Errorf(sqlstate.UndefinedTable, "%s has been dropped", rows.Name)}
				}
			}
		}
		r := route{v.Maps[rows.ID], v, again}
		if again = true; len(r.Ranges) == 0 {
			return refusal("it has no partitions yet: is any node up?")
		}
		return try(r)
	})
	switch _, own := errors.AsType[taskError](err); {
	case err == nil, own, status.Code(err) == codes.OutOfRange:
		return err
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case rpc.Passing(err):
		return sqlstate.Errorf(sqlstate.CannotConnectNow, "%s is not available: %s (tried for %s)", rows.Name, status.Convert(err).Message(), time.Since(start).Round(time.Second))
	default:
		return sqlstate.Errorf(sqlstate.SystemError, "%s: %s", rows.Name, status.Convert(err).Message())
	}
}

func (c *Client) isLocal(node string) bool { return c.host != nil && c.host.Name == node }

// remote is a method of peerv1.TableServiceClient, and local the same of a Host.
type (
	remote[Request, Response proto.Message] = func(peerv1.TableServiceClient, context.Context, Request, ...grpc.CallOption) (Response, error)
	local[Request, Response proto.Message]  = func(*Host, context.Context, Request) (Response, error)
)

// ask calls a node, and gives up if that leaves the cluster.
func ask[Request, Response proto.Message](
	ctx context.Context, c *Client, v *registry.View, name string, request Request, here local[Request, Response], there remote[Request, Response],
) (response Response, _ error) {
	n, up := v.Nodes[name]
	if c.isLocal(name) {
		return here(c.host, ctx, request)
	} else if !up {
		return response, refusal("node %s is away", name)
	}
	conn, err := c.site.Pool.Conn(n.Address)
	if err != nil {
		return response, refusal("%v", err)
	}
	err = c.site.Mirror.Call(ctx, n, rpc.Gone(name), func(ctx context.Context) (err error) {
		response, err = there(peerv1.NewTableServiceClient(conn), ctx, request)
		return err
	})
	return response, err
}

func askLeader[Request, Response proto.Message](
	ctx context.Context, c *Client, request Request, here local[Request, Response], there remote[Request, Response],
) (response Response, _ error) {
	v := c.site.Mirror.View()
	if v.Leader == "" {
		return response, refusal("the cluster has no leader")
	}
	return ask(ctx, c, v, v.Leader, request, here, there)
}
