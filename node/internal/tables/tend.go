package tables

import (
	"context"
	"slices"
	"time"

	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/wait"
	"github.com/weirstream/weir/node/internal/tablelog"
	"github.com/weirstream/weir/partition"
)

const (
	// followPace is the least time between a follower's looks at the log.
	followPace = 100 * time.Millisecond
	// savePace is how often the inventory is written while rows change.
	savePace = 2 * time.Second
	// retryPause comes after the disk or the store has failed.
	retryPause = 250 * time.Millisecond
	// longJobs is how many partitions of a table are loaded, indexed or removed at once. An owner's loads have as many again.
	longJobs = 2
)

// job is some work on some parts, of which each has one at a time.
type job struct {
	cancel context.CancelFunc
	done   chan struct{}
	// long says that it may take as long as a part is large, and yields that it gives way to an owner's catching up.
	long, yields bool
}

// tend takes in each view, and starts the jobs that bring the parts in line with it.
func (r *replica) tend() {
	var unwatch func()
	defer func() {
		if unwatch != nil {
			unwatch()
		}
	}()
	saved, files := time.Now(), r.disk.files.Load()
	for {
		if err := r.adopt(r.host.Mirror.View()); err != nil {
			r.note(err)
		}
		if follows := r.dispatch(); follows && unwatch == nil {
			unwatch = r.host.WatchCommits(r.id, func(checkpoint.Commit) {
				if !r.committed.Swap(true) {
					r.news.Raise()
				}
			})
		} else if !follows && unwatch != nil {
			unwatch()
			unwatch = nil
		}
		if time.Since(saved) >= savePace/2 {
			if saved = time.Now(); r.save() == nil && files != r.disk.files.Load() {
				// Rows that were ingested are on the disk already, and only this would tell a restart so.
				files = r.disk.files.Load()
				_, _ = r.disk.AsyncFlush()
			}
		}
		select {
		case <-r.news:
		case <-time.After(wait.UntilBeat(savePace)):
		case <-r.ctx.Done():
			return
		}
	}
}

// dispatch starts the jobs that are due, and reports whether the node follows anything.
func (r *replica) dispatch() (follows bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	l := r.layout
	var owned, followed []*part
	var urgent, later []func()
	long, following := 0, false
	for _, p := range l.parts {
		follows = follows || p.role == follower
		missing := slices.ContainsFunc(ids(l.locals), func(id string) bool { return !p.indexed(id) })
		switch {
		case l.table == nil:
		case p.job != nil:
			if following = following || p.role == follower && !p.job.long; p.job.long {
				long++
			}
			if p.role == owner && !p.writable && p.job.yields {
				p.job.cancel()
			}
		case p.role == stranger:
			if !p.vacant {
				later = append(later, func() { r.start(&job{long: true, yields: true}, []*part{p}, r.evict) })
			}
		case p.role == owner && !p.writable && p.whole():
			owned = append(owned, p)
		case p.role == owner && !p.writable:
			urgent = append(urgent, func() { r.start(&job{long: true}, []*part{p}, r.catchUp) })
		case p.role == follower && !p.whole():
			later = append(later, func() { r.start(&job{long: true}, []*part{p}, r.catchUp) })
		case missing:
			later = append(later, func() { r.start(&job{long: true, yields: true}, []*part{p}, r.buildIndexes) })
		case p.role == follower:
			followed = append(followed, p)
		}
	}
	if len(owned) > 0 {
		r.start(&job{}, owned, r.catchUp)
	}
	if len(followed) > 0 && !following && (r.committed.Swap(false) || slices.ContainsFunc(followed, func(p *part) bool { return p.fresh.IsZero() })) {
		r.start(&job{}, followed, r.follow)
	}
	for i, start := range append(urgent, later...) {
		if long+i < longJobs || i < len(urgent) && long+i < 2*longJobs {
			start()
		}
	}
	return follows
}

// start runs a job, with the lock held.
func (r *replica) start(j *job, parts []*part, do func(context.Context, *layout, []*part) error) {
	ctx, cancel := context.WithCancel(r.ctx)
	j.cancel, j.done = cancel, make(chan struct{})
	for _, p := range parts {
		p.job = j
	}
	l := r.layout
	r.tasks.Go(func() {
		defer cancel()
		err := do(ctx, l, parts)
		if r.note(err); err != nil {
			wait.Sleep(ctx, retryPause)
		}
		r.mu.Lock()
		for _, p := range parts {
			p.job = nil
		}
		r.mu.Unlock()
		close(j.done)
		r.news.Raise()
	})
}

