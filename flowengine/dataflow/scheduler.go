package dataflow

import (
	"context"
	"sync"
	"time"

	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/internal/wait"
)

// scheduler shares a pipeline's splits among its source threads, and cuts their
// input into epochs.
type scheduler struct {
	chunkBytes int
	// floor is the watermark at which splits start when nothing more is known of them.
	floor int64
	// news is raised when the coordinator should hear of the standing or of hurried.
	news wait.Signal

	mu      sync.Mutex
	changed sync.Cond
	splits
	// commands are the splits of an inbox, which are read first and do not count in the standing.
	commands splits
	busy     int // chunks in hand that have not had their turn
	// Each of these stops reading: held until the next cut, full while this worker has
	// no memory to spare, and paused while the coordinator says that one has none.
	held, full, paused bool
	// throttled stops all but commands.
	throttled bool
	standing  standing
	hurried   bool
	unsaved   []*split
	last      cut
}

// cut is the end of an epoch's input.
type cut struct {
	epoch                        uint64
	barrier                      *Barrier
	watermark, latest, remaining int64
	positions                    []position
}

// task is what a source thread does next: read the split, if there is one, advance to
// the watermark, and pass the barrier, if there is one.
type task struct {
	watermark int64
	split     *split
	limit     int
	barrier   *Barrier
}

func newScheduler(s splits, all []*split, chunkBytes int) *scheduler {
	sc := &scheduler{splits: s, floor: s.watermark, chunkBytes: chunkBytes, news: wait.NewSignal()}
	sc.changed.L, sc.front = &sc.mu, s.watermark
	sc.commands = splits{watermark: operator.NoWatermark, front: operator.NoWatermark, alone: true}
	linkVacancies(all)
	for _, sp := range all {
		sp.wake = func() {
			sc.change(func() {
				if sp.woken = true; sp.idle {
					sc.restand()
				}
			})
		}
		sc.among(sp).add(sp)
	}
	sc.standing = sc.stand()
	return sc
}

func (s *scheduler) among(sp *split) *splits {
	if sp.source.Inbox {
		return &s.commands
	}
	return &s.splits
}

// restand notes how the splits stand now, with the lock held.
func (s *scheduler) restand() {
	if now := s.stand(); now != s.standing {
		s.standing = now
		s.news.Raise()
	}
}

func (s *scheduler) takeNews() (_ standing, hurried bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	hurried, s.hurried = s.hurried, false
	return s.standing, hurried
}

func (s *scheduler) change(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
	s.changed.Broadcast()
}

// wait blocks, with the lock held, until ready. Whoever cancels ctx must call change.
func (s *scheduler) wait(ctx context.Context, ready func() bool) error {
	for ctx.Err() == nil && !ready() {
		s.changed.Wait()
	}
	return context.Cause(ctx)
}

// next returns the task of a thread that is in an epoch and has passed on a
// watermark. Before it waits for one, it calls flush.
func (s *scheduler) next(ctx context.Context, epoch uint64, watermark int64, flush func() error) (t task, err error) {
	found := func() bool {
		t = s.find(epoch)
		return t.split != nil || t.barrier != nil || t.watermark > watermark
	}
	s.mu.Lock()
	ok := found()
	s.mu.Unlock()
	if ok {
		return t, context.Cause(ctx)
	}
	if err := flush(); err != nil {
		return t, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	err = s.wait(ctx, found)
	return t, err
}

func (s *scheduler) find(epoch uint64) task {
	if s.last.epoch == epoch {
		return task{watermark: s.last.watermark, barrier: s.last.barrier}
	}
	t := task{watermark: s.watermark, limit: s.chunkBytes}
	if s.held || s.full || s.paused {
		return t
	}
	if t.split = s.commands.pick(); t.split == nil && !s.throttled {
		t.split = s.pick()
	}
	if t.split != nil {
		s.busy++
		// Until it is known where in time a split begins, read as little as will tell.
		if t.split.source.Time != operator.NoTime && t.split.finished < 4 && t.split.watermark <= s.floor {
			t.limit = min(t.limit, 1<<(5*t.split.finished))
		}
	}
	return t
}

// awaitTurn waits until the chunks before this one have had theirs. It returns the
// number of lines in them, and whether those were all blank.
func (s *scheduler) awaitTurn(ctx context.Context, sp *split, turn int) (lines int64, first bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	err = s.wait(ctx, func() bool { return sp.finished == turn })
	return sp.line, !sp.hadRows, err
}

// finishTurn returns the split's watermark before the chunk whose turn it was.
func (s *scheduler) finishTurn(sp *split, o outcome) (before int64) {
	s.change(func() {
		s.busy--
		before = s.among(sp).finish(sp, o, time.Now())
		s.restand()
		for _, moved := range [...]*split{sp, sp.vacancy} {
			if moved != nil && !moved.changed {
				moved.changed, s.unsaved = true, append(s.unsaved, moved)
			}
		}
	})
	return before
}

// inOrder calls pass once it has been called for all of a split's earlier chunks.
func (s *scheduler) inOrder(ctx context.Context, sp *split, turn int, pass func() error) error {
	s.mu.Lock()
	err := s.wait(ctx, func() bool { return sp.passed == turn })
	s.mu.Unlock()
	if err == nil {
		err = pass()
	}
	if err == nil {
		s.change(func() { sp.passed++ })
	}
	return err
}

// ask asks for a barrier now.
func (s *scheduler) ask() {
	s.change(func() { s.hurried = true })
	s.news.Raise()
}

// hurry stops reading until the next barrier, and asks for that now.
func (s *scheduler) hurry() {
	s.change(func() { s.hurried, s.held = s.hurried || !s.held, true })
	s.news.Raise()
}

// setFull stops or resumes reading. Barriers and watermarks still flow.
func (s *scheduler) setFull(full bool) { s.change(func() { s.full = full }) }

// obey takes the clock's news, and whether the pipeline is paused.
func (s *scheduler) obey(o order) {
	s.change(func() {
		s.watermark, s.front, s.paused, s.throttled = max(s.watermark, o.Watermark), max(s.front, o.Front), o.Paused, o.Throttled
	})
}

// cut ends an epoch. A thread that still has rows from before the cut will meet
// the barrier when it asks for its next task, so the threads need not meet.
func (s *scheduler) cut(ctx context.Context, epoch uint64, barrier *Barrier) (*cut, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held = true
	if err := s.wait(ctx, func() bool { return s.busy == 0 }); err != nil {
		return nil, err
	}
	// What a newly idle split held back should not wait for a whole further interval.
	if s.tick(time.Now()) {
		s.hurried = true
		s.news.Raise()
	}
	s.restand()
	c := cut{epoch: epoch, barrier: barrier, watermark: s.watermark, latest: s.latest, remaining: s.remaining() + s.commands.remaining()}
	for _, sp := range s.active {
		if barrier.Last && sp.idle && !sp.changed {
			s.unsaved = append(s.unsaved, sp)
		}
	}
	for _, sp := range s.unsaved {
		c.positions = append(c.positions, position{sp.number, sp.index, sp.reader.Name(), sp.line, sp.watermark, sp.reader.Position(), sp.idle})
		sp.changed = false
	}
	s.last, s.unsaved, s.held = c, nil, barrier.Last
	s.changed.Broadcast()
	return &c, nil
}

// barrier waits for the one that ends an epoch.
func (s *scheduler) barrier(ctx context.Context, epoch uint64) (*Barrier, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.wait(ctx, func() bool { return s.last.epoch == epoch })
	return s.last.barrier, err
}
