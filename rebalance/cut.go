package rebalance

import (
	"cmp"
	"slices"
)

// Split returns the map in which a partition is two, on the same nodes. The second goes on to
// a home, if that is not empty.
func (m Map) Split(id int, home string) Map {
	twice := func(of []string) []string { return slices.Insert(slices.Clone(of), id+1, of[id]) }
	m.Owners, m.Incoming, m.Homes = twice(m.Owners), twice(m.Incoming), twice(m.Homes)
	m.Followers = slices.Insert(slices.Clone(m.Followers), id+1, m.Followers[id])
	m.Homes[id+1] = cmp.Or(home, m.Homes[id])
	return m
}

// Merge returns the map in which a partition and the next are one, on the nodes of the one that stays.
func (m Map) Merge(id, stays int) Map {
	goes := 2*id + 1 - stays
	without := func(of []string) []string { return slices.Delete(slices.Clone(of), goes, goes+1) }
	m.Owners, m.Incoming, m.Homes = without(m.Owners), without(m.Incoming), without(m.Homes)
	m.Followers = slices.Delete(slices.Clone(m.Followers), goes, goes+1)
	return m
}

// Merges returns, in order, the partitions that should each be merged with the next: those
// that together are under a quarter of the size at which one is split, so that no merge is
// soon undone. fixed says whether a partition must go on beginning where it does.
func Merges(bytes []int64, splitBytes int64, fixed func(id int) bool) (firsts []int) {
	for id := 0; id+1 < len(bytes); id++ {
		if bytes[id]+bytes[id+1] < splitBytes/4 && !fixed(id+1) {
			firsts = append(firsts, id)
			id++
		}
	}
	return firsts
}

// Halves says which partitions to split, and who gets the second half of each, so that every
// node comes to have so many. The largest go first, and every other node keeps its count.
func Halves(m Map, nodes []Node, perNode int, bytes []int64) (homes map[int]string) {
	homes, wanted := map[int]string{}, perNode*len(nodes)-len(m.Owners)
	counts := map[string]int{}
	order := make([]int, len(m.Owners))
	for id, owner := range m.Owners {
		counts[owner]++
		order[id] = id
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(bytes[b], bytes[a]) })
	for _, id := range order[:min(max(wanted, 0), len(order))] {
		poorest := slices.MinFunc(nodes, func(a, b Node) int {
			return cmp.Compare(float64(counts[a.Name])/a.Weight, float64(counts[b.Name])/b.Weight)
		})
		homes[id] = poorest.Name
		counts[poorest.Name]++
	}
	return homes
}
