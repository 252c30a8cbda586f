package leader

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/wait"
	"github.com/weirstream/weir/node/internal/site"
	"github.com/weirstream/weir/node/internal/statement"
	"github.com/weirstream/weir/partition/registry"
	"github.com/weirstream/weir/router/session"
)

// A statement is answered once it has taken effect, but a large restore is not waited for.
const (
	settleLimit = 5 * time.Second
	settlePoll  = 2 * time.Millisecond
)

// change is a script, checked against a view.
type change struct {
	statement.Outcome
	view   *registry.View
	before statement.Catalog
	drop   []string
	put    []registry.Definition
	// order is the greatest so far. A revision would not do: it goes back when the keys are copied to another etcd.
	order int64
	// orders has that of each definition that keep has seen, by its folded name.
	orders map[string]int64
}

// define makes a script's changes to the catalog, if it has any.
func (l *Leader) define(ctx context.Context, id string, script *syntax.Script) (statement.Outcome, error) {
	// Questions need no lock, which may be held up by a store that is away.
	c, err := l.consider(ctx, id, script)
	if err != nil || len(c.drop)+len(c.put) == 0 {
		return c.Outcome, err
	}
	if c, err = l.store(ctx, id, script); err == nil {
		l.settle(ctx, c.put)
	}
	return c.Outcome, err
}

func (l *Leader) store(ctx context.Context, id string, script *syntax.Script) (change, error) {
	l.defining.Lock()
	defer l.defining.Unlock()
	if l.restoring.Load() {
		return change{}, errRestoring
	} else if err := l.term.FinishDefining(l.ctx); err != nil {
		return change{}, status.Error(codes.Unavailable, err.Error())
	}
	c, err := l.consider(ctx, id, script)
	if err != nil {
		return c, err
	}
	for _, d := range c.put {
		if !d.Streaming {
			continue
		}
		old := c.before.Pipeline(d.Name)
		if was, _ := c.view.Find(d.Name); was.ID != d.ID {
			old = nil
		}
		if err := l.checkPlaces(c.Pipeline(d.Name), old, d.ID); err != nil {
			return c, status.Errorf(codes.InvalidArgument, "%s: %v", d.Name, err)
		}
	}
	// A caller that leaves must not cut a long script in two.
	switch err := l.term.Define(l.ctx, c.view, id, c.drop, c.put); {
	case errors.Is(err, registry.ErrFenced):
		return c, ErrNotLeading
	case err != nil:
		return c, status.Errorf(codes.Unknown, "%v\n  The script may have taken effect: SHOW TABLES and SHOW STREAMING TABLES will tell", err)
	}
	return c, nil
}

// finishDefining sees to a long script that was cut off, unless the catalog is in use. The next sweep then does.
func (l *Leader) finishDefining() error {
	if !l.defining.TryLock() {
		return nil
	}
	defer l.defining.Unlock()
	return l.term.FinishDefining(l.ctx)
}

func (l *Leader) consider(ctx context.Context, id string, script *syntax.Script) (c change, err error) {
	if c.view, err = l.confirm(ctx); err != nil {
		return c, err
	}
	// Run again, a DROP and a CREATE would take the rows that have come since with them.
	if c.view.Ran(id) {
		return c, status.Error(codes.Aborted, "the script has taken effect, but its answer was lost: do not run it again\n  SHOW TABLES and SHOW STREAMING TABLES show what there is now")
	}
	if c.before, err = l.Catalog(c.view); err != nil {
		return c, status.Errorf(codes.Internal, "the catalog in etcd cannot be read: %v", err)
	}
	rules := statement.Rules{Cluster: true, Files: l.Files, Reserved: l.Reserved, Library: l.Advertised(c.view), Members: slices.Collect(maps.Keys(c.view.Nodes))}
	if c.Outcome, err = c.before.Apply(script, rules); err != nil {
		return c, session.Status(codes.InvalidArgument, err)
	}
	for _, name := range c.Dropped {
		if _, ok := c.view.Find(name); ok && !slices.Contains(c.drop, name) {
			c.drop = append(c.drop, name)
		}
	}
	for _, d := range c.view.Definitions {
		c.order = max(c.order, d.Order)
	}
	c.orders = map[string]int64{}
	for _, name := range c.InOrder() {
		if p := c.Pipeline(name); p != nil {
			c.keep(p.Name.Text, true, p.Log)
		} else if t := c.Table(name); t != nil {
			c.keep(t.Name, false, t.Input())
		} else if v := c.View(name); v != nil {
			c.keep(v.Name.Text, false, nil)
		} else {
			c.keep(c.Index(name).Name, false, nil)
		}
	}
	return c, nil
}

