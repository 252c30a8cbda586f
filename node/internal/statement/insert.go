package statement

import (
	"slices"

	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/sqlstate"
)

// insert creates the pipeline of an INSERT by itself. A table has only one such, so its name depends on nothing else.
func (a *application) insert(in *syntax.Insert) error {
	s := in.AsPipeline()
	if a.Pipeline(s.Name.Text) != nil {
		return a.script.Errorf(s.Name, "put the queries together with UNION ALL, or name this one: CREATE [OR REPLACE] STREAMING TABLE name AS INSERT INTO …",
			"another INSERT already writes to %s, as the streaming table %s", in.Into.Name.Text, s.Name.Text).Coded(sqlstate.DuplicateTable)
	}
	return a.createPipeline(s)
}

// planned plans a streaming table against the script so far.
func (a *application) planned(s catalog.Streaming) (*plan.Plan, error) {
	if s.Library.Views = a.views; s.Insert == nil {
		return plan.New(&s, a.readable)
	}
	name := s.Insert.Into.Name
	if a.Pipeline(name.Text) != nil {
		return nil, s.Script.Errorf(name, "add this query to its own, with UNION ALL", "%s is a streaming table, so only its query writes to it", name.Text).Coded(sqlstate.WrongObjectType)
	} else if err := a.checkNotInbox(name); err != nil {
		return nil, s.Script.Errorf(name, "give the flow a query", "%s is the inbox of a flow, which takes only commands", name.Text)
	}
	into, err := a.table(name, nil)
	if err != nil {
		return nil, err
	}
	writing, err := s.Writing(into)
	if err != nil {
		return nil, err
	}
	p, err := plan.New(writing, a.readable)
	if err == nil && slices.Contains(p.Tables, into) {
		return nil, s.Script.Errorf(name, "write to another table", "this INSERT would read its own results, from the table %s", name.Text)
	}
	return p, err
}
