package statement

import (
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/flowengine/sql/syntax"
)

func (a *application) dropTable(s *syntax.Drop) error {
	if _, err := a.plainTable(s.Name); err != nil {
		if s.IfExists && a.Pipeline(s.Name.Text) == nil && a.Index(s.Name.Text) == nil {
			a.done("There is no table named", s.Name)
			return nil
		}
		return err
	}
	if err := a.checkNotInbox(s.Name); err != nil {
		return err
	}
	delete(a.tables, catalog.Fold(s.Name.Text))
	a.done("DROP TABLE", s.Name)
	return a.dropped(s.Name)
}

func (a *application) dropPipeline(s *syntax.Drop) error {
	p, err := a.pipelineOrFlow(s.Name, s.Flow)
	switch {
	case err == nil:
	case a.Pipeline(s.Name.Text) != nil:
		return err
	case a.rules.HasState != nil && a.rules.HasState(s.Name.Text):
	case s.IfExists:
		a.done("There is no "+strings.ToLower(kindOf(s.Flow))+" named", s.Name)
		return nil
	default:
		return err
	}
	a.Pipelines = slices.DeleteFunc(a.Pipelines, named(s.Name.Text))
	a.done("DROP "+kindOf(s.Flow), s.Name)
	if err := a.dropped(s.Name); err != nil || inboxOf(p) == nil {
		return err
	}
	delete(a.tables, p.Flow.Inbox.Name)
	return a.dropped(syntax.Name{Span: s.Name.Span, Text: p.Flow.Inbox.Name})
}

func (a *application) dropped(name syntax.Name) error {
	if readers := a.Readers(name.Text); readers != nil && a.Table(name.Text) == nil {
		reader := readers[0].Name.Text
		return a.script.Errorf(name, "first DROP "+kindOf(readers[0].Flow != nil)+" "+reader, "the table %s is in use by %s", name.Text, reader)
	}
	a.forget(a.IndexesOf(name.Text)...)
	a.Dropped = append(a.Dropped, catalog.Fold(name.Text))
	return nil
}

// alterTable changes options. The pipelines created before it take the change too.
func (a *application) alterTable(s *syntax.Alter) error {
	t, err := a.plainTable(s.Name)
	if err == nil {
		t, err = t.Altered(a.script, s)
	}
	if err != nil {
		return err
	}
	a.tables[catalog.Fold(t.Name)], a.Altered = t, append(a.Altered, catalog.Fold(t.Name))
	a.reindex(t.Name)
	for _, p := range a.Readers(t.Name) {
		if err := a.replan(s, p, p.Streaming); err != nil {
			return err
		}
	}
	a.done("ALTER TABLE", s.Name)
	return a.allow(s.Name, t.Settings, t.SQL(catalog.WithSecrets))
}

func (a *application) alterPipeline(s *syntax.Alter) error {
	p, err := a.pipelineOrFlow(s.Name, s.Flow)
	if err != nil {
		return err
	}
	altered, err := p.Altered(a.script, s)
	if err != nil {
		return err
	}
	a.Altered = append(a.Altered, catalog.Fold(s.Name.Text))
	a.done("ALTER "+kindOf(s.Flow), s.Name)
	if err := a.allow(s.Name, altered.Settings, altered.SQL(catalog.WithSecrets)); err != nil {
		return err
	}
	return a.replan(s, p, altered)
}

func (a *application) replan(s *syntax.Alter, old *plan.Plan, streaming *catalog.Streaming) error {
	p, err := plan.New(streaming, a.readable)
	if err != nil {
		return err
	}
	// A job learns this from its data directory. A cluster's pipeline has state as soon as it exists.
	if a.rules.Cluster && (p.Signature() != old.Signature() || p.Partitions != old.Partitions) {
		return a.script.Errorf(s.Name, "drop it and create it again", "with this change, the state of %s would no longer fit it", p.Name.Text)
	}
	a.Pipelines[slices.Index(a.Pipelines, old)] = p
	a.reindex(p.Name.Text)
	return nil
}
