//go:build unix

package deploy_test

import (
	"cmp"
	"crypto/tls"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"go.etcd.io/etcd/api/v3/version"

	"github.com/weirstream/weir/test/internal/cluster"
	"github.com/weirstream/weir/test/internal/weir"
)

const (
	weirImage = "weir:local"
	etcdImage = "gcr.io/etcd-development/etcd:v"
)

// machine stands in for a container engine. It runs each container as a process, with the
// arguments and environment that it was given, but for their addresses and paths.
type machine struct {
	t   *testing.T
	dir string
	// hosts has the container that each DNS name leads to, and dialled the names that were used.
	hosts   map[string]string
	dialled map[string]bool
	// addresses has the address on loopback for each container:port.
	addresses map[string]string
	// help has the flags of a node, among which are all of a router's.
	help string
}

func newMachine(t *testing.T) *machine {
	dir := t.TempDir()
	help := weir.Command(t, dir, "node", "--help").Run().Stdout.String()
	return &machine{t, dir, map[string]string{}, map[string]bool{}, map[string]string{}, help}
}

// volume returns the directory of the one with a name.
func (m *machine) volume(name ...string) string {
	dir := filepath.Join(m.dir, strings.Join(name, "_"))
	must(m.t, os.MkdirAll(dir, 0o700))
	return dir
}

func (m *machine) address(container, port string) string {
	key := container + ":" + port
	if m.addresses[key] == "" {
		m.addresses[key] = cluster.UnusedAddress(m.t)
	}
	return m.addresses[key]
}

// wantCertified checks a certificate for the names that were dialled, since loopback took their place.
func (m *machine) wantCertified(dir string) {
	pair, err := tls.LoadX509KeyPair(filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key"))
	must(m.t, err)
	for name := range m.dialled {
		must(m.t, pair.Leaf.VerifyHostname(name))
	}
}

type container struct {
	*machine
	name, image string
	// command begins with the program.
	command []string
	env     map[string]string
	// mounts has what is at each path. The rest of the file system is read-only, and empty.
	mounts map[string]string
	// probes all pass once it is ready.
	probes  []func() error
	process *weir.Process
}

// newContainer returns one with what its image gives it.
func (m *machine) newContainer(name, image string) *container {
	c := &container{machine: m, name: name, image: image, env: map[string]string{}, mounts: map[string]string{}}
	switch {
	case image == weirImage:
		file := readDockerfile(m.t)
		c.command, c.env = file.entrypoint, file.env
		c.env["WEIR_NAME"] = name // By default it is the host's.
	case strings.HasPrefix(image, "prom/prometheus:"):
		c.command = []string{"prometheus"}
	case image != etcdImage+version.Version:
		m.t.Fatalf("cannot run %s: the etcd in go.mod is %s", image, version.Version)
	}
	return c
}

var hostAndPort = regexp.MustCompile(`([\w.-]*):(\d{4})\b`)

// local returns an argument or a variable's value as it is on this machine.
func (c *container) local(text string) string {
	if flag, value, ok := strings.Cut(text, "="); ok && strings.HasPrefix(flag, "--") {
		return flag + "=" + c.local(value)
	}
	if path.IsAbs(text) {
		mapped, ok := c.path(text)
		if !ok {
			c.t.Fatalf("%s has no volume for %s", c.name, text)
		}
		return mapped
	}
	return hostAndPort.ReplaceAllStringFunc(text, func(address string) string {
		host, port, _ := strings.Cut(address, ":")
		if slices.Contains([]string{"", "0.0.0.0", "127.0.0.1"}, host) {
			return c.address(c.name, port)
		} else if c.hosts[host] == "" {
			c.t.Fatalf("%s cannot resolve %s", c.name, host)
		}
		c.dialled[host] = true
		return c.address(c.hosts[host], port)
	})
}

func (c *container) path(inside string) (mapped string, ok bool) {
	for at := inside; at != path.Dir(at); at = path.Dir(at) {
		if source, ok := c.mounts[at]; ok {
			return source + inside[len(at):], true
		}
	}
	return "", false
}

// exec returns a process in the container, which has not started.
func (c *container) exec(command ...string) *weir.Process {
	c.t.Helper()
	p := weir.Command(c.t, c.dir)
	switch command[0] {
	case "weir":
	case "etcd":
		self, err := os.Executable()
		must(c.t, err)
		p.Cmd.Path = self
	default:
		p.Cmd.Path = cluster.Program(c.t, command[0])
	}
	tmp, _ := c.path("/tmp")
	// A client's default server is on the container's own loopback.
	p.Cmd.Args, p.Cmd.Env = nil, []string{"TMPDIR=" + cmp.Or(tmp, os.DevNull), "WEIR_SERVER=" + c.address(c.name, "7070")}
	for _, word := range command {
		p.Cmd.Args = append(p.Cmd.Args, c.local(word))
	}
	for name, value := range c.env {
		if _, mounted := c.path(value); path.IsAbs(value) && !mounted {
			p.With(name + "=" + os.DevNull + value) // It fails only if it is used.
		} else {
			p.With(name + "=" + c.local(value))
		}
	}
	return p
}

func (c *container) start() *container {
	c.t.Helper()
	if c.image == weirImage {
		c.wantKnownVariables()
	}
	p := c.exec(c.command...)
	c.t.Cleanup(func() {
		if c.t.Failed() {
			c.t.Logf("%s logged:\n%s", c.name, &p.Stderr)
		}
	})
	c.process = p.Start()
	return c
}

// wantKnownVariables catches what Weir would ignore: a variable that is the twin of no flag.
func (c *container) wantKnownVariables() {
	c.t.Helper()
	for _, name := range slices.Sorted(maps.Keys(c.env)) {
		flag, ours := strings.CutPrefix(name, "WEIR_")
		flag = "--" + strings.ToLower(strings.ReplaceAll(flag, "_", "-")) + " "
		if ours && !strings.Contains(c.help, flag) {
			c.t.Errorf("%s has %s, but there is no flag %s", c.name, name, flag)
		}
	}
}

func (c *container) running() bool { return c.process.Cmd.Process.Signal(syscall.Signal(0)) == nil }

func awaitReady(containers ...*container) {
	for _, c := range containers {
		if len(c.probes) == 0 {
			c.t.Fatalf("%s has no health check", c.name)
		}
		for _, probe := range c.probes {
			cluster.Eventually(c.t, func() error {
				if !c.running() {
					c.t.Fatalf("%s has exited", c.name)
				}
				return probe()
			})
		}
	}
}

func (c *container) stop() {
	c.t.Helper()
	c.process.Signal(syscall.SIGTERM).WantSuccess()
}
