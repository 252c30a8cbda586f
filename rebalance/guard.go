package rebalance

import (
	"maps"
	"time"
)

// Calm is for how long the members must stay the same to count as stable. It is also the
// time within which failures count as one.
const Calm = 10 * time.Second

// Guard holds balancing back after a mass failure, when more moves would only add to the
// load of the nodes that are left. The zero Guard is ready.
type Guard struct {
	members  map[string]Member
	vanished map[string]time.Time
	until    time.Time
}

// Member is a node for as long as one lease lasts.
type Member struct {
	Lease int64
	// Leaving says that it has announced its end, which is then no failure.
	Leaving bool
}

// Observe takes the cluster's members, by name, and reports whether balancing must wait.
func (g *Guard) Observe(now time.Time, members map[string]Member) (hold bool) {
	if maps.Equal(members, g.members) {
		return now.Before(g.until)
	}
	if g.vanished == nil {
		g.vanished = map[string]time.Time{}
	}
	maps.DeleteFunc(g.vanished, func(_ string, at time.Time) bool { return now.Sub(at) > Calm })
	for name, was := range g.members {
		if is, ok := members[name]; !was.Leaving && (!ok || is.Lease != was.Lease) {
			g.vanished[name] = now
		}
	}
	size := len(members)
	for name := range g.vanished {
		if _, back := members[name]; !back {
			size++
		}
	}
	if g.members = members; now.Before(g.until) || len(g.vanished) > 0 && 3*len(g.vanished) >= size {
		g.until = now.Add(Calm)
	}
	return now.Before(g.until)
}
