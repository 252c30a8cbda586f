package statement

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/internal/suggest"
)

// Indexes returns them all, oldest first. The caller must not change the slice.
func (c Catalog) Indexes() []*stored.Index { return c.indexes }

// IndexesOf returns a table's, oldest first.
func (c Catalog) IndexesOf(table string) (indexes []*stored.Index) {
	for _, index := range c.indexes {
		if catalog.Fold(index.Table.Name) == catalog.Fold(table) {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

// Index returns the one with a name, or nil.
func (c Catalog) Index(name string) *stored.Index {
	for _, index := range c.indexes {
		if catalog.Fold(index.Name) == catalog.Fold(name) {
			return index
		}
	}
	return nil
}

func (a *application) createIndex(s *syntax.CreateIndex) error {
	t, err := a.stored(a.script, s.Table, nil)
	if err != nil {
		return err
	}
	name := s.Name
	if name.Text == "" {
		name = syntax.Name{Span: s.Table.Span, Text: a.indexName(s)}
	}
	index, err := catalog.NewIndex(a.script, s, name.Text, t)
	if err != nil {
		return err
	}
	if free, err := a.free(name, s.IfNotExists); !free {
		return err
	}
	if len(a.IndexesOf(t.Name)) >= catalog.MaxIndexes {
		return a.script.Errorf(name, "drop one first", "a table may have %d indexes", catalog.MaxIndexes).Coded(sqlstate.ProgramLimitExceeded)
	}
	a.indexes = append(a.indexes, index)
	a.done("CREATE INDEX", name)
	return a.allow(name, catalog.Settings{}, catalog.IndexSQL(index))
}

// indexName makes one up, as PostgreSQL does.
func (a *application) indexName(s *syntax.CreateIndex) string {
	parts := []string{s.Table.Text}
	for _, column := range s.Columns {
		parts = append(parts, column.Text)
	}
	base := catalog.Fold(strings.Join(parts, "_")) + "_idx"
	name := base
	for n := 1; a.has(name) || a.Index(name) != nil; n++ {
		name = base + strconv.Itoa(n)
	}
	return name
}

func (a *application) dropIndex(s *syntax.DropIndex) error {
	index := a.Index(s.Name.Text)
	switch {
	case index != nil:
		a.done("DROP INDEX", s.Name)
		a.forget(index)
	case a.has(s.Name.Text):
		return a.script.Errorf(s.Name, "SHOW INDEXES lists them", "%s is a table, and not an index", s.Name.Text).Coded(sqlstate.WrongObjectType)
	case s.IfExists:
		a.done("There is no index named", s.Name)
	default:
		var names []string
		for _, index := range a.indexes {
			names = append(names, index.Name)
		}
		return a.script.Errorf(s.Name, suggest.Hint(s.Name.Text, names, "SHOW INDEXES lists them"), "no index %q", s.Name.Text).Coded(sqlstate.UndefinedObject)
	}
	return nil
}

func (a *application) forget(indexes ...*stored.Index) {
	for _, index := range indexes {
		a.indexes = slices.DeleteFunc(a.indexes, func(other *stored.Index) bool { return other == index })
		a.Dropped = append(a.Dropped, catalog.Fold(index.Name))
	}
}

// reindex points the indexes of a table that has been altered at what it is now.
func (a *application) reindex(table string) {
	for _, old := range a.IndexesOf(table) {
		a.indexes[slices.Index(a.indexes, old)] = stored.NewIndex(old.Name, a.Stored(table), old.Columns, old.Global)
	}
}
