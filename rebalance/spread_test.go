package rebalance_test

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weirstream/weir/rebalance"
)

func count(owners []string, node string) int {
	return len(slices.DeleteFunc(slices.Clone(owners), func(owner string) bool { return owner != node }))
}

// fewestMoves tries every choice of the nodes that have one over.
func fewestMoves(owners, nodes []string) int {
	fewest := len(owners)
	for over := range uint(1 << len(nodes)) {
		if bits.OnesCount(over) == len(owners)%len(nodes) {
			moves := len(owners)
			for i, node := range nodes {
				moves -= min(count(owners, node), len(owners)/len(nodes)+int(over>>i&1))
			}
			fewest = min(fewest, moves)
		}
	}
	return fewest
}

func TestSpreadIsEvenByTheFewestMoves(t *testing.T) {
	for seed := range uint64(2000) {
		random, names := rand.New(rand.NewPCG(seed, 0)), []string{"", "a", "b", "c", "d", "e", "f", "g"}
		owners := make([]string, random.IntN(40))
		for id := range owners {
			owners[id] = names[random.IntN(1+random.IntN(len(names)))]
		}
		var nodes []string
		for _, i := range random.Perm(7)[:1+random.IntN(7)] {
			nodes = append(nodes, names[1+i])
		}
		next, moves := rebalance.Spread(owners, nodes, "salt"), 0
		for id, owner := range next {
			if owner != owners[id] {
				moves++
			}
		}
		var sizes []int
		for _, node := range nodes {
			sizes = append(sizes, count(next, node))
		}
		switch about := fmt.Sprintf("seed %d: %q over %q gives %q", seed, owners, nodes, next); {
		case len(next) != len(owners) || slices.ContainsFunc(next, func(owner string) bool { return !slices.Contains(nodes, owner) }):
			t.Fatalf("%s, which leaves a partition without a node", about)
		case slices.Max(sizes)-slices.Min(sizes) > 1:
			t.Fatalf("%s, which is uneven", about)
		case moves != fewestMoves(owners, nodes):
			t.Fatalf("%s, in %d moves where %d would do", about, moves, fewestMoves(owners, nodes))
		case !slices.Equal(next, rebalance.Spread(owners, slices.Sorted(slices.Values(nodes)), "salt")):
			t.Fatalf("%s, which depends on the order of the nodes", about)
		case !slices.Equal(next, rebalance.Spread(next, nodes, "another")):
			t.Fatalf("%s, which does not stay as it is", about)
		}
	}
}

func TestSmallPipelinesDoNotMeetOnOneNode(t *testing.T) {
	nodes := []string{"a", "b", "c"}
	var owners []string
	for i := range 300 {
		owners = append(owners, rebalance.Spread([]string{""}, nodes, fmt.Sprint(i))...)
	}
	for _, node := range nodes {
		if n := count(owners, node); n < 70 {
			t.Errorf("%s has %d of 300", node, n)
		}
	}
}
