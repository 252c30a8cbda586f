package rebalance

import (
	"cmp"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// none is the index of a node that is not in the goal.
const none = -1

// planner is a Plan under way. It knows nodes by their index in the goal.
type planner struct {
	Goal
	now   Map
	index map[string]int
	// owners has each partition's next, and room how many more each node should take.
	owners, room []int
}

// Plan returns the map to go to, and the moves that lead there. With Goal.Even, each
// node's count comes within one of its share, by the fewest moves that do so. With no
// nodes, nothing changes.
func Plan(now Map, g Goal) (Map, []Move) {
	if len(g.Nodes) == 0 {
		return now, nil
	}
	p := &planner{Goal: g, now: now, index: map[string]int{}, owners: slices.Repeat([]int{none}, len(now.Owners))}
	for i, n := range g.Nodes {
		p.index[n.Name] = i
	}
	p.shareOut()
	p.keep()
	p.deal()
	surplus := Evening
	if g.Even && g.Load != nil && p.unmoved() {
		p.relieve()
		surplus = Relieving
	}
	next, moves := p.result(surplus)
	p.follow(&next)
	return next, moves
}

// Spread is Plan for what has no state, such as splits. It returns their owners.
func Spread(owners []string, nodes []Node, salt string) []string {
	now := NewMap(len(owners))
	now.Owners = owners
	next, _ := Plan(now, Goal{Nodes: nodes, Salt: salt, Even: true})
	return next.Owners
}

func (p *planner) find(name string) int {
	if i, ok := p.index[name]; ok {
		return i
	}
	return none
}

// home returns the node that a partition may go back to now.
func (p *planner) home(id int) int {
	if !p.Return {
		return none
	}
	return p.find(p.now.Homes[id])
}

// shareOut gives each node room for its share, rounded down, and then the odd partitions
// to those that have them already.
func (p *planner) shareOut() {
	has, total := make([]int, len(p.Nodes)), 0.0
	for id, name := range p.now.Owners {
		if home, owner := p.home(id), p.find(name); home != none {
			has[home]++
		} else if owner != none {
			has[owner]++
		}
	}
	for _, n := range p.Nodes {
		total += n.Weight
	}
	type claim struct {
		node, held int
		fraction   float64
		lot        uint64
	}
	var claims []claim
	odd := len(p.owners)
	for i, n := range p.Nodes {
		const slack = 1e-6 // A whole share must not round down to the one below.
		whole, fraction := math.Modf(float64(len(p.owners))*n.Weight/total + slack)
		p.room, odd = append(p.room, int(whole)), odd-int(whole)
		if c := (claim{node: i, fraction: fraction, lot: xxhash.Sum64String(p.Salt + n.Name)}); fraction > 2*slack {
			c.held = min(max(has[i]-int(whole), 0), 1)
			claims = append(claims, c)
		}
	}
	slices.SortFunc(claims, func(a, b claim) int {
		return cmp.Or(cmp.Compare(b.held, a.held), cmp.Compare(b.fraction, a.fraction), cmp.Compare(a.lot, b.lot))
	})
	for _, c := range claims[:odd] {
		p.room[c.node]++
	}
}

// offer gives a partition that has no next owner to a node that has room, or must take it.
func (p *planner) offer(id, node int, must bool) {
	if p.owners[id] == none && node != none && (must || p.room[node] > 0) {
		p.owners[id] = node
		p.room[node]--
	}
}

// keep places the partitions that stay, or go home.
func (p *planner) keep() {
	// A node with too many gives up its guests first, since only they find their way back.
	for _, guests := range []bool{false, true} {
		for id, name := range p.now.Owners {
			if (p.now.Homes[id] != "") == guests && p.home(id) == none {
				p.offer(id, p.find(name), !p.Even)
			}
		}
	}
	for id := range p.owners {
		p.offer(id, p.home(id), !p.Even)
	}
	for id, name := range p.now.Owners {
		p.offer(id, p.find(name), false)
	}
}

// deal places the rest: with a node that has a copy if it can be, and otherwise in turn,
// which parts neighbours such as the files of one table.
func (p *planner) deal() {
	for _, must := range []bool{false, p.Urgent} {
		for id := range p.owners {
			for _, follower := range p.now.Followers[id] {
				p.offer(id, p.find(follower), must)
			}
			p.offer(id, p.find(p.now.Incoming[id]), must)
		}
	}
	var queue []int
	for node := range p.Nodes {
		queue = append(queue, node)
	}
	for id := range p.owners {
		for ; p.owners[id] == none; queue = queue[1:] {
			if p.offer(id, queue[0], false); p.room[queue[0]] > 0 {
				queue = append(queue, queue[0])
			}
		}
	}
}

func (p *planner) unmoved() bool {
	return slices.EqualFunc(p.owners, p.now.Owners, func(node int, name string) bool { return p.Nodes[node].Name == name })
}

// result returns the next map, but for its followers. surplus is the reason of the moves that have no other.
func (p *planner) result(surplus Reason) (next Map, moves []Move) {
	next = NewMap(len(p.owners))
	working := make([]bool, len(p.Nodes))
	for id, node := range p.owners {
		m := Move{Partition: id, From: p.now.Owners[id], To: p.Nodes[node].Name, Reason: surplus}
		next.Owners[id], working[node] = m.To, true
		if p.home(id) == none {
			next.Homes[id] = p.now.Homes[id]
		}
		switch {
		case m.From == "":
			m.Reason = Unowned
		case node == p.home(id):
			m.Reason = Returning
		case p.find(m.From) == none:
			if m.Reason = Displaced; p.find(next.Homes[id]) == none {
				next.Homes[id] = m.From
			}
		}
		if m.From != m.To {
			moves = append(moves, m)
		}
	}
	for node, n := range p.Nodes {
		if _, was := slices.BinarySearch(p.now.Nodes, n.Name); was || working[node] || p.Even || len(p.now.Nodes) == 0 {
			next.Nodes = append(next.Nodes, n.Name)
		}
	}
	return next, moves
}
