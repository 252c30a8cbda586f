package dataflow

import (
	"slices"
	"time"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/operator"
)

// A vacancy stands for the splits that a watched source has yet to find. Its watermark is the
// greatest of the source's, so it holds nothing back while a file is being read, and keeps the
// watermark where the rows left it when none is. It is silent from the source's last row.

// hasTimedVacancy reports whether the source has one that counts for the watermark.
func (s *Source) hasTimedVacancy() bool { return s.Watch > 0 && s.Time != operator.NoTime }

// doubt says whether a watched source may have splits that have not been seen. While it may, its
// vacancy's silence proves nothing, so the watermark passes no idle split.
func (c *crew) doubt(unseen bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.clock.doubts = unseen; !unseen && c.clock.delayed && c.advance() {
		c.still = false
	}
}

// withVacancies returns a placement in which the splits that move a vacancy's watermark are on its worker.
func (c *Coordinator) withVacancies(placed []int) []int {
	placed, first := slices.Clone(placed), 0
	for i, at := range c.splits {
		if at.Source != c.splits[first].Source {
			first = i
		}
		if c.graph.sources[at.Source].Source.hasTimedVacancy() {
			placed[i] = placed[first]
		}
	}
	return placed
}

// linkVacancies ties a worker's splits to their source's vacancy, which comes first among them.
func linkVacancies(all []*split) {
	var vacancy *split
	for _, sp := range all {
		if sp.source.Watch > 0 && sp.reader.Name() == connector.Vacancy {
			vacancy, sp.quietSince = sp, time.Now()
		} else if vacancy != nil && vacancy.source == sp.source {
			sp.vacancy, vacancy.unsure = vacancy, true
			vacancy.unfinished++
		}
	}
}

// tellVacancy passes on what one of the split's chunks found.
func (sp *split) tellVacancy(o outcome, now time.Time) {
	vacancy := sp.vacancy
	if !o.empty {
		vacancy.watermark, vacancy.idle = max(vacancy.watermark, sp.watermark), false
		// Rows may be there already until the source has looked again.
		vacancy.quietSince = now.Add(max(sp.source.Watch-sp.source.IdleTimeout, 0))
	}
	if o.end {
		vacancy.unfinished--
	}
	vacancy.unsure = vacancy.unfinished > 0
}
