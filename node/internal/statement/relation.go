package statement

import (
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/flowengine/stored"
)

// Relation describes a table, a view or a streaming table.
type Relation struct {
	Name string
	// Connector is empty if it is Stored or a View.
	Connector               string
	Streaming, Stored, View bool
	// Fields are those that SQL sees, and Defaults has each one's as it was written, or "".
	Fields   []column.Field
	Defaults []string
	// Key has the names of the primary key's columns, if SQL sees them all.
	Key []string
	// Partitioning is what follows PARTITION BY, if anything does or would.
	Partitioning string
	Indexes      []*stored.Index
}

// Relations returns them all, by name.
func (c Catalog) Relations() (relations []Relation) {
	for _, name := range c.names() {
		relations = append(relations, c.relation(name))
	}
	return relations
}

func (c Catalog) relation(name string) (r Relation) {
	if p := c.Pipeline(name); p != nil {
		r = Relation{Name: p.Name.Text, Connector: p.Connector, Streaming: true, Fields: p.Fields, Partitioning: p.Partitioning()}
		if t := c.Stored(name); t != nil {
			r.Fields = t.Fields[:t.Visible]
		}
		r.Defaults = make([]string, len(r.Fields))
	} else if v := c.View(name); v != nil {
		r = Relation{Name: v.Name.Text, View: true, Fields: v.Fields, Defaults: make([]string, len(v.Fields))}
	} else {
		t := c.Table(name)
		r = Relation{Name: t.Name, Connector: t.Connector, Fields: t.Fields, Partitioning: t.Partitioning()}
		for i := range t.Fields {
			r.Defaults = append(r.Defaults, t.Default(i))
		}
	}
	t := c.Stored(name)
	if t == nil {
		return r
	}
	r.Stored, r.Indexes = true, c.IndexesOf(name)
	if slices.Max(t.Key) < t.Visible {
		for _, i := range t.Key {
			r.Key = append(r.Key, t.Fields[i].Name)
		}
	}
	if r.Partitioning == "" {
		r.Partitioning = "HASH (" + catalog.ColumnList(t, t.Key[:1]) + ")"
	}
	return r
}

func (a *application) describe(s *syntax.Describe) error {
	if !a.has(s.Name.Text) {
		return noTable(a.script, s.Name, a.names())
	}
	r := a.relation(s.Name.Text)
	var rows []int
	for i := range r.Fields {
		rows = append(rows, i)
	}
	a.answer(tabulate(rows,
		text("column", func(i int) string { return r.Fields[i].Name }),
		text("type", func(i int) string { return r.Fields[i].Type.String() }),
		flag("nullable", func(i int) bool { return !r.Fields[i].NotNull }),
		text("default", func(i int) string { return r.Defaults[i] }),
		flag("key", func(i int) bool { return slices.Contains(r.Key, r.Fields[i].Name) }),
	))
	return nil
}
