package plan

import (
	"slices"

	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/internal/suggest"
)

// item is an entry of a select list, once stars have been expanded.
type item struct {
	at syntax.Span
	// expr is nil for a column that a star stands for.
	expr    syntax.Expr
	column  int
	name    string
	aliased bool
	// hidden is set for those at the end, which only ORDER BY asks for.
	hidden bool
}

// query binds one all of whose rows are wanted.
func (b *binder) query(q *syntax.Query, scope *cte) (relation, error) {
	r, err := b.unlimited(q, scope)
	if err != nil {
		return r, err
	}
	return r.limited(nil)
}

// unlimited binds a query, and leaves it to the caller to limit any ranking that it ends with.
func (b *binder) unlimited(q *syntax.Query, scope *cte) (relation, error) {
	scope, err := b.with(q.With, scope)
	if err != nil {
		return relation{}, err
	}
	if b.stored == nil {
		if err := b.script.RefuseEnding(q); err != nil {
			return relation{}, err
		}
	}
	if q.Union != nil {
		return b.union(q, scope)
	} else if q.From == nil && b.stored == nil {
		return relation{}, b.script.Errorf(q, "add FROM and a table", "a query needs a table to read")
	}
	r, err := b.from(q.From, q.Where, scope)
	if err == nil {
		err = b.streaming(r, q.From)
	}
	if err != nil {
		return r, err
	}
	items, err := b.items(q.Items, &r)
	if err != nil {
		return r, err
	}
	var terms []*expr.Expr
	if q.Where != nil {
		where, err := (&names{binder: b, input: &r, clause: "WHERE", aliases: items}).condition(q.Where)
		if err != nil {
			return r, err
		}
		terms = conjuncts(where)
	}
	if r, err = r.limited(terms); err != nil {
		return r, err
	}
	if r, items, err = b.unnestItems(r.where(terms, "WHERE"), items); err != nil {
		return r, err
	}
	keys, items, err := b.sortKeys(q, items, &r)
	if err != nil {
		return r, err
	}
	w, err := b.windowOf(q, items)
	if err != nil {
		return r, err
	}
	if q.GroupBy != nil || q.GroupByAll || q.Having != nil || slices.ContainsFunc(items, item.aggregates) || findCall(q.Qualify, isAggregate) != nil {
		r, err = b.grouped(q, items, r, w)
	} else {
		r, err = b.ungrouped(q, items, r, w)
	}
	if err == nil {
		r, err = b.hide(q, r, items, keys)
	}
	if err == nil && q.Distinct {
		r, err = b.distinct(q, r)
	}
	if err != nil {
		return r, err
	}
	return b.ended(q, r, keys)
}

func (b *binder) items(list []syntax.SelectItem, r *relation) ([]item, error) {
	var items []item
	for _, it := range list {
		switch {
		case it.Alias.Text != "":
			items = append(items, item{at: it.Span, expr: it.Expr, name: it.Alias.Text, aliased: true})
		case it.Expr != nil:
			items = append(items, item{at: it.Span, expr: it.Expr, name: r.defaultName(it.Expr)})
		case it.Of.Text != "" && !r.hasTable(it.Of.Text):
			return nil, b.script.Errorf(it.Of, suggest.Hint(it.Of.Text, r.tables(), listing("tables here", r.tables())), "no table %q here", it.Of.Text).
				Coded(sqlstate.UndefinedTable)
		case len(r.columns) == 0:
			return nil, b.script.Errorf(it, "add FROM and a table", "* needs a table to read").Coded(sqlstate.SyntaxError)
		default:
			for i, c := range r.columns {
				if it.Of.Text == "" || sameName(c.table, it.Of.Text) {
					items = append(items, item{at: it.Span, column: i, name: c.name})
				}
			}
		}
	}
	return items, nil
}

// defaultName names an item as PostgreSQL does. A column keeps its declared spelling.
func (r *relation) defaultName(e syntax.Expr) string {
	switch e := e.(type) {
	case *syntax.Ref:
		table, name, fields := r.split(e)
		if found := r.find(table, name.Text); len(fields) == 0 && len(found) > 0 {
			return r.columns[found[0]].name
		}
		return e.Parts[len(e.Parts)-1].Text
	case *syntax.Field:
		return e.Name.Text
	case *syntax.Cast:
		return r.defaultName(e.Of)
	case *syntax.Call:
		if e.Name.Text == "case of" {
			return "case"
		} else if !isOperator(e) {
			return e.Name.Text
		}
	}
	return "?column?"
}

func isOperator(call *syntax.Call) bool {
	name := call.Name.Text
	return name[0] < 'a' || name[0] > 'z' ||
		slices.Contains([]string{"neg", "not", "and", "or", "is null", "is distinct from", "between", "in", "like", "ilike"}, name)
}

// ungrouped binds a select list with no aggregates. A TUMBLE there gives each row its window.
func (b *binder) ungrouped(q *syntax.Query, items []item, r relation, w *window) (relation, error) {
	n := &names{binder: b, input: &r, clause: "the select list", aliases: items}
	if w != nil {
		if w.kind != tumble {
			return r, b.script.Errorf(w.at, "add GROUP BY with the window", "%s needs a GROUP BY", w.kind)
		}
		var err error
		if r, err = b.windowed(r, w); err != nil {
			return r, err
		}
		last := expr.LastInstant(r.step.column(r.time), w.size)
		r.step, r.time = r.step.extended(timeName, last), len(r.step.types)
		n.window = expr.WindowAt(r.step.column(r.time), w.size)
	}
	s, err := n.selection(q, items)
	if s.from = r; err != nil {
		return r, err
	}
	return b.result(s)
}

// selected returns the relation with the given columns. window is as for partOf.
func (r relation) selected(items []item, exprs []*expr.Expr, window *expr.Expr) relation {
	out := r
	out.columns = nil
	exprs = slices.Clone(exprs)
	var names []string
	for i, it := range items {
		c := r.timeOf(exprs[i])
		c.name, c.at, c.part = it.name, it.at, r.partOf(exprs[i], window)
		out.columns, names = append(out.columns, c), append(names, it.name)
	}
	if r.time != operator.NoTime {
		exprs, names, out.time = append(exprs, r.step.column(r.time)), append(names, r.step.names[r.time]), len(items)
	}
	exprs, names = r.keyed(&out, exprs, names, window)
	out.step = newProject(r.step, exprs, names)
	return out
}

// conjuncts returns the terms that AND joins.
func conjuncts(e *expr.Expr) []*expr.Expr {
	name, args := e.AsCall()
	if name != "and" || slices.ContainsFunc(args, func(arg *expr.Expr) bool { return arg.Type() != e.Type() }) {
		return []*expr.Expr{e}
	}
	var terms []*expr.Expr
	for _, arg := range args {
		terms = append(terms, conjuncts(arg)...)
	}
	return terms
}
