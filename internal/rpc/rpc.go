// Package rpc owns how Weir's processes and clients use gRPC: the settings of
// servers and connections, and which failures are worth another try.
package rpc

import (
	"errors"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"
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
func NewServer() *grpc.Server {
	return grpc.NewServer(
		grpc.MaxRecvMsgSize(maxMessage), grpc.WaitForHandlers(true),
		grpc.StaticStreamWindowSize(streamWindow), grpc.StaticConnWindowSize(connWindow),
		grpc.ReadBufferSize(bufferBytes), grpc.WriteBufferSize(bufferBytes),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 3 * pingInterval}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: pingInterval / 2, PermitWithoutStream: true}),
	)
}

// Pool keeps one connection to each address. The zero Pool is ready to use.
type Pool struct {
	mu    sync.Mutex
	conns map[string]*grpc.ClientConn
}

// Conn returns the connection to host:port, which is made when it is first used.
func (p *Pool) Conn(address string) (*grpc.ClientConn, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if conn := p.conns[address]; conn != nil {
		return conn, nil
	}
	// With "passthrough", each new try looks the name up again, as a restarted pod needs.
	conn, err := grpc.NewClient("passthrough:///"+address,
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy(),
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
