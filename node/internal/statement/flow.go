package statement

import (
	"maps"
	"slices"

	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/flowengine/sql/syntax"
)

func inboxOf(p *plan.Plan) *catalog.Table {
	if p == nil || p.Flow == nil {
		return nil
	}
	return p.Flow.Inbox
}

// createInbox adds a new flow's, if it has one. A stored catalog has it already, as a table of its own.
func (a *application) createInbox(p *plan.Plan) error {
	inbox := inboxOf(p)
	if inbox == nil || a.rules.trusted() {
		return nil
	}
	if a.has(inbox.Name) || a.Index(inbox.Name) != nil {
		return a.script.Errorf(p.Name, "drop that table, or register the flow under another name",
			"the flow %s needs the name %s for its inbox, and a table has it", p.Name.Text, inbox.Name)
	}
	a.tables[inbox.Name] = inbox
	return nil
}

// checkNotInbox refuses to drop one without its flow.
func (a *application) checkNotInbox(name syntax.Name) error {
	for _, p := range a.Pipelines {
		if inbox := inboxOf(p); inbox != nil && inbox.Name == catalog.Fold(name.Text) {
			return a.script.Errorf(name, "DROP FLOW "+p.Name.Text+" drops both", "%s is the inbox of the flow %s", name.Text, p.Name.Text)
		}
	}
	return nil
}

// pipelineOrFlow is pipeline for a statement that may say FLOW, and must then name one.
func (a *application) pipelineOrFlow(name syntax.Name, flow bool) (*plan.Plan, error) {
	switch p := a.Pipeline(name.Text); {
	case !flow:
		return a.pipeline(name)
	case p != nil && p.Flow != nil:
		return p, nil
	case p != nil:
		return nil, a.script.Errorf(name, "write STREAMING TABLE", "%s is a streaming table with no flow", name.Text)
	default:
		return nil, a.script.Errorf(name, a.pipelineHint(name, flow), "no flow %q has been created", name.Text)
	}
}

// checkRunsHere refuses a query by itself that calls a function which the leader lacks.
func (a *application) checkRunsHere(s *syntax.Query, p *plan.Plan) error {
	for _, name := range slices.Sorted(maps.Keys(p.Functions)) {
		if p.Functions[name].Over == nil {
			return a.script.Errorf(s, "make it a streaming table with 'connector' = 'grpc', and read that",
				"a SELECT by itself runs on the leader, whose binary lacks the function %s", name)
		}
	}
	return nil
}
