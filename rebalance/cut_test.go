package rebalance_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/weirstream/weir/rebalance"
)

func TestAJoiningNodeTakesHalfOfEachThatItSplits(t *testing.T) {
	m := rebalance.NewMap(4)
	m.Nodes, m.Owners = []string{"a", "b"}, []string{"a", "a", "b", "b"}
	goal := rebalance.Goal{Nodes: []rebalance.Node{{Name: "a", Weight: 1}, {Name: "b", Weight: 1}, {Name: "c", Weight: 1}}, Return: true, Even: true}
	homes := rebalance.Halves(m, goal.Nodes, 2, []int64{9, 1, 2, 8})
	if !maps.Equal(homes, map[int]string{0: "c", 3: "c"}) {
		t.Fatalf("the halves are %v", homes)
	}
	m, _ = rebalance.Plan(m.Split(3, "c").Split(0, "c"), goal)
	if want := []string{"a", "c", "a", "b", "b", "c"}; !slices.Equal(m.Owners, want) {
		t.Errorf("the owners are %v, want %v", m.Owners, want)
	}
	if again := rebalance.Halves(m, goal.Nodes, 2, make([]int64, 6)); len(again) > 0 {
		t.Errorf("it splits %v again", again)
	}
}

func TestOnlySmallNeighboursMerge(t *testing.T) {
	got := rebalance.Merges([]int64{1, 2, 3, 24, 0, 0, 0}, 100, func(id int) bool { return id == 6 })
	if !slices.Equal(got, []int{0, 3}) {
		t.Errorf("got %v", got)
	}
	m := rebalance.NewMap(3)
	m.Owners = []string{"a", "b", "c"}
	if left, right := m.Merge(1, 1).Owners, m.Merge(1, 2).Owners; !slices.Equal(left, []string{"a", "b"}) || !slices.Equal(right, []string{"a", "c"}) {
		t.Errorf("the owners are %v and %v", left, right)
	}
}
