// Package rpc owns how Weir's processes and clients use gRPC: the settings of
// servers and connections, and which failures are worth another try.
package rpc

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/resolver"
	"google.golang.org/grpc/resolver/manual"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/internal/secure"
)

const (
	// maxMessage has room for the longest line that a pipeline can write to a table.
	maxMessage = 80 << 20
	// streamWindow is what a stream may have in flight, and so the most that a stalled
	// one holds. A fixed window also spares the pings that estimate one.
	streamWindow = 2 << 20
	connWindow   = 32 << 20
	bufferBytes  = 256 << 10
	// pingInterval is the least that gRPC allows a client.
	pingInterval = 10 * time.Second
)

// NewServer returns a gRPC server whose Stop waits for its calls.
func NewServer(options ...grpc.ServerOption) *grpc.Server {
	return grpc.NewServer(append(options,
		grpc.MaxRecvMsgSize(maxMessage), grpc.WaitForHandlers(true),
		grpc.StaticStreamWindowSize(streamWindow), grpc.StaticConnWindowSize(connWindow),
		grpc.ReadBufferSize(bufferBytes), grpc.WriteBufferSize(bufferBytes),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 3 * pingInterval}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: pingInterval / 2, PermitWithoutStream: true}),
	)...)
}

// Pool keeps one connection to each address. The zero Pool is ready to use.
type Pool struct {
	// Token, if there is one, goes with every call.
	Token string
	TLS   secure.TLS

	mu    sync.Mutex
	conns map[string]*grpc.ClientConn
}

// Conn returns the connection to host:port, which is made when it is first used. Of
// several addresses with commas between, it is to any that answers.
func (p *Pool) Conn(address string) (*grpc.ClientConn, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if conn := p.conns[address]; conn != nil {
		return conn, nil
	}
	// Names go to the dialler as they are, so each new try looks them up again, as a restarted pod needs.
	var servers resolver.State
	for one := range strings.SplitSeq(address, ",") {
		servers.Addresses = append(servers.Addresses, resolver.Address{Addr: one, ServerName: one})
	}
	rand.Shuffle(len(servers.Addresses), reflect.Swapper(servers.Addresses))
	listed := manual.NewBuilderWithScheme("listed")
	listed.InitialState(servers)
	token := bearer{}
	if p.Token != "" {
		token["authorization"] = "Bearer " + p.Token
	}
	conn, err := grpc.NewClient("listed:///"+servers.Addresses[0].Addr,
		grpc.WithResolvers(listed), Transport(p.TLS), grpc.WithPerRPCCredentials(token), grpc.WithNoProxy(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessage)),
		grpc.WithStaticStreamWindowSize(streamWindow), grpc.WithStaticConnWindowSize(connWindow),
		grpc.WithReadBufferSize(bufferBytes), grpc.WithWriteBufferSize(bufferBytes),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingInterval, Timeout: pingInterval}),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: time.Second},
			MinConnectTimeout: 5 * time.Second,
		}),
	)
	if err != nil {
		return nil, status.Errorf(codes.InvalidArgument, "%q is not an address such as 127.0.0.1:7070: %v", address, err)
	}
	if p.conns == nil {
		p.conns = map[string]*grpc.ClientConn{}
	}
	p.conns[address] = conn
	return conn, nil
}

// Keep closes the connections to all addresses but the wanted ones.
func (p *Pool) Keep(wanted func(address string) bool) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for address, conn := range p.conns {
		if !wanted(address) {
			err = errors.Join(err, conn.Close())
			delete(p.conns, address)
		}
	}
	return err
}

// Close closes all connections.
func (p *Pool) Close() error { return p.Keep(func(string) bool { return false }) }
