package plan

import (
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/rowkey"
	"github.com/weirstream/weir/flowengine/stored"
)

// Query is a SELECT over one stored table: its rows, and the stages that they go through.
type Query struct {
	// Table is nil without FROM. There is then one row, with no columns.
	Table   *stored.Table
	Indexes []*stored.Index
	// Wanted says which of the table's Fields are read.
	Wanted []bool
	// Where has terms over those that are true of every row that matters. The stages still apply them.
	Where  []*expr.Expr
	Stages []Stage
}

// Stage is a step of a Query. It has one of Filter, Group, Order and Limit, or else is a projection.
type Stage struct {
	Filter  *operator.Condition
	Group   *operator.Grouping
	Order   []SortKey
	Limit   *Limit
	Project []*expr.Expr
	// Types and Names are those of its output. A column of the table that is not Wanted has no vector.
	Types []column.Type
	Names []string

	step *step
}

// SortKey is one of ORDER BY.
type SortKey = rowkey.SortKey

// Limit is LIMIT and OFFSET. Each is a BIGINT that reads no column, and is NULL if it is absent.
type Limit struct{ Count, Offset *expr.Expr }

// Projects reports whether the stage is a projection.
func (s Stage) Projects() bool {
	_, ok := s.step.op.(project)
	return ok
}

// String describes the stage for EXPLAIN.
func (s Stage) String() string { return s.step.explained() }

// newQuery returns the query that gives the first columns of a step.
func newQuery(root *step, columns int) *Query {
	var outputs []*expr.Expr
	for i := range columns {
		outputs = append(outputs, root.column(i))
	}
	root, _ = new(Plan).prune(pushDown(newProject(root, outputs, root.names[:columns]), nil), all(columns))
	q := new(Query)
	for ; len(root.inputs) > 0; root = root.inputs[0] {
		stage := Stage{Types: root.types, Names: root.names, step: root}
		switch op := root.op.(type) {
		case filter:
			stage.Filter = &op.Condition
		case group:
			stage.Group = &op.Grouping
		case order:
			stage.Order = op.keys
		case limit:
			stage.Limit = &op.Limit
		case project:
			stage.Project = op.exprs
		}
		q.Stages = append(q.Stages, stage)
	}
	slices.Reverse(q.Stages)
	from := root.op.(rows)
	q.Table, q.Indexes, q.Wanted = from.table, from.indexes, make([]bool, len(root.types))
	for _, i := range from.wanted {
		q.Wanted[i] = true
	}
	for _, stage := range q.Stages {
		if stage.Filter == nil {
			break
		}
		q.Where = append(q.Where, conjuncts(stage.Filter.Expr)...)
	}
	return q
}
