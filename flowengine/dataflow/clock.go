package dataflow

import (
	"math"
	"time"

	"github.com/weirstream/weir/flowengine/operator"
)

// nothingHolds is the least watermark of no splits.
const nothingHolds int64 = math.MaxInt64

// standing is what some splits have to say about the pipeline's watermark.
type standing struct {
	// Least is the least watermark of those that are neither finished nor idle.
	Least int64
	// Idle says that some are idle, and GreatestIdle is the greatest watermark of
	// those. Still says that one of them does not let the watermark follow the clock.
	Idle, Still  bool
	GreatestIdle int64
	// Grace is how long the idle ones get to wake, before the watermark passes them.
	Grace time.Duration
	// Latest is the latest event time read.
	Latest int64
	// Drained says that all have finished.
	Drained bool
}

var (
	noSplits = standing{Least: nothingHolds, GreatestIdle: operator.NoWatermark, Latest: operator.NoWatermark, Drained: true}
	unheard  = standing{Least: operator.NoWatermark, GreatestIdle: operator.NoWatermark, Latest: operator.NoWatermark}
)

// and returns the standing of both's splits together.
func (s standing) and(o standing) standing {
	return standing{
		Least: min(s.Least, o.Least), Idle: s.Idle || o.Idle, Still: s.Still || o.Still, Grace: max(s.Grace, o.Grace),
		GreatestIdle: max(s.GreatestIdle, o.GreatestIdle), Latest: max(s.Latest, o.Latest), Drained: s.Drained && o.Drained,
	}
}

// clock decides a pipeline's watermark. It has no lock, time or I/O of its own. One
// watermark serves all of a pipeline's sources, since all their rows meet before the sink.
type clock struct {
	// front is where the watermark would be if no grace held it back.
	watermark, front int64
	closing          func(latest int64) int64
	// The watermark may go to due, if no idle split wakes in the grace after dueSince.
	due      int64
	dueSince time.Time
	// restingSince is when all splits had become idle, at the watermark restingAt.
	restingSince time.Time
	restingAt    int64
	// doubts says that idle splits may have rows after all, and delayed that it last stood still for that.
	doubts, delayed bool
}

func (c *clock) resting() bool { return !c.restingSince.IsZero() }

// advance moves the watermark as far as the standing of all the splits allows.
func (c *clock) advance(s standing, now time.Time) {
	switch c.delayed = c.doubts && s.Idle; {
	case c.delayed:
	case s.Least != nothingHolds:
		c.watermark, c.front, c.restingSince = max(c.watermark, c.afterGrace(s, now)), max(c.front, s.Least), time.Time{}
	case s.Idle:
		if c.watermark = max(c.watermark, s.GreatestIdle); !c.resting() {
			c.restingSince, c.restingAt = now, c.watermark
		}
		if !s.Still && c.restingAt != operator.NoWatermark {
			c.watermark = max(c.watermark, c.restingAt+now.Sub(c.restingSince).Microseconds())
		}
	case s.Drained && c.closing != nil && s.Latest != operator.NoWatermark:
		// Go no further than closes what has been read, so that a later run with
		// new input can still fill new windows.
		c.watermark = max(c.watermark, c.closing(s.Latest))
	}
}

// afterGrace returns how far the splits that are being read may take the watermark. Rows
// that were sent together reach their splits one by one, and without the grace the first
// split to wake would make late the rows of those that are about to.
func (c *clock) afterGrace(s standing, now time.Time) (watermark int64) {
	switch {
	case !s.Idle:
		c.dueSince = time.Time{}
		return s.Least
	case c.dueSince.IsZero() || c.due <= c.watermark:
		c.due, c.dueSince = s.Least, now
	case now.Sub(c.dueSince) >= s.Grace:
		watermark = min(c.due, s.Least)
		c.due, c.dueSince = s.Least, now
		return watermark
	}
	return c.watermark
}
