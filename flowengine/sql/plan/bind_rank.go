package plan

import (
	"math"
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/syntax"
)

var rankFuncs = []operator.RankFunc{operator.RowNumber, operator.Rank, operator.DenseRank}

func isRank(call *syntax.Call) bool {
	return slices.Contains(rankFuncs, operator.RankFunc(call.Name.Text))
}

// rankColumn stands for a row's number, until the columns that come before it are known.
const rankColumn = math.MaxInt32

const (
	useWindowKey = "add the input's window to PARTITION BY, to have each window's top rows once"
	useUpdating  = "leave the 'connector' out, or use a kafka one with a 'key', or 'format' = 'debezium_json'"
)

// ranking is the one call with OVER that a SELECT may have.
type ranking struct {
	call *syntax.Call
	// keys are those of PARTITION BY, and order those of ORDER BY.
	keys, order []*expr.Expr
}

// numbering is what a relation has whose SELECT ranks rows. How many of them are wanted is
// for the query that reads it to say, and that decides how it runs.
type numbering struct {
	// columns are those that have the number.
	columns []int
	// limited returns the relation for the numbers up to a limit, or for all with 0.
	limited func(limit int64) (relation, error)
}

// over binds a call of a ranking function, or any that has OVER.
func (n *names) over(call *syntax.Call) (_ *expr.Expr, err error) {
	name, r := strings.ToUpper(call.Name.Text), n.ranking
	switch {
	case !isRank(call):
		return nil, n.unsupported(call.Over, "aggregate with GROUP BY and a TUMBLE, HOP or SESSION window", "OVER is only for ROW_NUMBER, RANK and DENSE_RANK")
	case n.stored != nil:
		return nil, n.unsupported(call, "use ORDER BY and LIMIT", "%s is for a stream, and a stored table is none", name)
	case call.Over == nil || call.Over.Order == nil || call.Args != nil || call.Star || call.Filter != nil:
		return nil, n.script.Errorf(call, "write "+name+"() OVER (PARTITION BY … ORDER BY …)", "%s takes no arguments, and needs OVER with an ORDER BY", name)
	case r == nil:
		return nil, n.script.Errorf(call, "select it in a subquery and filter that, or write QUALIFY", "%s cannot stand in %s", name, n.clause)
	}
	inner, bound := *n, ranking{call: call}
	inner.clause, inner.ranking = "OVER", nil
	for _, key := range call.Over.Partition {
		e, err := inner.bind(key)
		if bound.keys = append(bound.keys, e); err != nil {
			return nil, err
		}
	}
	for _, key := range call.Over.Order {
		e, err := inner.bind(key.Expr)
		if bound.order = append(bound.order, e); err != nil {
			return nil, err
		}
	}
	if r.call != nil && !r.equal(bound) {
		return nil, n.unsupported(call, "rank by one in a subquery, and by the other in the query that reads it", "a SELECT can have only one ranking")
	}
	*r = bound
	return expr.Column(rankColumn, column.Of(column.Int64)), nil
}

func (r *ranking) equal(other ranking) bool {
	same := func(a, b *expr.Expr) bool { return a.Format(numbered) == b.Format(numbered) }
	sameWay := func(a, b syntax.OrderKey) bool { return a.Descending == b.Descending && a.NullsFirst == b.NullsFirst }
	return r.call.Name.Text == other.call.Name.Text && slices.EqualFunc(r.keys, other.keys, same) &&
		slices.EqualFunc(r.order, other.order, same) && slices.EqualFunc(r.call.Over.Order, other.call.Over.Order, sameWay)
}

// selection is a select list, bound over the rows that it is computed from.
type selection struct {
	from  relation
	items []item
	exprs []*expr.Expr
	// window is as for partOf.
	window *expr.Expr
	ranking
	qualify []*expr.Expr
}

// selection binds a select list and QUALIFY. Its caller sets from.
func (n *names) selection(q *syntax.Query, items []item) (s selection, err error) {
	s, inner := selection{items: items, window: n.window}, *n
	inner.ranking = &s.ranking
	if s.exprs, err = inner.items(items); err != nil || q.Qualify == nil {
		return s, err
	}
	inner.clause = "QUALIFY"
	condition, err := inner.condition(q.Qualify)
	if err == nil && s.call == nil {
		err = n.script.Errorf(q.Qualify, "write WHERE, or HAVING for groups", "QUALIFY needs a ranking, such as ROW_NUMBER() OVER (…)")
	} else if err == nil {
		s.qualify = conjuncts(condition)
	}
	return s, err
}

// result returns the relation that a selection gives.
func (b *binder) result(s selection) (relation, error) {
	if s.call == nil {
		return s.from.selected(s.items, s.exprs, s.window), nil
	} else if err := b.appending(s.from, s.call, "a ranking"); err != nil {
		return relation{}, err
	} else if s.qualify != nil {
		return b.ranked(s, limitIn(s.qualify, []int{rankColumn}))
	}
	// Until the limit is known, only the columns count.
	out := s.from.selected(s.items, s.exprs, s.window)
	out.numbering = &numbering{limited: func(limit int64) (relation, error) { return b.ranked(s, limit) }}
	for i, e := range s.exprs {
		if c, ok := e.AsColumn(); ok && c == rankColumn {
			out.numbering.columns = append(out.numbering.columns, i)
		}
	}
	return out, nil
}

