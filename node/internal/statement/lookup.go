package statement

import (
	"maps"
	"slices"

	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/internal/suggest"
)

// readable is the plan.Tables of the script so far.
func (a *application) readable(name syntax.Name, others []string) (*catalog.Table, error) {
	if t := a.Stored(name.Text); t != nil && a.Table(name.Text) == nil {
		return &catalog.Table{Name: t.Name, Fields: t.Fields[:t.Visible], Time: operator.NoTime, Stored: t}, nil
	}
	return a.table(name, others)
}

// table is Table, or else says why there is none.
func (a *application) table(name syntax.Name, others []string) (*catalog.Table, error) {
	if t := a.Table(name.Text); t != nil {
		return t, nil
	}
	if index := a.Index(name.Text); index != nil {
		return nil, a.script.Errorf(name, "name its table, "+index.Table.Name+", or write DROP INDEX", "%s is an index", name.Text).Coded(sqlstate.WrongObjectType)
	}
	if a.View(name.Text) != nil {
		return nil, a.script.Errorf(name, "name a table that it reads, or write CREATE OR REPLACE VIEW or DROP VIEW", "%s is a view", name.Text).Coded(sqlstate.WrongObjectType)
	}
	if a.Pipeline(name.Text) != nil {
		hint := "to build on its query, put that in a WITH"
		if a.rules.Cluster {
			hint += ", or give it 'connector' = 'grpc'"
		}
		return nil, a.script.Errorf(name, hint, "%s is a streaming table, whose rows only go to its sink", name.Text).Coded(sqlstate.WrongObjectType)
	}
	for _, t := range a.Tables() {
		others = append(others, t.Name)
	}
	return nil, noTable(a.script, name, slices.AppendSeq(others, maps.Keys(a.views)))
}

func (a *application) plainTable(name syntax.Name) (*catalog.Table, error) {
	if p := a.Pipeline(name.Text); p != nil {
		return nil, a.script.Errorf(name, "write "+kindOf(p.Flow != nil), "%s is a streaming table", name.Text).Coded(sqlstate.WrongObjectType)
	}
	return a.table(name, nil)
}

func (a *application) pipeline(name syntax.Name) (*plan.Plan, error) {
	if p := a.Pipeline(name.Text); p != nil {
		return p, nil
	}
	return nil, a.script.Errorf(name, a.pipelineHint(name, false), "no streaming table %q", name.Text).Coded(sqlstate.UndefinedTable)
}

func (a *application) pipelineHint(name syntax.Name, flow bool) string {
	if a.Table(name.Text) != nil {
		return "it is a plain table"
	} else if a.View(name.Text) != nil {
		return "it is a view"
	}
	return suggest.Hint(name.Text, a.pipelineNames(), "create it first, with CREATE "+kindOf(flow))
}

// kindOf returns what statements call a pipeline.
func kindOf(flow bool) string {
	if flow {
		return "FLOW"
	}
	return "STREAMING TABLE"
}
