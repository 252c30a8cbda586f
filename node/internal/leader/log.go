package leader

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/flowengine/connector/grpclog"
	"github.com/weirstream/weir/internal/rowlog"
	"github.com/weirstream/weir/internal/wait"
	"github.com/weirstream/weir/node/internal/roster"
	"github.com/weirstream/weir/partition/registry"
	"github.com/weirstream/weir/rebalance"
)

// log keeps a grpc table: its commits, its map and its retention.
type log struct {
	leader *Leader
	name   string
	// shape is the log as it was created. Only its retention can change.
	shape  *registry.Log
	stop   func()
	keeper atomic.Pointer[rowlog.Keeper]
	skew   skew
}

func (l *Leader) startLog(tasks *sync.WaitGroup, d registry.Definition) *log {
	g := &log{leader: l, name: d.Name, shape: d.Log}
	g.stop = l.spawn(tasks, func(ctx context.Context) {
		var duties sync.WaitGroup
		for _, duty := range []func(context.Context) error{g.keep, g.place, g.expire} {
			duties.Go(func() { l.persist(ctx, g.name, duty) })
		}
		duties.Wait()
	})
	return g
}

// Commit makes an owner's batch for a log durable.
func (l *Leader) Commit(ctx context.Context, id string, b rowlog.Batch) error {
	if keeper := l.keeper(id); keeper != nil {
		return keeper.Commit(ctx, b)
	}
	return rowlog.ErrStale
}

// keeper returns a log's, or nil while it has none.
func (l *Leader) keeper(id string) *rowlog.Keeper {
	if g, ok := l.logs.Find(id); ok {
		return g.keeper.Load()
	}
	return nil
}

func (g *log) keep(ctx context.Context) error {
	rows := g.leader.RowLog(g.shape)
	rows.Store = g.leader.Store.Sub(g.shape.ID)
	keeper, err := rowlog.OpenKeeper(rows, &committer{Leader: g.leader, id: g.shape.ID})
	if err != nil {
		return err
	}
	g.keeper.Store(keeper)
	defer g.keeper.Store(nil)
	return keeper.Run(ctx)
}

func (g *log) place(ctx context.Context) error {
	return g.leader.keepPlaced(ctx, g.shape.ID, len(g.shape.Keys), g.goal)
}

// goal counts only the rows that come in as load, since an owner holds none.
func (g *log) goal(m rebalance.Map) rebalance.Goal {
	var rows []int64
	if keeper := g.keeper.Load(); keeper != nil {
		_, ends := keeper.Extent()
		for _, end := range ends {
			rows = append(rows, int64(end.Rows()))
		}
	}
	v := g.leader.Mirror.View()
	goal := g.leader.goalOf(v, g.name, g.shape.ID)
	// While a whole cluster stops, its pipelines still publish their last epochs.
	if len(goal.Nodes) == 0 {
		goal = rebalance.Goal{Salt: goal.Salt}
		for _, name := range slices.Sorted(maps.Keys(roster.Fit(v))) {
			goal.Nodes = append(goal.Nodes, rebalance.Node{Name: name, Weight: 1})
		}
	}
	return g.skew.observe(m, goal, nil, rows)
}

// expire waits a while, and then drops the rows that are old and that no pipeline needs.
func (g *log) expire(ctx context.Context) error {
	l := g.leader
	v := l.Mirror.View()
	before, _ := v.Find(g.name)
	if before.Log == nil || before.Log.ID != g.shape.ID {
		<-ctx.Done()
		return nil
	}
	unaltered, release := l.whileUnaltered(ctx, v, g.name)
	defer release()
	if !wait.Sleep(unaltered, min(max(before.Log.Retention/4, time.Second/4), time.Minute)) {
		return nil
	}
	// A pipeline that was created meanwhile would begin at rows that are about to go.
	l.defining.RLock()
	defer l.defining.RUnlock()
	keeper := g.keeper.Load()
	if keeper == nil || unaltered.Err() != nil {
		return nil
	}
	return keeper.Expire(ctx, before.Log.Retention, func() ([]uint64, error) { return g.needed(ctx, keeper) })
}

// needed returns the least offset in each partition that a pipeline has still to read.
func (g *log) needed(ctx context.Context, keeper *rowlog.Keeper) ([]uint64, error) {
	v, err := g.leader.Mirror.Refresh(ctx)
	if err != nil {
		return nil, err
	}
	catalog, err := g.leader.Catalog(v)
	if err != nil {
		return nil, err
	}
	starts, ends := keeper.Extent()
	least := make([]uint64, len(ends))
	for id, end := range ends {
		least[id] = end.Rows()
	}
	for _, reader := range catalog.Readers(g.name) {
		d, _ := v.Find(reader.Name.Text)
		saved, err := g.leader.readSaved(d.ID)
		if err != nil {
			return nil, err
		}
		for id, offset := range (grpclog.Source{Table: g.name, ID: g.shape.ID}).Offsets(starts, saved.Positions(g.name)) {
			least[id] = min(least[id], offset)
		}
	}
	return least, nil
}
