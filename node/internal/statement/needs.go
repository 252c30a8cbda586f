package statement

import (
	"maps"
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/flowengine/sql/syntax"
)

// Uses returns the names, in folded form, that a definition itself has.
func (c Catalog) Uses(name string) []string {
	if v := c.View(name); v != nil {
		return namesIn(v.Query)
	} else if p := c.Pipeline(name); p != nil {
		return usedBy(p)
	} else if index := c.Index(name); index != nil {
		return []string{catalog.Fold(index.Table.Name)}
	}
	return nil
}

func namesIn(q *syntax.Query) (names []string) {
	for _, name := range q.Tables() {
		names = append(names, catalog.Fold(name.Text))
	}
	return names
}

func usedBy(p *plan.Plan) (names []string) {
	if p.Query != nil {
		names = namesIn(p.Query)
	}
	for _, t := range []*catalog.Table{p.Into, inboxOf(p)} {
		if t != nil {
			names = append(names, catalog.Fold(t.Name))
		}
	}
	return names
}

// closure returns some names and all that they build on, each after what it builds on itself.
func (c Catalog) closure(roots ...string) (names []string) {
	seen := map[string]bool{}
	var add func(name string)
	add = func(name string) {
		if name = catalog.Fold(name); seen[name] {
			return
		}
		seen[name] = true
		for _, used := range c.Uses(name) {
			add(used)
		}
		names = append(names, name)
	}
	for _, name := range roots {
		add(name)
	}
	return names
}

// InOrder returns the folded names of all definitions, each after what it builds on.
func (c Catalog) InOrder() []string {
	names := slices.Concat(slices.Sorted(maps.Keys(c.tables)), c.pipelineNames(), slices.Sorted(maps.Keys(c.views)))
	for _, index := range c.indexes {
		names = append(names, index.Name)
	}
	return c.closure(names...)
}

// Needs returns the folded names of all that a streaming table builds on, in order, and last its own.
func (c Catalog) Needs(p *plan.Plan) []string { return c.closure(p.Name.Text) }

// Script returns one that Load makes into a catalog whose last streaming table is p.
func (c Catalog) Script(p *plan.Plan) string {
	var statements []string
	for _, name := range c.Needs(p) {
		statements = append(statements, c.SQL(name))
	}
	return strings.Join(statements, "\n")
}

// checkUnused refuses to drop what a streaming table or a view has in its query.
func (a *application) checkUnused(name syntax.Name, what string) error {
	inUse := func(kind string, user syntax.Name) error {
		return a.script.Errorf(name, "first DROP "+kind+" "+user.Text, "the %s %s is in use by %s", what, name.Text, user.Text)
	}
	for _, p := range a.Pipelines {
		if slices.Contains(usedBy(p), catalog.Fold(name.Text)) {
			return inUse(kindOf(p.Flow != nil), p.Name)
		}
	}
	for _, v := range a.Views() {
		if slices.Contains(namesIn(v.Query), catalog.Fold(name.Text)) {
			return inUse("VIEW", v.Name)
		}
	}
	return nil
}

// checkNoCycle refuses a new query for a name if it builds on that.
func (a *application) checkNoCycle(name syntax.Name, q *syntax.Query) error {
	if q != nil && slices.Contains(a.closure(namesIn(q)...), catalog.Fold(name.Text)) {
		return a.script.Errorf(name, "give the new query another name", "%s would read itself", name.Text)
	}
	return nil
}
