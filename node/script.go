// Package node is the worker: it carries out SQL statements and hosts the
// pipelines that they create. A Job is a node that runs one script by itself.
package node

import (
	"fmt"
	"maps"
	"slices"

	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/suggest"
)

// definitions is what a script's statements add up to. Making it checks the whole
// script, and runs and changes nothing.
type definitions struct {
	script *syntax.Script
	dir    dataDir
	tables map[string]*catalog.Table
	// pipelines are the streaming tables that have not been dropped, oldest first.
	pipelines []*pipeline
	// dropped names those that have, whose saved state goes unless they are created again.
	dropped []string
	answers []answer
	queries int
}

func define(script *syntax.Script, dir dataDir) (*definitions, error) {
	statements, err := syntax.Parse(script)
	if err != nil {
		return nil, err
	}
	d := &definitions{script: script, dir: dir, tables: map[string]*catalog.Table{}}
	for _, statement := range statements {
		if err := d.apply(statement); err != nil {
			return nil, err
		}
	}
	return d, d.checkPaths()
}

func (d *definitions) apply(statement syntax.Statement) error {
	switch s := statement.(type) {
	case *syntax.CreateTable:
		return d.createTable(s)
	case *syntax.CreateStreamingTable:
		if taken, err := d.taken(s.Name, s.IfNotExists); taken {
			return err
		}
		return d.create(s)
	case *syntax.Query:
		return d.create(s)
	case *syntax.Drop:
		if s.Streaming {
			return d.dropPipeline(s)
		}
		return d.dropTable(s)
	case *syntax.Alter:
		return d.alter(s)
	default:
		return d.ask(statement)
	}
}

// taken reports whether a name is in use, which is an error unless that is allowed.
func (d *definitions) taken(name syntax.Name, allowed bool) (bool, error) {
	taken := d.tables[catalog.Fold(name.Text)] != nil || d.findPipeline(name.Text) != nil
	if !taken || allowed {
		return taken, nil
	}
	return true, d.script.Errorf(name, "choose another name, or drop the first", "there is already a table named %q", name.Text)
}

func (d *definitions) createTable(s *syntax.CreateTable) error {
	t, err := catalog.NewTable(d.script, s)
	if err != nil {
		return err
	}
	taken, err := d.taken(s.Name, s.IfNotExists)
	if !taken {
		d.tables[catalog.Fold(t.Name)] = t
	}
	return err
}

// plan plans a CREATE STREAMING TABLE, or a query by itself, whose rows are printed.
func (d *definitions) plan(statement syntax.Statement) (_ *plan.Plan, err error) {
	var streaming *catalog.Streaming
	switch s := statement.(type) {
	case *syntax.CreateStreamingTable:
		if streaming, err = catalog.NewStreaming(d.script, s); err != nil {
			return nil, err
		}
	case *syntax.Query:
		streaming = catalog.Printed(d.script, fmt.Sprintf("query_%d", d.queries+1), s)
	}
	return plan.New(streaming, d.table)
}

func (d *definitions) create(statement syntax.Statement) error {
	planned, err := d.plan(statement)
	if err != nil {
		return err
	}
	if _, ok := statement.(*syntax.Query); ok {
		if d.queries++; d.findPipeline(planned.Name.Text) != nil {
			return d.script.Errorf(statement, "rename that one", "this query runs as %s, which is already a streaming table", planned.Name.Text)
		}
	}
	d.pipelines = append(d.pipelines, &pipeline{plan: planned})
	return nil
}

// table is the plan.Tables of the script so far.
func (d *definitions) table(name syntax.Name, others []string) (*catalog.Table, error) {
	if t := d.tables[catalog.Fold(name.Text)]; t != nil {
		return t, nil
	}
	if d.findPipeline(name.Text) != nil {
		return nil, d.script.Errorf(name, "to build on its query, put that in a WITH; to manage it, write STREAMING TABLE",
			"%s is a streaming table, whose rows only go to its sink", name.Text)
	}
	for _, t := range d.sortedTables() {
		others = append(others, t.Name)
	}
	return nil, d.script.Errorf(name, suggest.Hint(name.Text, others, "declare it first, with CREATE TABLE"), "no table %q", name.Text)
}

func (d *definitions) sortedTables() (tables []*catalog.Table) {
	for _, key := range slices.Sorted(maps.Keys(d.tables)) {
		tables = append(tables, d.tables[key])
	}
	return tables
}

func (d *definitions) findPipeline(name string) *pipeline {
	for _, p := range d.pipelines {
		if catalog.Fold(p.name()) == catalog.Fold(name) {
			return p
		}
	}
	return nil
}

func (d *definitions) pipeline(name syntax.Name) (*pipeline, error) {
	if p := d.findPipeline(name.Text); p != nil {
		return p, nil
	}
	var names []string
	for _, p := range d.pipelines {
		names = append(names, p.name())
	}
	hint := suggest.Hint(name.Text, names, "create it first, with CREATE STREAMING TABLE")
	if d.tables[catalog.Fold(name.Text)] != nil {
		hint = "it is a plain table"
	}
	return nil, d.script.Errorf(name, hint, "no streaming table %q", name.Text)
}

func (d *definitions) dropTable(s *syntax.Drop) error {
	t, err := d.table(s.Name, nil)
	if err != nil {
		if s.IfExists && d.findPipeline(s.Name.Text) == nil {
			return nil
		}
		return err
	}
	for _, p := range d.pipelines {
		if slices.Contains(p.plan.Tables, t) {
			return d.script.Errorf(s.Name, "first DROP STREAMING TABLE "+p.name(), "the table %s is in use by %s", t.Name, p.name())
		}
	}
	delete(d.tables, catalog.Fold(t.Name))
	return nil
}

func (d *definitions) dropPipeline(s *syntax.Drop) error {
	p, err := d.pipeline(s.Name)
	if err != nil && !s.IfExists && !d.dir.has(s.Name.Text) {
		return err
	}
	d.pipelines = slices.DeleteFunc(d.pipelines, func(other *pipeline) bool { return other == p })
	d.dropped = append(d.dropped, s.Name.Text)
	return nil
}

// alter changes options. The pipelines created before it take the change too.
func (d *definitions) alter(s *syntax.Alter) error {
	if s.Streaming {
		p, err := d.pipeline(s.Name)
		if err != nil {
			return err
		}
		altered, err := p.plan.Altered(s.Options)
		if err == nil {
			p.plan, err = plan.New(altered, d.table)
		}
		return err
	}
	old, err := d.table(s.Name, nil)
	if err != nil {
		return err
	}
	if d.tables[catalog.Fold(old.Name)], err = old.Altered(s.Options); err != nil {
		return err
	}
	for _, p := range d.pipelines {
		if slices.Contains(p.plan.Tables, old) {
			if p.plan, err = plan.New(p.plan.Streaming, d.table); err != nil {
				return err
			}
		}
	}
	return nil
}
