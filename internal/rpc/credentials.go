package rpc

import (
	"cmp"
	"context"
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/weirstream/weir/internal/secure"
)

// Transport returns the option by which a client has TLS, or has none if that is nil.
func Transport(settings secure.TLS) grpc.DialOption {
	if settings == nil {
		return grpc.WithTransportCredentials(insecure.NewCredentials())
	}
	return grpc.WithTransportCredentials(freshTLS{credentials.NewTLS(settings()), settings})
}

// freshTLS takes its settings anew for each connection, since certificates and authorities are replaced.
type freshTLS struct {
	credentials.TransportCredentials
	settings secure.TLS
}

func (f freshTLS) ClientHandshake(ctx context.Context, authority string, conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	config := f.settings()
	return credentials.NewTLS(config).ClientHandshake(ctx, cmp.Or(config.ServerName, authority), conn) // It goes by this name alone.
}

func (f freshTLS) Clone() credentials.TransportCredentials { return f }

// bearer is the header that shows a token.
type bearer map[string]string

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return b, nil
}

// RequireTransportSecurity is false since the network may be private, or have encryption of its own.
func (bearer) RequireTransportSecurity() bool { return false }