// interrupt ends a part's job. Only tend calls it, so no other starts meanwhile.
func (r *replica) interrupt(p *part) {
	r.mu.RLock()
	j := p.job
	if r.mu.RUnlock(); j != nil {
		j.cancel()
		<-j.done
	}
}

// follow is catchUp for a follower that is nearly there, and is in no hurry to look again.
func (r *replica) follow(ctx context.Context, l *layout, parts []*part) error {
	err := r.catchUp(ctx, l, parts)
	if err != nil {
		r.committed.Store(true)
		return err
	}
	r.mu.Lock()
	for _, p := range parts {
		p.job.yields = true
	}
	r.mu.Unlock()
	r.news.Raise()
	wait.Sleep(ctx, followPace)
	return nil
}

// catchUp brings parts up to the last commit, from the log and if need be from the base.
func (r *replica) catchUp(ctx context.Context, l *layout, parts []*part) error {
	target := &restore{applier: r.newApplier(l.locals), ctx: ctx, replica: r, layout: l}
	var copies []*tablelog.Copy
	doubts, began := make([]uint64, len(parts)), time.Now()
	r.mu.Lock()
	for i, p := range parts {
		doubts[i], p.vacant = p.doubts, false
		target.stock = append(target.stock, p.copies())
		for _, s := range target.stock[i] {
			copies = append(copies, &s.Copy)
		}
	}
	r.mu.Unlock()
	err := r.log.CatchUp(ctx, copies, target)

	r.mu.Lock()
	defer r.mu.Unlock()
	for i, p := range parts {
		if p.restock(target.stock[i]); err == nil && p.doubts == doubts[i] {
			p.readable, p.writable = true, p.role == owner
			// A long load was never close behind.
			if p.role == follower && !p.job.long {
				p.fresh = began
			}
		}
	}
	r.unsaved = true
	return err
}

// restore is the tablelog.Target of one catching up.
type restore struct {
	*applier
	ctx     context.Context
	replica *replica
	layout  *layout
	stock   [][]*stock
}

func (t *restore) partOf(span partition.Span) *part {
	return t.layout.parts[t.layout.Locate(span.From)]
}

func (t *restore) Clear(span partition.Span) error {
	for _, s := range slices.Concat(t.stock...) {
		if s.Equal(span) {
			s.Indexes = ids(t.layout.locals)
		}
	}
	return t.replica.discard(t.ctx, t.applier, t.partOf(span), span)
}

// Apply keeps to the node's rate, unless someone is waiting.
func (t *restore) Apply(span partition.Span, changes tablelog.Changes) error {
	r, p := t.replica, t.partOf(span)
	leisurely := func() bool {
		r.mu.RLock()
		defer r.mu.RUnlock()
		return p.role == follower && p.job.long
	}
	for left, limit := len(changes), r.host.rate; left > 0 && leisurely(); left -= limit.Burst() {
		if err := limit.WaitN(t.ctx, min(left, limit.Burst())); err != nil {
			return err
		}
	}
	return t.applier.Apply(span, changes)
}

// discard removes some of a part's rows, once the inventory no longer has them.
func (r *replica) discard(ctx context.Context, a *applier, p *part, span partition.Span) error {
	r.mu.Lock()
	before := len(p.stock)
	p.stock = slices.DeleteFunc(slices.Clone(p.stock), func(s stock) bool { return span.Has(s.From) })
	had := len(p.stock) < before
	p.readable, p.fresh, p.version, r.unsaved = false, time.Time{}, p.version+1, r.unsaved || had
	if r.mu.Unlock(); had {
		if err := r.save(); err != nil {
			return err
		}
	}
	return a.remove(ctx, span)
}

// evict removes a part that has gone to others.
func (r *replica) evict(ctx context.Context, l *layout, parts []*part) error {
	p := parts[0]
	err := r.discard(ctx, r.newApplier(l.locals), p, p.Span)
	r.mu.Lock()
	defer r.mu.Unlock()
	p.vacant = err == nil
	return err
}

// buildIndexes completes the local indexes in a part.
func (r *replica) buildIndexes(ctx context.Context, l *layout, parts []*part) error {
	p := parts[0]
	r.mu.RLock()
	missing, version := slices.DeleteFunc(slices.Clone(l.locals), func(index *stored.Index) bool { return p.indexed(index.ID) }), p.version
	r.mu.RUnlock()
	if err := r.newApplier(missing).build(ctx, p.Span); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if p.version == version {
		p.stock, p.fresh, r.unsaved = slices.Clone(p.stock), time.Time{}, true
		for i := range p.stock {
			p.stock[i].Indexes = ids(l.locals)
		}
	}
	return nil
}
