package rebalance

import "slices"

// follow gives each partition of the next map its followers. One owner's partitions have
// theirs all over the other nodes, so that its failure burdens those evenly.
func (p *planner) follow(next *Map) {
	want := min(p.Followers, len(p.Nodes)-1)
	if want == 0 {
		return
	}
	f := following{planner: p, away: map[string][]int{}, pairs: map[[2]int]int{}, parts: make([]part, len(p.Nodes))}
	owned := make([]int, len(p.Nodes))
	for _, owner := range p.owners {
		owned[owner]++
	}
	for owner := range p.Nodes {
		away := len(f.awayFrom(owner))
		choices := away
		if away < want {
			choices = len(p.Nodes) - 1
		}
		f.parts[owner] = part{near: want - away, each: owned[owner] * want / choices, odd: owned[owner] * want % choices}
	}
	// Followers that are merely uneven stay, unless partitions are moving for balance anyway.
	reshare := p.Even && !next.SameWork(p.now)
	chosen := make([][]int, len(p.owners))
	// Each round keeps one follower of each partition. That spreads the gaps, of which a new
	// node can fill only one in a partition.
	for round := range want {
		for id, owner := range p.owners {
			// An owner that has had followers has a copy too.
			for _, name := range append(slices.Clip(p.now.Followers[id]), p.now.Owners[id]) {
				node := p.find(name)
				if node != none && len(chosen[id]) <= round && f.suits(node, owner, chosen[id]) && (!reshare || f.hasRoom(node, owner)) {
					chosen[id] = f.add(chosen[id], owner, node)
				}
			}
		}
	}
	for id, owner := range p.owners {
		for len(chosen[id]) < want {
			chosen[id] = f.add(chosen[id], owner, f.pick(owner, chosen[id]))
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
	parts []part
}

// part is how one owner's copies are shared out.
type part struct {
	// near is how many of a partition's may be in the owner's zone.
	near int
	// A node should have each of them, and odd more nodes one over that.
	each, odd int
	turn      int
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

// suits reports whether a node may join a partition's followers.
func (f *following) suits(node, owner int, chosen []int) bool {
	zone, near := f.Nodes[owner].Zone, f.parts[owner].near
	for _, other := range chosen {
		if f.Nodes[other].Zone == zone {
			near--
		}
	}
	return node != owner && !slices.Contains(chosen, node) && (near > 0 || f.Nodes[node].Zone != zone)
}

// hasRoom reports whether a node has less than its part of an owner's copies.
func (f *following) hasRoom(node, owner int) bool {
	has, part := f.pairs[[2]int{owner, node}], f.parts[owner]
	return has < part.each || has == part.each && part.odd > 0
}

func (f *following) add(chosen []int, owner, node int) []int {
	if f.pairs[[2]int{owner, node}]++; f.pairs[[2]int{owner, node}] > f.parts[owner].each {
		f.parts[owner].odd--
	}
	return append(chosen, node)
}

// pick returns the next node in the owner's turn that suits and, if any has, has room.
func (f *following) pick(owner int, chosen []int) (node int) {
	away, count, part := f.awayFrom(owner), len(f.Nodes), &f.parts[owner]
	if part.near <= 0 {
		count = len(away)
	}
	for tries := 0; ; tries++ {
		part.turn++
		// Owners begin their turns far apart, or all would choose the same few.
		if node = (part.turn + owner*count/len(f.Nodes)) % count; part.near <= 0 {
			node = away[node]
		}
		if f.suits(node, owner, chosen) && (tries >= count || f.hasRoom(node, owner)) {
			return node
		}
	}
}
