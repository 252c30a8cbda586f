// Package client is Weir's Go client: it runs SQL, writes rows to grpc tables exactly
// once and follows them, and operates the runs of Go flows. It keeps the maps of tables,
// but routes by the same code as the servers, and it knows nothing of etcd.
//
// An error from a server reads as its message alone, and status.Code gives its gRPC code.
package client

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/internal/rpc"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// DefaultPatience is how long a client keeps trying, unless Options say otherwise.
const DefaultPatience = time.Minute

// askTimeout is how long a server may take over a question that has a ready answer. It is
// longer than a router holds one, so that the router's reason arrives.
const askTimeout = 20 * time.Second

// ErrUnreachable matches, by errors.Is, a failure to reach the server that was dialled.
var ErrUnreachable = errors.New("cannot reach Weir")

// Options are a Client's settings. The zero value suits most programs.
type Options struct {
	// ThroughServer sends rows to the server that was dialled, and not straight to the
	// nodes that own them. Set it where those cannot be reached, as behind a load balancer.
	ThroughServer bool
	// Patience is how long a Writer or a flow retries one request, and any call waits
	// for a server that has gone away, before it fails. Keep it under the hour for which Weir remembers a producer.
	Patience time.Duration
	// Token is the cluster's, if it has one.
	Token string
	// TLS, if it is set, is for the dialled server and for the nodes.
	TLS *tls.Config
}

// Client is a connection to a cluster. Any number of goroutines may use it.
type Client struct {
	address string
	options Options
	pool    rpc.Pool
	conn    *grpc.ClientConn
	server  weirv1.WeirServiceClient
	// answered says that a call has reached the server, so that its address is right.
	answered atomic.Bool

	mu sync.Mutex
	// outboxes are by flow, and sending has their goroutines.
	outboxes map[string]*outbox
	sending  sync.WaitGroup
}

// Dial returns a client of the router or node at host:port. Of several addresses with
// commas between, it uses any that answers. It connects when it is first used, and again whenever it has to.
func Dial(address string, options Options) (*Client, error) {
	address = strings.ReplaceAll(address, ", ", ",")
	for one := range strings.SplitSeq(address, ",") {
		if _, port, err := net.SplitHostPort(one); err != nil || port == "" {
			return nil, fmt.Errorf("%q is not an address such as 127.0.0.1:7070", one)
		}
	}
	options.Patience = cmp.Or(options.Patience, DefaultPatience)
	c := &Client{address: address, options: options, outboxes: map[string]*outbox{}}
	// A token that is read from a file has the end of its line.
	if c.pool.Token = strings.TrimSpace(options.Token); options.TLS != nil {
		c.pool.TLS = options.TLS.Clone
	}
	var err error
	if c.conn, err = c.pool.Conn(address); err != nil {
		return nil, rpc.Plain(err)
	}
	c.server = weirv1.NewWeirServiceClient(c.conn)
	return c, nil
}

// Close closes the connections. Close the client's Writers first.
func (c *Client) Close() error {
	defer c.sending.Wait()
	return c.pool.Close()
}

// explain turns the error of a call to the dialled server into the one that users get.
func (c *Client) explain(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(context.Cause(ctx), ErrUnreachable):
		return context.Cause(ctx)
	case ctx.Err() != nil:
		return ctx.Err()
	case c.away(err):
		return c.unreachable(dialCause(err))
	default:
		return rpc.Plain(err)
	}
}

// away tells a server that is not there from one which says that a node is not.
func (c *Client) away(err error) bool {
	return status.Code(err) == codes.Unavailable && c.conn.GetState() == connectivity.TransientFailure
}

// retry is rpc.Retry for calls to the dialled server. Unless it has answered
// before, one that is not there is likely a wrong address, and is final.
func (c *Client) retry(ctx context.Context, try func() error) error {
	var final error
	err := rpc.Retry(ctx, c.options.Patience, func() error {
		err := try()
		if err == nil {
			c.answered.Store(true)
		} else if (!c.answered.Load() && c.away(err)) || c.conn.GetState() == connectivity.Shutdown {
			final, err = err, nil
		}
		return err
	})
	return c.explain(ctx, cmp.Or(final, err))
}

// persist is retry for a call that is one of many, and that can be repeated.
func (c *Client) persist(ctx context.Context, try func(context.Context) error) error {
	return c.retry(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, forwardTimeout)
		defer cancel()
		return try(ctx)
	})
}
