package statement

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/sqlstate"
)

// A fit says why a pipeline cannot go on with a new plan, if it cannot. at is the cause.
type fit func(at syntax.Name, old, p *plan.Plan) error

func (a *application) replacePipeline(s *syntax.CreateStreamingTable, old *plan.Plan) error {
	if old.Flow != nil {
		return a.script.Errorf(s.Name, "DROP FLOW, and create it again", "%s is a flow, which cannot be replaced", s.Name.Text).Coded(sqlstate.WrongObjectType)
	} else if err := a.checkNoCycle(s.Name, s.Query); err != nil {
		return err
	}
	streaming, err := a.streaming(s)
	if err != nil {
		return err
	}
	streaming.Paused = old.Paused
	a.done("CREATE STREAMING TABLE", s.Name)
	if err := a.replan(s.Name, old, *streaming, a.succeeds); err != nil {
		return err
	}
	p := a.Pipeline(s.Name.Text)
	if err := a.allow(s.Name, p.Settings, p.SQL(catalog.WithSecrets)); err != nil {
		return err
	}
	return a.changed(s.Name, a.succeeds)
}

// replan puts a new plan in the place of an old one.
func (a *application) replan(at syntax.Name, old *plan.Plan, s catalog.Streaming, fits fit) error {
	name := old.Name.Text
	if old.Stored != nil {
		// Its own width is that of its oldest rows.
		s.Library.Widths = withWidth(s.Library.Widths, name, old.Library.Width(name, old.Stored.Visible))
	}
	p, err := a.planned(s)
	// A job learns what fits from its data directory. A cluster's pipeline has state as soon as it exists.
	if err == nil && a.rules.Cluster {
		err = fits(at, old, p)
	}
	if err != nil {
		return err
	}
	a.Pipelines[slices.Index(a.Pipelines, old)] = p
	if a.reindex(name); width(p) > width(old) {
		a.keepWidth(name, width(old))
	}
	return nil
}

// width returns how many columns a query that reads a streaming table sees.
func width(p *plan.Plan) int {
	if p.Stored != nil {
		return p.Stored.Visible
	}
	return len(p.Fields)
}

// same is the fit for a change of options, which must leave the results as they are.
func (a *application) same(at syntax.Name, old, p *plan.Plan) error {
	if p.Signature() != old.Signature() || !maps.Equal(p.Outline().Fixed, old.Outline().Fixed) || p.Partitions != old.Partitions {
		return a.script.Errorf(at, "drop it and create it again", "with this change, the state of %s would no longer fit it", p.Name.Text)
	}
	return nil
}

// succeeds is the fit for a change of the query.
func (a *application) succeeds(at syntax.Name, old, p *plan.Plan) error {
	dropped, changed := p.Outline().Follows(old.Outline())
	var reason string
	switch {
	case changed != nil:
		reason = changed.Reason
	case p.Partitions != old.Partitions:
		reason = "its 'partitions' cannot change"
	case !takesRows(p, old):
		reason = "the rows that it holds would no longer fit: its columns, their types, its key and its partitions must stay, and new columns go last"
	}
	if reason != "" {
		return a.script.Errorf(at, "nothing was changed; run the new query under another name, or DROP STREAMING TABLE to start afresh",
			"%s cannot go on from its checkpoint: %s", p.Name.Text, reason).Coded(sqlstate.FeatureNotSupported)
	}
	if dropped != nil {
		a.Steps[len(a.Steps)-1].Done += "\n  " + p.Name.Text + " drops this step, and any results that it has not given yet: " + strings.Join(dropped, "\n  And this: ")
	}
	a.Altered = append(a.Altered, catalog.Fold(p.Name.Text))
	return nil
}

// takesRows reports whether the log or the stored table of an old plan, if it has one, is fit for a new one.
func takesRows(p, old *plan.Plan) bool {
	if p.Log != nil {
		return reflect.DeepEqual(p.Log.Log, old.Log.Log) && extends(p.Log.Fields, old.Log.Fields)
	}
	return p.Stored == nil || sameKeys(p, old) && extends(p.Stored.Fields[:width(p)], old.Stored.Fields[:width(old)])
}