// limited returns r for a reader that keeps only the rows for which some terms are true.
func (r relation) limited(terms []*expr.Expr) (relation, error) {
	if r.numbering == nil {
		return r, nil
	}
	out, err := r.numbering.limited(limitIn(terms, r.numbering.columns))
	if err != nil {
		return r, err
	}
	for i := range out.columns {
		out.columns[i].table, out.columns[i].name = r.columns[i].table, r.columns[i].name
	}
	return out, nil
}

// ranked returns the result of a selection that ranks, given its limit.
func (b *binder) ranked(s selection, limit int64) (relation, error) {
	r, spec := s.from, operator.Ranking{Func: operator.RankFunc(s.call.Name.Text), Limit: limit, Time: s.from.time}
	switch {
	case slices.ContainsFunc(s.keys, func(e *expr.Expr) bool { return r.identifiesBy(e, s.window) }):
		spec.Kind = operator.InWindow
	case spec.Func == operator.RowNumber && limit == 1 && !s.call.Over.Order[0].Descending && r.isEventTime(s.order[0]):
		spec.Kind, spec.TTL = operator.Earliest, b.ttl
		r.step, r.horizon = r.step.onTime(r.time, 1), r.horizon.later(0)
	default:
		if err := b.checkUpdatingRank(s, spec); err != nil {
			return r, err
		}
		spec.Kind, spec.Time = operator.Updating, operator.NoTime
	}
	width := len(r.step.types)
	input := r.step.extended(keyName, slices.Concat(s.keys, s.order)...)
	spec.Columns, spec.Keys = all(width+len(s.keys)), all(width + len(s.keys))[width:]
	for i, key := range s.call.Over.Order {
		spec.Order = append(spec.Order, SortKey{Column: len(spec.Columns) + i, Descending: key.Descending, NullsFirst: key.NullsFirst})
	}
	r.step = newRank(spec, input)
	number := len(spec.Columns)
	if spec.Kind == operator.Updating {
		r.key = nil
		for i, key := range s.keys {
			at, plain := key.AsColumn()
			if !plain {
				at = spec.Keys[i]
			}
			r.key = append(r.key, at)
		}
		if limit > 1 {
			r.key = append(r.key, number)
		}
		r = r.updatingBy(s.call)
	}
	placed := func(exprs []*expr.Expr) (out []*expr.Expr) {
		for _, e := range exprs {
			// An expression that is a key stays that, so that the key is among the results.
			if i := slices.IndexFunc(s.keys, func(key *expr.Expr) bool { return key.Format(numbered) == e.Format(numbered) }); i >= 0 && r.updating != nil {
				out = append(out, r.step.column(r.key[i]))
			} else {
				out = append(out, renumbered(e, func(i int) int { return min(i, number) }))
			}
		}
		return out
	}
	exprs := placed(s.exprs)
	for i, e := range s.exprs {
		if e == s.window {
			exprs[i] = e // partOf knows it by its identity.
		}
	}
	return r.where(placed(s.qualify), "QUALIFY").selected(s.items, exprs, s.window), nil
}

func (b *binder) checkUpdatingRank(s selection, spec operator.Ranking) error {
	hint := "for each key's first row, write ROW_NUMBER() OVER (PARTITION BY key ORDER BY the event time) = 1; for a window's top rows, select a window and add it to PARTITION BY"
	if s.from.window != nil {
		hint = useWindowKey
	} else if c := s.from.timeOf(s.order[0]); c.timed && !s.from.isEventTime(s.order[0]) {
		hint = "a joined row's event time is the later of its two, so for each key's first row, de-duplicate before the join"
	}
	name := strings.ToUpper(string(spec.Func))
	switch {
	case spec.Limit == 0:
		return b.script.Errorf(s.call, "filter by it directly, as in WHERE n <= 10 or QUALIFY n = 1; or "+hint, "%s with no window and no limit would keep every row, and number them again for ever", name)
	case spec.Func != operator.RowNumber:
		return b.script.Errorf(s.call, "write ROW_NUMBER; or "+hint, "%s with no window would keep updating its results, and rows that tie have no key to do that by", name)
	case !b.updates:
		return b.script.Errorf(s.call, hint+"; or for results that update, "+useUpdating, "%s with no window would keep updating its results, and the sink can only append", name)
	default:
		return nil
	}
}

func newRank(r operator.Ranking, input *step) *step {
	s := newStep(nil, nil, nil, input)
	for _, i := range r.Columns {
		s.types, s.names = append(s.types, input.types[i]), append(s.names, shownName(input, i))
	}
	r.Types = slices.Clip(s.types)
	s.types, s.names = append(slices.Clip(s.types), column.Of(column.Int64)), append(s.names, string(r.Func))
	if r.Kind == operator.Updating {
		s.types, s.names = append(s.types, column.Of(column.Bool)), append(s.names, goneName)
	}
	s.op, s.local = rank{r}, false
	return s
}

func (p *Plan) pruneRank(s *step, op rank, needed []int) (*step, moved) {
	// Its columns are the first of its input's, until it is pruned.
	kept := slices.DeleteFunc(slices.Clone(needed), func(i int) bool { return i >= len(op.Columns) })
	read := slices.Concat(kept, op.Keys, timeColumn(op.Time))
	for _, key := range op.Order {
		read = append(read, key.Column)
	}
	input, m := p.prune(s.inputs[0], read)
	out := inOrder(slices.Concat(kept, all(len(s.types))[len(op.Columns):]))
	op.Columns, op.Keys, op.Time, op.Order = m.each(kept), m.each(op.Keys), m.time(op.Time), slices.Clone(op.Order)
	for i, key := range op.Order {
		op.Order[i].Column = m[key.Column]
	}
	return newRank(op.Ranking, input), out
}
