package rebalance

import (
	"cmp"
	"slices"
	"sort"
	"time"
)

// A node's load is measured against its share. The gaps between these are the hysteresis.
const (
	// skewed is the load at which a node needs relief, and relieved that at which it has had enough.
	skewed, relieved = 1.25, 1.1
	// worthwhile is the least relief that is worth any move.
	worthwhile = 0.1
	// Skew must show in each of so many spells in a row.
	spell, spells = 10 * time.Second, 3
	// Less than this, in a whole pipeline, burdens no node.
	trivialBytes, trivialRowsASecond = 16 << 20, 1000
)

// Skew watches a pipeline's load for an unevenness that lasts. The zero Skew is ready.
type Skew struct {
	began  time.Time
	rows   []int64
	streak int
	load   []float64
}

// Observe takes each partition's bytes, and its rows so far, and returns the Load for a Goal.
func (s *Skew) Observe(now time.Time, owners []string, nodes []Node, bytes, rows []int64) []float64 {
	elapsed := now.Sub(s.began)
	if elapsed < spell {
		return s.load
	}
	load := make([]float64, len(owners))
	addShares(load, bytes, trivialBytes)
	if len(rows) == len(s.rows) {
		recent := make([]int64, len(rows))
		for id := range rows {
			recent[id] = max(rows[id]-s.rows[id], 0)
		}
		addShares(load, recent, trivialRowsASecond*elapsed.Seconds())
	}
	s.began, s.rows, s.load = now, slices.Clone(rows), nil
	if s.streak++; len(nodes) == 0 || slices.Max(burdens(load, owners, nodes)) < skewed {
		s.streak = 0
	} else if s.streak >= spells {
		s.load = load
	}
	return s.load
}

func addShares(load []float64, amounts []int64, trivial float64) {
	var total float64
	for _, amount := range amounts {
		total += float64(amount)
	}
	for id := 0; total >= trivial && id < min(len(load), len(amounts)); id++ {
		load[id] += float64(amounts[id]) / total
	}
}

// burdens returns each node's load against its share.
func burdens(load []float64, owners []string, nodes []Node) []float64 {
	sums, unit := map[string]float64{}, perWeight(load, nodes)
	for id, owner := range owners {
		sums[owner] += load[id]
	}
	burdens := make([]float64, len(nodes))
	for i := 0; unit > 0 && i < len(nodes); i++ {
		burdens[i] = sums[nodes[i].Name] / (unit * nodes[i].Weight)
	}
	return burdens
}

func perWeight(load []float64, nodes []Node) float64 {
	var total, weight float64
	for _, l := range load {
		total += l
	}
	for _, n := range nodes {
		weight += n.Weight
	}
	return total / weight
}

// relieve trades heavy partitions of the most burdened node for light ones of the least.
// Trades leave the counts even, so that no later plan undoes them.
func (p *planner) relieve() {
	burden, unit := burdens(p.Load, p.now.Owners, p.Nodes), perWeight(p.Load, p.Nodes)
	before, owners := slices.Max(burden), slices.Clone(p.owners)
	untraded := make([][]int, len(p.Nodes)) // lightest first
	for id, node := range owners {
		untraded[node] = append(untraded[node], id)
	}
	for _, ids := range untraded {
		slices.SortStableFunc(ids, func(a, b int) int { return cmp.Compare(p.Load[a], p.Load[b]) })
	}
	for {
		hot, cold := 0, none
		for node := range burden {
			if burden[node] > burden[hot] {
				hot = node
			}
			if len(untraded[node]) > 0 && (cold == none || burden[node] < burden[cold]) {
				cold = node
			}
		}
		if cold == none || burden[hot] <= relieved {
			break
		}
		// The best trade is the largest that leaves the cold node no hotter than the hot.
		hotShare, coldShare, light := unit*p.Nodes[hot].Weight, unit*p.Nodes[cold].Weight, untraded[cold][0]
		most := p.Load[light] + (burden[hot]-burden[cold])/(1/hotShare+1/coldShare)
		at := sort.Search(len(untraded[hot]), func(i int) bool { return p.Load[untraded[hot][i]] > most }) - 1
		if at < 0 || p.Load[untraded[hot][at]] <= p.Load[light] {
			break
		}
		heavy := untraded[hot][at]
		owners[heavy], owners[light] = cold, hot
		untraded[hot], untraded[cold] = slices.Delete(untraded[hot], at, at+1), untraded[cold][1:]
		burden[hot] -= (p.Load[heavy] - p.Load[light]) / hotShare
		burden[cold] += (p.Load[heavy] - p.Load[light]) / coldShare
	}
	if slices.Max(burden) <= before-worthwhile {
		p.owners = owners
	}
}
