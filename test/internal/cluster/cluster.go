//go:build unix

// Package cluster runs real Weir clusters on loopback for tests and benchmarks: etcd,
// nodes and a router, each of which can be killed and started again. It checks nothing
// of what they do, except that none panics. TestMain must call weir.Main.
package cluster

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// Patience only turns a hang into a failure that says where it was.
const Patience = time.Minute

// Options describe a cluster.
type Options struct {
	Nodes  int
	Router bool
	// Alone makes a cluster of one node with no --etcd, which can have no router.
	Alone bool
	// Store is the nodes' --store. By default it is a new directory.
	Store string
	// Files gives the nodes a new directory as --files.
	Files bool
	// Secure gives every server, and the harness as their client, tokens and TLS.
	Secure bool
	// Flags go to every server, and Env, as NAME=value, into its environment.
	Flags, Env []string
	// Main is the folder of the servers' main package, if that is not cmd/weir.
	Main string
}

// Cluster is some processes, which are killed when their test ends. Only that test's
// goroutine may start and stop them; its subtests use Connect.
type Cluster struct {
	// Dir is the servers' working directory. A node's --data-dir there has its name.
	Dir, Store, Files string
	Etcd              *Etcd   // nil if the node is alone
	Secrets           Secrets // zero unless the cluster is secure
	Nodes             []*Server
	Router            *Server // nil if there is none

	t       testing.TB
	options Options
}

// Start returns a cluster whose nodes are all up, and one of them the leader.
func Start(t testing.TB, options Options) *Cluster {
	t.Helper()
	c := New(t, options)
	c.Start()
	return c
}

// New returns a cluster of which only etcd has started.
func New(t testing.TB, options Options) *Cluster {
	t.Helper()
	c := &Cluster{Dir: t.TempDir(), t: t, options: options}
	c.Store = cmp.Or(options.Store, filepath.Join(c.Dir, "store"))
	if options.Files {
		c.Files = filepath.Join(c.Dir, "files")
		Must(t, os.Mkdir(c.Files, 0o777))
	}
	if options.Secure {
		c.Secrets = NewSecrets(t)
		c.options.Env = append(c.Secrets.Env(), options.Env...)
	}
	if options.Alone {
		options.Nodes, c.Store = 1, cmp.Or(options.Store, filepath.Join(c.Dir, "n1", "store"))
	} else {
		c.Etcd = StartEtcd(t)
	}
	for i := range options.Nodes {
		c.Nodes = append(c.Nodes, c.NewNode(fmt.Sprint("n", i+1)))
	}
	if options.Router {
		c.Router = c.NewRouter()
	}
	return c
}

// NewNode returns a node that has not started, and is not in Nodes. Its flags override the cluster's.
func (c *Cluster) NewNode(name string, flags ...string) *Server {
	args := []string{"node", "--name", name, "--data-dir", name, "--gossip", anyPort, "--files", c.Files}
	if c.Etcd != nil || c.options.Store != "" {
		args = append(args, "--store", c.Store)
	}
	return c.newServer(name, args, flags)
}

// NewRouter returns a router that has not started.
func (c *Cluster) NewRouter(flags ...string) *Server {
	return c.newServer("router", []string{"router"}, flags)
}

// AddNode starts one more node, and returns once it is up.
func (c *Cluster) AddNode(flags ...string) *Server {
	c.t.Helper()
	n := c.NewNode(fmt.Sprint("n", len(c.Nodes)+1), flags...)
	c.Nodes = append(c.Nodes, n)
	return n.Start()
}

// Servers returns the nodes and the router.
func (c *Cluster) Servers() []*Server {
	if c.Router == nil {
		return slices.Clone(c.Nodes)
	}
	return append(slices.Clone(c.Nodes), c.Router)
}

// Start starts, all at once, the servers that are not running, and then is Settle.
func (c *Cluster) Start() {
	c.t.Helper()
	stopped := slices.DeleteFunc(c.Servers(), (*Server).Running)
	for _, s := range stopped {
		s.Launch()
	}
	for _, s := range stopped {
		s.AwaitReady()
	}
	c.Settle()
}

// Kill is kill -9 of every server at once. It leaves an etcd that is not inside one.
func (c *Cluster) Kill() {
	c.t.Helper()
	for _, s := range c.Servers() {
		s.Process.Signal(os.Kill)
	}
	for _, s := range c.Servers() {
		s.Kill()
	}
}

// Stop sends SIGTERM to every server at once, and checks that each exits with 0.
func (c *Cluster) Stop() {
	c.t.Helper()
	for _, s := range c.Servers() {
		s.running.Store(false)
		s.Process.Signal(syscall.SIGTERM)
	}
	for _, s := range c.Servers() {
		s.Process.WantSuccess()
	}
}

// Settle waits until the members are just the nodes that are running, each up or drained, and returns their leader.
func (c *Cluster) Settle() (leader *Server) {
	c.t.Helper()
	running := slices.DeleteFunc(slices.Clone(c.Nodes), func(s *Server) bool { return !s.Running() })
	conn := c.Connect(c.t)
	Eventually(c.t, func() error {
		status, err := conn.Status(c.t.Context())
		if err != nil {
			return err
		}
		for _, s := range running {
			i := slices.IndexFunc(status.Nodes, func(n *weirv1.Node) bool { return n.Name == s.Name })
			if i < 0 || !slices.Contains([]string{"up", "drained"}, status.Nodes[i].Status) || len(status.Nodes) != len(running) {
				return fmt.Errorf("want %d nodes, with %s up: %v", len(running), s.Name, status.Nodes)
			} else if status.Nodes[i].Leader {
				leader = s
			}
		}
		return nil
	})
	return leader
}

// Front returns the router, or else the first node that is running.
func (c *Cluster) Front() *Server {
	if i := slices.IndexFunc(c.Nodes, (*Server).Running); i >= 0 && (c.Router == nil || !c.Router.Running()) {
		return c.Nodes[i]
	}
	return c.Router
}

// Connect returns a connection to Front, for the cluster's test or a subtest.
func (c *Cluster) Connect(t testing.TB) *Conn {
	t.Helper()
	return c.Front().Connect(t)
}

// Eventually polls until a check passes, and fails the test with its last error if none does.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	pause := time.Millisecond
	for start := time.Now(); ; pause = min(2*pause, 50*time.Millisecond) {
		err := check()
		if err == nil {
			return
		} else if time.Since(start) > Patience {
			t.Fatalf("after %s: %v", Patience, err)
		}
		time.Sleep(pause)
	}
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Program returns the path of one. Without it the test is skipped or, when CI is true, fails.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" is not on the PATH")
	}
	return path
}

// Missing skips the test for want of something or, when CI is true, fails it.
func Missing(t testing.TB, what string) {
	t.Helper()
	if inCI() {
		t.Fatal(what)
	}
	t.Skip(what)
}

func inCI() bool { return os.Getenv("CI") == "true" }
