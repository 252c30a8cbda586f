package demo

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weirstream/weir/internal/wait"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/client"
)

const (
	statusPace = 500 * time.Millisecond
	// remindPace is about the time in which results fill a terminal.
	remindPace = 20 * time.Second
)

// reportExit says when one of the demo's own nodes ends, which the cluster takes a moment to notice.
func reportExit(ctx context.Context, node *child, out narrator) {
	<-node.exited
	if state := node.cmd.ProcessState; ctx.Err() == nil && !state.Success() {
		out.say("* Node %s has died (%s).", node.name, state)
	}
}

// reporter says what happens to nodes and partitions, and what to try next.
type reporter struct {
	narrator
	cluster *cluster
	server  *client.Client
	remind  bool

	// nodes are as the leader last gave them.
	nodes                 []*weirv1.Node
	toldShares, toldHints string
	hinted                time.Time
}

func (r *reporter) run(ctx context.Context) {
	for {
		if status, err := r.server.Status(ctx); err == nil {
			r.report(ctx, status.Nodes)
		} else if ctx.Err() == nil {
			r.say("* The cluster does not answer: %v", err)
			r.hint(nil)
		}
		if !wait.Sleep(ctx, statusPace) {
			return
		}
	}
}

func (r *reporter) report(ctx context.Context, now []*weirv1.Node) {
	before := r.nodes
	if r.nodes = now; before == nil {
		r.hint(now)
		return
	}
	news := changes(before, now)
	for _, sentence := range news {
		r.say("* %s", sentence)
	}
	if slices.ContainsFunc(now, func(n *weirv1.Node) bool { return n.Status == "up" && find(before, n.Name).GetStatus() != "up" }) {
		if plan, _ := r.server.Plan(ctx); plan.GetGuarded() { // The next status tells of an error.
			r.say("* A third or more of the nodes were lost just now, so balancing waits until the rest have been stable for a while.")
		}
	}
	// Each pipeline moves by itself, so wait until they are all through.
	if len(news) > 0 || shares(now) != shares(before) {
		return
	}
	if r.toldShares != "" && r.toldShares != shares(now) {
		r.say("* Partitions have moved: %s.", shares(now))
	}
	r.toldShares = shares(now)
	r.hint(now)
}

// hint says what to try, if that has changed or has scrolled away.
func (r *reporter) hint(nodes []*weirv1.Node) {
	if text := r.cluster.hints(nodes); text != r.toldHints || r.remind && time.Since(r.hinted) > remindPace {
		r.say("%s", text)
		r.toldHints, r.hinted = text, time.Now()
	}
}

// changes returns a sentence for each thing that has happened to a node.
func changes(before, now []*weirv1.Node) (sentences []string) {
	for _, n := range before {
		if find(now, n.Name) == nil {
			sentences = append(sentences, fmt.Sprintf("Node %s has left the cluster.", n.Name))
		}
	}
	for _, n := range now {
		was := find(before, n.Name)
		if was == nil {
			sentences = append(sentences, fmt.Sprintf("Node %s has joined.", n.Name))
		} else if was.Status != n.Status && was.Status != "joining" {
			sentences = append(sentences, fmt.Sprintf("Node %s is %s.", n.Name, n.Status))
		}
		if n.Leader && !was.GetLeader() {
			sentences = append(sentences, fmt.Sprintf("Node %s is now the leader.", n.Name))
		}
	}
	return sentences
}

func find(nodes []*weirv1.Node, name string) *weirv1.Node {
	if i := slices.IndexFunc(nodes, func(n *weirv1.Node) bool { return n.Name == name }); i >= 0 {
		return nodes[i]
	}
	return nil
}

// shares says how many partitions each node owns, if any.
func shares(nodes []*weirv1.Node) string {
	var parts []string
	for _, n := range nodes {
		if n.Partitions > 0 {
			parts = append(parts, fmt.Sprintf("%s has %d", n.Name, n.Partitions))
		}
	}
	return strings.Join(parts, ", ")
}
