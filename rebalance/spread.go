// Package rebalance decides which node should own what. It is pure: the leader carries
// its decisions out.
package rebalance

import (
	"cmp"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// Spread returns an owner for each of some partitions, given their owners now, of which
// any may be missing from nodes. Counts come out even to within one, by the fewest
// moves. Where nodes tie, salt decides, so that small pipelines do not all meet on one.
func Spread(owners, nodes []string, salt string) []string {
	counts := map[string]int{}
	for _, owner := range owners {
		counts[owner]++
	}
	// The nodes that have most already keep the odd ones over.
	nodes = slices.SortedFunc(slices.Values(nodes), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(xxhash.Sum64String(salt+a), xxhash.Sum64String(salt+b)))
	})
	room := map[string]int{}
	for i, node := range nodes {
		room[node] = (len(owners) + len(nodes) - 1 - i) / len(nodes)
	}
	next := make([]string, len(owners))
	for id, owner := range owners {
		if room[owner] > 0 {
			next[id] = owner
			room[owner]--
		}
	}
	// Dealing in turn parts neighbours, such as the files of one table.
	turn := 0
	for id := range next {
		for ; next[id] == ""; turn++ {
			if node := nodes[turn%len(nodes)]; room[node] > 0 {
				next[id] = node
				room[node]--
			}
		}
	}
	return next
}
