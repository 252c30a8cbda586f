package session

import (
	"context"
	"sync"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/sql/query"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/partition/registry"
)

// A process keeps up to maxPlans, each of a text of up to maxPlanText bytes.
const (
	maxPlans    = 1024
	maxPlanText = 4 << 10
)

// source is what a plan is made from.
type source struct {
	script   *syntax.Script
	node     syntax.Statement
	declared []column.Type
	// alone says that the script has no other statement.
	alone bool
}

// plan is that of a statement about stored rows. It never changes.
type plan struct {
	source
	*query.Statement
	catalog int64
}

type planKey struct{ name, sql, declared string }

func keyOf(name, sql string, declared []column.Type) planKey {
	types := make([]byte, 0, 64)
	for _, t := range declared {
		types = append(types, byte(t.Kind), t.Precision, t.Scale)
	}
	return planKey{name, sql, string(types)}
}

// plans are those for one revision of the catalog.
type plans struct {
	catalog int64
	mu      sync.RWMutex
	byKey   map[planKey]*plan
}

func (g *Gateway) cached(key planKey) *plan {
	all := g.plans.Load()
	if all == nil || all.catalog != g.Site.Mirror.View().Catalog || len(key.sql) > maxPlanText {
		return nil
	}
	all.mu.RLock()
	defer all.mu.RUnlock()
	return all.byKey[key]
}

func (g *Gateway) keep(key planKey, p *plan) {
	all := g.plans.Load()
	if all == nil || all.catalog != p.catalog {
		all = &plans{catalog: p.catalog, byKey: map[planKey]*plan{}}
		g.plans.Store(all)
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	if len(all.byKey) >= maxPlans {
		for victim := range all.byKey { // One at random.
			delete(all.byKey, victim)
			break
		}
	}
	all.byKey[key] = p
}

// plan asks etcd before it refuses a statement, since the mirror may lack what that names.
func (g *Gateway) plan(ctx context.Context, from source) (*plan, error) {
	v := g.Site.Mirror.View()
	p, err := g.planIn(v, from)
	if err != nil {
		if fresh := g.refreshed(ctx); fresh.Changed != v.Changed {
			return g.planIn(fresh, from)
		}
	}
	return p, err
}

func (g *Gateway) planIn(v *registry.View, from source) (*plan, error) {
	key, keep := keyOf(from.script.Name, from.script.Text, from.declared), from.alone && len(from.script.Text) <= maxPlanText
	if p := g.cached(key); keep && p != nil {
		return p, nil
	}
	c, err := g.Site.Catalog(v)
	if err != nil {
		return nil, sqlstate.Errorf(sqlstate.InternalError, "the catalog in etcd cannot be read: %v", err)
	}
	p := &plan{source: from, catalog: v.Catalog}
	if p.Statement, err = query.Prepare(from.script, from.node, c.Query(g.Site.Advertised(v)), from.declared); err != nil {
		return nil, err
	}
	if keep {
		g.keep(key, p)
	}
	return p, nil
}

// refreshed returns the latest view that can be had.
func (g *Gateway) refreshed(ctx context.Context) *registry.View {
	v, _ := g.Site.Mirror.Refresh(ctx) // Without etcd, the mirror's is that.
	return v
}
