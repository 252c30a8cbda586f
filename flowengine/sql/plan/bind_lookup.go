package plan

import (
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/syntax"
)

// lookedUp returns a stored table as the side of a join sees it.
func lookedUp(t *catalog.Table) relation {
	r := storedRelation(t.Stored, nil)
	r.stored = t
	return r
}

// streaming refuses a stored table anywhere but in a lookup join.
func (b *binder) streaming(r relation, at syntax.Node) error {
	if r.stored == nil {
		return nil
	}
	return b.unsupported(at, "JOIN it to a stream, by its primary key; or query it with a SELECT that reads only stored tables",
		"%s is a stored table, and a query over streams can only look rows up in one", r.stored.Name)
}

// checkAsOf takes FOR SYSTEM_TIME for what a lookup join does in any case.
func (b *binder) checkAsOf(t *syntax.Join, right relation) error {
	if t.Time == nil {
		return nil
	}
	call, ok := t.Time.(*syntax.Call)
	if right.stored == nil {
		return b.unsupported(t.AsOf, "remove it, and bound the two event times in ON", "FOR SYSTEM_TIME is for a stored table, and this is a stream")
	} else if !ok || !slices.Contains([]string{"proctime", "now", "current_timestamp"}, call.Name.Text) {
		return b.unsupported(t.AsOf, "remove it, or write AS OF PROCTIME()", "a stored table keeps no earlier versions, so it is read as it is when each row comes")
	}
	return nil
}

// lookup returns the result of a join of a stream with the stored table on a side.
func (b *binder) lookup(t *syntax.Join, j *joining, side int, terms []*expr.Expr) (relation, error) {
	r, table := j.sides[1-side], j.sides[side].stored
	outer := [2]bool{t.KeepLeft, t.KeepRight}
	if outer[side] {
		return r, b.unsupported(t, "write JOIN, or keep only the stream's rows", "no time comes when a row of the stored table %s is known to have no match", table.Name)
	}
	// The lookup has the stream's step, then the keys, and then the table's columns.
	first := [2]int{0, len(j.sides[0].columns)}
	place := func(i int) int {
		if from := i - first[side]; from >= 0 && from < len(j.sides[side].columns) {
			return len(r.step.types) + len(table.Stored.Key) + from
		}
		return i - first[1-side]
	}
	var keys []*expr.Expr
	for _, field := range table.Stored.Key {
		key, term := j.keyFor(side, first[side]+field, terms)
		if key == nil || field >= table.Stored.Visible {
			return r, b.needsKey(t, table)
		}
		at, exact := slices.Index(terms, term), key.Type() == table.Stored.Fields[field].Type
		key, err := expr.Cast(key, table.Stored.Fields[field].Type, true)
		if err == nil {
			key, err = j.guarded(1-side, key, terms[:at])
		}
		if err != nil {
			return r, b.placed(t.On, err)
		} else if exact { // Otherwise it may have been rounded.
			terms = slices.Delete(terms, at, at+1)
		}
		keys = append(keys, renumbered(key, place))
	}
	input := r.step.extended(keyName, keys...)
	op := lookup{table: table, Fields: table.Stored.Fields, Keys: all(len(input.types))[len(r.step.types):], Wanted: all(table.Stored.Visible), Outer: outer[1-side]}
	if len(terms) > 0 {
		op.Residual = operator.Condition{Expr: renumbered(and(terms), place), Clause: "ON"}
	}
	var columns []int
	for i := range j.both.columns {
		columns = append(columns, place(i))
	}
	return r.widened(newLookup(op, input), j.both.columns, columns), nil
}

// widened returns the relation whose rows are made from r's, by a step that has r's columns
// first. Its own columns are at some places in that step.
func (r relation) widened(s *step, columns []relationColumn, places []int) relation {
	if r.time != operator.NoTime {
		places, r.time = append(places, r.time), len(places)
	}
	r.step, r.columns, r.key = s.picked(places), columns, nil
	return r
}

// keyFor returns what a term equates a column of one side with, on the other, and that term.
func (j *joining) keyFor(side, col int, terms []*expr.Expr) (key, term *expr.Expr) {
	for _, term := range terms {
		if name, args := term.AsCall(); name == "=" {
			for n, arg := range args {
				reads := false
				args[1-n].Columns(func(i int) { reads = reads || min(i/len(j.sides[0].columns), 1) == side })
				if i, ok := arg.AsColumn(); ok && i == col && !reads {
					return args[1-n], term
				}
			}
		}
	}
	return nil, nil
}

func (b *binder) needsKey(t *syntax.Join, table *catalog.Table) error {
	var names []string
	for _, i := range table.Stored.Key {
		if names = append(names, table.Stored.Fields[i].Name); i >= table.Stored.Visible {
			return b.unsupported(t.On, "give it a PRIMARY KEY or, if it is a streaming table, select all that it groups by", "%s has no key that a row could be looked up by", table.Name)
		}
	}
	return b.unsupported(t.On, "equate "+strings.Join(names, " and ")+" with values of the stream, and AND any other conditions to that",
		"ON must give the whole primary key of the stored table %s, so that each row is one lookup", table.Name)
}

func newLookup(op lookup, input *step) *step {
	s := newStep(op, slices.Clone(input.types), slices.Clone(input.names), input)
	for _, i := range op.Wanted {
		s.types, s.names = append(s.types, op.Fields[i].Type), append(s.names, op.Fields[i].Name)
	}
	return s
}

func (p *Plan) pruneLookup(s *step, op lookup, needed []int) (*step, moved) {
	if !slices.Contains(p.Tables, op.table) {
		p.Tables = append(p.Tables, op.table)
	}
	width, read := len(s.inputs[0].types), asSet(reading(needed, op.Residual.Expr))
	own, _ := slices.BinarySearch(read, width)
	input, m := p.prune(s.inputs[0], slices.Concat(read[:own], op.Keys))
	op.Keys, op.Wanted = m.each(op.Keys), nil
	for n, i := range read[own:] {
		op.Wanted, m[i] = append(op.Wanted, i-width), len(input.types)+n
	}
	if op.Residual.Expr != nil {
		op.Residual.Expr = renumbered(op.Residual.Expr, m.of)
	}
	return newLookup(op, input), m
}
