//go:build unix

package cluster_test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/test/internal/cluster"
)

const lostScript = `
CREATE TABLE t (n INT) WITH ('connector' = 'grpc', 'partitions' = '2');
CREATE STREAMING TABLE s WITH ('connector' = 'grpc', 'partitions' = '2', 'checkpoint.interval' = '50 ms') AS SELECT n FROM t;
CREATE TABLE kept (id INT PRIMARY KEY) WITH ('partitions' = '2');
INSERT INTO kept VALUES (1)`

// contentsOf returns those of the files below a directory, by path.
func contentsOf(t *testing.T, dir string) map[string]string {
	t.Helper()
	contents := map[string]string{}
	cluster.Must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		contents[path] = string(data)
		return err
	}))
	return contents
}

func wantSameContents(t *testing.T, before, after map[string]string) {
	t.Helper()
	for _, name := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
		was, existed := before[name]
		if is, exists := after[name]; was != is || existed != exists {
			t.Fatalf("%s has changed: it was there %t, and is %t", name, existed, exists)
		}
	}
}

func flipByte(t *testing.T, path string, at int) {
	t.Helper()
	data, err := os.ReadFile(path)
	cluster.Must(t, err)
	data[at] ^= 1
	cluster.Must(t, os.WriteFile(path, data, 0o666))
}

// startUsed returns a cluster that has rows in each kind of table, and no work left.
func startUsed(t *testing.T, options cluster.Options) *cluster.Cluster {
	c := cluster.Start(t, options)
	conn := c.Connect(t)
	conn.SQL(lostScript)
	conn.Submit("t", `{"n":1}`)
	conn.Read("s", 1)
	return c
}

func wantUsed(t *testing.T, c *cluster.Cluster) {
	t.Helper()
	conn := c.Connect(t)
	wantRows(t, slices.Concat(conn.Read("s", 1), conn.SQL("SELECT id FROM kept")), []string{`{"n":1}`, `{"id":1}`})
}

// objectsOf returns the paths of the tables' objects in the store.
func objectsOf(t *testing.T, c *cluster.Cluster) []string {
	paths, err := filepath.Glob(filepath.Join(c.Store, "*", "*", "*"))
	cluster.Must(t, err)
	return paths
}

func wantKept(t *testing.T, paths []string) {
	t.Helper()
	for _, path := range paths {
		_, err := os.Stat(path)
		cluster.Must(t, err)
	}
}

// swapEtcd restarts etcd on the data in a directory, which may be empty, and leaves its old data there.
func swapEtcd(t *testing.T, c *cluster.Cluster, other string) {
	t.Helper()
	c.Etcd.Kill()
	aside := filepath.Join(t.TempDir(), "aside")
	for _, move := range [][2]string{{c.Etcd.Dir(), aside}, {other, c.Etcd.Dir()}, {aside, other}} {
		cluster.Must(t, os.Rename(move[0], move[1]))
	}
	c.Etcd.Start()
}

// wantAllToStop waits for every server to exit with a message.
func wantAllToStop(c *cluster.Cluster, message ...string) {
	for _, s := range c.Servers() {
		s.Process.WantFailure(message...)
		s.Kill()
	}
}

func TestAnEmptyEtcdIsNotTakenForAnEmptyCluster(t *testing.T) {
	t.Parallel()
	c := startUsed(t, cluster.Options{Nodes: 2, Router: true})
	objects, other := objectsOf(t, c), t.TempDir()
	swapEtcd(t, c, other)
	wantAllToStop(c, "etcd at "+c.Etcd.Address, "Nothing in the store has been deleted")
	wantKept(t, objects)

	before := contentsOf(t, c.Dir)
	wantRefused(t, c.Nodes[0], "the data directory n1 belongs to the cluster", "is empty", "weir restore")
	wantSameContents(t, before, contentsOf(t, c.Dir))
	wantEqual(t, "etcd's keys", lastingKeys(t, c), "map[]")

	// A node that knows of no cluster founds one beside the old.
	fresh := c.NewNode("fresh").Start()
	wantText(t, fresh.Process.Stderr.String(), "this cluster is new and has no tables")
	fresh.Connect(t).SQL("CREATE TABLE t (n INT); DROP TABLE t")
	wantRefused(t, c.Nodes[0], "belongs to the cluster", "has the cluster")
	fresh.Stop()
	wantKept(t, objects)

	swapEtcd(t, c, other)
	c.Start()
	wantUsed(t, c)
}

func TestAnOlderEtcdDeletesNothing(t *testing.T) {
	t.Parallel()
	c := startUsed(t, cluster.Options{Nodes: 2})
	older := t.TempDir()
	c.Etcd.Kill()
	cluster.Must(t, os.CopyFS(filepath.Join(older, "member"), os.DirFS(filepath.Join(c.Etcd.Dir(), "member"))))
	c.Etcd.Start()
	copied, conn := lastingKeys(t, c)["/weir/mark"], c.Connect(t)
	awaitEqual(t, "a write", func() bool {
		_, err := conn.Try("CREATE TABLE IF NOT EXISTS later (n INT) WITH ('connector' = 'grpc', 'partitions' = '1')")
		return err == nil
	}, true)
	conn.Submit("later", `{"n":2}`)
	conn.Submit("t", `{"n":2}`)
	conn.Read("s", 2)
	awaitEqual(t, "a later mark in the store", func() bool {
		marks, _ := filepath.Glob(filepath.Join(c.Store, "*", "mark-*")) // The pattern is well formed.
		return len(marks) == 1 && strings.TrimPrefix(filepath.Base(marks[0]), "mark-") > copied
	}, true)
	objects := objectsOf(t, c)

	// The copy has the nodes' leases and the leader's term, so neither ends.
	swapEtcd(t, c, older)
	wantAllToStop(c, "as if it had come from a snapshot or a copy", "Nothing in the store has been deleted")
	keys := lastingKeys(t, c)
	wantRefused(t, c.Nodes[0], "is older than the store")
	wantRefused(t, c.NewNode("fresh"), "is older than the store")
	wantSameContents(t, keys, lastingKeys(t, c))
	wantKept(t, objects)

	swapEtcd(t, c, older)
	c.Start()
	conn = c.Connect(t)
	wantRows(t, slices.Concat(conn.Read("later", 1), conn.Read("s", 2)), []string{`{"n":2}`, `{"n":1}`, `{"n":2}`})
}

func TestOneNodeWithoutItsEtcdIsRefused(t *testing.T) {
	t.Parallel()
	c := startUsed(t, cluster.Options{Alone: true})
	c.Stop()
	etcd, aside := filepath.Join(c.Dir, "n1", "etcd"), filepath.Join(t.TempDir(), "etcd")
	cluster.Must(t, os.Rename(etcd, aside))
	before := contentsOf(t, c.Dir)
	for range 2 {
		wantRefused(t, c.Nodes[0], "belongs to the cluster", "the etcd in n1/etcd is empty")
	}
	cluster.Must(t, os.RemoveAll(etcd))
	wantSameContents(t, before, contentsOf(t, c.Dir))
	cluster.Must(t, os.Rename(aside, etcd))
	c.Start()
	wantUsed(t, c)
}
