package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/weirstream/weir/internal/fault"
	"github.com/weirstream/weir/internal/store"
)

// Log is the history of one pipeline's epochs. One goroutine uses it. After an
// error only Close may be called, since a failed commit may yet have been stored.
type Log struct {
	// SmallBytes is the size up to which an epoch's object is named as small.
	SmallBytes int

	store     store.Store
	committer Committer
	last      Commit
	writer    *Writer
	merging   *compaction // nil when none is under way
	deleting  chan error  // likewise
	sealIfDue func() bool // nil unless SealWhen has been called
	// held is the last epoch whose changes may be merged.
	held uint64
}

// compaction is a merge of Manifest[from:to] that runs in the background.
type compaction struct {
	from, to int
	seals    bool
	cancel   context.CancelFunc
	done     chan struct{}
	object   Object
	err      error
}

// Delta is what an epoch changed.
type Delta struct {
	Epoch uint64
	// Uploaded are objects that other writers have stored. Sections come after them.
	Uploaded []Object
	Sections []Section
	// Ends and Floor, if set, replace the commit's.
	Ends  []End
	Floor uint64
	// Expired is how many of the oldest segments go.
	Expired int
}

// Open reads a pipeline's last commit, and changes nothing.
func Open(s store.Store, committer Committer) (*Log, error) {
	last, err := committer.Last()
	if err != nil {
		return nil, err
	}
	if last.Sequence == 0 {
		// Begin commits before any object is written, so these had a commit once.
		if names, err := s.List(); err != nil {
			return nil, fault.Passing(err)
		} else if len(names) > 0 {
			return nil, fmt.Errorf("%w: there are objects, but their commit is missing", ErrDamaged)
		}
		last.Incarnation = cmp.Or(last.Incarnation, NewID())
	}
	return &Log{store: s, committer: committer, last: last, held: math.MaxUint64}, nil
}

// Last returns the last commit. A new pipeline's has only its incarnation.
func (l *Log) Last() Commit { return l.last }

// Snapshot opens the committed state for reading.
func (l *Log) Snapshot() (*Snapshot, error) { return OpenSnapshot(l.store, l.last.Manifest) }

// Begin starts a new attempt, which fences earlier ones, and deletes what they left.
func (l *Log) Begin(partitions int) error {
	next := l.last.Next()
	next.Partitions = partitions
	if err := l.start(next); err != nil {
		return err
	}
	names, err := l.store.List()
	if err != nil {
		return err
	}
	listed := map[string]bool{}
	for _, name := range next.objectNames() {
		listed[name] = true
	}
	// This attempt may itself have been fenced by now, so it leaves later ones' objects alone.
	return l.delete(slices.DeleteFunc(names, func(name string) bool { return listed[name] || AttemptOf(name) >= next.Attempt }))
}

// Continue starts the attempt after one of this Log's that has ended at a commit, and so has left nothing.
func (l *Log) Continue() error {
	next := l.last
	next.Handed = true
	return l.start(next.Next())
}

func (l *Log) start(next Commit) error {
	l.writer = NewWriter(l.store, next.Incarnation, next.Attempt)
	return l.commit(next)
}

// HandOver commits that the attempt has ended in good order.
func (l *Log) HandOver() error {
	next := l.last
	next.Handed = true
	return l.commit(next)
}

// Hold keeps the changes after an epoch apart, for a follower that has not yet read them.
func (l *Log) Hold(epoch uint64) { l.held = epoch }

// Append commits the changes of an epoch; with none, it writes nothing. live is an
// upper bound on the size of the state after them, and decides when to compact.
func (l *Log) Append(d Delta, live int64) error {
	next := l.last
	next.Epoch, next.Manifest = d.Epoch, slices.Concat(next.Manifest, d.Uploaded)
	if size := Bytes(d.Sections); size > 0 {
		name := l.writer.newName()
		if size <= l.SmallBytes {
			name += smallSuffix
		}
		object, err := writeObject(l.store, name, addAll(d.Sections))
		if err != nil {
			return err
		}
		next.Manifest = append(next.Manifest, object)
	}
	for i := len(l.last.Manifest); i < len(next.Manifest); i++ {
		next.Manifest[i].First, next.Manifest[i].Last = d.Epoch, d.Epoch
	}
	if len(next.Manifest) > len(l.last.Manifest) {
		if next.Segments, next.Floor = next.Segments.from(d.Expired), max(next.Floor, d.Floor); d.Ends != nil {
			next.Ends = d.Ends
		}
		if err := l.replace(next, l.last.segmentNames(d.Expired)); err != nil {
			return err
		}
	}
	return l.Tend(live)
}

