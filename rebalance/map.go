// Package rebalance decides which node should own and follow what, and when. It is pure:
// it has no clock and does no I/O. Package controller carries its decisions out.
package rebalance

import "slices"

// Map is where a pipeline's or a log's partitions are. All but Nodes have an entry for
// each partition, in which "" is no node.
type Map struct {
	// Nodes are those that take part, by name. They share the splits.
	Nodes  []string
	Owners []string
	// Followers keep warm copies. Incoming is the node that is making one in order to take over.
	Followers [][]string
	Incoming  []string
	// Homes has the node that a partition had to leave, and goes back to if that returns.
	Homes []string
}

// NewMap returns the map of partitions that have no owner yet.
func NewMap(count int) Map {
	return Map{Owners: make([]string, count), Followers: make([][]string, count), Incoming: make([]string, count), Homes: make([]string, count)}
}

// Equal reports whether two maps say the same.
func (m Map) Equal(o Map) bool {
	return m.SameWork(o) && slices.EqualFunc(m.Followers, o.Followers, slices.Equal) && slices.Equal(m.Incoming, o.Incoming) && slices.Equal(m.Homes, o.Homes)
}

// SameWork reports whether a pipeline can go from one map to the other with no barrier.
func (m Map) SameWork(o Map) bool {
	return slices.Equal(m.Nodes, o.Nodes) && slices.Equal(m.Owners, o.Owners)
}

// Copies returns the partitions of which each node should have a warm copy. After a
// failure every owner goes back to the last commit, so where there are followers an
// owner keeps such a copy too.
func (m Map) Copies() map[string][]int {
	copies := map[string][]int{}
	for id, followers := range m.Followers {
		for _, node := range followers {
			copies[node] = append(copies[node], id)
		}
		if len(followers) > 0 {
			copies[m.Owners[id]] = append(copies[m.Owners[id]], id)
		}
		if node := m.Incoming[id]; node != "" && !slices.Contains(followers, node) {
			copies[node] = append(copies[node], id)
		}
	}
	return copies
}

// Node is one that may be given work.
type Node struct {
	Name, Zone string
	// Weight is its size against the others'.
	Weight float64
}

// Goal is what a plan works towards.
type Goal struct {
	// Nodes are those that may run the pipeline, by name. Partitions always leave any other.
	Nodes []Node
	// Salt breaks ties, so that small pipelines do not all meet on one node.
	Salt string
	// Followers is how many each partition should have.
	Followers int
	// Return lets partitions go back to their homes, and Even lets them move for balance.
	Return, Even bool
	// Urgent says that the pipeline is down, so that a warm copy counts for more than balance.
	Urgent bool
	// Load has each partition's, if a Skew has found that to be uneven for long.
	Load []float64
}

// Equal reports whether two goals are the same, and so give the same plan for a map.
func (g Goal) Equal(o Goal) bool {
	return slices.Equal(g.Nodes, o.Nodes) && slices.Equal(g.Load, o.Load) && g.Salt == o.Salt && g.Followers == o.Followers &&
		g.Return == o.Return && g.Even == o.Even && g.Urgent == o.Urgent
}

// Sparing returns the goal in which some nodes, which have no room, are to have no more
// partitions than they have now. It spares none if that would leave no other.
func (g Goal) Sparing(now Map, full func(node string) bool) Goal {
	held, rest, weight := map[string]float64{}, float64(len(now.Owners)), 0.0
	for _, owner := range now.Owners {
		held[owner]++
	}
	for _, n := range g.Nodes {
		if full(n.Name) {
			rest -= held[n.Name]
		} else {
			weight += n.Weight
		}
	}
	if weight == 0 || rest == 0 {
		return g
	}
	nodes := g.Nodes
	g.Nodes, g.Load = nil, nil
	for _, n := range nodes {
		if full(n.Name) {
			n.Weight = min(n.Weight, held[n.Name]*weight/rest)
		}
		if n.Weight > 0 {
			g.Nodes = append(g.Nodes, n)
		}
	}
	return g
}

// Move is a change of a partition's owner.
type Move struct {
	Partition int
	From, To  string
	Reason    Reason
}

// Reason is why a partition moves.
type Reason string

// The reasons.
const (
	Unowned   Reason = "it has no owner"
	Displaced Reason = "its node cannot keep it"
	Returning Reason = "its node is back"
	Evening   Reason = "to even out counts"
	Relieving Reason = "to even out load"
)
