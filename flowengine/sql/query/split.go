package query

import (
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/plan"
)

// split is how a query's stages are divided between the rows' owners and the gateway.
type split struct {
	// pushed are the filters and projections with which it begins, and gathered the rest.
	pushed, gathered []plan.Stage
	// The owners also take a share of the first that are gathered: they partly aggregate, or keep
	// the first rows in order, or stop early.
	group *operator.Grouping
	order []plan.SortKey
	limit *plan.Limit
	// byColumns is order in the table's columns, if it is of nothing else.
	byColumns []plan.SortKey
	// paged has the columns of a page.
	paged  []column.Type
	bounds []bound
}

func newSplit(q *plan.Query) (s split) {
	if q.Table == nil {
		return split{gathered: q.Stages}
	}
	s.bounds = boundsOf(q.Where)
	n := slices.IndexFunc(q.Stages, func(stage plan.Stage) bool { return stage.Filter == nil && !stage.Projects() })
	if n < 0 {
		n = len(q.Stages)
	}
	if s.pushed, s.gathered = q.Stages[:n], q.Stages[n:]; n > 0 {
		s.paged = q.Stages[n-1].Types
	}
	rest := s.gathered
	if len(rest) > 0 && rest[0].Order != nil {
		s.order, rest = rest[0].Order, rest[1:]
		s.byColumns = traced(s.order, s.pushed)
	}
	if len(rest) > 0 {
		s.limit = rest[0].Limit
	}
	if len(s.gathered) > 0 && s.gathered[0].Group != nil {
		s.group, s.paged = s.gathered[0].Group, nil
		for _, col := range operator.NewKeyedBatch().Cols {
			s.paged = append(s.paged, col.Type)
		}
	}
	return s
}

// traced returns some keys as they read before some stages, or nil if any is computed there.
func traced(keys []plan.SortKey, stages []plan.Stage) []plan.SortKey {
	keys = slices.Clone(keys)
	for _, stage := range slices.Backward(stages) {
		for i := 0; i < len(keys) && stage.Projects(); i++ {
			from, ok := stage.Project[keys[i].Column].AsColumn()
			if !ok {
				return nil
			}
			keys[i].Column = from
		}
	}
	return keys
}

// streaming returns the operator of a filter or a projection.
func streaming(stage plan.Stage, env operator.Env) operator.Operator {
	if stage.Filter != nil {
		return operator.NewFilter(*stage.Filter, env)
	}
	return operator.NewProject(stage.Project, stage.Names, env)
}
