//go:build unix

package cluster

import (
	"cmp"
	"flag"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/weirstream/weir/test/internal/weir"
)

const anyPort = "127.0.0.1:0"

// shownLines is how much of each process's log a failed test shows.
const shownLines = 40

var showLogs = flag.Bool("weir.logs", false, "show the whole log of each server")

// Server is a node or a router. Each run of it has new ports and the same data directory.
type Server struct {
	Name string
	// Args and Env may be changed between runs, and so may Main, which is as in Options.
	Args, Env []string
	Main      string
	// Process is the latest run, with its log in Stderr.
	Process *weir.Process

	cluster *Cluster
	ports   atomic.Pointer[ports]
	running atomic.Bool
}

type ports struct{ listen, http, pg string }

func (c *Cluster) newServer(name string, args, flags []string) *Server {
	args = append(args, "--listen", anyPort, "--http", anyPort, "--pg", anyPort)
	// A second --etcd would add to the first.
	if c.Etcd != nil && !slices.Contains(flags, "--etcd") {
		args = append(args, "--etcd", c.Etcd.Address)
	}
	return &Server{Name: name, Args: slices.Concat(args, c.options.Flags, flags), Env: c.options.Env, Main: cmp.Or(c.options.Main, "cmd/weir"), cluster: c}
}

// Start starts the server, for the first time or again, and returns once it is ready.
func (s *Server) Start() *Server {
	s.cluster.t.Helper()
	s.Launch()
	return s.AwaitReady()
}

var crash = regexp.MustCompile(`(?m)^(panic: |fatal error: |WARNING: DATA RACE)`)

// Launch starts the server, and does not wait.
func (s *Server) Launch() *weir.Process {
	t := s.cluster.t
	t.Helper()
	p := weir.Command(t, s.cluster.Dir, s.Args...).Of(s.Main).With(s.Env...)
	t.Cleanup(func() {
		if lines := p.Stderr.Lines(); crash.MatchString(p.Stderr.String()) {
			t.Errorf("%s went wrong:\n%s", s.Name, &p.Stderr)
		} else if *showLogs {
			t.Logf("%s logged:\n%s", s.Name, &p.Stderr)
		} else if t.Failed() {
			t.Logf("%s logged:\n%s", s.Name, strings.Join(lines[max(len(lines)-shownLines, 0):], "\n"))
		}
	})
	s.Process = p.Start()
	return p
}

// readyLine matches both formats of log.
var readyLine = regexp.MustCompile(`msg\W+ready\b.*\blisten\W+([\d.:]+)\W+http\W+([\d.:]+)\W+pg\W+([\d.:]+)["\n]`)

// AwaitReady waits until a server that was launched says that it is ready.
func (s *Server) AwaitReady() *Server {
	s.cluster.t.Helper()
	var found []string
	s.Process.Until(func() bool {
		found = readyLine.FindStringSubmatch(s.Process.Stderr.String())
		return found != nil
	})
	if found == nil {
		s.cluster.t.Fatalf("%s did not start: %s", s.Name, s.Process.Cmd.ProcessState)
	}
	s.ports.Store(&ports{found[1], found[2], found[3]})
	s.running.Store(true)
	return s
}

// Running reports whether the server has been started, and not ended or paused since.
func (s *Server) Running() bool { return s.running.Load() }

// Listen returns the gRPC address of the latest run. Any goroutine may call it.
func (s *Server) Listen() string { return s.ports.Load().listen }

// HTTP returns the HTTP address of the latest run.
func (s *Server) HTTP() string { return s.ports.Load().http }

// PG returns the address of the latest run for clients of PostgreSQL.
func (s *Server) PG() string { return s.ports.Load().pg }

// PGURL returns a URL for those.
func (s *Server) PGURL() string { return "postgres://weir@" + s.PG() + "/weir" }

// Pid returns the process id of the latest run.
func (s *Server) Pid() int { return s.Process.Cmd.Process.Pid }

// Kill is kill -9. It returns once the process has gone.
func (s *Server) Kill() {
	s.cluster.t.Helper()
	s.running.Store(false)
	s.Process.Kill()
}

// Stop sends SIGTERM, and checks that the process exits with 0.
func (s *Server) Stop() {
	s.cluster.t.Helper()
	s.running.Store(false)
	s.Process.Signal(syscall.SIGTERM).WantSuccess()
}

// Pause sends SIGSTOP.
func (s *Server) Pause() {
	s.running.Store(false)
	s.Process.Signal(syscall.SIGSTOP)
}

// Resume sends SIGCONT.
func (s *Server) Resume() {
	s.running.Store(true)
	s.Process.Signal(syscall.SIGCONT)
}

// Get asks the server's HTTP port for a path.
func (s *Server) Get(t testing.TB, path string) (code int, body string) {
	t.Helper()
	return s.Do(t, s.Request(t, http.MethodGet, path, ""))
}

// Request returns one for the server's HTTP port, with the cluster's token.
func (s *Server) Request(t testing.TB, method, path, body string) *http.Request {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, "http://"+s.HTTP()+path, strings.NewReader(body))
	Must(t, err)
	if secrets := s.cluster.Secrets; secrets.TLS != nil {
		request.URL.Scheme = "https"
		request.Header.Set("Authorization", "Bearer "+secrets.Token)
	}
	return request
}

// Do makes a request on a new connection.
func (s *Server) Do(t testing.TB, request *http.Request) (code int, body string) {
	t.Helper()
	transport := &http.Transport{TLSClientConfig: s.cluster.Secrets.TLS, DisableKeepAlives: true}
	response, err := (&http.Client{Timeout: Patience, Transport: transport}).Do(request)
	Must(t, err)
	defer func() { Must(t, response.Body.Close()) }()
	text, err := io.ReadAll(response.Body)
	Must(t, err)
	return response.StatusCode, string(text)
}

// Metrics returns the server's by their series, such as weir_stored_rows_total{table="t"}.
func (s *Server) Metrics(t testing.TB) map[string]float64 {
	t.Helper()
	code, body := s.Get(t, "/metrics")
	if code != http.StatusOK {
		t.Fatalf("/metrics of %s: %d %s", s.Name, code, body)
	}
	return ParseMetrics(t, body)
}

// ParseMetrics returns the values in Prometheus's text, by their series.
func ParseMetrics(t testing.TB, body string) map[string]float64 {
	t.Helper()
	metrics := map[string]float64{}
	for line := range strings.Lines(body) {
		if i := strings.LastIndexByte(line, ' '); line[0] != '#' {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[i:]), 64)
			Must(t, err)
			metrics[line[:i]] = value
		}
	}
	return metrics
}

// Command returns a client command, such as sql or submit, for this server. It has not started.
func (s *Server) Command(t testing.TB, name string, args ...string) *weir.Process {
	t.Helper()
	return weir.Command(t, s.cluster.Dir, append([]string{name, "--server", s.Listen()}, args...)...).With(s.cluster.Secrets.Env()...)
}
