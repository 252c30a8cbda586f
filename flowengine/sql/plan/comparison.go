package plan

import (
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
)

// limitIn returns the greatest number that some terms let through in any of some columns, or 0 if they do not say.
func limitIn(terms []*expr.Expr, columns []int) (limit int64) {
	for _, term := range terms {
		for _, c := range comparisons(term) {
			i, isColumn := c.less.AsColumn()
			bound, err := expr.Cast(c.more, column.Of(column.Int64), true)
			if !isColumn || err != nil || !slices.Contains(columns, i) {
				continue
			}
			if v, ok := bound.AsConstant(); ok && !v.Nulls.Has(0) {
				most := v.Ints[0]
				if c.strict && c.more.Type().IsInteger() && most > 1 {
					most--
				}
				if most = max(most, 1); limit == 0 || most < limit {
					limit = most
				}
			}
		}
	}
	return limit
}

// comparison says that one value is at most another or, if it is strict, less.
type comparison struct {
	less, more *expr.Expr
	strict     bool
}

// comparisons returns those that a term comes to, if it is no more than that.
func comparisons(term *expr.Expr) []comparison {
	switch name, args := term.AsCall(); name {
	case "<", "<=":
		return []comparison{{args[0], args[1], name == "<"}}
	case ">", ">=":
		return []comparison{{args[1], args[0], name == ">"}}
	case "=":
		return []comparison{{args[0], args[1], false}, {args[1], args[0], false}}
	case "between":
		return []comparison{{args[1], args[0], false}, {args[0], args[2], false}}
	default:
		return nil
	}
}
