package plan

import (
	"slices"

	"github.com/weirstream/weir/flowengine/extension"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/syntax"
)

// MaxSteps bounds a query's tree, in which a WITH query counts each time it is used.
const MaxSteps = 5000

// binder turns syntax into relations.
type binder struct {
	script *syntax.Script
	// A binder has tables for a stream, and stored for a statement.
	tables Tables
	stored *statementScope
	// guessed says that a parameter has been bound before its type was known.
	guessed bool
	// kept says that a stored table keeps the results, and updates that the sink can replace them.
	kept, updates bool
	// functions gathers those of the library that are called.
	library   catalog.Library
	functions map[string]*extension.Function
	// widths gathers how many of each source's columns are seen.
	widths map[*catalog.Table]int
	ttl    int64
	// drift is the longest window so far: state for that much time is kept anyway.
	drift int64
}

// cte is a WITH query in scope, with those outside and before it.
type cte struct {
	name     string
	relation relation
	outer    *cte
}

func (b *binder) with(list []syntax.CTE, scope *cte) (*cte, error) {
	seen := map[string]bool{}
	for _, c := range list {
		if seen[catalog.Fold(c.Name.Text)] {
			return nil, b.script.Errorf(c.Name, "rename one", "WITH has two queries named %q", c.Name.Text)
		}
		seen[catalog.Fold(c.Name.Text)] = true
		r, err := b.subquery(c.Query, c.Columns, scope)
		if err != nil {
			return nil, err
		}
		scope = &cte{c.Name.Text, r, scope}
	}
	return scope, nil
}

func (b *binder) subquery(q *syntax.Query, names []syntax.Name, scope *cte) (relation, error) {
	r, err := b.unlimited(q, scope)
	if err != nil {
		return r, err
	}
	if len(names) > len(r.columns) {
		return r, b.script.Errorf(names[len(r.columns)], "remove this name", "there are %d names for %d columns", len(names), len(r.columns))
	}
	for i, name := range names {
		r.columns[i].name = name.Text
	}
	return r, nil
}

// from binds a table. where is the condition that its rows will have to meet, if that is known.
func (b *binder) from(t syntax.Table, where syntax.Expr, scope *cte) (r relation, err error) {
	switch t := t.(type) {
	case *syntax.TableName:
		r, err = b.named(t.Name, scope)
		r = r.called(calledBy(t))
	case *syntax.Subquery:
		r, err = b.subquery(t.Query, t.Columns, scope)
		r = r.called(t.Alias)
	case nil:
		return storedRelation(nil, nil), nil
	case *syntax.Join:
		if b.stored != nil {
			return r, b.unsupported(t, "query each table by itself, or join their sources in a streaming table", "stored tables cannot be joined")
		}
		r, err = b.join(t, where, scope)
	}
	if err == nil {
		err = b.checkSize(r, t)
	}
	return r, err
}

func (b *binder) checkSize(r relation, at syntax.Node) error {
	if r.step.size > MaxSteps {
		return b.script.Errorf(at, "divide it among several streaming tables", "the query has more than %d steps", MaxSteps)
	}
	return nil
}

func calledBy(t *syntax.TableName) syntax.Name {
	if t.Alias.Text == "" {
		return t.Name
	}
	return t.Alias
}

// called returns the relation with all its columns under a table's name.
func (r relation) called(table syntax.Name) relation {
	r.columns = slices.Clone(r.columns)
	for i := range r.columns {
		r.columns[i].table = table.Text
	}
	return r
}

func (b *binder) named(name syntax.Name, scope *cte) (relation, error) {
	var others []string
	for ; scope != nil; scope = scope.outer {
		if sameName(scope.name, name.Text) {
			return scope.relation, nil
		}
		others = append(others, scope.name)
	}
	if v := b.library.Views[catalog.Fold(name.Text)]; v != nil {
		return b.view(v, name)
	}
	if b.stored != nil {
		t, indexes, err := b.findStored(name, others)
		return b.asItWas(storedRelation(t, indexes), name.Text), err
	}
	t, err := b.tables(name, others)
	if err == nil {
		err = t.CheckReadable(b.script, name)
	}
	if err != nil {
		return relation{}, err
	} else if t.Stored != nil {
		return b.asItWas(lookedUp(t), t.Name), nil
	}
	r := relation{step: newScan(t), time: operator.NoTime, untimed: t.Name}
	for i, f := range t.Fields {
		r.columns = append(r.columns, relationColumn{name: f.Name, timed: i == t.Time})
	}
	if t.Time != operator.NoTime {
		// The event time is a copy, since a pipeline may raise it, and the query may drop the column.
		r.step, r.time = r.step.extended(t.Fields[t.Time].Name, r.step.column(t.Time)), len(t.Fields)
	}
	r = b.asItWas(r, t.Name)
	b.widths[t] = max(b.widths[t], len(r.columns))
	return r, nil
}
