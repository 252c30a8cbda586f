package registry

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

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
}

// Dial connects to etcd at some endpoints, each host:port or a URL, and checks that it answers.
func Dial(ctx context.Context, endpoints []string, login Login) (*Registry, error) {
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

// whyNot finds the cause that etcd's client, which waits for a connection, does not give.
func (l Login) whyNot(ctx context.Context, endpoint string) error {
	if _, rest, ok := strings.Cut(endpoint, "://"); ok {
		endpoint = strings.TrimSuffix(rest, "/")
	}
	dialer := &net.Dialer{Timeout: time.Second}
	dial, doubt := dialer.DialContext, "does it need TLS (https:// and --etcd-ca)"
	if l.TLS != nil {
		dial, doubt = (&tls.Dialer{NetDialer: dialer, Config: l.TLS()}).DialContext, "does it need another --etcd-cert"
	}
	conn, err := dial(ctx, "tcp", endpoint)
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
