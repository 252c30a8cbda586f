package router

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/weirstream/weir/internal/secure"
	"github.com/weirstream/weir/partition/registry"
)

// contentPolicy lets a page run only its own scripts, make no markup from text, and be framed by none.
const contentPolicy = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// newWeb returns the server of the HTTP port.
func (s *Server) newWeb(r *Router, etcd *registry.Registry) *http.Server {
	page, api := r.dashboard()
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { answer(w, nil) })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, request *http.Request) {
		switch {
		case !s.ready.Load():
			answer(w, errors.New("the server is joining or leaving its cluster"))
		case r.Mirror.View().Leader == "":
			answer(w, errors.New("the cluster has no leader"))
		case etcd.Ping(request.Context()) != nil:
			answer(w, errors.New("the server cannot reach etcd")) // Anybody may ask, so it does not say where that is.
		default:
			answer(w, nil)
		}
	})
	mux.Handle("GET /metrics", s.guard(promhttp.HandlerFor(s.Metrics, promhttp.HandlerOpts{})))
	mux.Handle("/api/", s.guard(http.NewCrossOriginProtection().Handler(api)))
	mux.Handle("/", page) // It has no data, and is where people give their token.
	return &http.Server{
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		// Every probe that only opens the port would be logged as a failed handshake.
		ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelWarn),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			w.Header().Set("Content-Security-Policy", contentPolicy)
			w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
			w.Header().Set("Referrer-Policy", "no-referrer")
			w.Header().Set("X-Content-Type-Options", "nosniff")
			mux.ServeHTTP(w, request)
		}),
	}
}

func answer(w http.ResponseWriter, err error) {
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	_, _ = fmt.Fprintln(w, "ok") // The caller may have gone.
}

// guard lets through only the requests that have a token. Where none is needed, it refuses
// those for a name that is not the server's: another site can point its own name at this address,
// and a browser then takes the server for a part of that site.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		host := (&url.URL{Host: request.Host}).Hostname()
		switch role, err := s.gate.role("http", secure.Bearer(request.Header.Get("Authorization"))); {
		case err != nil:
			w.Header().Set("WWW-Authenticate", `Bearer realm="weir"`)
			http.Error(w, err.Error(), http.StatusUnauthorized)
		case s.security.Tokens.Open() && !s.isCalled(host):
			http.Error(w, fmt.Sprintf("a server with no token does not answer to the name %.100q: use its address, or start it with --http-host", host), http.StatusForbidden)
		default:
			next.ServeHTTP(w, request.WithContext(secure.With(request.Context(), role)))
		}
	})
}

func (s *Server) isCalled(host string) bool {
	_, notAddress := netip.ParseAddr(host)
	same := func(name string) bool { return strings.EqualFold(name, strings.TrimSuffix(host, ".")) }
	return notAddress == nil || same("localhost") || slices.ContainsFunc(s.security.Hosts, same)
}
