package leader

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/wait"
	"github.com/weirstream/weir/node/internal/tablelog"
	"github.com/weirstream/weir/node/internal/tables"
	peerv1 "github.com/weirstream/weir/proto/weir/peer/v1"
)

// indexer keeps a table's global indexes up with it, and finds out which of its indexes are complete.
type indexer struct {
	*table
	keeper  *tablelog.Keeper
	attempt uint64
	tasks   *sync.WaitGroup
	feeds   map[string]*feed
	// built is raised when a feed's index has become complete.
	built wait.Signal
}

// feed is the work for one global index.
type feed struct {
	stop     context.CancelFunc
	complete atomic.Bool
}

func newIndexer(t *table, keeper *tablelog.Keeper, tasks *sync.WaitGroup) *indexer {
	return &indexer{t, keeper, keeper.Attempt(), tasks, map[string]*feed{}, wait.NewSignal()}
}

func globalIDs(indexes []*stored.Index) (ids []string) {
	for _, index := range indexes {
		if index.Global {
			ids = append(ids, index.ID)
		}
	}
	return ids
}

// tend keeps a feed going for each global index, which the keeper must know of already.
func (x *indexer) tend(ctx context.Context, d definition) {
	wanted := globalIDs(d.indexes)
	for id, f := range x.feeds {
		if !slices.Contains(wanted, id) {
			f.stop()
			delete(x.feeds, id)
		}
	}
	for _, index := range d.indexes {
		if index.Global && x.feeds[index.ID] == nil {
			x.feeds[index.ID] = x.start(ctx, index)
		}
	}
}

func (x *indexer) start(ctx context.Context, index *stored.Index) *feed {
	l, outbox, f := x.leader, x.keeper.Outbox, &feed{}
	ctx, f.stop = context.WithCancel(ctx)
	deliver := func(ctx context.Context) error {
		return outbox.Deliver(ctx, index.ID, func(changes tablelog.Changes) error {
			return l.Tables.Deliver(ctx, tables.RowsOf(index.Table, index), x.attempt, changes)
		})
	}
	x.tasks.Go(func() { l.persist(ctx, index.Name, deliver) })
	if l.Tables.Ready(index) {
		f.complete.Store(true)
		return f
	}
	building, done := context.WithCancel(ctx)
	x.tasks.Go(func() {
		l.persist(building, index.Name, func(ctx context.Context) error {
			if err := l.Tables.Reindex(ctx, index.Table); err != nil {
				return err
			} else if _, err := outbox.CatchUp(ctx, index.ID, time.Now(), false); err != nil {
				return err
			}
			f.complete.Store(true)
			done()
			x.built.Raise()
			return nil
		})
	})
	return f
}

// complete returns the ids of the indexes that are, and whether a local one is being built.
func (x *indexer) complete(ctx context.Context, d definition, now placement, inspect func(context.Context, []string) map[string]*peerv1.InspectResponse) (ids []string, building bool) {
	owners := slices.Compact(slices.Sorted(slices.Values(now.Owners)))
	answers := sync.OnceValue(func() map[string]*peerv1.InspectResponse { return inspect(ctx, owners) })
	for _, index := range d.indexes {
		lacks := func(owner string) bool { return !slices.Contains(answers()[owner].GetIndexes(), index.ID) }
		switch {
		case slices.Contains(now.Indexes, index.ID), index.Global && x.feeds[index.ID].complete.Load():
			ids = append(ids, index.ID)
		case index.Global:
		case slices.ContainsFunc(owners, lacks):
			building = true
		default:
			ids = append(ids, index.ID)
		}
	}
	return ids, building
}
