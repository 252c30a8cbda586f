package rowlog

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/partition"
)

// segmentBytes is how many bytes of rows gather in the manifest before they are sealed.
const segmentBytes = 32 << 20

// anyGarbage is a size of live state at which a checkpoint is never compacted whole,
// since nearly all of a log is live.
const anyGarbage = math.MaxInt64 / 4

// ErrStale refuses a batch that was made from an old commit. Its rows are not stored.
var ErrStale = errors.New("the table's leader or owner has just changed")

// Batch is an owner's changes, in Uploaded or in Sections.
type Batch struct {
	Spans    []Span
	Uploaded []checkpoint.Object
	Sections []checkpoint.Section
}

// Span is the rows that a batch adds to a partition.
type Span struct {
	ID       partition.ID
	From, To checkpoint.End
}

// Keeper commits a log's epochs, each with the batches that came during the one before,
// and seals its rows into segments. The leader runs one for each log.
type Keeper struct {
	log      Log
	history  *checkpoint.Log
	shelf    *shelf
	requests chan request
	stopped  chan struct{}
	shown    atomic.Pointer[extent]

	// Only Run uses the rest. since is when the first row after sealed was committed,
	// and old says that Expire has found that too long ago.
	starts, sealed []checkpoint.End
	since          time.Time
	old            bool
}

// extent is a log as of a commit.
type extent struct {
	commit checkpoint.Commit
	starts []checkpoint.End
}

// request is a batch to commit, or else housekeeping.
type request struct {
	Batch
	// sealBefore asks to seal the rows if one was committed before then.
	sealBefore time.Time
	// expired is a number of segments to drop, and starts where the rest begin.
	expired int
	starts  boundary
	answer  chan error
}

// OpenKeeper begins an attempt, which fences earlier keepers. The caller must Run it.
func OpenKeeper(log Log, committer checkpoint.Committer) (*Keeper, error) {
	history, err := checkpoint.Open(log.Store, committer)
	if err != nil {
		return nil, err
	}
	k := &Keeper{log: log, history: history, shelf: newShelf(log), requests: make(chan request), stopped: make(chan struct{}), since: time.Now()}
	snapshot, err := history.Snapshot()
	if err != nil {
		return nil, err
	}
	starts, err := readBoundary(snapshot, log.Partitions)
	sealed, last := starts, history.Last()
	if err = errors.Join(err, snapshot.Close()); err == nil && last.Segments.Len() > 0 {
		sealed, err = k.shelf.end(last.Segment(last.Segments.Len() - 1))
	}
	// This comes last, so that a log which cannot be read is left as it is.
	if err == nil {
		err = history.Begin(log.Partitions)
	}
	k.starts, k.sealed = starts.At, sealed.At
	history.SealWhen(rowsOperator, k.sealing)
	k.show()
	return k, err
}

func (k *Keeper) show() { k.shown.Store(&extent{k.history.Last(), k.starts}) }

// Extent returns where the rows that are kept begin and end, in each partition.
func (k *Keeper) Extent() (starts, ends []checkpoint.End) {
	e := k.shown.Load()
	return e.starts, endsOf(e.commit, k.log.Partitions)
}

// Commit returns once a batch is durable. After an error other than ErrStale, it may be.
func (k *Keeper) Commit(ctx context.Context, b Batch) error { return k.ask(ctx, request{Batch: b}) }

