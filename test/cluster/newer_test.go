//go:build unix

package cluster_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weirstream/weir/test/internal/cluster"
)

func TestWhatALaterWeirStoredIsLeftAsItIs(t *testing.T) {
	t.Parallel()
	c := startUsed(t, cluster.Options{Nodes: 1})
	node, etcd := c.Nodes[0], c.Etcd.Client()
	node.Stop()
	wantAllRefused := func(servers ...*cluster.Server) {
		t.Helper()
		keys, files := lastingKeys(t, c), contentsOf(t, c.Dir)
		for _, s := range servers {
			wantRefused(t, s, "in format version 2", "use a newer Weir")
		}
		wantSameContents(t, keys, lastingKeys(t, c))
		wantSameContents(t, files, contentsOf(t, c.Dir))
	}
	withLater := func(key, old, later string, servers ...*cluster.Server) {
		t.Helper()
		value := lastingKeys(t, c)[key]
		_, err := etcd.Put(t.Context(), key, strings.Replace(value, old, later, 1))
		cluster.Must(t, err)
		wantAllRefused(servers...)
		_, err = etcd.Put(t.Context(), key, value)
		cluster.Must(t, err)
	}
	withLater("/weir/view/cluster", `"version":1`, `"version":2`, node, c.NewRouter())
	for key := range commitsOf(t, c) {
		withLater(key, "weir commit 1", "weir commit 2", node)
	}

	own := filepath.Join(c.Dir, "n1", "cluster")
	intact := contentsOf(t, c.Dir)
	writeFile(t, own, strings.Replace(intact[own], `"version":1`, `"version":2`, 1))
	wantAllRefused(node)
	writeFile(t, own, intact[own])

	// An object's version comes to light only when its table is opened.
	later := func(object string) string { return object[:len(object)-8] + "\x02" + object[len(object)-7:] }
	for _, path := range objectsOf(t, c) {
		cluster.Must(t, os.WriteFile(path, []byte(later(intact[path])), 0o666))
	}
	for key, object := range lastingKeys(t, c) {
		if strings.HasPrefix(key, "/weir/objects/") {
			_, err := etcd.Put(t.Context(), key, later(object))
			cluster.Must(t, err)
		}
	}
	stored := func() map[string]string {
		all := contentsOf(t, c.Store)
		maps.Copy(all, lastingKeys(t, c))
		maps.DeleteFunc(all, func(name, _ string) bool { return isMark(name) })
		return all
	}
	before := stored()
	node.Start()
	wantText(t, c.Connect(t).Await("s", hasStatus("failed")).Error, "use a newer Weir")
	for _, table := range []string{"t", "kept"} {
		awaitEqual(t, "the refusal of "+table, func() bool { return strings.Contains(node.Process.Stderr.String(), "table="+table+` error="object`) }, true)
	}
	node.Kill()
	wantSameContents(t, before, stored())
}

func commitsOf(t *testing.T, c *cluster.Cluster) map[string]string {
	keys := lastingKeys(t, c)
	maps.DeleteFunc(keys, func(key, _ string) bool { return !strings.HasPrefix(key, "/weir/commits/") })
	return keys
}
