package plan

import (
	"cmp"
	"slices"

	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/syntax"
)

// joining is a JOIN being bound. Its condition is over both sides' columns, left first.
type joining struct {
	sides [2]relation
	both  relation
	// keys are the equalities' operands, each over its own side.
	keys [2][]*expr.Expr
	rest []*expr.Expr
	// byWindow says that an equality is of the two windows.
	byWindow bool
}

// side binds one of a join's.
func (b *binder) side(table syntax.Table, scope *cte) (relation, error) {
	r, err := b.from(table, nil, scope)
	if err != nil {
		return r, err
	}
	return r.limited(nil)
}

func (b *binder) join(t *syntax.Join, where syntax.Expr, scope *cte) (_ relation, err error) {
	if u, ok := t.Right.(*syntax.Unnest); ok {
		return b.unnest(t, u, scope)
	}
	j := new(joining)
	for side, table := range []syntax.Table{t.Left, t.Right} {
		if j.sides[side], err = b.side(table, scope); err != nil {
			return relation{}, err
		}
		if err := b.appending(j.sides[side], t, "a join"); err != nil {
			return relation{}, err
		}
	}
	left, right := j.sides[0], j.sides[1]
	if err := cmp.Or(b.checkNames(t, left, right), b.checkAsOf(t, right)); err != nil {
		return relation{}, err
	}
	j.both.columns = slices.Concat(left.columns, right.columns)
	j.both.step = &step{types: slices.Concat(left.step.types[:len(left.columns)], right.step.types[:len(right.columns)])}
	on, err := (&names{binder: b, input: &j.both, clause: "ON"}).condition(t.On)
	if err != nil {
		return relation{}, err
	}
	terms := conjuncts(on)
	switch {
	case left.stored != nil && right.stored != nil:
		return relation{}, b.streaming(left, t.Left)
	case left.stored != nil:
		return b.lookup(t, j, 0, terms)
	case right.stored != nil:
		return b.lookup(t, j, 1, terms)
	}
	outer := [2]bool{t.KeepLeft, t.KeepRight}
	bounds := j.interval(terms)
	if bounds == nil && outer == [2]bool{} {
		bounds = j.interval(slices.Concat(terms, b.termsOver(&j.both, where)))
	}
	if err := b.checkJoin(t, left, right, bounds); err != nil {
		return relation{}, err
	}
	for _, term := range terms {
		if !j.addKey(term) {
			j.rest = append(j.rest, term)
		}
	}
	switch {
	case left.window != nil && !j.byWindow:
		return relation{}, b.script.Errorf(t.On, "select the window on each side, and add a.w = b.w", "ON must equate the two windows, so that their rows can be freed")
	case len(j.keys[0]) == 0:
		return relation{}, b.script.Errorf(t.On, "add one such as a.id = b.id, joined to the rest by AND", "ON needs an equality between the two sides, which brings their rows together")
	case bounds != nil:
		b.drift = max(b.drift, bounds.high-bounds.low)
		return j.within(bounds, outer), nil
	}
	return j.relation(t, b.ttl), nil
}

// termsOver returns those of a condition that can be bound. Any fault in it shows when it is bound for its own sake.
func (b *binder) termsOver(r *relation, condition syntax.Expr) (terms []*expr.Expr) {
	syntax.Walk(condition, func(e syntax.Expr) bool {
		if call, ok := e.(*syntax.Call); ok && call.Name.Text == "and" {
			return true
		} else if term, err := (&names{binder: b, input: r}).condition(e); err == nil {
			terms = append(terms, term)
		}
		return false
	})
	return terms
}

func (b *binder) checkNames(t *syntax.Join, left, right relation) error {
	for _, name := range right.tables() {
		if left.hasTable(name) {
			return b.script.Errorf(t.Right, "give each its own alias", "both sides of the join are called %q", name)
		}
	}
	return nil
}

func (b *binder) checkJoin(t *syntax.Join, left, right relation, bounds *bounds) error {
	const sameWindow = "group both sides by the same TUMBLE or HOP"
	l, r := left.window, right.window
	switch {
	case l != nil && l.kind == session, r != nil && r.kind == session:
		return b.script.Errorf(t, sameWindow, "SESSION windows cannot be joined, since two inputs' sessions do not line up")
	case (l == nil) != (r == nil):
		return b.script.Errorf(t, sameWindow+", or join first and window the result", "only one side of this join has a window")
	case l != nil && !l.equal(r):
		return b.script.Errorf(t, sameWindow, "the sides of this join have different windows, %s and %s", l, r)
	case bounds != nil && bounds.low > bounds.high:
		return b.script.Errorf(t.On, "put the earlier time first in BETWEEN", "no two event times can meet these bounds")
	case l == nil && bounds == nil && (t.KeepLeft || t.KeepRight):
		return b.script.Errorf(t, "write INNER JOIN; or bound the WATERMARK columns in ON, as in b.at BETWEEN a.at AND a.at + INTERVAL '1' HOUR; or "+sameWindow,
			"an outer join needs a window or an interval, whose end shows that a row has no match")
	default:
		return nil
	}
}

