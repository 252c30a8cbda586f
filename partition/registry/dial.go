package registry

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
)

// Login is how to prove oneself to etcd, and to check that it is etcd. The zero Login does neither.
type Login struct {
	User, Password string
	// TLS gives the settings of each new connection, and Transport is what has gRPC use them.
	TLS       func() *tls.Config
	Transport grpc.DialOption
	// Wait is for how long to try again, if etcd does not answer at first.
	Wait time.Duration
}

// Dial connects to etcd at some endpoints, each host:port or a URL, and checks that it answers.
func Dial(ctx context.Context, endpoints []string, login Login) (*Registry, error) {
	for start := time.Now(); ; {
		// A try that gets no answer takes requestLimit, so there is no need to pause.
		if r, err := dial(ctx, endpoints, login); !errors.Is(err, errSilent) || time.Since(start) >= login.Wait || ctx.Err() != nil {
			return r, err
		}
	}
}

func dial(ctx context.Context, endpoints []string, login Login) (*Registry, error) {
	for _, endpoint := range endpoints {
		if strings.Contains(endpoint, "@") {
			return nil, errors.New("--etcd takes no user or password in a URL: give them as --etcd-user and --etcd-password-file")
		} else if login.TLS != nil && strings.HasPrefix(endpoint, "http://") {
			return nil, fmt.Errorf("%s has no TLS, but other settings for etcd ask for it: write https://", endpoint)
		}
	}
	quickly := backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: time.Second}
	config := clientv3.Config{
		Endpoints: endpoints, Username: login.User, Password: login.Password, Logger: zap.NewNop(),
		DialTimeout: requestLimit, DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: requestLimit,
		DialOptions: []grpc.DialOption{grpc.WithNoProxy(), grpc.WithConnectParams(grpc.ConnectParams{Backoff: quickly, MinConnectTimeout: requestLimit})},
	}
	if login.TLS != nil {
		config.DialOptions = append(config.DialOptions, login.Transport)
	}
	r := &Registry{where: "etcd at " + strings.Join(endpoints, ",")}
	var err error
	if login.User != "" {
		config.DialOptions = append(config.DialOptions, grpc.WithChainUnaryInterceptor(signInApart(config)))
	}
	if r.client, err = clientv3.New(config); errors.Is(err, context.DeadlineExceeded) { // It signs in at once.
		return nil, errors.Join(r.silent(), login.whyNot(ctx, endpoints[0]))
	} else if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", r.where, err)
	}
	if err := r.Ping(ctx); errors.Is(err, errSilent) {
		return nil, errors.Join(err, login.whyNot(ctx, endpoints[0]), r.Close())
	} else if err != nil {
		return nil, errors.Join(fmt.Errorf("%w\n  If it has users, give --etcd-user one that may read and write the prefix /weir/", err), r.Close())
	}
	return r, nil
}

// signInApart sends each request for a token over a connection that has none. The client
// would show the old one with it, and etcd 3.4 refuses the request if that has expired.
func signInApart(config clientv3.Config) grpc.UnaryClientInterceptor {
	config.Username, config.Password = "", ""
	return func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
		if method != etcdserverpb.Auth_Authenticate_FullMethodName {
			return invoke(ctx, method, request, reply, conn, options...)
		}
		apart, err := clientv3.New(config)
		if err != nil {
			return err
		}
		defer func() { _ = apart.Close() }() // The call has ended.
		return invoke(ctx, method, request, reply, apart.ActiveConnection(), options...)
	}
}

// whyNot finds the cause that etcd's client, which waits for a connection, does not give.
func (l Login) whyNot(ctx context.Context, endpoint string) error {
	if _, rest, ok := strings.Cut(endpoint, "://"); ok {
		endpoint = strings.TrimSuffix(rest, "/")
	}
	dialer := &net.Dialer{Timeout: time.Second}
	connect, doubt := dialer.DialContext, "does it need TLS (https:// and --etcd-ca)"
	if l.TLS != nil {
		connect, doubt = (&tls.Dialer{NetDialer: dialer, Config: l.TLS()}).DialContext, "does it need another --etcd-cert"
	}
	conn, err := connect(ctx, "tcp", endpoint)
	if err != nil {
		return err
	}
	_ = conn.Close() // Nothing was sent.
	return fmt.Errorf("%s takes connections: is that etcd's client port, has etcd a quorum, and %s?", endpoint, doubt)
}

// watcher returns what to make one watch with. Watches share a stream, and with it the token
// that it began with, which expires. So where there are tokens, each has a stream of its own.
func (r *Registry) watcher() (_ clientv3.Watcher, release func()) {
	if r.client.Username == "" {
		return r.client, func() {}
	}
	own := clientv3.NewWatcher(r.client)
	return own, func() { _ = own.Close() } // It reports how the watch ended.
}
