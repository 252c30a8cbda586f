package dataflow

import (
	"cmp"
	"container/heap"
	"slices"
	"sync"
	"time"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/operator"
)

// split is a connector's split with what the pipeline knows of it.
type split struct {
	source *Source
	// number is that of the source, and index the split's among all the pipeline's.
	number, index int
	wake          func()
	// vacancy is that of a watched source, if it is on this worker.
	vacancy *split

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
	// passed counts those whose rows have reached the sink, where order is kept.
	passed int
	// rank decides between splits that are level.
	rank           int
	hadRows, ended bool
	changed        bool // since the last barrier
	// quietSince is since when the split has had nothing to read; zero if it has something.
	quietSince time.Time
	// unsure says that it cannot vouch for that.
	woken, idle, unsure bool
	// unfinished counts the splits that have this one as their vacancy.
	unfinished int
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
	empty, end, unsure, expecting bool
	// silent is since when an empty split has been, if its connector knows.
	silent      time.Time
	lines, rows int
	// greatest is the event time that moves the watermark; latest may be in the future.
	greatest, latest int64
}

// splits decides which of a worker's splits is read next, and how they stand. It has
// no lock, clock or I/O.
type splits struct {
	// waiting has the splits with more to read and no chunk in hand, and active
	// the other unfinished ones.
	waiting splitHeap
	active  []*split

	// watermark and front are the clock's, as far as this worker knows.
	watermark, front, latest int64
	drift                    int64
	// alone says that these are all the pipeline's splits.
	alone bool
	// lead is how many chunks a worker that has others may read beyond the drift, while the
	// watermark is on its way to the coordinator and back.
	lead int
	// lastRank is the greatest of the splits'.
	lastRank int
}

// tooFar reports whether a split must wait for the others.
func (s *splits) tooFar(sp *split) bool {
	allowed := s.drift
	if !s.alone {
		allowed += min(sp.stride, s.drift) * int64(s.lead) / int64(len(s.waiting)+len(s.active))
	}
	return sp.watermark > max(s.watermark, s.front)+allowed && !sp.idle
}

// add takes on a split. One that appears late cannot take the watermark back.
func (s *splits) add(sp *split) {
	sp.watermark, sp.rank, s.lastRank = max(sp.watermark, s.watermark), sp.index, max(s.lastRank, sp.index)
	if sp.quiet() {
		s.active = append(s.active, sp)
	} else {
		heap.Push(&s.waiting, sp)
	}
}

// pick returns the split that will be furthest behind once the chunks in hand are
// done, or nil if none can be read now. Always reading that one is what bounds state.
func (s *splits) pick() *split {
	var best *split
	consider := func(sp *split) {
		if sp.ended || sp.quiet() && !sp.woken || s.tooFar(sp) {
			return
		}
		if best == nil || cmp.Or(cmp.Compare(sp.expected(), best.expected()), sp.busy-best.busy, sp.rank-best.rank) < 0 {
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
	wasEnded := sp.ended
	sp.ended = sp.ended || o.end
	if !o.empty {
		sp.watermark, sp.idle, sp.quietSince = max(sp.watermark, s.watermark), false, time.Time{}
	} else if !sp.quiet() || sp.unsure {
		sp.quietSince = cmp.Or(o.silent, now)
	}
	if sp.unsure, sp.idle = o.unsure, sp.idle && !o.expecting; sp.source.Endless {
		s.lastRank++
		sp.rank = s.lastRank
	}
	sp.noteSilence(now)
	before = sp.watermark
	if o.greatest != operator.NoWatermark {
		sp.watermark = max(before, o.greatest-sp.source.Delay)
	}
	if before != operator.NoWatermark {
		sp.stride = sp.watermark - before
	}
	sp.line, sp.hadRows = sp.line+int64(o.lines), sp.hadRows || o.rows > 0
	if s.latest = max(s.latest, o.latest); sp.vacancy != nil && !wasEnded {
		sp.tellVacancy(o, now)
	}

	if sp.busy == 0 && (sp.ended || !sp.quiet()) {
		s.active = slices.DeleteFunc(s.active, func(other *split) bool { return other == sp })
		if !sp.ended {
			heap.Push(&s.waiting, sp)
		}
	}
	return before
}

// tick lets time pass, and reports whether a split has become idle.
func (s *splits) tick(now time.Time) (idled bool) {
	for _, sp := range s.active {
		idled = sp.noteSilence(now) || idled
	}
	return idled
}

// noteSilence reports whether the split has become idle. Only one that is caught up
// can: one that is held back has been woken or is busy.
func (sp *split) noteSilence(now time.Time) (idled bool) {
	idled = !sp.idle && !sp.ended && sp.quiet() && !sp.unsure && !sp.woken && sp.busy == 0 && now.Sub(sp.quietSince) >= sp.source.IdleTimeout
	sp.idle = sp.idle || idled
	return idled
}

// longestGrace is well above the time between the commits of one submit's rows on several nodes.
const longestGrace = time.Second

// stand returns how the splits stand. If they are all there are, it moves the watermark
// up to them itself, which spares it the way round by the coordinator.
func (s *splits) stand() standing {
	at := noSplits
	at.Latest, at.Drained = s.latest, len(s.waiting)+len(s.active) == 0
	if len(s.waiting) > 0 {
		at.Least = s.waiting[0].watermark
	}
	for _, sp := range s.active {
		if sp.idle && !sp.woken && sp.busy == 0 {
			at.Idle, at.GreatestIdle = true, max(at.GreatestIdle, sp.watermark)
			at.Still, at.Grace = at.Still || !sp.source.IdleAdvance, max(at.Grace, min(sp.source.IdleTimeout/2, longestGrace))
		} else if !sp.ended {
			at.Least = min(at.Least, sp.watermark)
		}
	}
	if s.alone && at.Least != nothingHolds {
		if s.front = max(s.front, at.Least); !at.Idle {
			s.watermark = max(s.watermark, at.Least)
			return unheard
		}
	}
	return at
}

// remaining returns about how many bytes are left to read. No chunk may be in hand.
func (s *splits) remaining() (bytes int64) {
	for _, some := range [][]*split{s.waiting, s.active} {
		for _, sp := range some {
			bytes += sp.reader.Remaining()
		}
	}
	return bytes
}

// splitHeap orders splits by watermark, and then by rank.
type splitHeap []*split

func (h splitHeap) Len() int      { return len(h) }
func (h splitHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }

func (h splitHeap) Less(i, j int) bool {
	return h[i].watermark < h[j].watermark || h[i].watermark == h[j].watermark && h[i].rank < h[j].rank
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
