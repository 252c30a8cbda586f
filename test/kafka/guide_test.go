//go:build unix

package kafka_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/test/internal/broker"
	"github.com/weirstream/weir/test/internal/cases"
	"github.com/weirstream/weir/test/internal/cluster"
)

const (
	kills = 5
	// guideDrop is the guide's last statement, which the others must have run before.
	guideDrop = "DROP STREAMING TABLE metric_tumble_impressions_1m;"
)

var guideSinks = []string{"sink_impressions_1m", "sink_uv_10m_step_1m", "sink_session_impressions", "sink_ctr_5m"}

// guide is the guide's script, with traffic in its sources.
type guide struct {
	*broker.Client
	t       *testing.T
	script  string
	traffic *traffic
}

// The guide names its topics, so its runs take turns.
func TestTheGuideGivesTheAnswersOfFilesThroughKills(t *testing.T) {
	t.Parallel()
	t.Run("in weir run", func(t *testing.T) {
		g, dir := newGuide(t), t.TempDir()
		p := runScript(t, dir, g.script, nil)
		for range kills {
			g.awaitProgress()
			p.Kill()
			p = runScript(t, dir, g.script, nil)
		}
		g.finish(func() { interrupt(t, p) })
		wantText(t, p.Stdout.String(), "ad_impressions", "raw_ad_clicks", "metric_window_join_ctr_5m", "sink_impressions_1m")
		runScript(t, dir, guideDrop, nil).WantSuccess()
	})
	t.Run("on a cluster", func(t *testing.T) {
		g, c := newGuide(t), cluster.Start(t, cluster.Options{Nodes: 2, Router: true})
		conn := c.Connect(t)
		wantText(t, fmt.Sprint(conn.SQL(g.script)), "ad_impressions", "raw_ad_clicks", "metric_window_join_ctr_5m", "sink_impressions_1m")
		g.awaitProgress()
		awaitShare(t, conn, c.AddNode())
		g.awaitProgress()
		for _, row := range conn.Rows("SHOW STREAMING TABLES") {
			if row.Int("restarts") != 0 {
				t.Errorf("a new node restarted %v", row)
			}
		}
		for kill := range kills {
			leader := c.Settle()
			victim := c.Nodes[slices.IndexFunc(c.Nodes, func(n *cluster.Server) bool { return (n == leader) == (kill%2 == 1) })]
			victim.Kill()
			c.Settle()
			victim.Start()
			g.awaitProgress()
		}
		g.finish(func() {
			conn.SQL(guideDrop)
			c.Stop()
		})
	})
}

func newGuide(t *testing.T) *guide {
	b := broker.Shared(t)
	g := &guide{Client: b.Connect(t), t: t, script: strings.ReplaceAll(readFile(t, "testdata/guide.sql"), "localhost:9092", b.Address)}
	topics, err := g.Admin.ListTopics(t.Context())
	cluster.Must(t, err)
	for _, topic := range append([]string{impressions, clicks}, guideSinks...) {
		if topics.Has(topic) {
			g.DeleteTopic(topic)
		}
	}
	g.CreateTopic(impressions, trafficPartitions)
	g.CreateTopic(clicks, trafficPartitions)
	g.traffic = startTraffic(t, g.Client)
	return g
}

// awaitProgress returns once every sink has been written to, and then at a random point of a checkpoint's interval.
func (g *guide) awaitProgress() {
	g.t.Helper()
	before := map[string][]int64{}
	for _, sink := range guideSinks {
		before[sink] = g.Ends(sink)
	}
	for _, sink := range guideSinks {
		cluster.Eventually(g.t, func() error {
			if slices.Equal(g.Ends(sink), before[sink]) {
				return fmt.Errorf("%s is still at %v", sink, before[sink])
			}
			return nil
		})
	}
	time.Sleep(rand.N(time.Second))
}

// awaitShare waits until a new node has its share of every pipeline.
func awaitShare(t *testing.T, conn *cluster.Conn, node *cluster.Server) {
	t.Helper()
	for _, pipeline := range conn.Rows("SHOW STREAMING TABLES") {
		cluster.Eventually(t, func() error {
			owned := func(r cluster.Row) bool { return r.Text("node") == node.Name }
			if !slices.ContainsFunc(conn.Rows("SHOW PARTITIONS FROM "+pipeline.Text("name")), owned) {
				return fmt.Errorf("%s has no part of %v", node.Name, pipeline)
			}
			return nil
		})
	}
}

// finish ends the traffic, stops Weir once it has written enough, and checks what it wrote.
func (g *guide) finish(stop func()) {
	g.t.Helper()
	g.traffic.end(g.t)
	want := g.answersFromFiles()
	for _, sink := range guideSinks {
		g.Await(sink, len(want[sink]))
	}
	stop()
	for _, sink := range guideSinks {
		g.t.Logf("%s should have %d rows", sink, len(want[sink]))
		wantRows(g.t, broker.Values(g.Read(sink)), want[sink])
	}
}

var kafkaOptions = regexp.MustCompile(`'connector' = 'kafka',\s+'topic' = ('\w+')[^)]*`)

// answersFromFiles runs the script with a file or directory in place of each topic.
func (g *guide) answersFromFiles() map[string][]string {
	g.t.Helper()
	dir := g.t.TempDir()
	for topic, rows := range g.traffic.rows {
		cluster.Must(g.t, os.WriteFile(filepath.Join(dir, topic), []byte(strings.Join(rows, "\n")), 0o666))
	}
	runScript(g.t, dir, kafkaOptions.ReplaceAllString(g.script, "'connector' = 'file', 'path' = $1"), nil).WantSuccess()
	answers := map[string][]string{}
	for _, sink := range guideSinks {
		rows, err := cases.ReadSink(filepath.Join(dir, sink))
		if err != nil || len(rows) == 0 {
			g.t.Fatalf("files give no %s: %v", sink, err)
		}
		answers[sink] = rows
	}
	return answers
}
