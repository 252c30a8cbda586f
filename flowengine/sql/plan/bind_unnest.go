package plan

import "github.com/weirstream/weir/flowengine/sql/syntax"

func (b *binder) unnest(_ *syntax.Join, u *syntax.Unnest, _ *cte) (relation, error) {
	return relation{}, b.unsupported(u, "keep the value in a VARCHAR column", "UNNEST is not supported")
}