// sideOf returns the side whose columns an expression reads, or false if that is both or neither.
func (j *joining) sideOf(e *expr.Expr) (side int, ok bool) {
	var reads [2]bool
	e.Columns(func(i int) {
		if side = 0; i >= len(j.sides[0].columns) {
			side = 1
		}
		reads[side] = true
	})
	return side, reads[0] != reads[1]
}

// addKey takes a term of ON as a key, if it is an equality between the sides.
func (j *joining) addKey(term *expr.Expr) bool {
	name, args := term.AsCall()
	if name != "=" {
		return false
	}
	first, firstOK := j.sideOf(args[0])
	second, secondOK := j.sideOf(args[1])
	if !firstOK || !secondOK || first == second {
		return false
	}
	left, right := args[first], args[second] // Whichever way round, this picks side 0 and then side 1.
	if part := j.both.partOf(left, nil); part != notWindow && part == j.both.partOf(right, nil) {
		j.byWindow = true
	}
	left, right, err := expr.Unify(left, right)
	if err != nil {
		return false
	}
	for side, key := range []*expr.Expr{left, right} {
		if key, err = j.guarded(side, key, j.rest); err != nil {
			return false
		}
		j.keys[side] = append(j.keys[side], renumbered(key, func(i int) int { return i - side*len(j.sides[0].columns) }))
	}
	return true
}

// guarded returns a key that is NULL, and so is not computed, where an earlier term
// about its side alone is not true.
func (j *joining) guarded(side int, key *expr.Expr, earlier []*expr.Expr) (*expr.Expr, error) {
	guards := slices.DeleteFunc(slices.Clone(earlier), func(term *expr.Expr) bool {
		of, ok := j.sideOf(term)
		return !ok || of != side
	})
	if !key.CanFail() || len(guards) == 0 {
		return key, nil
	}
	return expr.Call("case", and(guards), key)
}

func (j *joining) relation(t *syntax.Join, ttl int64) relation {
	left, right := j.sides[0], j.sides[1]
	out := relation{columns: j.both.columns, time: operator.NoTime, window: left.window, horizon: left.horizon.and(right.horizon)}
	for i := range out.columns {
		out.columns[i].timed = false
	}
	timed := left.time != operator.NoTime && right.time != operator.NoTime
	spec := operator.Join{Windowed: out.window != nil}
	if !spec.Windowed {
		spec.TTL = ttl
	} else if len(j.rest) > 0 {
		spec.Residual = operator.Condition{Expr: and(j.rest), Clause: "ON"}
	}
	var inputs [2]*step
	for side, r := range j.sides {
		s := operator.JoinSide{Columns: all(len(r.columns)), Time: operator.NoTime, Outer: side == 0 && t.KeepLeft || side == 1 && t.KeepRight}
		inputs[side] = r.step.extended(keyName, j.keys[side]...)
		s.Keys = all(len(inputs[side].types))[len(r.step.types):]
		if spec.Windowed || timed && ttl > 0 {
			s.Time = r.time
		}
		if !spec.Windowed && timed {
			s.Columns = append(s.Columns, r.time)
			if ttl > 0 {
				inputs[side] = inputs[side].judged(operator.Lateness{Column: r.time, Raise: true})
			}
		}
		spec.Sides[side] = s
	}
	out.step = newJoin(spec, inputs[0], inputs[1])

	switch {
	case spec.Windowed:
		out.time = len(out.columns)
		return out
	case timed:
		out.step, out.time = withJoinedTime(out.step, len(left.columns), ttl), len(out.columns)
	case left.time == operator.NoTime:
		out.untimed = left.untimed
	default:
		out.untimed = right.untimed
	}
	out.step = out.step.filtered(j.rest, "ON")
	return out
}

// withJoinedTime replaces the event time that ends each side of a join by the later
// of the two. With a TTL, it keeps only the pairs whose times are that close.
func withJoinedTime(joined *step, leftTime int, ttl int64) *step {
	rightTime := len(joined.types) - 1
	left, right := joined.column(leftTime), joined.column(rightTime)
	if ttl > 0 {
		joined = joined.filtered([]*expr.Expr{expr.Within(left, right, ttl)}, "ON")
	}
	var exprs []*expr.Expr
	var names []string
	for i := range rightTime {
		if i != leftTime {
			exprs, names = append(exprs, joined.column(i)), append(names, joined.names[i])
		}
	}
	later, _ := expr.Call("greatest", left, right) // Timestamps always compare.
	return newProject(joined, append(exprs, later), append(names, timeName))
}
