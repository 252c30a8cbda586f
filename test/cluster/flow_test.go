//go:build unix

package cluster_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/flowengine/runs"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/client"
	"github.com/weirstream/weir/test/internal/cluster"
)

const flowsMain = "test/internal/flows"

func TestOneRunsTroubleIsItsOwn(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Alone: true, Main: flowsMain})
	conn, ctx, node := c.Connect(t), t.Context(), c.Nodes[0]
	conn.SQL("CREATE FLOW moody WITH ('partitions' = '1')")
	moody := client.Flow[string, string](conn.Client, "moody")
	offer := func(mood string) client.Run[string, string] {
		run, err := moody.Offer(ctx, "one key", mood)
		cluster.Must(t, err)
		return run
	}

	sleeper, doomed := offer("sleep"), offer("sleep")
	undecodable, err := client.Flow[int, string](conn.Client, "moody").Offer(ctx, "one key", 7)
	cluster.Must(t, err)
	for want, run := range map[string]client.Run[string, string]{
		`step "obey": panic: as asked`: offer("panic"),
		`the loop to "again"`:          offer("loop"),
		"record 1 is not a string":     moody.Run(undecodable.Key, undecodable.ID),
	} {
		if _, err := run.Wait(ctx); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	// Each answer takes a checkpoint, on the very thread that has the sleepers.
	if got, err := offer("calm").Wait(ctx); err != nil || !slices.Equal(got, []string{"calm"}) {
		t.Fatal(got, err)
	}
	cluster.Must(t, doomed.Cancel(ctx))
	awaitRuns(t, moody, runs.Cancelled, 1)
	awaitRuns(t, moody, runs.Running, 1)

	before := node.Process.Stdout.Lines()
	node.Kill()
	node.Env = []string{"AWAKE=1"}
	conn = node.Start().Connect(t)
	if got, err := client.Flow[string, string](conn.Client, "moody").Run(sleeper.Key, sleeper.ID).Wait(ctx); err != nil || len(got) != 1 {
		t.Fatal(got, err)
	}
	if again := node.Process.Stdout.Lines(); len(again) != 1 || !slices.Contains(before, again[0]) {
		t.Errorf("the calls after the crash were %q, and before it %q", again, before)
	}
	wantRows(t, conn.Read("moody", 2), []string{`{"value":"calm"}`, `{"value":"sleep"}`})
	conn.Await("moody", func(p *weirv1.Pipeline) bool { return p.BadRows == 3 })
}

func TestAFlowBetweenTablesMovesWithItsWindows(t *testing.T) {
	t.Parallel()
	// The leader has no Go code of its own.
	c := cluster.Start(t, cluster.Options{Nodes: 1, Router: true})
	addNode := func() *cluster.Server {
		n := c.NewNode(fmt.Sprint("n", len(c.Nodes)+1))
		n.Main, c.Nodes = flowsMain, append(c.Nodes, n)
		return n.Start()
	}
	second, conn := addNode(), c.Connect(t)
	conn.SQL(`
		CREATE TABLE payments (account VARCHAR, n BIGINT) WITH ('connector' = 'grpc', 'key' = 'account', 'partitions' = '4');
		CREATE FLOW triples PARTITION BY RANGE (key) (
		  PARTITION p0 VALUES LESS THAN ('a3'), PARTITION p1 VALUES LESS THAN ('a6'), PARTITION p2 VALUES LESS THAN MAXVALUE)
		WITH ('run.key' = 'account', 'checkpoint.interval' = '100 ms') AS SELECT account, double(n) AS n FROM payments;
		CREATE STREAMING TABLE digits WITH ('connector' = 'grpc') AS SELECT account, digits FROM triples`)
	const accounts = 200
	pay := func(numbers ...int) {
		var rows []string
		for _, n := range numbers {
			rows = append(rows, numbered(fmt.Sprintf(`{"account":"a%%d","n":%d}`, n), 0, accounts)...)
		}
		conn.Submit("payments", rows...)
	}
	pay(5, -1, 6, 7, 8)
	conn.Read("digits", accounts)

	addNode()
	awaitPlan(t, conn, func(plan *weirv1.GetPlanResponse) bool { return len(plan.Moves) == 0 })
	if got := shares(layoutOf(conn, "triples")["triples"]); len(got) != 2 || got["n1"] > 0 {
		t.Errorf("the shares are %v", got)
	}
	pay(9)
	second.Kill()
	pay(10, 11)
	wantRows(t, conn.Read("digits", 2*accounts), slices.Concat(
		numbered(`{"account":"a%d","digits":101214}`, 0, accounts), numbered(`{"account":"a%d","digits":161820}`, 0, accounts)))
	conn.Await("triples", func(p *weirv1.Pipeline) bool { return p.BadRows == accounts })
}

func TestABinaryThatDoesNotFitLeavesTheStateAlone(t *testing.T) {
	t.Parallel()
	type ticket struct{ ID, Note, Owner string }
	c := cluster.Start(t, cluster.Options{Alone: true, Main: flowsMain})
	node, ctx := c.Nodes[0], t.Context()
	run, err := client.Flow[struct{ ID, Note string }, ticket](c.Connect(t).Client, "tickets").Offer(ctx, "t", struct{ ID, Note string }{"t", "keep me"})
	cluster.Must(t, err)
	_, err = run.AtRest(ctx)
	cluster.Must(t, err)
	restartAs := func(release string) *cluster.Conn {
		node.Kill()
		node.Env = []string{"TICKET=" + release}
		return node.Start().Connect(t)
	}

	conn := restartAs("narrower")
	cluster.Must(t, client.Flow[ticket, ticket](conn.Client, "tickets").Release(ctx, "t", "wait"))
	conn.Await("tickets", func(p *weirv1.Pipeline) bool {
		return strings.Contains(p.Error, `does not fit the saved run`) && strings.Contains(p.Error, `step "wait": the field "Note"`)
	})

	got, err := client.Flow[ticket, ticket](restartAs("wider").Client, "tickets").Run(run.Key, run.ID).Wait(ctx)
	if err != nil || !slices.Equal(got, []ticket{{ID: "t", Note: "keep me"}}) {
		t.Error(got, err)
	}
}
