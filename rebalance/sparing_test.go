package rebalance_test

import (
	"maps"
	"testing"

	"github.com/weirstream/weir/rebalance"
)

func TestAFullNodeIsGivenNoMore(t *testing.T) {
	goalOf := func(names ...string) rebalance.Goal {
		g := rebalance.Goal{Even: true}
		for _, name := range names {
			g.Nodes = append(g.Nodes, rebalance.Node{Name: name, Weight: 1})
		}
		return g
	}
	now, _ := rebalance.Plan(rebalance.NewMap(12), goalOf("a", "b", "c"))
	for name, c := range map[string]struct {
		goal rebalance.Goal
		full string
		want map[string]int
	}{
		"it has joined":          {goalOf("a", "b", "c", "d"), "d", map[string]int{"a": 4, "b": 4, "c": 4}},
		"and another has died":   {goalOf("a", "b", "d"), "d", map[string]int{"a": 6, "b": 6}},
		"it keeps what it has":   {goalOf("a", "b"), "b", map[string]int{"a": 8, "b": 4}},
		"there is no other left": {goalOf("b"), "b", map[string]int{"b": 12}},
	} {
		next, _ := rebalance.Plan(now, c.goal.Sparing(now, func(node string) bool { return node == c.full }))
		counts := map[string]int{}
		for _, owner := range next.Owners {
			counts[owner]++
		}
		if !maps.Equal(counts, c.want) {
			t.Errorf("%s: the counts are %v, want %v", name, counts, c.want)
		}
	}
}
