package catalog

import (
	"strings"

	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/flowengine/stored"
)

// NewIndex checks a CREATE INDEX on a table. The name is the statement's, if it has one.
func NewIndex(script *syntax.Script, create *syntax.CreateIndex, name string, on *stored.Table) (*stored.Index, error) {
	t := &Table{Name: on.Name, Fields: on.Fields[:on.Visible], script: script}
	columns, err := t.columns(create.Columns, "an index")
	if err != nil {
		return nil, err
	}
	return stored.NewIndex(name, on, columns, create.Global), nil
}

// IndexSQL returns the statement that creates an index.
func IndexSQL(index *stored.Index) string {
	kind := "LOCAL"
	if index.Global {
		kind = "GLOBAL"
	}
	return "CREATE INDEX " + syntax.QuoteName(index.Name) + " ON " + syntax.QuoteName(index.Table.Name) + " (" + ColumnList(index.Table, index.Columns) + ") " + kind + ";"
}

// ColumnList spells some of a table's columns, with commas between.
func ColumnList(t *stored.Table, columns []int) string {
	var names []string
	for _, i := range columns {
		names = append(names, syntax.QuoteName(t.Fields[i].Name))
	}
	return strings.Join(names, ", ")
}
