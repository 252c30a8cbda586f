package dataflow

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/store"
	"github.com/weirstream/weir/internal/wait"
	"github.com/weirstream/weir/partition"
)

const (
	// linger is how long state that nobody wants is kept, since the news that it is no longer
	// followed comes just before the worker that is to take it over.
	linger = 10 * time.Second
	// loadSpell is how long new copies are made before those that exist catch up again.
	loadSpell = 250 * time.Millisecond
	// followRetry is the pause after the store has failed, or memory has run short.
	followRetry = time.Second
	// droppedSpell is how long a copy that had to be dropped is taken to be as large as it was.
	droppedSpell = time.Minute
)

// Copies is what a process has of a pipeline's partitions outside any worker: those that
// it follows, and those that a worker has left for the next. Each is as of a committed
// epoch, and is only ever a short cut to what the store has.
type Copies struct {
	keyed  []*Node
	store  store.Store
	budget *Budget
	news   wait.Signal

	// dropped is the size of the last copy that gave up its memory. Only Run uses it.
	dropped   int
	droppedAt time.Time

	// using is held to change the state of a copy, or to take it.
	using sync.Mutex

	mu             sync.Mutex
	commit         checkpoint.Commit
	wanted         []partition.ID
	followed, left map[partition.ID]*warm
	trouble        error
}

// Progress is how far a process's copies have come.
type Progress struct {
	// Ready says that all that were asked about are no more than a moment behind.
	Ready bool
	// Epoch is that of the copy that is furthest behind, of all.
	Epoch uint64
	// Trouble says why copies cannot be made, if they cannot, and Full that it is for lack of memory.
	Trouble string
	Full    bool
}

// NewCopies returns those of a plan, of which there are none yet. The caller must Run them.
func NewCopies(plan *Plan, s store.Store, budget *Budget) *Copies {
	return &Copies{keyed: newGraph(plan.Root).keyed, store: s, budget: budget, news: wait.NewSignal(), followed: map[partition.ID]*warm{}}
}

func (c *Copies) change(do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	do()
}

// Follow says which partitions to keep copies of.
func (c *Copies) Follow(ids []partition.ID) {
	c.change(func() { c.wanted = ids })
	c.news.Raise()
}

// Update tells of a commit.
func (c *Copies) Update(commit checkpoint.Commit) {
	c.change(func() {
		if commit.Sequence > c.commit.Sequence {
			c.commit = commit
		}
	})
	c.news.Raise()
}

// Progress reports on some of the partitions that are followed.
func (c *Copies) Progress(ids []partition.ID) Progress {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := Progress{Ready: true, Epoch: math.MaxUint64, Full: LacksMemory(c.trouble)}
	if c.trouble != nil {
		p.Trouble = c.trouble.Error()
	}
	for _, id := range ids {
		p.Ready = p.Ready && c.followed[id] != nil && c.followed[id].current
	}
	for _, id := range c.wanted {
		if w := c.followed[id]; w != nil {
			p.Epoch = min(p.Epoch, w.epoch)
		}
	}
	return p
}

// Run keeps the copies up with the commits until ctx ends, and then frees them. pace is
// told the size of each new copy, and may wait.
func (c *Copies) Run(ctx context.Context, pace func(ctx context.Context, bytes int)) {
	defer c.prune(func(partition.ID, *warm) bool { return true })
	defer c.budget.watch(c.news)()
	for ctx.Err() == nil {
		more, err := c.round(ctx, pace)
		c.change(func() { c.trouble = err })
		var again <-chan time.Time
		if lingering := c.expire(); err != nil || lingering {
			again = time.After(followRetry)
		}
		if !more {
			select {
			case <-c.news:
			case <-again:
			case <-ctx.Done():
			}
		}
	}
}

