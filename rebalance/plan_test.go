package rebalance_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weirstream/weir/rebalance"
)

// forSeeds checks a property with many seeds, and stops at the first that breaks it.
func forSeeds(t *testing.T, property func(r *rand.Rand) error) {
	t.Helper()
	for seed := range uint64(200) {
		if err := property(rand.New(rand.NewPCG(seed, 0))); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

// even returns the goal of so many equal nodes.
func even(count int) rebalance.Goal {
	g := rebalance.Goal{Even: true, Return: true}
	for i := range count {
		g.Nodes = append(g.Nodes, rebalance.Node{Name: fmt.Sprintf("n%04d", i), Weight: 1})
	}
	return g
}

func without(g rebalance.Goal, node int) rebalance.Goal {
	g.Nodes = slices.Delete(slices.Clone(g.Nodes), node, node+1)
	return g
}

// anyGoal has some of twelve nodes, with any weights and zones.
func anyGoal(r *rand.Rand) rebalance.Goal {
	g, zones, weights := even(12), 1+r.IntN(4), 1+r.IntN(5)
	for range r.IntN(12) {
		g = without(g, r.IntN(len(g.Nodes)))
	}
	for i := range g.Nodes {
		g.Nodes[i].Weight, g.Nodes[i].Zone = float64(1+r.IntN(weights))/3, fmt.Sprint(r.IntN(zones))
	}
	g.Salt, g.Followers = fmt.Sprint(r.Int()), r.IntN(4)
	return g
}

// anyMap has been through a few goals, and may be uneven, empty or in mid-move.
func anyMap(r *rand.Rand) rebalance.Map {
	m := rebalance.NewMap(1 + r.IntN(300))
	for range r.IntN(4) {
		g := anyGoal(r)
		g.Even, g.Urgent = r.IntN(2) == 0, r.IntN(2) == 0
		m, _ = rebalance.Plan(m, g)
		m = rebalance.Step(m, anyGoal(r), noneReady)
	}
	return m
}

func placed(partitions int, g rebalance.Goal) rebalance.Map {
	m, _ := rebalance.Plan(rebalance.NewMap(partitions), g)
	return m
}

func tally(names []string) map[string]int {
	counts := map[string]int{}
	for _, name := range names {
		counts[name]++
	}
	return counts
}

// bounds returns a node's share of the partitions, rounded down and up.
func bounds(g rebalance.Goal, n rebalance.Node, partitions int) (least, most int) {
	var total float64
	for _, other := range g.Nodes {
		total += other.Weight
	}
	share := float64(partitions) * n.Weight / total
	return int(math.Floor(share + 1e-9)), int(math.Ceil(share - 1e-9))
}

func checkCounts(m rebalance.Map, g rebalance.Goal) error {
	counts := tally(m.Owners)
	for _, n := range g.Nodes {
		if least, most := bounds(g, n, len(m.Owners)); counts[n.Name] < least || counts[n.Name] > most {
			return fmt.Errorf("%s has %d partitions, want %d to %d", n.Name, counts[n.Name], least, most)
		}
	}
	return nil
}

func TestCountsComeWithinOneOfTheShares(t *testing.T) {
	forSeeds(t, func(r *rand.Rand) error {
		g := anyGoal(r)
		m, _ := rebalance.Plan(anyMap(r), g)
		return checkCounts(m, g)
	})
}

// Every move takes one partition from a node and gives one to another, so there are at
// least as many as must be given up, and as must be taken.
func TestNoFewerMovesWouldDo(t *testing.T) {
	forSeeds(t, func(r *rand.Rand) error {
		m, g := anyMap(r), anyGoal(r)
		g.Return = false
		counts, surplus, lack := tally(m.Owners), len(m.Owners), 0
		for _, n := range g.Nodes {
			least, most := bounds(g, n, len(m.Owners))
			surplus, lack = surplus-min(counts[n.Name], most), lack+max(least-counts[n.Name], 0)
		}
		next, moves := rebalance.Plan(m, g)
		if len(moves) != max(surplus, lack) {
			return fmt.Errorf("%d moves, where %d would do", len(moves), max(surplus, lack))
		}
		for _, move := range moves {
			m.Owners[move.Partition] = move.To
		}
		if !slices.Equal(m.Owners, next.Owners) {
			return fmt.Errorf("the moves %v do not lead to the map", moves)
		}
		return nil
	})
}

func TestAFourthNodeTakesAQuarterAllToItself(t *testing.T) {
	_, moves := rebalance.Plan(placed(256, even(3)), even(4))
	if len(moves) != 64 || slices.ContainsFunc(moves, func(m rebalance.Move) bool { return m.To != "n0003" || m.Reason != rebalance.Evening }) {
		t.Errorf("the moves are %v", moves)
	}
}

func TestADrainMovesOnlyThatNodes(t *testing.T) {
	forSeeds(t, func(r *rand.Rand) error {
		g := even(2 + r.IntN(10))
		g.Followers = r.IntN(3)
		m, drained := placed(1+r.IntN(300), g), r.IntN(len(g.Nodes))
		_, moves := rebalance.Plan(m, without(g, drained))
		if len(moves) != tally(m.Owners)[g.Nodes[drained].Name] || slices.ContainsFunc(moves, func(m rebalance.Move) bool { return m.Reason != rebalance.Displaced }) {
			return fmt.Errorf("draining node %d takes %v", drained, moves)
		}
		return nil
	})
}

func TestAPlanNamesOnlyTheGoalsNodesAndIsFinal(t *testing.T) {
	forSeeds(t, func(r *rand.Rand) error {
		g := anyGoal(r)
		g.Even, g.Urgent = r.IntN(2) == 0, r.IntN(4) == 0
		g.Return = g.Even || r.IntN(2) == 0
		m, _ := rebalance.Plan(anyMap(r), g)
		for _, name := range slices.Concat(m.Nodes, m.Owners, slices.Concat(m.Followers...)) {
			if !slices.ContainsFunc(g.Nodes, func(n rebalance.Node) bool { return n.Name == name }) {
				return fmt.Errorf("the map has %q", name)
			}
		}
		if i := slices.IndexFunc(m.Owners, func(name string) bool { return !slices.Contains(m.Nodes, name) }); i >= 0 {
			return fmt.Errorf("the owner %s is not among %v", m.Owners[i], m.Nodes)
		}
		// An urgent plan leaves balance to the next.
		if again, moves := rebalance.Plan(m, g); !g.Urgent && (len(moves) > 0 || !again.Equal(m)) {
			return fmt.Errorf("a second plan changes the map, with the moves %v", moves)
		}
		return nil
	})
}

func TestWithoutEvenAJoinMovesNothing(t *testing.T) {
	m, g := placed(256, even(3)), even(4)
	g.Even = false
	if next, moves := rebalance.Plan(m, g); len(moves) > 0 || !next.Equal(m) {
		t.Errorf("the map has the nodes %v, after the moves %v", next.Nodes, moves)
	}
}

func TestARollingRestartEndsWithTheOwnersThatItBeganWith(t *testing.T) {
	forSeeds(t, func(r *rand.Rand) error {
		g := anyGoal(r)
		first := placed(1+r.IntN(300), g)
		m := first
		g.Even = r.IntN(2) == 0
		for _, node := range r.Perm(len(g.Nodes)) {
			down := without(g, node)
			down.Urgent = r.IntN(2) == 0
			m, _ = rebalance.Plan(m, down)
			m, _ = rebalance.Plan(m, without(g, node))
			m, _ = rebalance.Plan(m, g)
		}
		if !slices.Equal(m.Owners, first.Owners) || !slices.Equal(m.Homes, first.Homes) {
			return fmt.Errorf("with %+v, the owners went from %v to %v, and the homes are %q", g, first.Owners, m.Owners, m.Homes)
		}
		return nil
	})
}

func TestSpreadMovesOnlyTheSplitsThatItMust(t *testing.T) {
	got := rebalance.Spread([]string{"n0001", "gone", "n0001", "n0001", "", "n0000"}, even(3).Nodes, "")
	if counts := tally(got); got[0] != "n0001" || got[2] != "n0001" || got[5] != "n0000" || counts["n0000"] != 2 || counts["n0002"] != 2 {
		t.Errorf("the owners are %v", got)
	}
}

func BenchmarkPlan(b *testing.B) {
	const nodes, partitions = 1000, 100_000
	plain, zoned, loaded := even(nodes), even(nodes), even(nodes)
	for i := range zoned.Nodes {
		zoned.Nodes[i].Zone, zoned.Followers = fmt.Sprint(i%3), 2
	}
	steady := placed(partitions, plain)
	for id, owner := range steady.Owners {
		if loaded.Load = append(loaded.Load, 1+float64(id%97)/97); owner < "n0500" {
			loaded.Load[id] *= 10
		}
	}
	for _, c := range []struct {
		name string
		from rebalance.Map
		goal rebalance.Goal
	}{
		{"from nothing", rebalance.NewMap(partitions), plain},
		{"join", placed(partitions, without(plain, 0)), plain},
		{"drain", steady, without(plain, 0)},
		{"followers from nothing", rebalance.NewMap(partitions), zoned},
		{"followers join", placed(partitions, without(zoned, 0)), zoned},
		{"load", steady, loaded},
	} {
		b.Run(c.name, func(b *testing.B) {
			var moves []rebalance.Move
			for b.Loop() {
				_, moves = rebalance.Plan(c.from, c.goal)
			}
			b.ReportMetric(float64(len(moves)), "moves")
		})
	}
}
