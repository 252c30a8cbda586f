package plan

import (
	"errors"
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/extension"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/sqlstate"
)

// NewView checks a view, and returns it with its columns. find is nil unless it reads only stored tables.
func NewView(v catalog.View, tables Tables, find StoredTables, library catalog.Library) (_ *catalog.View, err error) {
	defer containFault(&err)
	v.Fields, v.Functions, library.Widths = nil, map[string]*extension.Function{}, v.Widths
	b := &binder{script: v.Script, tables: tables, library: library, functions: v.Functions, widths: map[*catalog.Table]int{}, kept: true, updates: true}
	if find != nil {
		b.stored, b.kept, b.updates = &statementScope{find: find, shape: map[string]bool{}}, false, false
	}
	r, err := b.subquery(v.Query, v.Columns, nil)
	if err != nil {
		return nil, err
	} else if find != nil && len(b.stored.params) > 0 {
		return nil, b.unsupported(v.Name, "write the values themselves", "a view takes no parameters")
	}
	for i, c := range r.columns {
		if len(r.find("", c.name)) > 1 {
			return nil, b.script.Errorf(c.at, "give each its own name with AS", "the view has two columns named %q", c.name).Coded(sqlstate.DuplicateColumn)
		}
		v.Fields = append(v.Fields, column.Field{Name: c.name, Type: r.step.types[i]})
	}
	return &v, nil
}

// view binds one as if it were a WITH query. It has a script of its own, so all that is said
// of it points at the name by which it is read.
func (b *binder) view(v *catalog.View, name syntax.Name) (relation, error) {
	inner := *b
	inner.script, inner.library.Widths = v.Script, v.Widths
	if b.stored != nil {
		b.stored.shape[v.SQL()] = true
	}
	var outside func(relation, error) (relation, error)
	outside = func(r relation, err error) (relation, error) {
		if e, ok := errors.AsType[*syntax.Error](err); ok {
			return r, b.script.Errorf(name, e.Hint, "in the view %s, at %.60q: %s", v.Name.Text, inner.label(e.Span), e.Message).Coded(e.Code)
		}
		b.drift, r.columns = max(b.drift, inner.drift), slices.Clone(r.columns)
		for i := range r.columns {
			r.columns[i].at = name.Span
		}
		if r.updating != nil {
			r.updating = name
		}
		if r.window != nil {
			r.window = new(*r.window)
			r.window.at = name.Span
		}
		if n := r.numbering; n != nil {
			r.numbering = &numbering{n.columns, func(limit int64) (relation, error) { return outside(n.limited(limit)) }}
		}
		return r, err
	}
	return outside(inner.subquery(v.Query, v.Columns, nil))
}

// asItWas hides the columns that a table has gained since the query was written.
func (b *binder) asItWas(r relation, table string) relation {
	r.columns = r.columns[:b.library.Width(table, len(r.columns))]
	return r
}
