package plan

import (
	"slices"
	"strconv"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/syntax"
)

// groups collects the keys and aggregates of a GROUP BY. After it, a row has the
// keys, then the window and the event time, and then the aggregates.
type groups struct {
	// rows binds expressions over the rows before grouping.
	rows names
	// inputs are the keys and then the aggregates' arguments, which index finds by their text.
	inputs []*expr.Expr
	labels []string
	index  map[string]int
	keys   int

	calls     []operator.Aggregate
	callNames []string
	// whole and updating are as in operator.Grouping.
	whole, updating bool
}

func numbered(i int) string { return "#" + strconv.Itoa(i) }

// input returns the column in which an expression reaches the operator.
func (g *groups) input(e *expr.Expr, label string) int {
	text := e.Format(numbered)
	if _, ok := g.index[text]; !ok {
		g.index[text] = len(g.inputs)
		g.inputs, g.labels = append(g.inputs, e), append(g.labels, label)
	}
	return g.index[text]
}

// find returns the key that an expression over the rows is, or nil.
func (g *groups) find(e *expr.Expr) *expr.Expr {
	if i, ok := g.index[e.Format(numbered)]; ok && i < g.keys {
		return expr.Column(i, e.Type())
	}
	return nil
}

// key is find for an expression that has yet to be bound.
func (g *groups) key(e syntax.Expr) *expr.Expr {
	if _, ok := e.(*syntax.Literal); ok {
		return nil
	}
	rows := g.rows
	rows.aliases, rows.ranking = nil, nil
	bound, err := rows.bind(e)
	if err != nil {
		return nil // It has aggregates or aliases; any real fault shows when its parts are bound.
	}
	return g.find(bound)
}

// grouped binds the select list and HAVING of a query that aggregates.
func (b *binder) grouped(q *syntax.Query, items []item, r relation, w *window) (_ relation, err error) {
	if err := b.appending(r, groupedAt(q, items), "an aggregate"); err != nil {
		return r, err
	} else if w != nil {
		if r, err = b.windowed(r, w); err != nil {
			return r, err
		}
	}
	g := &groups{rows: names{binder: b, input: &r, clause: "GROUP BY", aliases: items}, index: map[string]int{}}
	if err := g.addKeys(q, visible(items)); err != nil {
		return r, err
	}
	g.whole = w == nil && !slices.ContainsFunc(g.inputs, r.identifies)
	if g.updating = g.whole && b.updates; g.whole && !g.updating && b.stored == nil {
		return r, b.needsWindow(q, items, r)
	}
	n := &names{binder: b, input: &r, clause: "the select list", aliases: items, groups: g}
	if w != nil {
		n.window = expr.Column(g.keys, column.Of(column.Window))
	}
	s, err := n.selection(q, items)
	if err != nil {
		return r, err
	}
	var having []*expr.Expr
	if n.clause = "HAVING"; q.Having != nil {
		condition, err := n.condition(q.Having)
		if err != nil {
			return r, err
		}
		having = conjuncts(condition)
	}
	if s.from = g.relation(r, w, having); g.updating {
		s.from = s.from.updatingBy(groupedAt(q, items))
	}
	if b.kept || g.updating {
		if s.from.key = all(g.keys); w != nil {
			s.from.key = append(s.from.key, g.keys)
		}
	}
	return b.result(s)
}

func (g *groups) addKeys(q *syntax.Query, items []item) error {
	var keys []item
	derived := g.rows.derived(g.rows.aliases)
	for i, it := range items {
		if q.GroupByAll && !derived[i].aggregate {
			keys = append(keys, it)
		}
	}
	for _, e := range q.GroupBy {
		key, err := g.rows.groupItem(e, items)
		if err != nil {
			return err
		}
		keys = append(keys, key)
	}
	for _, key := range keys {
		// What is computed from the window alone divides no group.
		if from := g.rows.sourcesOf(key.expr, derived); from == (sources{window: true}) {
			continue
		}
		e, err := g.rows.item(key)
		if err != nil {
			return err
		}
		g.input(e, key.name)
	}
	g.keys = len(g.inputs)
	return nil
}

