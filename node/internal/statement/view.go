package statement

import (
	"maps"
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/internal/suggest"
)

// View returns the one with a name, or nil.
func (c Catalog) View(name string) *catalog.View { return c.views[catalog.Fold(name)] }

// Views returns them all, by name.
func (c Catalog) Views() (views []*catalog.View) {
	for _, key := range slices.Sorted(maps.Keys(c.views)) {
		views = append(views, c.views[key])
	}
	return views
}

// Behind returns the names of the tables that reading some names comes down to.
func (c Catalog) Behind(names []syntax.Name) (tables []string) {
	seen := map[string]bool{}
	for names = slices.Clone(names); len(names) > 0; names = names[1:] {
		name := catalog.Fold(names[0].Text)
		if v := c.View(name); v == nil && !seen[name] {
			tables = append(tables, name)
		} else if !seen[name] {
			names = append(names, v.Query.Tables()...)
		}
		seen[name] = true
	}
	return tables
}

func (a *application) createView(s *syntax.CreateView) error {
	replaces := s.Replace && a.View(s.Name.Text) != nil
	if replaces {
		if err := a.checkNoCycle(s.Name, s.Query); err != nil {
			return err
		}
	} else if free, err := a.free(s.Name, s.IfNotExists); !free {
		return err
	}
	library := a.rules.libraryOf(s.Name)
	if err := a.bindView(catalog.View{CreateView: s, Script: a.script, Widths: library.Widths}, library); err != nil {
		return err
	}
	a.done("CREATE VIEW", s.Name)
	if err := a.allow(s.Name, catalog.Settings{}, a.SQL(s.Name.Text)); err != nil || !replaces {
		return err
	}
	return a.changed(s.Name, a.succeeds)
}

// bindView checks one, and puts it in the catalog.
func (a *application) bindView(v catalog.View, library catalog.Library) error {
	var find plan.StoredTables
	if a.rules.Cluster && !slices.ContainsFunc(a.Behind(v.Query.Tables()), func(name string) bool { return a.has(name) && a.Stored(name) == nil }) {
		find = a.Query(library).Table
	}
	library.Views = a.views
	bound, err := plan.NewView(v, a.readable, find, library)
	if err == nil {
		a.views[catalog.Fold(v.Name.Text)] = bound
	}
	return err
}

func (a *application) view(name syntax.Name) (*catalog.View, error) {
	if v := a.View(name.Text); v != nil {
		return v, nil
	} else if a.has(name.Text) {
		return nil, a.script.Errorf(name, "SHOW VIEWS lists them", "%s is a table, and not a view", name.Text).Coded(sqlstate.WrongObjectType)
	}
	return nil, a.script.Errorf(name, suggest.Hint(name.Text, slices.Sorted(maps.Keys(a.views)), "SHOW VIEWS lists them"), "no view %q", name.Text).Coded(sqlstate.UndefinedTable)
}

func (a *application) dropView(s *syntax.DropView) error {
	if s.IfExists && !a.has(s.Name.Text) {
		a.done("There is no view named", s.Name)
		return nil
	} else if _, err := a.view(s.Name); err != nil {
		return err
	}
	delete(a.views, catalog.Fold(s.Name.Text))
	a.Dropped = append(a.Dropped, catalog.Fold(s.Name.Text))
	a.done("DROP VIEW", s.Name)
	return a.checkUnused(s.Name, "view")
}

func (a *application) showViews(s *syntax.ShowViews) error {
	if s.Name.Text != "" {
		v, err := a.view(s.Name)
		if err == nil {
			a.Steps = append(a.Steps, Step{Text: v.SQL() + "\n"})
		}
		return err
	}
	a.answer(tabulate(a.Views(),
		text("name", func(v *catalog.View) string { return v.Name.Text }),
		number("columns", func(v *catalog.View) int64 { return int64(len(v.Fields)) }),
		text("reads", func(v *catalog.View) string {
			return strings.Join(slices.Compact(slices.Sorted(slices.Values(namesIn(v.Query)))), ",")
		}),
	))
	return nil
}
