package tablelog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/partition"
)

// segmentBytes is how many bytes of changes gather in the manifest before they are sealed.
var segmentBytes int64 = 32 << 20

const (
	// anyGarbage is a size of live state at which a manifest is never compacted whole, since nearly all of it is live.
	anyGarbage = math.MaxInt64 / 4
	// smallBytes is enough for a hundred writes of one row, and little enough for etcd to keep ten thousand of.
	smallBytes = 24 << 10
	// tidyPace is how soon records are deleted that no commit of rows has taken along.
	tidyPace = 5 * time.Second
)

// ErrStopped is the answer of a keeper that has stopped, and has done nothing for the call.
var ErrStopped = errors.New("the table's leader has just changed")

// Keeper commits a table's epochs, each with the batches that came during the one before. All
// that decides whether a batch may commit passes through it, in one order: who owns what,
// which writes have been given up, and which indexes there are. The leader runs one for each table.
type Keeper struct {
	reader   *Reader
	history  *checkpoint.Log
	requests chan request
	stopped  chan struct{}
	// Outbox has the changes that are bound for global indexes.
	Outbox *Outbox

	// mu guards streams and totals against readers. Only Run changes them.
	mu      sync.Mutex
	streams streams
	totals  totals
	sealed  int

	// Only Run uses the rest. grants has each partition's, and unsealed is the size of the manifest's changes.
	grants   map[partition.ID]*grant
	receipts receipts
	indexes  []string
	unsealed int64
}

// grant is a partition's ownership.
type grant struct {
	since uint64
	// written is an epoch that its owner must have reached, to write.
	written uint64
}

// request adds something to an epoch, and then waits for that to commit.
type request struct {
	add  func(*epoch)
	done chan error
}

// epoch is one that is being put together.
type epoch struct {
	checkpoint.Delta
	changes  map[partition.ID]*checkpoint.Changes
	receipts checkpoint.Changes
	outbox   []parcel
	// streams has those that it has changed, and dirty says that it must commit even with no changes.
	streams map[partition.ID]bool
	dirty   bool
}

// OpenKeeper begins an attempt, which fences earlier keepers. The caller must Run it, and then
// Place the partitions: until then it refuses every batch.
func OpenKeeper(log Log, committer checkpoint.Committer) (*Keeper, error) {
	history, err := checkpoint.Open(log.Store, committer)
	if err != nil {
		return nil, err
	}
	k := &Keeper{reader: NewReader(log), history: history, requests: make(chan request), stopped: make(chan struct{})}
	k.unsealed, k.sealed = checkpoint.Size(history.Last().Manifest), history.Last().Segments.Len()
	history.SmallBytes = smallBytes
	history.SealWhen(changesOperator, k.sealing)
	err = k.reader.with(history.Last().Manifest, func(s *checkpoint.Snapshot) error {
		var errs [4]error
		k.streams, errs[0] = readStreams(s)
		k.totals, errs[1] = readDocument[totals](s, totalsOperator)
		k.receipts, errs[2] = readReceipts(s)
		k.Outbox, errs[3] = readOutbox(s, k.stopped)
		return errors.Join(errs[:]...)
	})
	if err != nil {
		return nil, err
	}
	// This comes last, so that a table which cannot be read is left as it is.
	return k, history.Begin(0)
}

// Attempt returns the keeper's number, which is greater than that of every earlier one. It is for before Run.
func (k *Keeper) Attempt() uint64 { return k.history.Last().Attempt }

// ask has Run call add, and waits for the commit. After an error other than ErrStopped, that may have been made.
func (k *Keeper) ask(ctx context.Context, add func(*epoch)) error {
	r := request{add, make(chan error, 1)}
	select {
	case k.requests <- r:
		return <-r.done
	case <-k.stopped:
		return ErrStopped
	case <-ctx.Done():
		return errors.Join(ErrStopped, ctx.Err())
	}
}

// Run serves requests until ctx ends or a commit fails.
func (k *Keeper) Run(ctx context.Context) (err error) {
	defer close(k.stopped)
	defer k.history.Close()
	tidy := time.NewTicker(tidyPace)
	defer tidy.Stop()
	for err == nil {
		select {
		case first := <-k.requests:
			err = k.serve(first)
		case <-tidy.C:
			err = k.serve(request{func(e *epoch) { k.receipts.forget(e, time.Now()) }, make(chan error, 1)})
		case <-k.history.Merged():
			err = k.history.Tend(anyGarbage)
		case <-ctx.Done():
			return nil
		}
	}
	return err
}

