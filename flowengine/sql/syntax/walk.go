package syntax

import (
	"slices"
	"strings"
)

// Walk calls visit on e and then on each expression inside it, a call's filter
// after its arguments. Where visit returns false, Walk goes no deeper. A nil e is
// not visited.
func Walk(e Expr, visit func(Expr) bool) {
	if e != nil && visit(e) {
		eachPart(e, func(part Expr) { Walk(part, visit) })
	}
}

// eachPart visits the expressions directly inside one. Some may be nil.
func eachPart(e Expr, visit func(Expr)) {
	switch e := e.(type) {
	case *Field:
		visit(e.Of)
	case *Cast:
		visit(e.Of)
	case *Call:
		for _, arg := range e.Args {
			visit(arg)
		}
		visit(e.Filter)
		keys := e.Order
		if e.Over != nil {
			for _, key := range e.Over.Partition {
				visit(key)
			}
			keys = slices.Concat(keys, e.Over.Order)
		}
		for _, key := range keys {
			visit(key.Expr)
		}
	}
}

// Tables returns the names that a query reads, less those that its WITH clauses define.
func (q *Query) Tables() []Name {
	names := tablesOf(q.From)
	for _, branch := range q.Union {
		names = append(names, branch.Tables()...)
	}
	for _, cte := range slices.Backward(q.With) {
		names = slices.DeleteFunc(names, func(name Name) bool { return strings.EqualFold(name.Text, cte.Name.Text) })
		names = append(names, cte.Query.Tables()...)
	}
	return names
}

func tablesOf(t Table) []Name {
	switch t := t.(type) {
	case *TableName:
		return []Name{t.Name}
	case *Subquery:
		return t.Query.Tables()
	case *Join:
		return append(tablesOf(t.Left), tablesOf(t.Right)...)
	default:
		return nil
	}
}
