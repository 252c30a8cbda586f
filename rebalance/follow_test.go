package rebalance_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/weirstream/weir/rebalance"
)

func TestFollowersAreAwayFromTheOwnerAndItsZone(t *testing.T) {
	forSeeds(t, func(r *rand.Rand) error {
		g, zoneOf, inZone := anyGoal(r), map[string]string{}, map[string]int{}
		for _, n := range g.Nodes {
			zoneOf[n.Name] = n.Zone
			inZone[n.Zone]++
		}
		m, _ := rebalance.Plan(anyMap(r), g)
		for id, followers := range m.Followers {
			owner, want := m.Owners[id], min(g.Followers, len(g.Nodes)-1)
			away := slices.DeleteFunc(slices.Clone(followers), func(name string) bool { return zoneOf[name] == zoneOf[owner] })
			if len(followers) != want || len(tally(followers)) != want || slices.Contains(followers, owner) || len(away) != min(want, len(g.Nodes)-inZone[zoneOf[owner]]) {
				return fmt.Errorf("with %+v, %s is followed by %v", g, owner, followers)
			}
		}
		return nil
	})
}

func TestFollowersAreEvenlySpread(t *testing.T) {
	forSeeds(t, func(r *rand.Rand) error {
		g := even(3 + r.IntN(10))
		g.Followers = 1 + r.IntN(2)
		m := placed(256, g)
		for range r.IntN(3) {
			m, _ = rebalance.Plan(placed(256, without(g, r.IntN(len(g.Nodes)))), g)
		}
		// Each owner's part may be rounded either way.
		counts, mean := tally(slices.Concat(m.Followers...)), 256*g.Followers/len(g.Nodes)
		for _, n := range g.Nodes {
			if off := counts[n.Name] - mean; max(off, -off) > len(g.Nodes) {
				return fmt.Errorf("the nodes follow %v", counts)
			}
		}
		return nil
	})
}

func TestAnUrgentPlanPromotesFollowers(t *testing.T) {
	forSeeds(t, func(r *rand.Rand) error {
		g := anyGoal(r)
		g.Followers = 1 + r.IntN(3)
		m := placed(1+r.IntN(300), g)
		g = without(g, r.IntN(len(g.Nodes)))
		g.Urgent, g.Even = true, r.IntN(2) == 0
		_, moves := rebalance.Plan(m, g)
		for _, move := range moves {
			if !slices.Contains(m.Followers[move.Partition], move.To) {
				return fmt.Errorf("%+v passes over %v", move, m.Followers[move.Partition])
			}
		}
		return nil
	})
}

func TestOwnersThatHaveFollowersKeepCopiesToo(t *testing.T) {
	m := rebalance.Map{Owners: []string{"a", "a", "b"}, Followers: [][]string{{"b"}, nil, {"c"}}, Incoming: []string{"b", "c", ""}}
	if got, want := m.Copies(), (map[string][]int{"a": {0}, "b": {0, 2}, "c": {1, 2}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