// keep adds a definition to those to store, if it is new or altered. rows is the table
// that its name stands for in FROM, if any.
func (c *change) keep(name string, streaming bool, rows *catalog.Table) {
	d, existed := c.view.Find(name)
	switch {
	case !existed || slices.Contains(c.drop, catalog.Fold(name)):
		c.order++
		d = registry.Definition{Name: name, ID: checkpoint.NewID(), Order: c.order, Streaming: streaming}
	case slices.ContainsFunc(c.Uses(name), func(used string) bool { return c.orders[used] > d.Order }):
		c.order++ // A query that has been replaced may read what is newer.
		d.Order = c.order
	case !slices.Contains(c.Altered, catalog.Fold(name)):
		c.orders[catalog.Fold(name)] = d.Order
		return
	}
	c.orders[catalog.Fold(name)] = d.Order
	if p := c.Pipeline(name); streaming {
		d.Followers, d.Nodes, d.Paused = p.Followers, p.Nodes, p.Paused
		site.Record(&d, p)
	} else if v := c.View(name); v != nil {
		site.RecordView(&d, v)
	}
	if d.SQL = c.SQL(name); rows != nil && rows.Log != nil {
		id := d.ID
		if streaming {
			id += "_log" // Dashes part the fields of an object's name.
		}
		d.Log = describeLog(id, rows)
	}
	index := c.Index(name)
	if index != nil {
		d.On = index.Table.Name
	}
	if index != nil && index.Global || c.Stored(name) != nil {
		d.Rows = site.RowsID(d)
	}
	c.put = append(c.put, d)
}

func describeLog(id string, t *catalog.Table) *registry.Log {
	log := &registry.Log{ID: id, TimestampUnit: t.TimestampUnit, Key: t.Log.Key, Scheme: t.Log.Scheme.Kind, Keys: t.Log.Scheme.Keys, Retention: t.Retention}
	for _, f := range t.Fields {
		log.Columns = append(log.Columns, registry.Column{Name: f.Name, Type: f.Type.String(), NotNull: f.NotNull})
	}
	return log
}

// checkPlaces refuses a pipeline whose input or output, outside the cluster, is not as it needs.
// Of one that has an old plan, only the new inputs are checked.
func (l *Leader) checkPlaces(p, old *plan.Plan, id string) error {
	host := l.Host(l.ctx, nil)
	host.Troubles = new(connector.Troubles)
	for _, t := range p.Tables {
		if t.Log != nil || t.Stored != nil || old != nil && old.Outline().Tables[catalog.Fold(t.Name)] != "" {
			continue
		}
		splits, err := t.Input().Source(host, nil).Open(nil)
		for _, split := range splits {
			err = errors.Join(err, split.Close())
		}
		if err != nil {
			return fmt.Errorf("table %s: %w", t.Name, err)
		}
	}
	if old != nil {
		return nil
	}
	return p.Sink(host).Check(connector.Run{Incarnation: id})
}

// settle waits until what was dropped has stopped, and some definitions are at work.
func (l *Leader) settle(ctx context.Context, put []registry.Definition) {
	ctx, cancel := context.WithTimeout(ctx, settleLimit)
	defer cancel()
	v, err := l.Mirror.Refresh(ctx)
	for err == nil && !l.settled(v, put) && wait.Sleep(ctx, settlePoll) {
		v = l.Mirror.View()
	}
}

func (l *Leader) settled(v *registry.View, put []registry.Definition) bool {
	catalog, _ := l.Catalog(v) // It has just been checked.
	return l.running.Load() >= v.Catalog && !slices.ContainsFunc(put, func(d registry.Definition) bool {
		if d.Log != nil && (l.keeper(d.Log.ID) == nil || len(v.Maps[d.Log.ID].Owners) == 0) {
			return true
		}
		if on, _ := v.Find(d.On); d.Rows != "" && (l.Keeper(d.Rows) == nil || len(v.Maps[d.Rows].Owners) == 0) ||
			d.On != "" && !slices.Contains(v.Maps[on.Rows].Indexes, site.RowsID(d)) {
			return true
		}
		affected := []string{d.Name}
		for _, reader := range catalog.Readers(d.Name) {
			affected = append(affected, reader.Name.Text)
		}
		return slices.ContainsFunc(affected, func(name string) bool {
			d, _ := v.Find(name)
			p, ok := l.pipelines.Find(d.ID)
			return ok && !p.settled(v)
		})
	})
}
