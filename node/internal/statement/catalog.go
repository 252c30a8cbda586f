// Package statement owns what SQL statements mean: how a script changes a catalog, and
// what its questions answer. It runs and stores nothing, so a script is checked whole
// before a job or a cluster acts on any of it.
package statement

import (
	"maps"
	"slices"

	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/flowengine/stored"
)

// Catalog is some tables, views, streaming tables and indexes. The zero Catalog is empty, and none changes.
type Catalog struct {
	tables  map[string]*catalog.Table
	views   map[string]*catalog.View
	indexes []*stored.Index
	// Pipelines are the streaming tables, oldest first.
	Pipelines []*plan.Plan
}

// Load returns the catalog of statements that were checked when they were first given.
// stored returns what a streaming table was planned against then.
func Load(sql string, stored func(name string) catalog.Library) (Catalog, error) {
	outcome, err := Catalog{}.Apply(&syntax.Script{Name: "catalog", Text: sql}, Rules{Cluster: true, stored: stored})
	return outcome.Catalog, err
}

// Tables returns the plain tables, by name.
func (c Catalog) Tables() (tables []*catalog.Table) {
	for _, key := range slices.Sorted(maps.Keys(c.tables)) {
		tables = append(tables, c.tables[key])
	}
	return tables
}

// Pipeline returns the streaming table with a name, or nil.
func (c Catalog) Pipeline(name string) *plan.Plan {
	if i := slices.IndexFunc(c.Pipelines, named(name)); i >= 0 {
		return c.Pipelines[i]
	}
	return nil
}

func named(name string) func(*plan.Plan) bool {
	return func(p *plan.Plan) bool { return catalog.Fold(p.Name.Text) == catalog.Fold(name) }
}

// Table returns what a name stands for in FROM: a table, a streaming table's log, or nil.
func (c Catalog) Table(name string) *catalog.Table {
	if t := c.tables[catalog.Fold(name)]; t != nil {
		return t
	}
	if p := c.Pipeline(name); p != nil {
		return p.Log
	}
	return nil
}

// Readers returns the streaming tables that read a table.
func (c Catalog) Readers(name string) (readers []*plan.Plan) {
	for _, p := range c.Pipelines {
		if slices.ContainsFunc(p.Tables, func(t *catalog.Table) bool { return catalog.Fold(t.Name) == catalog.Fold(name) }) {
			readers = append(readers, p)
		}
	}
	return readers
}

// SQL returns the statement that creates a table, a view, a streaming table or an index as it is now.
func (c Catalog) SQL(name string) string {
	if p := c.Pipeline(name); p != nil {
		return p.SQL(catalog.WithSecrets)
	} else if v := c.View(name); v != nil {
		return v.SQL()
	} else if index := c.Index(name); index != nil {
		return catalog.IndexSQL(index)
	}
	return c.tables[catalog.Fold(name)].SQL(catalog.WithSecrets)
}
