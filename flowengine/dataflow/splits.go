package dataflow

import (
	"container/heap"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/operator"
)

// split is a connector's split with what the pipeline knows of it.
type split struct {
	source *Source
	index  int
	wake   func()

	// reading guards the reader and issued, which numbers its chunks.
	reading sync.Mutex
	reader  connector.Split
	issued  int

	// The scheduler's lock guards the rest.
	line, watermark int64
	// stride is how far the last chunk moved the watermark.
	stride int64
	// busy counts the chunks being read, and finished those that have had their turn.
	busy, finished int
	hadRows, ended bool
	changed        bool // since the last barrier
	// quietSince is when the split was found to be caught up; zero if it is not.
	quietSince  time.Time
	woken, idle bool
}

// read returns the next chunk, its number, and the bytes of input that it used.
func (sp *split) read(buf []byte, limit int) (c connector.Chunk, turn int, consumed int64, err error) {
	sp.reading.Lock()
	defer sp.reading.Unlock()
	before := sp.reader.Remaining()
	c, err = sp.reader.Read(buf, limit, sp.wake)
	sp.issued++
	return c, sp.issued - 1, max(before-sp.reader.Remaining(), 0), err
}

func (sp *split) quiet() bool { return !sp.quietSince.IsZero() }

// outcome is what reading a chunk found.
type outcome struct {
	empty, end  bool
	lines, rows int
	// greatest is the event time that moves the watermark; latest may be in the future.
	greatest, latest int64
}

// splits decides which split is read next and where the watermark is. It has no
// lock, clock or I/O. One watermark serves all of a pipeline's sources, since all
// their rows meet before the sink.
type splits struct {
	// waiting has the splits with more to read and no chunk in hand, and active
	// the other unfinished ones.
	waiting splitHeap
	active  []*split

	watermark, latest int64
	drift             int64
	closing           func(latest int64) int64
	// restingSince is when all splits had become idle, at the watermark restingAt.
	restingSince time.Time
	restingAt    int64
}

// add takes on a split. One that appears late cannot take the watermark back.
func (s *splits) add(sp *split) {
	sp.watermark = max(sp.watermark, s.watermark)
	heap.Push(&s.waiting, sp)
}

func (s *splits) drained() bool { return len(s.waiting) == 0 && len(s.active) == 0 }

// pick returns the split that will be furthest behind once the chunks in hand are
// done, or nil if none can be read now. Always reading that one is what bounds state.
func (s *splits) pick() *split {
	var best *split
	consider := func(sp *split) {
		tooFar := sp.watermark > s.watermark+s.drift && !s.resting() && !sp.idle
		if sp.ended || tooFar || sp.quiet() && !sp.woken {
			return
		}
		if best == nil || sp.expected() < best.expected() || sp.expected() == best.expected() && sp.busy < best.busy {
			best = sp
		}
	}
	for _, sp := range s.active {
		consider(sp)
	}
	if len(s.waiting) > 0 {
		if consider(s.waiting[0]); best == s.waiting[0] {
			heap.Pop(&s.waiting)
			s.active = append(s.active, best)
		}
	}
	if best != nil {
		best.busy++
		best.woken = false
	}
	return best
}

func (sp *split) expected() int64 { return sp.watermark + int64(sp.busy)*sp.stride }

// finish notes a split's next chunk, and returns the split's watermark before it.
func (s *splits) finish(sp *split, o outcome, now time.Time) (before int64) {
	sp.busy--
	sp.finished++
	sp.ended = sp.ended || o.end
	if !o.empty {
		sp.watermark, sp.idle, sp.quietSince = max(sp.watermark, s.watermark), false, time.Time{}
	} else if !sp.quiet() {
		sp.quietSince = now
	}
	before = sp.watermark
	if o.greatest != operator.NoWatermark {
		sp.watermark = max(before, o.greatest-sp.source.Delay)
	}
	if before != operator.NoWatermark {
		sp.stride = sp.watermark - before
	}
	sp.line, sp.hadRows = sp.line+int64(o.lines), sp.hadRows || o.rows > 0
	s.latest = max(s.latest, o.latest)

	if sp.busy == 0 && (sp.ended || !sp.quiet()) {
		s.active = slices.DeleteFunc(s.active, func(other *split) bool { return other == sp })
		if !sp.ended {
			heap.Push(&s.waiting, sp)
		}
	}
	s.update(now)
	return before
}

// tick lets time pass. Only a split that is caught up can become idle: one that is
// held back has been woken or is busy.
func (s *splits) tick(now time.Time) {
	for _, sp := range s.active {
		if sp.quiet() && !sp.woken && sp.busy == 0 && now.Sub(sp.quietSince) >= sp.source.IdleTimeout {
			sp.idle = true
		}
	}
	s.update(now)
}

func (s *splits) resting() bool { return !s.restingSince.IsZero() }

// update moves the watermark up to the least of the unfinished splits' that are not idle.
func (s *splits) update(now time.Time) {
	least, greatestIdle := int64(math.MaxInt64), operator.NoWatermark
	idle, followClock := false, true
	if len(s.waiting) > 0 {
		least = s.waiting[0].watermark
	}
	for _, sp := range s.active {
		if sp.idle {
			idle, greatestIdle = true, max(greatestIdle, sp.watermark)
			followClock = followClock && sp.source.IdleAdvance && !sp.woken && sp.busy == 0
		} else if !sp.ended {
			least = min(least, sp.watermark)
		}
	}
	switch {
	case least != math.MaxInt64:
		s.watermark, s.restingSince = max(s.watermark, least), time.Time{}
	case idle:
		if s.watermark = max(s.watermark, greatestIdle); !s.resting() {
			s.restingSince, s.restingAt = now, s.watermark
		}
		if followClock && s.restingAt != operator.NoWatermark {
			s.watermark = max(s.watermark, s.restingAt+now.Sub(s.restingSince).Microseconds())
		}
	case s.closing != nil && s.latest != operator.NoWatermark:
		// Go no further than closes what has been read, so that a later run with
		// new input can still fill new windows.
		s.watermark = max(s.watermark, s.closing(s.latest))
	}
}

// splitHeap orders splits by watermark, and then as they were listed.
type splitHeap []*split

func (h splitHeap) Len() int      { return len(h) }
func (h splitHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }

func (h splitHeap) Less(i, j int) bool {
	return h[i].watermark < h[j].watermark || h[i].watermark == h[j].watermark && h[i].index < h[j].index
}

func (h *splitHeap) Push(x any) {
	sp, _ := x.(*split)
	*h = append(*h, sp)
}

func (h *splitHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
