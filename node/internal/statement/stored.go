package statement

import (
	"maps"
	"slices"

	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/query"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/internal/suggest"
)

const useCluster = "start one with weir node, and send it this script with weir sql"

// Stored returns the stored table with a name, which may be a streaming table's, or nil.
func (c Catalog) Stored(name string) *stored.Table {
	if t := c.tables[catalog.Fold(name)]; t != nil {
		return t.Stored
	} else if p := c.Pipeline(name); p != nil {
		return p.Stored
	}
	return nil
}

// has reports whether a name is a table's, a view's or a streaming table's.
func (c Catalog) has(name string) bool {
	return c.tables[catalog.Fold(name)] != nil || c.View(name) != nil || c.Pipeline(name) != nil
}

// names returns those of all tables, views and streaming tables, in order.
func (c Catalog) names() []string {
	names := c.pipelineNames()
	for t := range maps.Values(c.tables) {
		names = append(names, t.Name)
	}
	for v := range maps.Values(c.views) {
		names = append(names, v.Name.Text)
	}
	slices.Sort(names)
	return names
}

// Query returns what the statements about stored rows are planned against.
func (c Catalog) Query(library catalog.Library) query.Catalog {
	library.Views = c.views
	return query.Catalog{Library: library, Table: func(script *syntax.Script, name syntax.Name, others []string) (*stored.Table, []*stored.Index, error) {
		t, err := c.stored(script, name, others)
		return t, c.IndexesOf(name.Text), err
	}}
}

func (c Catalog) stored(script *syntax.Script, name syntax.Name, others []string) (*stored.Table, error) {
	if t := c.Stored(name.Text); t != nil {
		return t, nil
	}
	var what string
	hint := "a table is stored in the cluster if it has no 'connector'"
	if p := c.Pipeline(name.Text); p != nil {
		what = "a streaming table that writes to " + p.Connector
	} else if t := c.Table(name.Text); t != nil {
		what = "a " + t.Connector + " table"
	} else if c.View(name.Text) != nil {
		hint, what = "name a table that it reads", "a view"
	} else if index := c.Index(name.Text); index != nil {
		hint, what = "name its table, "+index.Table.Name, "an index"
	} else {
		return nil, noTable(script, name, slices.Concat(others, c.names()))
	}
	return nil, script.Errorf(name, hint, "%s is %s, and not a stored table", name.Text, what).Coded(sqlstate.WrongObjectType)
}

func noTable(script *syntax.Script, name syntax.Name, others []string) error {
	return script.Errorf(name, suggest.Hint(name.Text, others, "declare it first, with CREATE TABLE"), "no table %q", name.Text).Coded(sqlstate.UndefinedTable)
}

// refuse is for a statement that only a session of a cluster runs.
func (a *application) refuse(statement syntax.Statement) error {
	hint, message := "send it by itself, with psql or a PostgreSQL driver", "this statement cannot be part of a script for the cluster's leader"
	if !a.rules.Cluster {
		switch statement.(type) {
		case *syntax.Update, *syntax.Delete, *syntax.Copy:
			hint, message = useCluster, "this statement is for a stored table, which needs a cluster"
		default:
			hint, message = "remove it; options go in the WITH (…) of a table or a streaming table", "this statement is for a session, and weir run has none"
		}
	}
	return a.script.Errorf(statement, hint, "%s", message).Coded(sqlstate.FeatureNotSupported)
}
