package plan

import (
	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/syntax"
)

// BindColumn is a catalog.Binder. It knows only built-in functions, since every node must
// compute the column for as long as the table lasts.
func BindColumn(script *syntax.Script, def syntax.ColumnDef, input *catalog.Table) (*expr.Expr, error) {
	r := relation{step: newScan(input), time: operator.NoTime}
	for _, f := range input.Fields {
		r.columns = append(r.columns, relationColumn{table: input.Name, name: f.Name})
	}
	n := &names{binder: &binder{script: script}, input: &r, clause: "a generated column"}
	e, err := n.bind(def.Generated)
	if err != nil {
		return nil, err
	}
	to := column.Field{Name: def.Name.Text, Type: def.Type}
	if to.Type.Kind == column.Null {
		to.Type = e.Type()
	}
	if to.Type.Kind == column.Null {
		return nil, script.Errorf(def.Generated, "write CAST(… AS type)", "the type of %s cannot be told from this", to.Name)
	}
	return n.assigned(e, to, def.Generated)
}
