package rebalance_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/weirstream/weir/rebalance"
)

// peak returns the greatest load of equal nodes, against their share.
func peak(m rebalance.Map, load []float64) (most float64) {
	sums, total := map[string]float64{}, 0.0
	for id, owner := range m.Owners {
		sums[owner], total = sums[owner]+load[id], total+load[id]
		most = max(most, sums[owner])
	}
	return most / total * float64(len(m.Nodes))
}

// lopsided returns a load that is heavier on the first node, and has a few hot partitions.
func lopsided(r *rand.Rand, m rebalance.Map, hot int) (load []float64) {
	for id, owner := range m.Owners {
		if load = append(load, 1+r.Float64()); owner == m.Nodes[0] {
			load[id] *= 3
		}
	}
	for range hot {
		load[r.IntN(len(load))] *= 50
	}
	return load
}

func TestReliefLowersThePeakAndKeepsCountsEven(t *testing.T) {
	forSeeds(t, func(r *rand.Rand) error {
		g, hot := even(2+r.IntN(8)), r.IntN(4)
		m := placed(256, g)
		g.Load = lopsided(r, m, hot)
		next, moves := rebalance.Plan(m, g)
		before, after := peak(m, g.Load), peak(next, g.Load)
		if hot == 0 && after > 1.1 || len(moves) > 0 && (after > before-0.1 || moves[0].Reason != rebalance.Relieving) {
			return fmt.Errorf("%d moves take the peak from %.2f to %.2f", len(moves), before, after)
		}
		g.Load = nil
		if _, undone := rebalance.Plan(next, g); len(undone) > 0 {
			return fmt.Errorf("a plan without the load moves %v", undone)
		}
		return checkCounts(next, g)
	})
}

func TestNoiseDoesNotKeepPartitionsMoving(t *testing.T) {
	forSeeds(t, func(r *rand.Rand) error {
		g, skew, now := even(2+r.IntN(8)), rebalance.Skew{}, time.Unix(0, 0)
		m := placed(128, g)
		load, rows := lopsided(r, m, r.IntN(4)), make([]int64, 128)
		var rounds []int
		for round := range 60 {
			for id := range rows {
				rows[id] += int64(1000 * load[id] * (0.9 + 0.2*r.Float64()))
			}
			now = now.Add(10 * time.Second)
			g.Load = skew.Observe(now, m.Owners, g.Nodes, nil, rows)
			var moves []rebalance.Move
			if m, moves = rebalance.Plan(m, g); len(moves) > 0 {
				rounds = append(rounds, round)
			}
		}
		if len(rounds) > 3 {
			return fmt.Errorf("partitions moved in the rounds %v", rounds)
		}
		return nil
	})
}

func TestSkewMustLastAndMatter(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct {
		name string
		// Two nodes have these bytes and rows a second, but the same in the second lull.
		bytes, rows []int64
		lull        int
		want        int // the first second with a load. Bytes show at once, and rows after a spell.
	}{
		{"bytes", []int64{70 * mib, 30 * mib}, []int64{0, 0}, -1, 20},
		{"rows", []int64{0, 0}, []int64{700, 400}, -1, 30},
		{"a lull starts the wait again", []int64{70 * mib, 30 * mib}, []int64{0, 0}, 20, 50},
		{"slight", []int64{62 * mib, 38 * mib}, []int64{620, 380}, -1, -1},
		{"trivial", []int64{15 * mib, 0}, []int64{999, 0}, -1, -1},
	} {
		var skew rebalance.Skew
		loaded := make([]bool, 100)
		for second := range loaded {
			bytes, rows := c.bytes, []int64{c.rows[0] * int64(second), c.rows[1] * int64(second)}
			if second == c.lull {
				bytes = []int64{50 * mib, 50 * mib}
			}
			loaded[second] = skew.Observe(time.Unix(int64(second), 0), []string{"n0000", "n0001"}, even(2).Nodes, bytes, rows) != nil
		}
		if got := slices.Index(loaded, true); got != c.want {
			t.Errorf("%s: the first load is at second %d, want %d", c.name, got, c.want)
		}
	}
}