func extends(fields, old []column.Field) bool {
	return len(fields) >= len(old) && slices.Equal(fields[:len(old)], old)
}

// sameKeys reports whether two stored streaming tables give a row the same key and the same hidden columns.
func sameKeys(p, old *plan.Plan) bool {
	hidden := func(t *stored.Table) (types []column.Type) {
		for _, f := range t.Fields[t.Visible:] {
			types = append(types, f.Type)
		}
		return types
	}
	key := slices.Clone(old.Stored.Key)
	for n, i := range key {
		if i >= width(old) {
			key[n] += width(p) - width(old)
		}
	}
	return slices.Equal(p.Stored.Key, key) && slices.Equal(hidden(p.Stored), hidden(old.Stored)) &&
		p.Partitioning() == old.Partitioning() && p.Strategy == old.Strategy && p.Buckets == old.Buckets &&
		reflect.DeepEqual(p.Stored.Keyspace.Starts, old.Stored.Keyspace.Starts)
}

// changed notes that a definition is another now, and plans all that builds on it again.
func (a *application) changed(at syntax.Name, fits fit) error {
	if a.rules.trusted() {
		return nil // Nothing builds on it yet.
	}
	a.Altered = append(a.Altered, catalog.Fold(at.Text))
	affected := map[string]bool{catalog.Fold(at.Text): true}
	for _, name := range a.InOrder() {
		if !slices.ContainsFunc(a.Uses(name), func(used string) bool { return affected[used] }) {
			continue
		}
		var err error
		if affected[name] = true; a.View(name) != nil {
			v := a.View(name)
			err = a.bindView(*v, a.libraryWith(catalog.Library{Functions: v.Functions}))
			a.Altered = append(a.Altered, name)
		} else if p := a.Pipeline(name); p != nil {
			s := *p.Streaming
			s.Library = a.libraryWith(s.Library)
			err = a.replan(at, p, s, fits)
		}
		if e, ok := errors.AsType[*syntax.Error](err); ok && (e.Script != a.script || e.Span != at.Span) {
			return a.script.Errorf(at, "replace or drop that first", "this would break %s: %s", name, e.Summary()).Coded(e.Code)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// libraryWith adds to a definition's the functions that it may have come to call through a view.
func (a *application) libraryWith(own catalog.Library) catalog.Library {
	functions := own.Functions
	for _, v := range a.views {
		for name, f := range v.Functions {
			if functions[name] == nil {
				functions = with(functions, name, f)
			}
		}
	}
	own.Functions = functions
	return own
}

// keepWidth has the queries that name a table go on seeing only the columns that it has had so far.
func (a *application) keepWidth(table string, width int) {
	for name, v := range a.views {
		if slices.Contains(namesIn(v.Query), catalog.Fold(table)) {
			kept := *v
			kept.Widths = withWidth(v.Widths, table, width)
			a.views[name], a.Altered = &kept, append(a.Altered, name)
		}
	}
	for i, p := range a.Pipelines {
		if slices.Contains(usedBy(p), catalog.Fold(table)) {
			kept := *p
			kept.Streaming = new(*p.Streaming)
			kept.Library.Widths = withWidth(p.Library.Widths, table, width)
			a.Pipelines[i], a.Altered = &kept, append(a.Altered, catalog.Fold(p.Name.Text))
		}
	}
}

// withWidth returns some widths with a table's, unless they have an earlier one.
func withWidth(widths map[string]int, table string, width int) map[string]int {
	if widths[catalog.Fold(table)] > 0 {
		return widths
	}
	return with(widths, catalog.Fold(table), width)
}

// with returns a copy of a map that has one more entry.
func with[V any](m map[string]V, key string, value V) map[string]V {
	more := map[string]V{key: value}
	maps.Copy(more, m)
	return more
}
