package leader

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/flowengine/sql/query"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/wait"
	"github.com/weirstream/weir/node/internal/tablelog"
	"github.com/weirstream/weir/node/internal/tables"
	"github.com/weirstream/weir/partition"
	"github.com/weirstream/weir/partition/registry"
)

const (
	// basePace is how often a table is asked whether it needs a new base.
	basePace = 2 * time.Second
	// expiryMemory is how much memory the keys of expired rows may take before they spill.
	expiryMemory = 16 << 20
)

// table keeps some stored rows, a table's or a global index's: their commits, their map,
// their base, their indexes and their retention.
type table struct {
	leader *Leader
	tables.Rows
	stop   func()
	keeper atomic.Pointer[tablelog.Keeper]
	skew   atomic.Pointer[skew]

	mu sync.Mutex
	// troubles says why a node cannot make its copies.
	troubles map[string]string
}

func (t *table) noteTrouble(node, trouble string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.troubles[node] = trouble
}

func (t *table) troubleOf(node string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.troubles[node]
}

// definition is what the catalog says of some stored rows.
type definition struct {
	*stored.Table
	keyspace *stored.Keyspace
	// indexes are a table's own. A global index has none, and no retention.
	indexes []*stored.Index
	isIndex bool
}

var errUndefined = errors.New("it has been dropped")

func (t *table) definition(v *registry.View) (definition, error) {
	catalog, err := t.leader.Catalog(v)
	if err != nil {
		return definition{}, err
	} else if index := catalog.Index(t.Name); index != nil && index.ID == t.ID {
		return definition{Table: index.Table, keyspace: index.Keyspace, isIndex: true}, nil
	} else if s := catalog.Stored(t.Name); s != nil && s.ID == t.ID {
		return definition{Table: s, keyspace: s.Keyspace, indexes: catalog.IndexesOf(t.Name)}, nil
	}
	return definition{}, errUndefined
}

func (l *Leader) startTable(tasks *sync.WaitGroup, d registry.Definition) *table {
	t := &table{leader: l, Name: d.Name, ID: d.Rows, troubles: map[string]string{}}
	t.skew.Store(&skew{})
	t.stop = l.spawn(tasks, func(ctx context.Context) { l.persist(ctx, t.Name, t.keep) })
	return t
}

// Keeper returns that of some stored rows, or nil while they have none.
func (l *Leader) Keeper(id string) *tablelog.Keeper {
	if t, ok := l.tables.Find(id); ok {
		return t.keeper.Load()
	}
	return nil
}

// Confirm fails unless the node still leads.
func (l *Leader) Confirm(ctx context.Context) error { return l.term.Confirm(ctx) }

// keep runs one keeper, and all that needs it, until that fails.
func (t *table) keep(ctx context.Context) error {
	l := t.leader
	commits := &committer{Leader: l, id: t.ID, small: l.TableStore(t.ID)}
	commits.small.Tree = l.Store.Sub(t.ID)
	keeper, err := tablelog.OpenKeeper(l.TableLog(commits.small), commits)
	if err != nil {
		return err
	}
	ctx, end := context.WithCancelCause(ctx)
	var tasks sync.WaitGroup
	defer t.keeper.Store(nil)
	defer tasks.Wait()
	p := &placer{table: t, keeper: keeper, commits: commits, indexer: newIndexer(t, keeper, &tasks), uncut: map[partition.ID]int64{}}
	tasks.Go(func() { end(keeper.Run(ctx)) })
	tasks.Go(func() { l.persist(ctx, t.Name, func(ctx context.Context) error { return t.rebase(ctx, keeper) }) })
	tasks.Go(func() { l.persist(ctx, t.Name, t.expire) })
	end(p.run(ctx))
	if err := context.Cause(ctx); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// rebase waits a while, and then replaces the log with a new base if that is due.
func (t *table) rebase(ctx context.Context, keeper *tablelog.Keeper) error {
	if !wait.Sleep(ctx, wait.UntilBeat(basePace)) {
		return nil
	}
	var live int64
	sizes := keeper.Sizes()
	for _, at := range t.leader.Mirror.View().Maps[t.ID].Ranges {
		live += sizes[at.ID].Bytes
	}
	if t.keeper.Load() == nil || !keeper.NeedsBase(live) {
		return nil
	}
	return keeper.Rebase(ctx, func(epoch uint64) ([]tablelog.Piece, error) { return t.leader.Tables.Dump(ctx, t.Rows, epoch) })
}

// expire waits a while, and then deletes the rows that are older than the retention.
func (t *table) expire(ctx context.Context) error {
	l := t.leader
	v := l.Mirror.View()
	unaltered, release := l.whileUnaltered(ctx, v, t.Name)
	defer release()
	d, err := t.definition(v)
	if err != nil || d.isIndex || d.Retention == 0 {
		<-unaltered.Done()
		return nil
	}
	// Each time reads the whole table, so it is done only so often in a retention.
	if wait.Sleep(unaltered, min(max(d.Retention/8, time.Second/4), 10*time.Minute)) {
		_, err = query.Expire(ctx, query.Env{Rows: l.Tables, Scratch: l.Scratch, Memory: expiryMemory}, d.Table, time.Now().Add(-d.Retention))
	}
	return err
}
