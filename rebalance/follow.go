package rebalance

import "slices"

// follow gives each partition of the next map its followers. One owner's partitions have
// theirs all over the other nodes, so that its failure burdens those evenly.
func (p *planner) follow(next *Map) {
	want := min(p.Followers, len(p.Nodes)-1)
	if want == 0 {
		return
	}
	f := following{planner: p, away: map[string][]int{}, pairs: map[[2]int]int{}, turns: make([]int, len(p.Nodes))}
	owned := make([]int, len(p.Nodes))
	for _, owner := range p.owners {
		owned[owner]++
	}
	// Followers that are merely uneven stay, unless partitions are moving for balance anyway.
	reshare := p.Even && !next.SameWork(p.now)
	chosen := make([][]int, len(p.owners))
	for id, owner := range p.owners {
		away := len(f.awayFrom(owner))
		choices := away
		if away < want {
			choices = len(p.Nodes) - 1
		}
		// An owner that has had followers has a copy too.
		for _, name := range append(slices.Clip(p.now.Followers[id]), p.now.Owners[id]) {
			node := p.find(name)
			if node != none && len(chosen[id]) < want && (!reshare || f.pairs[[2]int{owner, node}]*choices < owned[owner]*want) && f.suits(node, owner, chosen[id], want-away) {
				chosen[id] = f.add(chosen[id], owner, node)
			}
		}
	}
	for id, owner := range p.owners {
		for len(chosen[id]) < want {
			chosen[id] = f.add(chosen[id], owner, f.pick(owner, chosen[id], want-len(f.awayFrom(owner)), owned[owner]*want))
		}
		slices.Sort(chosen[id])
		for _, node := range chosen[id] {
			next.Followers[id] = append(next.Followers[id], p.Nodes[node].Name)
		}
	}
}

type following struct {
	*planner
	// away has the nodes outside each zone, and pairs how many of an owner's partitions a node follows.
	away  map[string][]int
	pairs map[[2]int]int
	turns []int
}

func (f *following) awayFrom(owner int) []int {
	zone := f.Nodes[owner].Zone
	away, known := f.away[zone]
	if !known {
		for node, n := range f.Nodes {
			if n.Zone != zone {
				away = append(away, node)
			}
		}
		f.away[zone] = away
	}
	return away
}

// suits reports whether a node may join a partition's followers, of which up to near may be in the owner's zone.
func (f *following) suits(node, owner int, chosen []int, near int) bool {
	zone := f.Nodes[owner].Zone
	for _, other := range chosen {
		if f.Nodes[other].Zone == zone {
			near--
		}
	}
	return node != owner && !slices.Contains(chosen, node) && (near > 0 || f.Nodes[node].Zone != zone)
}

func (f *following) add(chosen []int, owner, node int) []int {
	f.pairs[[2]int{owner, node}]++
	return append(chosen, node)
}

// pick returns the next node in the owner's turn that suits and, if any has, has less than
// its part of all the owner's copies.
func (f *following) pick(owner int, chosen []int, near, copies int) (node int) {
	away, count, choices := f.awayFrom(owner), len(f.Nodes), len(f.Nodes)-1
	if near <= 0 {
		count, choices = len(away), len(away)
	}
	for tries := 0; ; tries++ {
		f.turns[owner]++
		// Owners begin their turns far apart, or all would choose the same few.
		if node = (f.turns[owner] + owner*count/len(f.Nodes)) % count; near <= 0 {
			node = away[node]
		}
		if f.suits(node, owner, chosen, near) && (tries >= count || f.pairs[[2]int{owner, node}]*choices < copies) {
			return node
		}
	}
}
