package site

import (
	"strings"
	"sync"

	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/node/internal/statement"
	"github.com/weirstream/weir/partition/registry"
)

// planned is the latest catalog that has been asked for.
type planned struct {
	mu       sync.Mutex
	catalog  statement.Catalog
	revision int64
}

// Catalog returns a view's definitions, planned.
func (s *Site) Catalog(v *registry.View) (statement.Catalog, error) {
	p := &s.planned
	p.mu.Lock()
	defer p.mu.Unlock()
	if v.Catalog == p.revision {
		return p.catalog, nil
	}
	catalog, err := s.LoadAll(v)
	if err == nil && v.Catalog > p.revision {
		p.catalog, p.revision = catalog, v.Catalog
	}
	return catalog, err
}

// LoadAll plans all of a view's definitions.
func (s *Site) LoadAll(v *registry.View) (statement.Catalog, error) {
	var sql strings.Builder
	for _, d := range v.InOrder() {
		sql.WriteString(d.SQL + "\n")
	}
	return s.Load(v, sql.String())
}

// Load plans some of a view's definitions, each against the signatures that are stored with it.
func (s *Site) Load(v *registry.View, sql string) (statement.Catalog, error) {
	c, err := statement.Load(sql, func(name string) catalog.Library {
		d, _ := v.Find(name)
		return s.stored(d)
	})
	for _, p := range c.Pipelines {
		d, _ := v.Find(p.Name.Text)
		p.Paused = d.Paused
	}
	for _, d := range v.Definitions {
		if index := c.Index(d.Name); index != nil {
			index.ID = RowsID(d)
		} else if t := c.Stored(d.Name); t != nil {
			t.ID = RowsID(d)
		}
	}
	return c, err
}

// RowsID returns the id of a stored table's rows, or of an index.
func RowsID(d registry.Definition) string { return d.ID + "_rows" }
