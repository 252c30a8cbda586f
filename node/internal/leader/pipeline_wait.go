package leader

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/weirstream/weir/node/internal/roster"
	"github.com/weirstream/weir/partition/registry"
	"github.com/weirstream/weir/rebalance/controller"
)

// awaitNode waits for one that may run the pipeline. That there is none is no news while the whole cluster stops.
func (p *pipeline) awaitNode(ctx context.Context) {
	l, warned := p.leader, false
	_, _ = l.Mirror.Until(ctx, func(v *registry.View) bool { // The caller looks at ctx.
		d, _ := v.Find(p.name)
		found := roster.Eligible(v, d.Allowed(p.id)) != nil
		if found {
			return true
		}
		why := p.nowhere(v)
		if p.rest(why); !warned && roster.Eligible(v, nil) != nil {
			l.Log.Warn("pipeline waiting", "pipeline", p.name, "error", why)
			warned = true
		}
		return false
	})
}

// nowhere returns controller.ErrNoNode, with the code that the nearest of the nodes lacks.
func (p *pipeline) nowhere(v *registry.View) error {
	d, _ := v.Find(p.name)
	missing := leastLacked(named(v, d), d)
	if missing == nil {
		return controller.ErrNoNode
	}
	return fmt.Errorf("%w: it waits for one whose binary has %s", controller.ErrNoNode, strings.Join(missing, " and "))
}

// named returns the eligible nodes that a streaming table's 'nodes' allow.
func named(v *registry.View, d registry.Definition) []registry.Node {
	return roster.Eligible(v, func(n registry.Node) bool { return len(d.Nodes) == 0 || slices.Contains(d.Nodes, n.Name) })
}

// leastLacked returns the code of a streaming table that the nearest of some nodes lacks.
func leastLacked(nodes []registry.Node, d registry.Definition) (missing []string) {
	for _, n := range nodes {
		if lacks := n.Lacks(d); missing == nil || len(lacks) < len(missing) {
			missing = lacks
		}
	}
	return missing
}

// awaitOtherNodes waits for an ALTER, or for other nodes than in a view, which may have more memory or mended code.
func (p *pipeline) awaitOtherNodes(ctx context.Context, v *registry.View) {
	same, release := p.leader.whileSameNodes(ctx, v)
	defer release()
	p.lieStill(same)
}

// lieStill keeps the map of a pipeline that is not running, until ctx ends.
func (p *pipeline) lieStill(ctx context.Context) {
	var failed failures
	for count := p.status().Partitions; count > 0; {
		if p.leader.keepPlaced(ctx, p.id, count, p.Goal) == nil || !failed.pause(ctx) {
			break
		}
	}
	<-ctx.Done()
}
