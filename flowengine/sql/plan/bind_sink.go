package plan

import (
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/sqlstate"
)

// required rejects the results that have a NULL where their sink takes none.
type required struct{ operator.Required }

func (op required) describe(s *step, name namer) string {
	return "require [" + name.list(s.inputs[0], op.Columns) + "] not to be NULL"
}

// written returns the fields of the table that the pipeline inserts into.
func (p *Plan) written() []int {
	return p.Into.Written(p.Library.Width(p.Into.Name, len(p.Into.Fields)))
}

// inserted returns a query's rows with the written fields of a sink for their columns.
func (b *binder) inserted(r relation, in *syntax.Insert, into *catalog.Table, written []int) (relation, error) {
	sink := target{step: newScan(into).picked(written)}
	for _, i := range written {
		sink.columns = append(sink.columns, relationColumn{table: into.Name, name: into.Fields[i].Name, at: in.Into.Span})
	}
	places, err := all(len(written)), error(nil)
	if len(in.Columns) > 0 {
		places, err = b.listed(sink, in.Columns)
	}
	if err != nil {
		return r, err
	} else if len(r.columns) != len(places) {
		return r, b.script.Errorf(in.Query, "give one value for each column, or list those to fill: INSERT INTO "+into.Name+" (a, b) SELECT …",
			"INSERT has %d values for %d columns", len(r.columns), len(places)).Coded(sqlstate.SyntaxError)
	}
	exprs, names := make([]*expr.Expr, len(written)), slices.Clone(sink.step.names)
	for place, field := range written {
		value, at, i := expr.Null(), in.Into.Span, slices.Index(places, place)
		if i >= 0 {
			value, at = r.step.literalOr(i), r.columns[i].at
		} else if into.Fields[field].NotNull {
			return r, b.script.Errorf(at, "add it to the list", "the column %s of %s is NOT NULL, and is given no value", names[place], into.Name).Coded(sqlstate.NotNullViolation)
		}
		if exprs[place], err = catalog.Assigned(b.script, value, into.Fields[field], at); err != nil {
			return r, err
		}
		_, constant := value.AsConstant()
		if from, to := value.Type(), exprs[place].Type(); r.updating != nil && slices.Contains(r.key, i) && !constant && !keepsApart(from, to) {
			return r, b.script.Errorf(at, "group by the value cast to "+to.String()+", or declare "+names[place]+" as "+from.String(),
				"results are updated by this %s, and as %s two of them could become one", from, to)
		} else if r.updating != nil && exprs[place].CanFail() && !slices.Contains(r.key, i) {
			exprs[place], _ = expr.Call("case", r.step.column(len(r.step.types)-1), expr.Null(), exprs[place]) // NULL combines with any type.
		}
	}
	for i := len(r.columns); i < len(r.step.types); i++ {
		places, exprs, names = append(places, len(exprs)), append(exprs, r.step.column(i)), append(names, r.step.names[i])
	}
	r.step, r.columns, r.key = newProject(r.step, exprs, names), sink.columns, slices.Clone(r.key)
	for n, k := range r.key {
		r.key[n] = places[k]
	}
	if r.time != operator.NoTime {
		r.time = places[r.time]
	}
	return r, nil
}

// keepsApart reports whether a cast never gives the same for two values.
func keepsApart(from, to column.Type) bool {
	exact := func(t column.Type) bool { return t.IsInteger() || t.Kind == column.Decimal }
	switch {
	case from == to, to.Kind == column.Text:
		return true
	case to.Kind == column.Timestamp:
		return from.Kind == column.Date || from.Kind == column.Timestamp && from.Precision <= to.Precision
	default:
		return exact(from) && exact(to) && from.Scale <= to.Scale
	}
}

// withRequired returns the root with a check of the sink's NOT NULL columns, if it has any.
func (p *Plan) withRequired() *step {
	op := required{operator.Required{Deleted: -1}}
	for place, field := range p.written() {
		if p.Into.Fields[field].NotNull {
			op.Columns = append(op.Columns, place)
		}
	}
	if op.Columns == nil {
		return p.root
	} else if p.Updating {
		op.Deleted = len(p.Fields)
	}
	return p.root.then(op)
}
