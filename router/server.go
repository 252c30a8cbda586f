package router

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	"github.com/weirstream/weir/internal/rpc"
	"github.com/weirstream/weir/internal/secure"
	"github.com/weirstream/weir/internal/wait"
	"github.com/weirstream/weir/partition/registry"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/internal/pgwire"
)

// When a server stops, its calls get stopGrace to finish, since some are streams that never
// would. Statements that will end get up to statementGrace.
const (
	stopGrace      = time.Second
	statementGrace = 20 * time.Second
)

// Ports are the addresses to listen on.
type Ports struct{ Listen, HTTP, PG string }

// Security is what guards the ports.
type Security struct {
	Tokens secure.Tokens
	TLS    secure.TLS
	// Hosts are the names by which browsers may know a server that has no token.
	Hosts []string
}

// Server is a process's listeners.
type Server struct {
	GRPC    *grpc.Server
	Metrics *prometheus.Registry

	security         Security
	gate             gate
	listen, http, pg net.Listener
	web              *http.Server
	health           *health.Server
	ready            atomic.Bool
	busy             func() bool
	// cut is closed when the calls of a server that is stopping have had their time.
	cut      chan struct{}
	stopping sync.Once
	serving  sync.WaitGroup
}

// Listen takes the ports, so that one which is in use is the first thing known. The caller must Stop the server.
func Listen(ports Ports, security Security) (_ *Server, err error) {
	s := &Server{Metrics: prometheus.NewRegistry(), security: security, health: health.NewServer(), cut: make(chan struct{}), busy: func() bool { return false }}
	if s.listen, err = listen("--listen", ports.Listen); err != nil {
		return nil, err
	}
	if s.http, err = listen("--http", ports.HTTP); err != nil {
		return nil, errors.Join(err, s.listen.Close())
	}
	if s.pg, err = listen("--pg", ports.PG); err != nil {
		return nil, errors.Join(err, s.listen.Close(), s.http.Close())
	}
	s.gate = newGate(security.Tokens, s.Metrics)
	options := []grpc.ServerOption{grpc.InTapHandle(s.gate.admit)}
	if security.TLS != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(security.TLS.Server())))
		s.http = tls.NewListener(s.http, security.TLS.Server("http/1.1"))
		s.Metrics.MustRegister(prometheus.NewGaugeFunc(
			prometheus.GaugeOpts{Name: "weir_certificate_expiry_seconds", Help: "When the server's certificate expires, since 1970."},
			func() float64 { return float64(security.TLS().Certificates[0].Leaf.NotAfter.Unix()) },
		))
	}
	s.GRPC = rpc.NewServer(options...)
	s.SetReady(false)
	s.Metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return s, nil
}

func listen(flag, address string) (net.Listener, error) {
	l, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot use %s %s: %w\n  Give it another address; port 0 picks a free one", flag, address, err)
	}
	return l, nil
}

// Ports returns the addresses that the server has.
func (s *Server) Ports() Ports {
	return Ports{s.listen.Addr().String(), s.http.Addr().String(), s.pg.Addr().String()}
}

// SetReady says whether the process wants calls.
func (s *Server) SetReady(ready bool) {
	s.ready.Store(ready)
	status := healthv1.HealthCheckResponse_NOT_SERVING
	if ready {
		status = healthv1.HealthCheckResponse_SERVING
	}
	s.health.SetServingStatus("", status)
	s.health.SetServingStatus(weirv1.WeirService_ServiceDesc.ServiceName, status)
}

// Serve starts to answer calls.
func (s *Server) Serve(r *Router, etcd *registry.Registry) {
	weirv1.RegisterWeirServiceServer(s.GRPC, r)
	weirv1.RegisterBackupServiceServer(s.GRPC, backups{router: r})
	healthv1.RegisterHealthServer(s.GRPC, s.health)
	reflection.Register(s.GRPC)

	s.web, s.busy = s.newWeb(r, etcd), r.Busy
	pg := pgwire.Config{Open: r.open, Cut: s.cut}
	if !s.security.Tokens.Open() {
		pg.Role = func(password string) (secure.Role, error) { return s.gate.role("pg", password) }
	}
	if s.security.TLS != nil {
		pg.TLS = s.security.TLS.Server("postgresql")
	}
	// All outlast failures to accept, and end only by Stop.
	s.serving.Go(func() { _ = s.GRPC.Serve(s.listen) })
	s.serving.Go(func() { _ = s.web.Serve(s.http) })
	s.serving.Go(func() { pgwire.Serve(s.pg, pg) })
}

// Stop ends all calls, and lets go of the ports.
func (s *Server) Stop() { s.stopping.Do(s.stop) }

func (s *Server) stop() {
	s.SetReady(false)
	ctx, ended := context.WithTimeout(context.Background(), statementGrace)
	var cutting sync.WaitGroup
	cutting.Go(func() {
		// The last wait lets the last statement's answer out.
		for busy := true; busy && wait.Sleep(ctx, stopGrace/2); {
			busy = s.busy()
		}
		wait.Sleep(ctx, stopGrace/2)
		close(s.cut)
		s.GRPC.Stop()
	})
	_ = s.pg.Close() // It fails only if done twice.
	if s.GRPC.GracefulStop(); s.web != nil {
		_ = s.web.Close() // It fails only to close a listener, which is about to be.
	}
	_, _ = s.listen.Close(), s.http.Close() // They are closed already, if they were served.
	s.serving.Wait()
	ended()
	cutting.Wait()
}
