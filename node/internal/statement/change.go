package statement

import (
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/sqlstate"
)

func (a *application) dropTable(s *syntax.Drop) error {
	if _, err := a.plainTable(s.Name); err != nil {
		if s.IfExists && !a.has(s.Name.Text) && a.Index(s.Name.Text) == nil {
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
	if err := a.checkUnused(name, "table"); err != nil && !a.has(name.Text) {
		return err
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
	return a.setTable(s.Name, t)
}

func (a *application) setTable(name syntax.Name, t *catalog.Table) error {
	a.tables[catalog.Fold(t.Name)] = t
	a.reindex(t.Name)
	if err := a.changed(name, a.same); err != nil {
		return err
	}
	a.done("ALTER TABLE", name)
	return a.allow(name, t.Settings, t.SQL(catalog.WithSecrets))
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
	return a.replan(s.Name, p, *altered, a.same)
}

func (a *application) addColumn(s *syntax.AddColumn) error {
	if p := a.Pipeline(s.Name.Text); p != nil {
		return a.script.Errorf(s.Name, "add it to the select list, with CREATE OR REPLACE STREAMING TABLE", "%s is a streaming table, whose query gives its columns", s.Name.Text).Coded(sqlstate.WrongObjectType)
	}
	old, err := a.table(s.Name, nil)
	switch {
	case err != nil:
		return err
	case a.checkNotInbox(s.Name) != nil:
		return a.script.Errorf(s.Name, "", "%s is the inbox of a flow, whose columns are fixed", s.Name.Text)
	case s.IfNotExists && old.HasColumn(s.Column.Name.Text):
		a.done("There is already a column named", s.Column.Name)
		return nil
	}
	t, err := old.WithColumn(a.script, s.Column)
	if err != nil {
		return err
	}
	a.keepWidth(t.Name, len(old.Fields))
	return a.setTable(s.Name, t)
}

func (a *application) pause(s *syntax.Pause) error {
	old, err := a.pipelineOrFlow(s.Name, s.Flow)
	if err != nil {
		return err
	}
	a.done("ALTER "+kindOf(s.Flow), s.Name)
	p := *old
	p.Streaming = new(*old.Streaming)
	p.Paused = !s.Resume
	a.Pipelines[slices.Index(a.Pipelines, old)], a.Altered = &p, append(a.Altered, catalog.Fold(s.Name.Text))
	return nil
}
