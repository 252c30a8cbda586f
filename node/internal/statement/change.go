package statement

import (
	"slices"

	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/flowengine/sql/syntax"
)

func (a *application) dropTable(s *syntax.Drop) error {
	if _, err := a.plainTable(s.Name); err != nil {
		if s.IfExists && a.Pipeline(s.Name.Text) == nil {
			a.done("There is no table named", s.Name)
			return nil
		}
		return err
	}
	delete(a.tables, catalog.Fold(s.Name.Text))
	return a.dropped("DROP TABLE", s.Name)
}

func (a *application) dropPipeline(s *syntax.Drop) error {
	if _, err := a.pipeline(s.Name); err != nil && (a.rules.HasState == nil || !a.rules.HasState(s.Name.Text)) {
		if s.IfExists {
			a.done("There is no streaming table named", s.Name)
			return nil
		}
		return err
	}
	a.Pipelines = slices.DeleteFunc(a.Pipelines, named(s.Name.Text))
	return a.dropped("DROP STREAMING TABLE", s.Name)
}

func (a *application) dropped(how string, name syntax.Name) error {
	if readers := a.Readers(name.Text); readers != nil && a.Table(name.Text) == nil {
		reader := readers[0].Name.Text
		return a.script.Errorf(name, "first DROP STREAMING TABLE "+reader, "the table %s is in use by %s", name.Text, reader)
	}
	a.Dropped = append(a.Dropped, catalog.Fold(name.Text))
	a.done(how, name)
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
	for _, p := range a.Readers(t.Name) {
		if err := a.replan(s, p, p.Streaming); err != nil {
			return err
		}
	}
	a.done("ALTER TABLE", s.Name)
	return a.allow(s.Name, t.Settings, t.SQL(catalog.WithSecrets))
}

func (a *application) alterPipeline(s *syntax.Alter) error {
	p, err := a.pipeline(s.Name)
	if err != nil {
		return err
	}
	altered, err := p.Altered(a.script, s)
	if err != nil {
		return err
	}
	a.Altered = append(a.Altered, catalog.Fold(s.Name.Text))
	a.done("ALTER STREAMING TABLE", s.Name)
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
	return nil
}
