package router

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	"github.com/weirstream/weir/internal/rpc"
	"github.com/weirstream/weir/partition/registry"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/internal/pgwire"
)

// stopGrace is how long calls get to finish when a server stops. Streams that go on are then cut.
const stopGrace = time.Second

// Ports are the addresses to listen on.
type Ports struct{ Listen, HTTP, PG string }

// Server is a process's listeners.
type Server struct {
	GRPC    *grpc.Server
	Metrics *prometheus.Registry

	listen, http, pg net.Listener
	web              *http.Server
	health           *health.Server
	ready            atomic.Bool
	serving          sync.WaitGroup
}

// Listen takes the ports, so that one which is in use is the first thing known. The caller must Stop the server.
func Listen(ports Ports) (_ *Server, err error) {
	s := &Server{GRPC: rpc.NewServer(), Metrics: prometheus.NewRegistry(), health: health.NewServer()}
	if s.listen, err = listen("--listen", ports.Listen); err != nil {
		return nil, err
	}
	if s.http, err = listen("--http", ports.HTTP); err != nil {
		return nil, errors.Join(err, s.listen.Close())
	}
	if s.pg, err = listen("--pg", ports.PG); err != nil {
		return nil, errors.Join(err, s.listen.Close(), s.http.Close())
	}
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
	healthv1.RegisterHealthServer(s.GRPC, s.health)
	reflection.Register(s.GRPC)

	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(s.Metrics, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { answer(w, nil) })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, request *http.Request) {
		switch {
		case !s.ready.Load():
			answer(w, errors.New("the server is joining or leaving its cluster"))
		case r.Mirror.View().Leader == "":
			answer(w, errors.New("the cluster has no leader"))
		default:
			answer(w, etcd.Ping(request.Context()))
		}
	})
	s.web = &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	// All outlast failures to accept, and end only by Stop.
	s.serving.Go(func() { _ = s.GRPC.Serve(s.listen) })
	s.serving.Go(func() { _ = s.web.Serve(s.http) })
	s.serving.Go(func() { pgwire.Serve(s.pg, r.open, stopGrace) })
}

func answer(w http.ResponseWriter, err error) {
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	_, _ = fmt.Fprintln(w, "ok") // The caller may have gone.
}

// Stop ends all calls, and lets go of the ports.
func (s *Server) Stop() {
	s.SetReady(false)
	_ = s.pg.Close() // It fails only if done twice.
	cut := time.AfterFunc(stopGrace, s.GRPC.Stop)
	defer cut.Stop()
	if s.GRPC.GracefulStop(); s.web != nil {
		_ = s.web.Close() // It fails only to close a listener, which is about to be.
	}
	_, _ = s.listen.Close(), s.http.Close() // They are closed already, if they were served.
	s.serving.Wait()
}