// serve commits one epoch, of a request and all others that are waiting.
func (k *Keeper) serve(first request) error {
	e := &epoch{Epoch: k.history.Last().Epoch + 1, changes: map[partition.ID]*checkpoint.Changes{}, streams: map[partition.ID]bool{}}
	group := []request{first}
	k.mu.Lock()
	for i := 0; i < len(group); i++ {
		group[i].add(e)
		select {
		case r := <-k.requests:
			group = append(group, r)
		default:
		}
	}
	k.sealed = k.history.Last().Segments.Len()
	k.mu.Unlock()

	err := k.history.Append(k.delta(e), anyGarbage)
	if err == nil {
		k.Outbox.add(e.outbox)
	} else {
		err = fmt.Errorf("cannot commit: %w", err)
	}
	for _, r := range group {
		r.done <- err
	}
	return err
}

func (k *Keeper) delta(e *epoch) checkpoint.Delta {
	d := e.Delta
	for _, id := range slices.Sorted(maps.Keys(e.changes)) {
		d.Sections = append(d.Sections, checkpoint.Section{Operator: changesOperator, Partition: id, Records: e.changes[id].Bytes})
		k.unsealed += int64(len(e.changes[id].Bytes))
	}
	var streams checkpoint.Changes
	for id := range e.streams {
		r := checkpoint.Record{Op: checkpoint.Delete, Key: be.AppendUint32(nil, uint32(id))}
		if s, ok := k.streams[id]; ok {
			r.Op, r.Value = checkpoint.Put, s.encode()
		}
		streams.Add(r, nil)
	}
	d.Sections = append(d.Sections,
		checkpoint.Section{Operator: streamsOperator, Records: streams.Bytes},
		checkpoint.Section{Operator: receiptsOperator, Records: e.receipts.Bytes},
		checkpoint.Section{Operator: outboxOperator, Records: k.Outbox.records(e.outbox)})
	if e.dirty || checkpoint.Bytes(d.Sections) > 0 {
		d.Sections = append(d.Sections, sectionOf(totalsOperator, k.totals))
	}
	return d
}

// sealing has the manifest's changes move into a segment, if they are many.
func (k *Keeper) sealing(last checkpoint.Commit) (_ checkpoint.Section, ok bool) {
	if k.unsealed < segmentBytes || len(last.Manifest) == 0 {
		return checkpoint.Section{}, false
	}
	k.unsealed = 0
	return sectionOf(headerOperator, header{last.Epoch, k.streams}), true
}

// Placement is who may write what.
type Placement struct {
	// Since has, for each partition, the number under which its owner has it.
	Since map[partition.ID]uint64
	// Sizes has those of the partitions that are new, or have been measured.
	Sizes map[partition.ID]Size
	// Indexes has the ids of the global ones. Every batch must have their changes.
	Indexes []string
	// With, if it is set, is called before the commit, so that it can add the map to that.
	With func()
}

// Place makes a placement take effect.
func (k *Keeper) Place(ctx context.Context, p Placement) error {
	return k.ask(ctx, func(e *epoch) {
		before := k.grants
		k.grants, k.indexes = map[partition.ID]*grant{}, p.Indexes
		for id, since := range p.Since {
			if k.grants[id] = before[id]; before[id] == nil || before[id].since != since {
				k.grants[id] = &grant{since, k.latest(e)}
			}
		}
		for id, size := range p.Sizes {
			s := k.streams[id]
			s.Size = size
			k.streams[id], e.streams[id] = s, true
		}
		if k.Outbox.keep(p.Indexes); p.With != nil {
			p.With()
			e.dirty = true
		}
	})
}

// latest returns the last epoch that has changes, which may be the one in hand.
func (k *Keeper) latest(e *epoch) uint64 {
	if len(e.changes) > 0 {
		return e.Epoch
	}
	return e.Epoch - 1
}

// Sizes returns those of the partitions. They are exact but for writes that overlapped a split.
func (k *Keeper) Sizes() map[partition.ID]Size {
	k.mu.Lock()
	defer k.mu.Unlock()
	sizes := make(map[partition.ID]Size, len(k.streams))
	for id, s := range k.streams {
		sizes[id] = Size{max(s.Rows, 0), max(s.Bytes, 0)}
	}
	return sizes
}