// round brings the copies up to the last commit, and then makes some that are missing.
func (c *Copies) round(ctx context.Context, pace func(context.Context, int)) (more bool, err error) {
	c.mu.Lock()
	commit, wanted := c.commit, c.wanted
	c.mu.Unlock()
	if commit.Sequence == 0 {
		return false, nil
	}
	h := newHistory(c.store, c.keyed, commit.Epoch, checkpoint.Holding(commit.Manifest, wanted))
	defer h.close()
	c.yield()
	var missing []partition.ID
	for _, id := range wanted {
		if kept, err := c.catchUp(h, id); err != nil {
			return false, err
		} else if !kept {
			missing = append(missing, id)
		}
	}
	for start := time.Now(); len(missing) > 0 && ctx.Err() == nil && time.Since(start) < loadSpell; {
		if err := c.budget.roomForCopies(c.dropped); err != nil {
			return false, err
		}
		w, err := h.bring(missing[0], nil)
		if err != nil {
			return false, err
		}
		c.budget.addCopies(w.measure())
		c.change(func() { c.followed[missing[0]] = w })
		missing, more = missing[1:], true
		pace(ctx, w.bytes)
	}
	return more, nil
}

// yield drops copies until the budget is kept.
func (c *Copies) yield() {
	if time.Since(c.droppedAt) > droppedSpell {
		c.dropped = 0
	}
	c.prune(func(_ partition.ID, w *warm) bool {
		drop := w.bytes > 0 && c.budget.overdrawn()
		if drop {
			c.dropped, c.droppedAt = w.bytes, time.Now()
		}
		return drop
	})
}

// catchUp advances a copy, if there is one whose later changes are still apart in the manifest.
func (c *Copies) catchUp(h *history, id partition.ID) (kept bool, err error) {
	c.using.Lock()
	defer c.using.Unlock()
	var w *warm
	if c.change(func() { w = c.followed[id] }); w == nil {
		return false, nil
	}
	next := *w
	if kept = h.reaches(w); kept {
		_, err = h.bring(id, &next)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.budget.addCopies(-w.bytes); !kept || err != nil {
		delete(c.followed, id)
		return false, err
	}
	c.budget.addCopies(next.measure())
	next.current, next.idleSince = true, time.Time{}
	*w = next
	return true, nil
}

// expire frees what has long been unwanted, and reports whether more will be.
func (c *Copies) expire() (lingering bool) {
	wanted := map[partition.ID]bool{}
	c.change(func() {
		for _, id := range c.wanted {
			wanted[id] = true
		}
	})
	c.prune(func(id partition.ID, w *warm) bool {
		if wanted[id] && c.followed[id] == w {
			return false
		}
		if lingering, w.current = true, false; w.idleSince.IsZero() {
			w.idleSince = time.Now()
		}
		return time.Since(w.idleSince) >= linger
	})
	return lingering
}

// prune frees the copies that drop picks. That is called with the lock held.
func (c *Copies) prune(drop func(partition.ID, *warm) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, some := range []map[partition.ID]*warm{c.followed, c.left} {
		for id, w := range some {
			if drop(id, w) {
				c.budget.addCopies(-w.bytes)
				delete(some, id)
			}
		}
	}
}

// leave takes in the partitions of a worker that has ended at a committed barrier.
func (c *Copies) leave(left map[partition.ID]*warm) {
	c.change(func() { c.left = left })
	c.news.Raise()
}

func (c *Copies) dropLeft() { c.change(func() { c.left = nil }) }

// take removes and returns the best start for a partition, or nil. There may be no Copies.
func (c *Copies) take(h *history, id partition.ID) *warm {
	if c == nil {
		return nil
	}
	c.using.Lock()
	defer c.using.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	// What a worker has left has its operators' own notes too, which no record keeps up to date.
	if w := c.left[id]; w != nil && w.epoch == h.epoch && h.fits(w) {
		delete(c.left, id)
		return w
	}
	if w := c.followed[id]; w != nil && h.reaches(w) && h.fits(w) {
		c.budget.addCopies(-w.bytes)
		delete(c.followed, id)
		return w
	}
	return nil
}
