// Package controller carries out the planner's decisions for one pipeline: it starts it on
// the nodes that there are, and moves its partitions while it runs. How nodes and etcd are
// reached is its Cluster's business, so a simulation runs the same code.
package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/internal/fault"
	"github.com/weirstream/weir/internal/wait"
	"github.com/weirstream/weir/rebalance"
)

// How often the controller looks again, with a move under way and without.
const (
	movingPace  = 50 * time.Millisecond
	restingPace = time.Second
)

// ErrNoNode says that a pipeline has nowhere to run.
var ErrNoNode = fault.Passing(errors.New("no node that may run it is up"))

// Cluster is what a controller needs of the leader.
type Cluster interface {
	// Goal returns what the map should be planned towards.
	Goal(rebalance.Map) rebalance.Goal
	// Leases returns that of each node which can work, and a channel that is closed when
	// they or the goal may have changed.
	Leases() (map[string]int64, <-chan struct{})
	// PutMap stores a map now, and CommitWith has the pipeline's next commit store one. A write
	// that fails may still take effect, but never after a later one.
	PutMap(context.Context, rebalance.Map) error
	CommitWith(rebalance.Map)
	// Hire starts one of an attempt's workers, which are the nodes in this order.
	Hire(ctx context.Context, attempt uint64, nodes []string, worker int) (io.ReadWriteCloser, error)
	// Progress asks a node about its copies of some partitions.
	Progress(ctx context.Context, node string, partitions []int) (dataflow.Progress, error)
}

// Controller is one leader's for one pipeline.
type Controller struct {
	Cluster Cluster
	// Map is the latest that may have been stored.
	Map rebalance.Map
	// splits has the owners of the last attempt's.
	splits map[dataflow.SplitID]string
}

// Run runs a pipeline until its input ends or it fails. When stop is closed, the pipeline
// commits and leaves its state with its nodes, for another coordinator to go on from.
func (c *Controller) Run(ctx context.Context, coordinator *dataflow.Coordinator, stop <-chan struct{}) error {
	goal := c.Cluster.Goal(c.Map)
	if len(goal.Nodes) == 0 {
		return ErrNoNode
	}
	next := c.Map
	// What has been handed over is warm where it is, even on a node that is about to leave.
	if leases, _ := c.Cluster.Leases(); !coordinator.Handed() || absent(next.Nodes, leases) != "" {
		// State that must be read anyway may as well be read at home, whatever holds moves back.
		goal.Urgent, goal.Return, goal.Load = true, true, nil
		next, _ = rebalance.Plan(c.Map, goal)
	}
	for {
		after, err := c.attempt(ctx, coordinator, next, stop)
		if err != nil || coordinator.Status().Phase == dataflow.Finished {
			return err
		} else if after == nil {
			return coordinator.HandOver()
		}
		next = *after
	}
}

// absent returns one of the nodes that has no lease, or "".
func absent(nodes []string, leases map[string]int64) string {
	if i := slices.IndexFunc(nodes, func(node string) bool { return leases[node] == 0 }); i >= 0 {
		return nodes[i]
	}
	return ""
}

// attempt runs the pipeline by one map. It returns the next, or nil if the pipeline is to stop.
func (c *Controller) attempt(ctx context.Context, coordinator *dataflow.Coordinator, m rebalance.Map, stop <-chan struct{}) (next *rebalance.Map, err error) {
	ctx, end := context.WithCancelCause(ctx)
	var tasks sync.WaitGroup
	defer tasks.Wait()
	defer end(nil)
	leases, _ := c.Cluster.Leases()
	tasks.Go(func() { end(c.watch(ctx, m.Nodes, leases)) })
	// Hiring comes before the attempt's first commit, so a node that cannot be reached changes no map.
	workers, err := c.hire(ctx, coordinator.Attempt(), m.Nodes)
	if err != nil {
		return nil, err
	}
	c.Map = m
	c.Cluster.CommitWith(m)
	placement, begun, steered := c.place(coordinator.Splits()), coordinator.Begun(), make(chan struct{})
	tasks.Go(func() {
		defer close(steered)
		select {
		case <-begun: // A map stored before then would be replaced by that commit's.
			next = c.steer(ctx, coordinator, stop)
		case <-stop:
		case <-ctx.Done():
		}
	})
	err = coordinator.Run(ctx, steered, placement, workers)
	end(nil)
	<-steered
	return next, err
}

