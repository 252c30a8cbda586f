//go:build unix

package cluster_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/weirstream/weir/test/internal/cluster"
)

// wired is a cluster whose servers reach etcd, the store and each other by ways that the test can break.
type wired struct {
	*cluster.Cluster
	t      *testing.T
	stream *stream
	bucket cluster.Bucket
	wiring map[*cluster.Server]wiring
	flags  []string
	began  time.Time
}

// wiring is a server's. A router has only etcd.
type wiring struct {
	etcd, inbound *cluster.Proxy
	store         *cluster.Door
}

func startWired(t *testing.T, nodes int, flags ...string) *wired {
	w := &wired{Cluster: cluster.New(t, cluster.Options{Env: cluster.BucketEnv}), t: t, wiring: map[*cluster.Server]wiring{}, flags: flags, began: time.Now()}
	etcd := cluster.NewProxy(t, w.Etcd.Address)
	w.Router = w.NewRouter("--etcd", etcd.Address, "--listen", cluster.UnusedAddress(t))
	w.wiring[w.Router] = wiring{etcd: etcd}
	for range nodes {
		w.join()
	}
	w.Start()
	return w
}

func (w *wired) withStream() *wired {
	w.stream = startStream(w.t, w.Cluster, false)
	return w
}

func (w *wired) logf(format string, args ...any) {
	w.t.Helper()
	w.t.Logf("%s %6s  %s", time.Now().Format(time.TimeOnly), time.Since(w.began).Round(time.Second), fmt.Sprintf(format, args...))
}

func (w *wired) join() {
	listen := cluster.UnusedAddress(w.t)
	ways := wiring{cluster.NewProxy(w.t, w.Etcd.Address), cluster.NewProxy(w.t, listen), w.bucket.NewDoor(w.t)}
	flags := []string{"--listen", listen, "--advertise", ways.inbound.Address, "--etcd", ways.etcd.Address, "--store", ways.store.Location}
	n := w.NewNode(fmt.Sprint("n", len(w.wiring)), append(flags, w.flags...)...)
	w.wiring[n], w.Nodes = ways, append(w.Nodes, n)
	n.Start()
}

// kill also has the node's advertised port refuse connections, as its own does.
func (w *wired) kill(n *cluster.Server) {
	n.Kill()
	w.wiring[n].inbound.Close()
}

func (w *wired) stop(n *cluster.Server) {
	n.Stop()
	w.wiring[n].inbound.Close()
}

func (w *wired) start(n *cluster.Server) {
	w.wiring[n].inbound.Open()
	n.Start()
}

// cutLink leaves the two nodes' gossip, which others would carry for them anyway.
func (w *wired) cutLink(a, b *cluster.Server) (mend func()) {
	there, back := w.wiring[b].inbound.Cut(a.Pid()), w.wiring[a].inbound.Cut(b.Pid())
	return func() { there(); back() }
}

// awaitCutOff waits until one of some nodes is cut off and has no work, and the others go on without it.
func (w *wired) awaitCutOff(suspects ...*cluster.Server) (untilEmpty time.Duration) {
	w.t.Helper()
	start := time.Now()
	cluster.Eventually(w.t, func() error {
		status, err := w.stream.conn.Status(w.t.Context())
		for _, n := range status.GetNodes() {
			if n.Status == "cut off" && n.Partitions == 0 && !n.Leader && slices.ContainsFunc(suspects, func(s *cluster.Server) bool { return s.Name == n.Name }) {
				untilEmpty = time.Since(start)
				w.logf("  %s is cut off and empty after %.1f s", n.Name, untilEmpty.Seconds())
				return nil
			}
		}
		return fmt.Errorf("none is cut off and empty: %v (%v)", status, err) //nolint:errorlint // It may be nil.
	})
	w.stream.flow()
	return untilEmpty
}
