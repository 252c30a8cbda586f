package plan

import (
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/catalog"
)

// moved gives the new number of each column that a pruned step still has.
type moved map[int]int

func (m moved) of(i int) int { return m[i] }

func (m moved) each(columns []int) []int {
	numbers := make([]int, len(columns))
	for i, c := range columns {
		numbers[i] = m[c]
	}
	return numbers
}

// time is of for a column that may be operator.NoTime.
func (m moved) time(i int) int {
	if i == operator.NoTime {
		return i
	}
	return m[i]
}

// timeColumn lists such a column.
func timeColumn(i int) []int {
	if i == operator.NoTime {
		return nil
	}
	return []int{i}
}

// inOrder returns the numbers that columns have when they are all that is left.
func inOrder(columns []int) moved {
	m := moved{}
	for i, c := range columns {
		m[c] = i
	}
	return m
}

// reading adds the columns that some expressions read.
func reading(columns []int, exprs ...*expr.Expr) []int {
	columns = slices.Clone(columns)
	for _, e := range exprs {
		if e != nil {
			e.Columns(func(i int) { columns = append(columns, i) })
		}
	}
	return columns
}

// prune returns a step with at least the needed columns of s, and notes what is
// wanted of each table. What nothing needs is not decoded, computed or stored.
func (p *Plan) prune(s *step, needed []int) (*step, moved) {
	needed = asSet(needed)
	switch op := s.op.(type) {
	case scan:
		if p.wanted[op.table] == nil {
			p.wanted[op.table], p.Tables = make([]bool, len(s.types)), append(p.Tables, op.table)
		}
		for _, i := range needed {
			p.wanted[op.table][i] = true
		}
		return s, inOrder(all(len(s.types)))
	case rows:
		op.wanted = needed
		return newStep(op, s.types, s.names), inOrder(all(len(s.types)))
	case order:
		keys := slices.Clone(op.keys)
		for _, key := range keys {
			needed = append(needed, key.Column)
		}
		input, m := p.prune(s.inputs[0], needed)
		for i, key := range keys {
			keys[i].Column = m[key.Column]
		}
		return input.then(order{keys}), m
	case limit:
		input, m := p.prune(s.inputs[0], needed)
		return input.then(op), m
	case filter:
		input, m := p.prune(s.inputs[0], reading(needed, op.Expr))
		op.Expr = renumbered(op.Expr, m.of)
		return input.then(op), m
	case late:
		input, m := p.prune(s.inputs[0], append(needed, op.Column))
		op.Column = m[op.Column]
		input.eachTable(func(t *catalog.Table) { p.timed[t] = true })
		return input.then(op), m
	case project:
		return p.pruneProject(s, needed), inOrder(needed)
	case union:
		return p.pruneUnion(s, needed), inOrder(needed)
	case unnest:
		return p.pruneUnnest(s, op, needed)
	case rank:
		return p.pruneRank(s, op, needed)
	case lookup:
		return p.pruneLookup(s, op, needed)
	case join:
		return p.pruneJoin(s, op, needed)
	default:
		// A group keeps all its aggregates, so that the uses of one WITH query stay equal.
		input, _ := p.prune(s.inputs[0], all(len(s.inputs[0].types)))
		return s.over(input), inOrder(all(len(s.types)))
	}
}

func (p *Plan) pruneProject(s *step, needed []int) *step {
	op := s.op.(project)
	var exprs []*expr.Expr
	var names []string
	for _, i := range needed {
		exprs, names = append(exprs, op.exprs[i]), append(names, s.names[i])
	}
	input, m := p.prune(s.inputs[0], reading(nil, exprs...))
	below, isProject := input.op.(project)
	// Two projections are one where that computes nothing twice.
	fuse := isProject && (onlyColumns(below.exprs) || onlyColumns(exprs) && len(exprs) == len(below.exprs))
	for i, e := range exprs {
		if exprs[i] = renumbered(e, m.of); fuse {
			exprs[i] = exprs[i].Replace(func(i int, _ column.Type) *expr.Expr { return below.exprs[i] })
		}
	}
	if fuse {
		input = input.inputs[0]
	}
	return newProject(input, exprs, names)
}

func onlyColumns(exprs []*expr.Expr) bool {
	return !slices.ContainsFunc(exprs, func(e *expr.Expr) bool {
		_, ok := e.AsColumn()
		return !ok
	})
}

func (p *Plan) pruneJoin(s *step, op join, needed []int) (*step, moved) {
	kept := reading(needed, op.Residual.Expr)
	if op.Windowed {
		kept = append(kept, len(s.types)-1)
	}
	kept = asSet(kept)
	var columns [3][]int
	for _, i := range kept {
		side, col := op.source(i)
		columns[side] = append(columns[side], col)
	}
	var inputs [2]*step
	for i := range op.Sides {
		side := &op.Sides[i]
		var m moved
		inputs[i], m = p.prune(s.inputs[i], slices.Concat(columns[i], side.Keys, timeColumn(side.Time)))
		side.Columns, side.Keys, side.Time = m.each(columns[i]), m.each(side.Keys), m.time(side.Time)
	}
	m := inOrder(kept)
	if op.Residual.Expr != nil {
		op.Residual.Expr = renumbered(op.Residual.Expr, m.of)
	}
	return newJoin(op.Join, inputs[0], inputs[1]), m
}
