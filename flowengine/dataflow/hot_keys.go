package dataflow

import (
	"math/rand/v2"
	"time"

	"github.com/weirstream/weir/flowengine/hotkey"
)

// HotKeys is the heaviest keys among the rows that have lately been bound for a keyed operator.
type HotKeys struct {
	// Operator is its Keyed.Name.
	Operator string
	hotkey.Tally
}

// keyTally is an epoch's rows for the keyed operator with an id.
type keyTally struct {
	Operator uint64
	Tally    hotkey.Tally
}

type keySampler struct {
	operator uint64
	*hotkey.Sampler
}

// samplerFor returns a new sampler if a node's rows go to a keyed operator, and otherwise nil.
func (t *thread) samplerFor(n *Node) *hotkey.Sampler {
	for _, e := range t.graph.readers[n] {
		if e.to.Keyed != nil {
			s := hotkey.NewSampler(rand.Uint64())
			t.samplers = append(t.samplers, keySampler{e.to.Keyed.ID, s})
			return s
		}
	}
	return nil
}

func (t *thread) takeTallies() (tallies []keyTally) {
	for _, s := range t.samplers {
		if tally, ok := s.Take(); ok {
			tallies = append(tallies, keyTally{s.operator, tally})
		}
	}
	return tallies
}

// mergeTallies leaves one for each operator, so that a report does not grow with the threads.
func mergeTallies(tallies []keyTally) (merged []keyTally) {
	summaries := map[uint64]*hotkey.Summary{}
	for _, t := range tallies {
		if summaries[t.Operator] == nil {
			summaries[t.Operator] = new(hotkey.Summary)
		}
		summaries[t.Operator].Merge(t.Tally)
	}
	for operator, s := range summaries {
		merged = append(merged, keyTally{operator, s.Top(hotkey.Carried)})
	}
	return merged
}

// noteHotKeys takes in an epoch's tallies. With none, the last answer stands.
func (c *Coordinator) noteHotKeys(e epoch, now time.Time) {
	changed := false
	for _, r := range e.reports {
		for _, t := range r.Tallies {
			if c.recentKeys[t.Operator] == nil {
				c.recentKeys[t.Operator] = new(hotkey.Recent)
			}
			c.recentKeys[t.Operator].Merge(t.Tally, now)
			changed = true
		}
	}
	if !changed {
		return
	}
	hot := make([]HotKeys, len(c.graph.keyed))
	for i, n := range c.graph.keyed {
		hot[i].Operator = n.Keyed.Name
		if recent := c.recentKeys[n.Keyed.ID]; recent != nil {
			hot[i].Tally = recent.Top()
		}
	}
	c.setStatus(func(s *Status) { s.HotKeys = hot })
}