// groupItem returns what an entry of GROUP BY stands for: an item by its number or
// its alias, or else itself. As in PostgreSQL, a column goes before an alias.
func (n *names) groupItem(e syntax.Expr, items []item) (item, error) {
	switch e := e.(type) {
	case *syntax.Literal:
		i, err := n.position(e, "GROUP BY", len(items))
		if err != nil {
			return item{}, err
		}
		return items[i], nil
	case *syntax.Ref:
		name := e.Parts[0].Text
		if i := findAlias(items, name); i >= 0 && len(e.Parts) == 1 && (n.input.find("", name) == nil || windowOnly(items[i].expr)) {
			return items[i], nil
		}
	}
	return item{at: e.At(), expr: e, name: n.input.defaultName(e)}, nil
}

// groupedAt returns what makes a query one that aggregates.
func groupedAt(q *syntax.Query, items []item) syntax.Node {
	if i := slices.IndexFunc(items, item.aggregates); len(q.GroupBy) > 0 {
		return q.GroupBy[0]
	} else if i >= 0 {
		return items[i].at
	}
	return q
}

func (b *binder) needsWindow(q *syntax.Query, items []item, r relation) error {
	hint := "add a window to GROUP BY, such as TUMBLE(INTERVAL '1' MINUTE)"
	if r.window != nil {
		hint = "add the input's window column, or a new window, to GROUP BY"
	}
	return b.script.Errorf(groupedAt(q, items), hint+"; or for results that update, "+useUpdating, "GROUP BY with no window would keep updating its results, and the sink can only append")
}

// relation returns the groups of r. With no new window, rows are grouped within the
// one that they have: they share its last instant, so that is a pane one instant long.
func (g *groups) relation(r relation, w *window, having []*expr.Expr) relation {
	grouping := operator.Grouping{Slide: 1, Size: 1, Whole: g.whole, Updating: g.updating}
	if w != nil {
		grouping = w.grouping()
	}
	grouping.Aggregates = g.calls
	out := relation{time: g.keys + 1, window: r.window, horizon: r.horizon}
	for _, key := range g.inputs[:g.keys] {
		grouping.Keys = append(grouping.Keys, key.Type())
		out.columns = append(out.columns, relationColumn{part: r.partOf(key, nil)})
	}
	types := append(slices.Clone(grouping.Keys), column.Of(column.Window), column.Of(column.Timestamp))
	for _, call := range g.calls {
		result, _ := call.Type()
		types = append(types, result)
	}
	time, name := expr.Constant(&column.Vector{Type: column.Of(column.Timestamp), Ints: []int64{0}}), timeName
	if g.whole {
		out.time, out.window = operator.NoTime, nil
		clear(out.columns)
	} else {
		time, name = r.step.column(r.time), r.step.names[r.time]
	}
	op, names := group{Grouping: grouping}, slices.Concat(g.labels[:g.keys], []string{"window", timeName}, g.callNames)
	if g.updating {
		if having != nil {
			op.having, having = operator.Condition{Expr: and(having), Clause: "HAVING"}, nil
		}
		types, names = append(types, column.Of(column.Bool)), append(names, goneName)
	}
	out.step = newStep(op, types, names, newProject(r.step, append(g.inputs, time), append(g.labels, name))).filtered(having, "HAVING")
	return out
}

// distinct groups a query's result by all its columns.
func (b *binder) distinct(q *syntax.Query, r relation) (relation, error) {
	r, err := r.limited(nil)
	if err == nil {
		err = b.appending(r, q, "SELECT DISTINCT")
	}
	if err != nil {
		return r, err
	}
	g := &groups{index: map[string]int{}, whole: b.stored != nil}
	var items []item
	var exprs []*expr.Expr
	for i, c := range r.columns {
		items, exprs = append(items, item{at: c.at, name: c.name}), append(exprs, r.step.column(i))
		g.input(exprs[i], c.name)
	}
	if g.keys = len(exprs); !g.whole && !slices.ContainsFunc(exprs, r.identifies) {
		return r, b.script.Errorf(q, "select a window too, such as TUMBLE(INTERVAL '1' HOUR); or keep each key's first row, with QUALIFY ROW_NUMBER() OVER (PARTITION BY key ORDER BY the event time) = 1", "SELECT DISTINCT needs a window among its columns, or it would keep every row for ever")
	}
	out := g.relation(r, nil, nil)
	if b.kept {
		out.key = all(g.keys)
	}
	return out.selected(items, exprs, nil), nil
}
