package dataflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/fault"
	"github.com/weirstream/weir/internal/wait"
)

// tendPace is how often a coordinator looks at its tended sources, unless one is watched more often.
const tendPace = 2 * time.Second

// errOutgrown ends the attempt of a Pipeline that is to go on with other splits.
var errOutgrown = errors.New("a source has new splits")

// tended yields the sources that need tending, with their numbers.
func (c *Coordinator) tended(yield func(int, connector.Tended) bool) {
	for number, n := range c.graph.sources {
		if source, ok := n.Source.Connector.(connector.Tended); ok && !yield(number, source) {
			return
		}
	}
}

func (c *Coordinator) tends() bool {
	for range c.tended {
		return true
	}
	return false
}

// saveStart commits where the new splits of tended sources begin. That may depend on
// when they were listed, and a crash before the first barrier must not move it.
func (c *Coordinator) saveStart() error {
	if !c.tends() {
		return nil
	}
	for number := range c.tended {
		for _, at := range c.splits {
			if at.Source == number {
				c.ledger.putPosition(c.graph.sources[number].Source.Table, at)
			}
		}
	}
	if err := c.ledger.putProgress(c.plan); err != nil {
		return err
	}
	if changes := c.ledger.takeChanges(); len(changes.Records) > 0 {
		if err := c.amend(changes); err != nil {
			return err
		}
	}
	c.noteCommitted()
	return nil
}

// amend adds to the last commit before an attempt's first epoch. The size of the state
// is not known yet, so this is no time to compact.
func (c *Coordinator) amend(s checkpoint.Section) error {
	last := c.log.Last()
	return storeError(c.log.Append(checkpoint.Delta{Epoch: last.Epoch, Sections: []checkpoint.Section{s}}, checkpoint.Size(last.Manifest)))
}

func (c *Coordinator) noteCommitted() {
	if c.tends() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.committed = slices.Clone(c.splits)
	}
}

// keepTending asks for a barrier when the attempt should end for a source's new splits.
func (c *Coordinator) keepTending(ctx context.Context, crew *crew) {
	pace := tendPace
	for _, n := range c.graph.sources {
		pace = min(pace, cmp.Or(n.Source.Watch, pace))
	}
	for c.tends() {
		changed, unseen := c.tend(ctx, func() { crew.doubt(true) })
		if changed {
			c.outgrown.Store(true)
			crew.due.Raise()
		}
		if !unseen && !c.outgrown.Load() {
			crew.doubt(false)
		}
		if !wait.Sleep(ctx, pace) {
			return
		}
	}
}

// tend reports whether a source has other splits now, and whether one that is watched for the
// watermark could not be seen. It calls looking before it asks such a source, which may take long.
func (c *Coordinator) tend(ctx context.Context, looking func()) (changed, unseen bool) {
	c.mu.Lock()
	committed := c.committed
	c.mu.Unlock()
	var lag int64
	var warning string
	for number, source := range c.tended {
		positions := map[string][]byte{}
		for _, at := range committed {
			if at.Source == number {
				positions[at.Name] = at.Reader
			}
		}
		table := c.graph.sources[number].Source
		if table.hasTimedVacancy() {
			looking()
		}
		survey, err := source.Tend(ctx, positions)
		if lag, changed = lag+survey.Lag, changed || survey.Changed; err != nil {
			warning, unseen = cmp.Or(warning, fmt.Sprintf("table %s: %v", table.Table, err)), unseen || table.hasTimedVacancy()
		}
	}
	if ctx.Err() == nil {
		c.setStatus(func(s *Status) { s.LagRows, c.warning = lag, warning })
	}
	return changed, unseen
}

// stopTending gives the sources their last positions, if they take them promptly.
func (c *Coordinator) stopTending() {
	ctx, cancel := context.WithTimeout(context.Background(), tendPace)
	defer cancel()
	if c.committed != nil {
		c.tend(ctx, func() {})
	}
	for _, source := range c.tended {
		source.Close()
	}
}

func (c *Coordinator) troubled(trouble string) {
	c.setStatus(func(*Status) { c.trouble = trouble })
}

// giveUp returns an error if, after the interrupt, a connector keeps the attempt from ending.
func (c *Coordinator) giveUp(ctx context.Context, interrupt <-chan struct{}) error {
	_, err := receive(ctx, interrupt)
	for err == nil {
		if _, err = receive(ctx, time.After(connector.Patience)); err == nil {
			if s := c.Status(); s.Phase == Recovering && s.Reason != "" {
				return fault.Passing(errors.New(s.Reason))
			}
		}
	}
	return err
}
