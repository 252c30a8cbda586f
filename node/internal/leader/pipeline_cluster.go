package leader

import (
	"context"
	"io"
	"maps"
	"time"

	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/node/internal/roster"
	"github.com/weirstream/weir/node/internal/site"
	"github.com/weirstream/weir/node/internal/worker"
	peerv1 "github.com/weirstream/weir/proto/weir/peer/v1"
	"github.com/weirstream/weir/rebalance"
)

// cluster is the controller.Cluster of one coordinator of a pipeline.
type cluster struct {
	*pipeline
	basis   basis
	commits *committer
}

func (p *pipeline) Goal(m rebalance.Map) rebalance.Goal {
	s, v := p.status(), p.leader.Mirror.View()
	goal := p.skew.observe(m, p.leader.goalOf(v, p.name, p.id), s.Sizes, s.Rows)
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.full, func(name string, f fullNode) bool {
		return v.Nodes[name].Boot != f.boot || time.Since(f.since) > fullFor
	})
	if len(p.full) == 0 {
		return goal
	}
	return goal.Sparing(m, func(node string) bool { return p.full[node].boot != "" })
}

// fullFor is how long a node that had no room is offered no more, unless it restarts.
const fullFor = 10 * time.Minute

type fullNode struct {
	boot  string
	since time.Time
}

func (c cluster) Leases() (map[string]int64, <-chan struct{}) {
	v, changed := c.leader.Mirror.Watch()
	leases := map[string]int64{}
	d, _ := v.Find(c.name)
	for name, n := range roster.Fit(v) {
		// One that has come back without the code cannot even hand its partitions over.
		if n.Lacks(d) == nil {
			leases[name] = n.Since
		}
	}
	return leases, changed
}

func (c cluster) PutMap(ctx context.Context, m rebalance.Map) error {
	return c.leader.putMap(ctx, c.id, m)
}

func (c cluster) CommitWith(m rebalance.Map) {
	stored := site.Stored(m)
	c.commits.nextMap = &stored
	c.leader.Log.Info("pipeline placed", "pipeline", c.name, "nodes", m.Nodes)
}

func (c cluster) Hire(ctx context.Context, attempt uint64, nodes []string, number int) (io.ReadWriteCloser, error) {
	v := c.leader.Mirror.View()
	work := &peerv1.Work{
		Pipeline: c.id, Attempt: attempt, Term: c.leader.term.Number, Catalog: c.basis.view.Catalog,
		Script: c.basis.script, Signature: worker.Signature(c.basis.plan), Worker: uint32(number),
	}
	for _, name := range nodes {
		work.Workers = append(work.Workers, v.Nodes[name].Address)
	}
	n := v.Nodes[nodes[number]]
	n.Name = nodes[number] // It may just have left.
	return c.leader.Workers.Hire(ctx, n, work)
}

func (c cluster) Progress(ctx context.Context, node string, partitions []int) (dataflow.Progress, error) {
	n := c.leader.Mirror.View().Nodes[node]
	progress, err := c.leader.Workers.Progress(ctx, n, c.id, partitions)
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, known := c.full[node]; progress.Full && !progress.Ready && !known {
		c.full[node] = fullNode{n.Boot, time.Now()}
		c.leader.Log.Warn("a node has no room for its share, so others keep it", "pipeline", c.name, "node", node, "error", progress.Trouble)
	}
	if c.troubles[node] = progress.Trouble; err != nil {
		c.troubles[node] = "it does not answer the leader"
	}
	return progress, err
}

func (p *pipeline) troubleOf(node string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.troubles[node]
}