// Merged returns a channel that is closed when Tend has a compaction to commit. It is
// nil if none is under way.
func (l *Log) Merged() <-chan struct{} {
	if l.merging == nil {
		return nil
	}
	return l.merging.done
}

// Tend commits a compaction that has finished, and starts one that is due.
func (l *Log) Tend(live int64) error {
	if l.merging != nil {
		select {
		case <-l.merging.done:
		default:
			// Epochs wait for a compaction only when they would outrun it without bound.
			if len(l.last.Manifest) < 8*maxObjects {
				return nil
			}
		}
		if err := l.finishCompaction(); err != nil {
			return err
		}
	}
	if l.sealIfDue != nil && l.sealIfDue() {
		return nil
	}
	// A follower that lags too far is left to start again from the manifest.
	objects := l.last.Manifest
	for len(l.last.Manifest) < 4*maxObjects && len(objects) > 0 && objects[len(objects)-1].Last > l.held {
		objects = objects[:len(objects)-1]
	}
	if from, ok := planCompaction(objects, live); ok {
		name := l.writer.newName()
		l.startCompaction(objects, from, func(ctx context.Context, s *Snapshot) (Object, error) {
			return s.merge(ctx, l.store, name, s.addresses(), from > 0)
		})
	}
	return nil
}

// Settle compacts until no more is due, for a pipeline that is about to stop.
func (l *Log) Settle(live int64) error {
	l.held = math.MaxUint64
	if err := l.finishCompaction(); err != nil {
		return err
	}
	if err := l.Tend(live); err != nil {
		return err
	}
	return errors.Join(l.finishCompaction(), l.finishDeleting())
}

// Close abandons any compaction. The next Begin deletes what is left over.
func (l *Log) Close() {
	if l.merging != nil {
		l.merging.cancel()
		<-l.merging.done
		l.merging = nil
	}
	_ = l.finishDeleting()
}

func (l *Log) startCompaction(objects []Object, from int, merge func(context.Context, *Snapshot) (Object, error)) {
	ctx, cancel := context.WithCancel(context.Background())
	c := &compaction{from: from, to: len(objects), cancel: cancel, done: make(chan struct{})}
	l.merging = c
	go func() {
		defer close(c.done)
		defer cancel()
		var snapshot *Snapshot
		if snapshot, c.err = openSnapshot(l.store, objects[from:], mergeBytes/int64(max(len(objects)-from, 1))); c.err == nil {
			c.object, c.err = merge(ctx, snapshot)
			c.err = errors.Join(c.err, snapshot.Close())
		}
	}()
}

func (l *Log) finishCompaction() error {
	c := l.merging
	if c == nil {
		return nil
	}
	<-c.done
	if l.merging = nil; c.err != nil {
		return c.err
	}
	next := l.last
	c.object.First, c.object.Last = next.Manifest[c.from].First, next.Manifest[c.to-1].Last
	next.Manifest = slices.Replace(slices.Clone(next.Manifest), c.from, c.to, c.object)
	if c.seals {
		next.Segments = next.Segments.with(next.Attempt)
	}
	return l.replace(next, names(l.last.Manifest[c.from:c.to]))
}

// replace commits, and only then deletes: until a commit is confirmed, the old objects are the state.
func (l *Log) replace(next Commit, old []string) error {
	if err := l.commit(next); err != nil || len(old) == 0 {
		return err
	}
	if err := l.finishDeleting(); err != nil {
		return err
	}
	done := make(chan error, 1)
	l.deleting = done
	go func() { done <- l.delete(old) }()
	return nil
}

func (l *Log) finishDeleting() error {
	done := l.deleting
	if l.deleting = nil; done == nil {
		return nil
	}
	return <-done
}

func (l *Log) delete(names []string) error {
	return atOnce(len(names), func(i int) error { return l.store.Delete(names[i]) })
}

func (l *Log) commit(next Commit) error {
	next.Sequence++
	if err := l.committer.Commit(next); err != nil {
		return err
	}
	l.last = next
	return nil
}

func (c Commit) objectNames() []string {
	return append(names(c.Manifest), c.segmentNames(c.Segments.Len())...)
}

func names(objects []Object) (names []string) {
	for _, object := range objects {
		names = append(names, object.Name)
	}
	return names
}
