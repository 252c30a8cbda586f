package checkpoint

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/weirstream/weir/internal/store"
)

// Log is the history of one pipeline's epochs. One goroutine uses it. After an
// error only Close may be called, since a failed commit may yet have been stored.
type Log struct {
	store     store.Store
	committer Committer
	last      Commit
	written   int         // objects named in this attempt
	merging   *compaction // nil when none is under way
}

// compaction is a merge of Manifest[from:to] that runs in the background.
type compaction struct {
	from, to int
	cancel   context.CancelFunc
	done     chan struct{}
	object   Object
	err      error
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
			return nil, err
		} else if len(names) > 0 {
			return nil, fmt.Errorf("%w: there are objects, but their commit is missing", ErrDamaged)
		}
		var id [6]byte
		_, _ = rand.Read(id[:]) // It never fails.
		last.Incarnation = hex.EncodeToString(id[:])
	}
	return &Log{store: s, committer: committer, last: last}, nil
}

// Last returns the last commit. A new pipeline's has only its incarnation.
func (l *Log) Last() Commit { return l.last }

// Snapshot opens the committed state for reading.
func (l *Log) Snapshot() (*Snapshot, error) { return openSnapshot(l.store, l.last.Manifest) }

// Begin starts a new attempt, which fences earlier ones, and deletes what they left.
func (l *Log) Begin(partitions int) error {
	next := l.last
	next.Attempt++
	next.Partitions = partitions
	if err := l.commit(next); err != nil {
		return err
	}
	names, err := l.store.List()
	if err != nil {
		return err
	}
	return l.deleteUnlisted(names)
}

// Append commits the changes of an epoch; with none, it writes nothing. live is an
// upper bound on the size of the state after them, and decides when to compact.
func (l *Log) Append(epoch uint64, delta []Section, live int64) error {
	if slices.ContainsFunc(delta, func(s Section) bool { return len(s.Records) > 0 }) {
		object, err := writeObject(l.store, l.newName(), func(add func(Section) error) error {
			for _, section := range delta {
				if err := add(section); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		next := l.last
		next.Epoch, next.Manifest = epoch, append(slices.Clone(next.Manifest), object)
		if err := l.commit(next); err != nil {
			return err
		}
	}
	return l.tend(live)
}

// tend commits a compaction that has finished, and starts one that is due.
func (l *Log) tend(live int64) error {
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
	l.startCompaction(live)
	return nil
}

// Settle compacts until no more is due, for a pipeline that is about to stop.
func (l *Log) Settle(live int64) error {
	if err := l.finishCompaction(); err != nil {
		return err
	}
	l.startCompaction(live)
	return l.finishCompaction()
}

// Close abandons any compaction. The next Begin deletes what that leaves.
func (l *Log) Close() {
	if l.merging != nil {
		l.merging.cancel()
		<-l.merging.done
		l.merging = nil
	}
}

func (l *Log) startCompaction(live int64) {
	objects := l.last.Manifest
	from, ok := planCompaction(objects, live)
	if !ok {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	c, name := &compaction{from: from, to: len(objects), cancel: cancel, done: make(chan struct{})}, l.newName()
	l.merging = c
	go func() {
		defer close(c.done)
		c.object, c.err = compact(ctx, l.store, objects, from, name)
	}()
}

func (l *Log) finishCompaction() error {
	c := l.merging
	if c == nil {
		return nil
	}
	<-c.done
	l.Close()
	if c.err != nil {
		return c.err
	}
	var replaced []string
	for _, object := range l.last.Manifest[c.from:c.to] {
		replaced = append(replaced, object.Name)
	}
	next := l.last
	next.Manifest = slices.Replace(slices.Clone(next.Manifest), c.from, c.to, c.object)
	if err := l.commit(next); err != nil {
		return err
	}
	// Delete only now: until the commit is confirmed, the old objects are the state.
	return l.deleteUnlisted(replaced)
}

func (l *Log) deleteUnlisted(names []string) error {
	for _, name := range names {
		if !slices.ContainsFunc(l.last.Manifest, func(o Object) bool { return o.Name == name }) {
			if err := l.store.Delete(name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *Log) commit(next Commit) error {
	next.Sequence++
	if err := l.committer.Commit(next); err != nil {
		return err
	}
	l.last = next
	return nil
}

// newName returns a name that has never been used: an attempt has one writer.
func (l *Log) newName() string {
	l.written++
	return fmt.Sprintf("%s-%d-%08d", l.last.Incarnation, l.last.Attempt, l.written)
}
