//go:build unix

package cluster_test

import (
	"flag"
	"fmt"
	"iter"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/flowengine/runs"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/client"
	"github.com/weirstream/weir/test/internal/cluster"
	"github.com/weirstream/weir/test/internal/weir"
)

const approvalMain = "examples/approval"

var parkedRuns = flag.Int("parked", 20_000, "how many runs TestParkedRunsSurvive parks")

type order struct {
	ID     string `json:"id"`
	Amount int    `json:"amount"`
}

type decision struct {
	Approved bool   `json:"approved"`
	By       string `json:"by"`
}

type outcome struct {
	order
	Status string `json:"status"`
	By     string `json:"by"`
}

func awaitRuns[In, Out any](t *testing.T, f client.RemoteFlow[In, Out], status runs.Status, want int) {
	t.Helper()
	cluster.Eventually(t, func() error {
		got, err := f.Count(t.Context(), client.RunFilter{Status: status})
		if err == nil && got != want {
			time.Sleep(200 * time.Millisecond) // Each count costs a barrier and a look at every run.
			err = fmt.Errorf("%d runs are %s, want %d", got, status, want)
		}
		return err
	})
}

// eachOrder yields the keys of so many, each with a value.
func eachOrder[T any](count int, value func(i int) T) iter.Seq2[string, T] {
	return func(yield func(string, T) bool) {
		for i := range count {
			if !yield(fmt.Sprint("o", i), value(i)) {
				return
			}
		}
	}
}

func TestParkedRunsSurvive(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Nodes: 2, Router: true, Main: approvalMain})
	conn, count := c.Connect(t), *parkedRuns
	orders := client.Flow[order, outcome](conn.Client, "approval")
	start := time.Now()
	lap := func(what string) {
		t.Logf("%s in %v", what, time.Since(start).Round(time.Millisecond))
		start = time.Now()
	}

	_, err := orders.OfferAll(t.Context(), eachOrder(count, func(i int) order { return order{fmt.Sprint("o", i), 1000 + i} }))
	cluster.Must(t, err)
	awaitRuns(t, orders, runs.Parked, count)
	lap("parked")

	c.AddNode()
	awaitPlan(t, conn, func(plan *weirv1.GetPlanResponse) bool { return len(plan.Moves) == 0 })
	if got := shares(layoutOf(conn, "approval")["approval"]); len(got) != 3 {
		t.Fatalf("the shares are %v", got)
	}
	if status := conn.Await("approval", func(*weirv1.Pipeline) bool { return true }); status.Restarts != 0 {
		t.Errorf("a move has restarted it: %v", status)
	}
	lap("rebalanced")

	c.Settle().Kill()
	awaitRuns(t, orders, runs.Parked, count)
	lap("recovered")

	resume := func() {
		cluster.Must(t, orders.ResumeAll(t.Context(), "review", eachOrder(count, func(i int) decision { return decision{i%2 == 0, "ops"} })))
	}
	// One node dies with resumes half done, and the client then sends them all again.
	resume()
	victim := c.Settle()
	victim.Kill()
	victim.Start()
	resume()
	awaitRuns(t, orders, runs.Finished, count)
	lap("resumed twice")

	want := make([]string, count)
	for i := range want {
		want[i] = fmt.Sprintf(`{"id":"o%d","amount":%d,"status":%q,"by":"ops"}`, i, 1000+i, []string{"approved", "rejected"}[i%2])
	}
	wantRows(t, conn.Read("approval", count), want)
}

// TestApprovalAsTheGuideShows has the commands of docs/flows.md.
func TestApprovalAsTheGuideShows(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, cluster.Options{Alone: true, Main: approvalMain})
	node := c.Nodes[0].Start()
	flow := func(args ...string) *weir.Process { return node.Command(t, "flow", args...).Run() }
	want := func(p *weir.Process, result string) {
		t.Helper()
		if got := strings.TrimSpace(p.WantSuccess().Stdout.String()); got != result {
			t.Errorf("%v gives %s, want %s", p.Cmd.Args[1:], got, result)
		}
	}
	want(flow("offer", "approval", "o1", `{"id":"o1","amount":20}`, "--wait"), `{"id":"o1","amount":20,"status":"approved"}`)
	flow("offer", "approval", "o2", `{"id":"o2","amount":5000}`).WantSuccess()
	flow("offer", "approval", "o3", `{"id":"o3","amount":7000}`).WantSuccess()
	awaitRuns(t, client.Flow[order, outcome](c.Connect(t).Client, "approval"), runs.Parked, 2)

	node.Kill()
	node.Env = []string{"APPROVAL_DEADLINE=100ms"}
	node.Start()
	flow("resume", "approval", "o2", `{"approved":true,"by":"ops"}`).WantSuccess()
	flow("resume", "approval", "o3", `{"approved":false,"by":"ops"}`).WantSuccess()
	want(flow("wait", "approval", "o2"), `{"id":"o2","amount":5000,"status":"approved","by":"ops"}`)
	want(flow("wait", "approval", "o3"), `{"id":"o3","amount":7000,"status":"rejected","by":"ops"}`)
	want(flow("offer", "approval", "o4", `{"id":"o4","amount":9000}`, "--wait"), `{"id":"o4","amount":9000,"status":"timed out"}`)
}
