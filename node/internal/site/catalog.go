package site

import (
	"strings"
	"sync"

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
	var sql strings.Builder
	for _, d := range v.InOrder() {
		sql.WriteString(d.SQL + "\n")
	}
	catalog, err := statement.Load(sql.String())
	if err == nil && v.Catalog > p.revision {
		p.catalog, p.revision = catalog, v.Catalog
	}
	return catalog, err
}
