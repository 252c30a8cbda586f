package plan

import (
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/syntax"
)

// Bind is the catalog.Binder. It knows only built-in functions, since every node must
// compute a definition's expression for as long as the table lasts.
func Bind(script *syntax.Script, e syntax.Expr, clause string, input *catalog.Table) (*expr.Expr, error) {
	r := relation{step: newScan(input), time: operator.NoTime}
	for _, f := range input.Fields {
		r.columns = append(r.columns, relationColumn{table: input.Name, name: f.Name})
	}
	return (&names{binder: &binder{script: script}, input: &r, clause: clause}).bind(e)
}
