//go:build unix

package cluster

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/url"
	"os/exec"
	"sync"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"

	"github.com/weirstream/weir/internal/secure"
	"github.com/weirstream/weir/test/internal/weir"
)

// A lone member elects itself after this, and its default would add a second to each test.
const tickMs, electionMs = 20, 100

// Etcd is an etcd of one member: the program if it is on the PATH, as it must be
// when CI is true, and otherwise a server inside this process.
type Etcd struct {
	// Address stays the same from run to run.
	Address string
	// Pid is that of the latest run, or 0 inside this process.
	Pid int

	t         testing.TB
	dir, peer string
	kill      func()
	secrets   Secrets
}

// StartEtcd returns an etcd that answers, and stops it when the test ends.
func StartEtcd(t testing.TB) *Etcd {
	t.Helper()
	return StartEtcdWith(t, Secrets{})
}

// StartEtcdWith is StartEtcd for one that has TLS, and asks its clients for a certificate.
// The tokens that its users get expire after a second.
func StartEtcdWith(t testing.TB, secrets Secrets) *Etcd {
	t.Helper()
	e := &Etcd{secrets: secrets, Address: UnusedAddress(t), t: t, dir: t.TempDir(), peer: UnusedAddress(t), kill: func() {}}
	t.Cleanup(e.Kill)
	e.Start()
	return e
}

// Start starts it again after Kill.
func (e *Etcd) Start() {
	e.t.Helper()
	var log weir.Output
	if _, err := exec.LookPath("etcd"); err == nil || inCI() || e.secrets.TLS != nil {
		e.startProgram(&log)
	} else {
		e.startInside()
	}
	client := e.Client()
	Eventually(e.t, func() error {
		ctx, cancel := context.WithTimeout(e.t.Context(), time.Second)
		defer cancel()
		if _, err := client.Get(ctx, "?"); err != nil {
			return fmt.Errorf("etcd does not answer: %w\n%s", err, &log)
		}
		return nil
	})
}

func (e *Etcd) startProgram(log *weir.Output) {
	clients := "http://" + e.Address
	if e.secrets.TLS != nil {
		clients = "https://" + e.Address
	}
	process := exec.Command(Program(e.t, "etcd"), "--data-dir", e.dir, "--log-level", "error",
		"--listen-client-urls", clients, "--advertise-client-urls", clients,
		"--listen-peer-urls", "http://"+e.peer, "--initial-advertise-peer-urls", "http://"+e.peer, "--initial-cluster", "default=http://"+e.peer,
		"--heartbeat-interval", fmt.Sprint(tickMs), "--election-timeout", fmt.Sprint(electionMs))
	if path := e.secrets.Path; e.secrets.TLS != nil {
		process.Args = append(process.Args, "--cert-file", path(secure.CertFile), "--key-file", path(secure.KeyFile),
			"--trusted-ca-file", path(secure.CAFile), "--client-cert-auth", "--auth-token-ttl", "1", "--bcrypt-cost", "4")
	}
	// A bare environment, so that no ETCD_ setting of the user's applies.
	if process.Env, process.Stderr = []string{}, log; inCI() {
		process.Env = []string{"GOMAXPROCS=1", "GOGC=300"} // That leaves more of a small machine to what is being tested.
	}
	Must(e.t, process.Start())
	e.Pid, e.kill = process.Process.Pid, func() {
		_ = process.Process.Kill() // It may have exited.
		_ = process.Wait()         // It was killed.
	}
}

func (e *Etcd) startInside() {
	config := embed.NewConfig()
	clients, peers := []url.URL{{Scheme: "http", Host: e.Address}}, []url.URL{{Scheme: "http", Host: e.peer}}
	config.Dir, config.TickMs, config.ElectionMs = e.dir, tickMs, electionMs
	config.ListenClientUrls, config.AdvertiseClientUrls, config.ListenPeerUrls, config.AdvertisePeerUrls = clients, clients, peers, peers
	config.InitialCluster = config.InitialClusterFromName(config.Name)
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop())
	server, err := embed.StartEtcd(config)
	Must(e.t, err)
	e.kill = func() {
		server.Server.HardStop()
		server.Close()
	}
}

// Dir returns its data directory.
func (e *Etcd) Dir() string { return e.dir }

// Kill stops it at once.
func (e *Etcd) Kill() {
	e.kill()
	e.kill = func() {}
}

// Client returns one that is closed when the test ends.
func (e *Etcd) Client() *clientv3.Client {
	e.t.Helper()
	// Its own first try could come too early, and the second only a second later.
	Eventually(e.t, func() error {
		conn, err := net.Dial("tcp", e.Address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{e.Address}, TLS: e.secrets.TLS, Logger: zap.NewNop()})
	Must(e.t, err)
	e.t.Cleanup(func() { _ = client.Close() }) // It reports that it was cancelled.
	return client
}

// givenOut has the addresses that UnusedAddress has returned, whose servers may not be up yet.
var givenOut sync.Map

// UnusedAddress returns one on loopback at which nothing listens. Its port is below
// those that the system gives out, so it stays free while its server is down.
func UnusedAddress(t testing.TB) (address string) {
	t.Helper()
	Eventually(t, func() error {
		address = fmt.Sprint("127.0.0.1:", 12000+rand.N(20000))
		if _, taken := givenOut.LoadOrStore(address, true); taken {
			return fmt.Errorf("%s was given out before", address)
		}
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return err
		}
		return listener.Close()
	})
	return address
}