func (k *Keeper) ask(ctx context.Context, r request) error {
	r.answer = make(chan error, 1)
	select {
	case k.requests <- r:
	case <-k.stopped:
		return ErrStale
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case err := <-r.answer:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Run serves requests until ctx ends or a commit fails.
func (k *Keeper) Run(ctx context.Context) (err error) {
	defer close(k.stopped)
	defer k.history.Close()
	for err == nil {
		select {
		case first := <-k.requests:
			err = k.serve(first)
		case <-k.history.Merged():
			err = k.history.Tend(anyGarbage)
			k.show()
		case <-ctx.Done():
			return nil
		}
	}
	return err
}

// serve commits one epoch, of a request and all others that are waiting.
func (k *Keeper) serve(first request) error {
	group := []request{first}
	for more := true; more; {
		select {
		case r := <-k.requests:
			group = append(group, r)
		default:
			more = false
		}
	}
	last := k.history.Last()
	d := checkpoint.Delta{Epoch: last.Epoch + 1, Ends: endsOf(last, k.log.Partitions)}
	if slices.Equal(d.Ends, k.sealed) {
		k.since = time.Now()
	}
	starts := k.starts
	var accepted []request
	for _, r := range group {
		if !fits(r.Batch, d.Ends, last.Attempt) {
			r.answer <- errors.Join(ErrStale, k.discard(r.Batch))
			continue
		}
		for _, span := range r.Spans {
			d.Ends[span.ID] = span.To
		}
		d.Uploaded, d.Sections = append(d.Uploaded, r.Uploaded...), append(d.Sections, r.Sections...)
		if r.expired > 0 {
			d.Expired, starts, d.Sections = r.expired, r.starts.At, append(d.Sections, r.starts.section())
		}
		accepted, k.old = append(accepted, r), k.old || k.since.Before(r.sealBefore)
	}
	err := k.history.Append(d, anyGarbage)
	if err == nil {
		k.starts = starts
		k.show()
	} else {
		err = fmt.Errorf("cannot commit: %w", err)
	}
	for _, r := range accepted {
		r.answer <- err
	}
	return err
}

// fits reports whether a batch goes on from where the log ends. Its object must be of
// this attempt, since Begin may have deleted an earlier one's.
func fits(b Batch, ends []checkpoint.End, attempt uint64) bool {
	return !slices.ContainsFunc(b.Spans, func(s Span) bool { return int(s.ID) >= len(ends) || s.From != ends[s.ID] }) &&
		!slices.ContainsFunc(b.Uploaded, func(o checkpoint.Object) bool { return checkpoint.AttemptOf(o.Name) != attempt })
}

// discard deletes what a refused batch uploaded. An appender offers a batch only once,
// so no commit has that or ever will.
func (k *Keeper) discard(b Batch) (err error) {
	for _, object := range b.Uploaded {
		err = errors.Join(err, k.log.Store.Delete(object.Name))
	}
	return err
}

// sealing has a manifest's rows move into a segment, if they are many or old.
func (k *Keeper) sealing(last checkpoint.Commit) (header checkpoint.Section, ok bool) {
	ends := endsOf(last, k.log.Partitions)
	var bytes uint64
	for id, end := range ends {
		bytes += end.Bytes() - k.sealed[id].Bytes()
	}
	if bytes == 0 || bytes < segmentBytes && !k.old {
		return header, false
	}
	k.sealed, k.old = ends, false
	return boundary{At: ends, Time: time.Now()}.section(), true
}

// Expire drops the segments that are older than the retention, but none with a row at
// or after the offsets that needed gives for each partition. Calls must not overlap.
func (k *Keeper) Expire(ctx context.Context, retention time.Duration, needed func() ([]uint64, error)) error {
	now, c := time.Now(), k.shown.Load().commit
	r := request{sealBefore: now.Add(-retention / 4)}
	var offsets []uint64
	for ; r.expired < c.Segments.Len(); r.expired++ {
		end, err := k.shelf.end(c.Segment(r.expired))
		if err == nil && offsets == nil && now.Sub(end.Time) >= retention {
			offsets, err = needed()
		}
		if err != nil {
			return err
		}
		if now.Sub(end.Time) < retention || !before(end.At, offsets) {
			break
		}
		r.starts = end
	}
	return k.ask(ctx, r)
}

func before(ends []checkpoint.End, offsets []uint64) bool {
	return slices.EqualFunc(ends, offsets, func(end checkpoint.End, offset uint64) bool { return end.Rows() <= offset })
}
