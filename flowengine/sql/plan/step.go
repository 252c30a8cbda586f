package plan

import (
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/stored"
)

// step is a node of a query's tree. It never changes: passes build new trees.
type step struct {
	op     op
	inputs []*step
	// types and names are those of its output; names serve only messages and EXPLAIN.
	types []column.Type
	names []string
	// size counts the steps of the tree, and local says that none is an exchange.
	size  int
	local bool
	// id is set by merged, and is a hash of all that the step's rows depend on.
	id uint64
}

// op is one of the types below.
type op interface {
	// describe returns a line for EXPLAIN or for the signature, given the way in
	// which that names the columns of the step's inputs.
	describe(s *step, name namer) string
}

type (
	// scan has a column for each of the table's; only the wanted ones are filled.
	scan    struct{ table *catalog.Table }
	filter  struct{ operator.Condition }
	project struct{ exprs []*expr.Expr }
	late    struct{ operator.Lateness }
	group   struct {
		operator.Grouping
		// having is that of an Updating group, whose last column marks those that stop passing it.
		having operator.Condition
	}
	join    struct{ operator.Join }
	rank    struct{ operator.Ranking }
	changes struct{ operator.Changes }
	unnest  struct{ operator.Unnest }
	lookup  struct {
		operator.Lookup
		table *catalog.Table
	}
	// union has the rows of all its inputs, which have the same columns.
	union struct{}

	// rows is scan for a stored table. It and those after it are never in a pipeline.
	rows struct {
		table   *stored.Table
		indexes []*stored.Index
		wanted  []int
	}
	order struct{ keys []SortKey }
	limit struct{ Limit }
)

// The names of columns that no query sees.
const (
	timeName = "event_time"
	keyName  = "ON"
	goneName = "deleted"
)

func newStep(op op, types []column.Type, names []string, inputs ...*step) *step {
	s := &step{op: op, inputs: inputs, types: types, names: names, size: 1, local: true}
	for _, input := range inputs {
		s.size, s.local = s.size+input.size, s.local && input.local
	}
	if _, keyed := op.(keyedOp); keyed {
		s.local = false
	}
	return s
}

// over returns the same step with other inputs that have the same columns.
func (s *step) over(inputs ...*step) *step { return newStep(s.op, s.types, s.names, inputs...) }

// then adds an op that keeps the columns as they are.
func (s *step) then(op op) *step { return newStep(op, s.types, s.names, s) }

func (s *step) column(i int) *expr.Expr { return expr.Column(i, s.types[i]) }

// eachTable visits those that a step reads.
func (s *step) eachTable(visit func(*catalog.Table)) {
	if op, ok := s.op.(scan); ok {
		visit(op.table)
	}
	for _, input := range s.inputs {
		input.eachTable(visit)
	}
}

// picked returns a projection of some of a step's columns.
func (s *step) picked(columns []int) *step {
	exprs, names := make([]*expr.Expr, len(columns)), make([]string, len(columns))
	for n, i := range columns {
		exprs[n], names[n] = s.column(i), s.names[i]
	}
	return newProject(s, exprs, names)
}

func newScan(t *catalog.Table) *step {
	s := newStep(scan{t}, nil, nil)
	for _, f := range t.Fields {
		s.types, s.names = append(s.types, f.Type), append(s.names, f.Name)
	}
	return s
}

func newProject(input *step, exprs []*expr.Expr, names []string) *step {
	types := make([]column.Type, len(exprs))
	for i, e := range exprs {
		types[i] = e.Type()
	}
	return newStep(project{exprs}, types, names, input)
}

// extended returns a step with more columns after those of s.
func (s *step) extended(name string, more ...*expr.Expr) *step {
	exprs := s.picked(all(len(s.types))).op.(project).exprs
	return newProject(s, append(exprs, more...), slices.Concat(s.names, slices.Repeat([]string{name}, len(more))))
}

func newJoin(j operator.Join, left, right *step) *step {
	s := newStep(nil, nil, nil, left, right)
	for side, input := range s.inputs {
		j.Sides[side].Types = nil
		for _, i := range j.Sides[side].Columns {
			j.Sides[side].Types, s.names = append(j.Sides[side].Types, input.types[i]), append(s.names, input.names[i])
		}
		s.types = append(s.types, j.Sides[side].Types...)
	}
	if j.Windowed {
		s.types, s.names = append(s.types, column.Of(column.Timestamp)), append(s.names, timeName)
	}
	s.op, s.local = join{j}, false
	return s
}

// source returns the side and the column there from which a join's output column
// comes. A windowed join's event time comes from neither, which is side 2.
func (op join) source(i int) (side, col int) {
	for side, s := range op.Sides {
		if i < len(s.Columns) {
			return side, s.Columns[i]
		}
		i -= len(s.Columns)
	}
	return len(op.Sides), 0
}

// renumbered returns e with each column number put through to.
func renumbered(e *expr.Expr, to func(int) int) *expr.Expr {
	return e.Replace(func(i int, t column.Type) *expr.Expr { return expr.Column(to(i), t) })
}

// all returns 0, 1, …, n-1.
func all(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}
