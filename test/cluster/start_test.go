//go:build unix

package cluster_test

import (
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/weirstream/weir/test/internal/cluster"
)

// prompt is how soon a server must give up, with room for a busy machine.
const prompt = 20 * time.Second

func wantRefused(t *testing.T, s *cluster.Server, message ...string) {
	t.Helper()
	start := time.Now()
	p := s.Launch()
	if p.Until(func() bool { return time.Since(start) > prompt }); time.Since(start) > prompt {
		t.Fatalf("%s still runs after %s", s.Name, prompt)
	}
	p.WantFailure(message...)
}

func TestANodeThatDoesNotFitIsRefused(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Nodes: 2, Files: true})
	conn, other := c.Connect(t), t.TempDir()
	conn.SQL("CREATE TABLE t (n INT) WITH ('connector' = 'grpc'); CREATE STREAMING TABLE s WITH ('connector' = 'grpc') AS SELECT n FROM t")

	wantRefused(t, c.NewNode("n1", "--data-dir", "twin"), `the name "n1" is taken by the node at `+c.Nodes[0].Listen())
	wantRefused(t, c.NewNode("lodger", "--data-dir", "n1"), "data directory n1 is in use")
	wantRefused(t, c.NewNode("stranger", "--store", other), "does not see the same store", other, c.Store)
	wantRefused(t, c.NewNode("stranger", "--files", other), "does not see the same files", c.Files)
	wantRefused(t, c.NewNode("stranger", "--files", ""), "does not see the same files", c.Files)
	wantRefused(t, c.NewNode("stranger", "--files", "nowhere"), "--files nowhere", "no such file")
	wantRefused(t, c.NewNode("stranger", "--store", ""), "needs the --store")
	wantRefused(t, c.NewNode("hidden", "--advertise", cluster.UnusedAddress(t)), "cannot reach it", "--advertise")
	wantEqual(t, "the nodes", column(conn.Rows("SHOW NODES"), "node"), "[n1 n2]")
	wantEqual(t, "restarts", conn.Await("s", hasStatus("running")).Restarts, 0)

	// The same directories by other names are the same.
	link := filepath.Join(other, "link")
	cluster.Must(t, os.Symlink(c.Dir, link))
	c.AddNode("--store", link+"/store", "--files", link+"/files")

	// With no other node to compare with, the store itself must tell.
	for _, n := range c.Nodes {
		n.Stop()
	}
	wantRefused(t, c.NewNode("n1", "--store", other), "does not have this cluster's data")
}

func TestATakenPortIsNamed(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, cluster.Options{})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	cluster.Must(t, err)
	defer func() { cluster.Must(t, listener.Close()) }()
	taken := listener.Addr().String()
	for _, flag := range []string{"--listen", "--http", "--gossip"} {
		wantRefused(t, c.NewNode("n1", flag, taken), flag+" "+taken, "address already in use")
		if flag != "--gossip" {
			wantRefused(t, c.NewRouter(flag, taken), flag+" "+taken, "address already in use")
		}
	}
}

func TestAnUnreachableEtcdIsNamed(t *testing.T) {
	t.Parallel()
	c, nowhere := cluster.New(t, cluster.Options{}), cluster.UnusedAddress(t)
	wantRefused(t, c.NewNode("n1", "--etcd", nowhere), "etcd at "+nowhere, "connection refused")
	wantRefused(t, c.NewRouter("--etcd", "http://"+nowhere), "etcd at http://"+nowhere, "connection refused")
}

func TestAnUnreachableStoreIsNamed(t *testing.T) {
	t.Parallel()
	// With keys given, the S3 client looks for none anywhere else.
	c := cluster.New(t, cluster.Options{Env: []string{"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test"}})
	nowhere := cluster.UnusedAddress(t)
	writeFile(t, filepath.Join(c.Dir, "file"))
	wantRefused(t, c.NewNode("n1", "--store", "file/store"), "the store file/store", "not a directory")
	wantRefused(t, c.NewNode("n1", "--store", "s3://weir/a?endpoint=http://"+nowhere), "the store s3://weir/a", nowhere, "connection refused")
}
