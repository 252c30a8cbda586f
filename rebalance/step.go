package rebalance

import "slices"

// Step returns the next map of a pipeline that is running. A move takes two steps. First
// its target becomes Incoming, which any later step may take back. Then, once ready says
// that all the targets have their copies, the owners change.
func Step(now Map, g Goal, ready func(node string) bool) Map {
	planned, moves := Plan(now, g)
	preparing := now
	preparing.Incoming = make([]string, len(now.Owners))
	for _, m := range moves {
		preparing.Incoming[m.Partition] = m.To
	}
	if len(moves) > 0 && (!slices.Equal(preparing.Incoming, now.Incoming) || slices.ContainsFunc(moves, func(m Move) bool { return !ready(m.To) })) {
		return preparing
	}
	return planned
}
