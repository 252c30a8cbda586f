package node_test

import (
	"context"
	"io"
	"log/slog"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"

	"github.com/weirstream/weir/flowengine/extension"
	"github.com/weirstream/weir/internal/wait"
	"github.com/weirstream/weir/node"
	"github.com/weirstream/weir/partition/registry"
	"github.com/weirstream/weir/partition/usercode"
	"github.com/weirstream/weir/router/client"
)

// cluster is nodes in this process, each with the code that it is given.
type cluster struct {
	*testing.T
	ctx    context.Context
	dir    string
	etcd   []string
	mirror *registry.Mirror
}

func (c cluster) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func newCluster(t *testing.T) cluster {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	c, config := cluster{T: t, ctx: ctx, dir: t.TempDir()}, embed.NewConfig()
	config.Dir, config.UnsafeNoFsync, config.TickMs, config.ElectionMs = filepath.Join(c.dir, "etcd"), true, 10, 100
	config.ListenPeerUrls, config.ListenClientUrls = nil, []url.URL{{Scheme: "http", Host: "127.0.0.1:0"}}
	config.EnableGRPCGateway, config.AdvertiseClientUrls = false, config.ListenClientUrls
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop())
	server, err := embed.StartEtcd(config)
	c.must(err)
	t.Cleanup(server.Close)
	c.etcd = []string{server.Clients[0].Addr().String()}
	r, err := registry.Dial(ctx, c.etcd, registry.Login{})
	c.must(err)
	t.Cleanup(func() { c.must(r.Close()) })
	c.mirror, err = r.Mirror(ctx)
	c.must(err)
	return c
}

// until looks at the view again and again, until a condition holds.
func (c cluster) until(what string, holds func(*registry.View) bool) *registry.View {
	c.Helper()
	for wait.Sleep(c.ctx, 10*time.Millisecond) {
		if v, err := c.mirror.Refresh(c.ctx); err == nil && holds(v) {
			return v
		}
	}
	c.Fatalf("waited in vain for %s", what)
	return nil
}

func (c cluster) start(name string, parts ...extension.Part) (stop func()) {
	set, err := node.Register(parts...)
	c.must(err)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := node.Run(ctx, node.Config{
			Name: name, DataDir: filepath.Join(c.dir, name), Etcd: c.etcd, Store: filepath.Join(c.dir, "store"), Set: set,
			Listen: "127.0.0.1:0", HTTP: "127.0.0.1:0", PG: "127.0.0.1:0", Gossip: "127.0.0.1:0",
			Weight: 1, MoveRate: 1 << 30, StateBytes: 1 << 28, RoomBytes: 1 << 26, Log: slog.New(slog.DiscardHandler), Stdout: io.Discard,
		}); err != nil {
			c.Errorf("%s: %v", name, err)
		}
	})
	stop = func() { cancel(); running.Wait() }
	c.Cleanup(stop)
	c.until(name, func(v *registry.View) bool { return v.Nodes[name].State == registry.Up && v.Leader != "" })
	return stop
}

func TestAPipelineRunsOnlyWhereItsCodeIs(t *testing.T) {
	c := newCluster(t)
	c.start("plain")
	stop := c.start("coded", doubling("twice"))
	server, err := client.Dial(c.mirror.View().Nodes["plain"].Address, client.Options{})
	c.must(err)
	defer func() { c.must(server.Close()) }()
	c.must(server.Run(c.ctx, `CREATE TABLE t (n INT) WITH ('connector' = 'grpc', 'partitions' = '2');
		CREATE STREAMING TABLE s WITH ('connector' = 'grpc', 'followers' = '1', 'partitions' = '4', 'checkpoint.interval' = '20 ms')
		AS SELECT twice(n) FROM t`))
	send := func(line string) {
		w, err := server.NewWriter(c.ctx, "t", client.WriterOptions{})
		c.must(err)
		c.must(w.Write(c.ctx, []byte(line+"\n")))
		_, err = w.Close(c.ctx)
		c.must(err)
	}
	var cursor client.Cursor
	receive := func(want, from string) {
		for rows, err := range server.Tail(c.ctx, "s", client.TailOptions{FromStart: true, Cursor: &cursor}) {
			if c.must(err); string(rows.Lines) != want+"\n" {
				t.Errorf("got %s, want %s", rows.Lines, want)
			}
			break
		}
		v := c.until("a view", func(*registry.View) bool { return true })
		if m := v.Maps[v.Definitions["s"].ID]; len(m.Nodes) != 1 || m.Nodes[0] != from || len(m.Followers) > 0 {
			t.Errorf("the map is %+v, want only %s", m, from)
		}
	}
	send(`{"n":1}`)
	receive(`{"twice":2}`, "coded")
	if err := server.Drain(c.ctx, "coded", false); err == nil || !strings.Contains(err.Error(), "no other node has the Go code") {
		t.Errorf("a drain gave %v", err)
	}

	stop()
	c.start("coded")
	send(`{"n":2}`)
	c.must(server.Run(c.ctx, "ALTER STREAMING TABLE s SET ('bad_data' = 'reject')"))
	c.until("the reason", func(*registry.View) bool {
		status, err := server.Status(c.ctx)
		return err == nil && strings.HasSuffix(status.Pipelines[0].Error, "whose binary has the function twice(BIGINT) BIGINT")
	})
	c.start("other", doubling("twice"))
	receive(`{"twice":4}`, "other")
}

// idleFlow can be created, but takes no turn.
type idleFlow struct{}

func (idleFlow) AddTo(set *extension.Set) error {
	return set.AddFlow("Orders", &extension.Flow{Results: []usercode.Column{{Name: "total", Type: "BIGINT"}}, Blocks: []string{"manager"}, Workers: 1})
}

func TestALeaderWithNoCodeKeepsAFlow(t *testing.T) {
	c := newCluster(t)
	c.start("plain")
	stop := c.start("coded", idleFlow{})
	server, err := client.Dial(c.mirror.View().Nodes["plain"].Address, client.Options{})
	c.must(err)
	defer func() { c.must(server.Close()) }()
	c.must(server.Run(c.ctx, "CREATE FLOW orders"))
	v := c.until("a map", func(v *registry.View) bool { return len(v.Maps[v.Definitions["orders"].ID].Owners) == 64 })
	flow, inbox := v.Definitions["orders"], v.Definitions["orders_inbox"]
	if m := v.Maps[flow.ID]; len(m.Nodes) != 1 || m.Nodes[0] != "coded" || len(flow.Flow.Blocks) != 1 || inbox.Log == nil || inbox.Order >= flow.Order {
		t.Errorf("got %+v on %v, and %+v", flow, m.Nodes, inbox)
	}

	stop()
	c.must(server.Run(c.ctx, "ALTER FLOW orders SET ('run.retention' = '1 hour')"))
	c.until("the reason", func(*registry.View) bool {
		status, err := server.Status(c.ctx)
		return err == nil && strings.HasSuffix(status.Pipelines[0].Error, "whose binary has the flow orders")
	})
	c.must(server.Run(c.ctx, "DROP FLOW orders"))
	c.until("no tables", func(v *registry.View) bool { return len(v.Definitions) == 0 })
}