// watch returns when one of the nodes has lost its lease, since one that is paused would never hang up.
func (c *Controller) watch(ctx context.Context, nodes []string, leases map[string]int64) error {
	for {
		now, changed := c.Cluster.Leases()
		for _, node := range nodes {
			if now[node] == 0 || now[node] != leases[node] {
				return fault.Passing(fmt.Errorf("node %s is out of the cluster", node))
			}
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil
		}
	}
}

func (c *Controller) hire(ctx context.Context, attempt uint64, nodes []string) ([]io.ReadWriteCloser, error) {
	workers, errs := make([]io.ReadWriteCloser, len(nodes)), make([]error, len(nodes))
	var hiring sync.WaitGroup
	for i := range nodes {
		hiring.Go(func() { workers[i], errs[i] = c.Cluster.Hire(ctx, attempt, nodes, i) })
	}
	hiring.Wait()
	err := errors.Join(errs...)
	for i := 0; err != nil && i < len(workers); i++ {
		if errs[i] == nil {
			err = errors.Join(err, workers[i].Close())
		}
	}
	return workers, err
}

// place numbers the map's owners, and spreads the splits over its nodes.
func (c *Controller) place(splits []dataflow.SplitID) (p dataflow.Placement) {
	goal, weights, numbers := c.Cluster.Goal(c.Map), map[string]float64{}, map[string]int{}
	for _, n := range goal.Nodes {
		weights[n.Name] = n.Weight
	}
	nodes := make([]rebalance.Node, len(c.Map.Nodes))
	for i, name := range c.Map.Nodes {
		nodes[i], numbers[name] = rebalance.Node{Name: name, Weight: cmp.Or(weights[name], 1)}, i
	}
	for _, owner := range c.Map.Owners {
		p.Partitions = append(p.Partitions, numbers[owner])
	}
	owners := make([]string, len(splits))
	for i, split := range splits {
		owners[i] = c.splits[split]
	}
	c.splits = map[dataflow.SplitID]string{}
	for i, owner := range rebalance.Spread(owners, nodes, goal.Salt) {
		p.Splits, c.splits[splits[i]] = append(p.Splits, numbers[owner]), owner
	}
	return p
}

// steer takes the steps that need no barrier, and returns the first that does.
func (c *Controller) steer(ctx context.Context, coordinator *dataflow.Coordinator, stop <-chan struct{}) *rebalance.Map {
	var met rebalance.Goal // one that the map meets
	copying := len(c.Map.Copies()) > 0
	coordinator.Hold(math.MaxUint64)
	for stored := true; ; {
		_, changed := c.Cluster.Leases()
		var ready map[string]bool
		if copying {
			var behind uint64
			ready, behind = c.survey(ctx)
			coordinator.Hold(behind)
		}
		goal := c.Cluster.Goal(c.Map)
		if len(goal.Nodes) == 0 {
			return nil
		}
		pace := restingPace
		if !goal.Equal(met) {
			next := rebalance.Step(c.Map, goal, func(node string) bool { return ready[node] })
			if !next.SameWork(c.Map) {
				return &next
			}
			if met = goal; !stored || !next.Equal(c.Map) {
				c.Map, stored = next, c.Cluster.PutMap(ctx, next) == nil
				met, copying = rebalance.Goal{}, true
			}
			if slices.ContainsFunc(c.Map.Incoming, func(node string) bool { return node != "" }) {
				met, pace = rebalance.Goal{}, movingPace
			}
		}
		select {
		case <-time.After(wait.UntilBeat(pace)):
		case <-changed:
		case <-stop:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}

// survey returns the nodes whose incoming partitions are ready, and the epoch of the copy that is furthest behind.
func (c *Controller) survey(ctx context.Context) (ready map[string]bool, behind uint64) {
	ctx, cancel := context.WithTimeout(ctx, restingPace)
	defer cancel()
	incoming := map[string][]int{}
	for id, node := range c.Map.Incoming {
		incoming[node] = append(incoming[node], id)
	}
	ready, behind = map[string]bool{}, math.MaxUint64
	var mu sync.Mutex
	var asking sync.WaitGroup
	for node := range c.Map.Copies() {
		asking.Go(func() {
			// A node that does not answer is not ready, and holds nothing back.
			if progress, err := c.Cluster.Progress(ctx, node, incoming[node]); err == nil {
				mu.Lock()
				defer mu.Unlock()
				ready[node], behind = progress.Ready, min(behind, progress.Epoch)
			}
		})
	}
	asking.Wait()
	return ready, behind
}
