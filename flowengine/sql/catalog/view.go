package catalog

import (
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/extension"
	"github.com/weirstream/weir/flowengine/sql/syntax"
)

// View is a query with a name. It is bound anew wherever it is read.
type View struct {
	*syntax.CreateView
	Script *syntax.Script
	// Widths is as in a Library.
	Widths map[string]int
	// Fields are its columns, and Functions the registered ones that it calls.
	Fields    []column.Field
	Functions map[string]*extension.Function
}

// SQL returns a statement that creates the view.
func (v *View) SQL() string {
	return "CREATE VIEW " + v.Script.Source(v.Name) + namesSQL(v.Script, v.Columns) + " AS\n" + v.Script.Source(v.Query) + ";"
}

// namesSQL spells a list of names after a space, unless it is empty.
func namesSQL(script *syntax.Script, names []syntax.Name) string {
	if len(names) == 0 {
		return ""
	}
	var written []string
	for _, name := range names {
		written = append(written, script.Source(name))
	}
	return " (" + strings.Join(written, ", ") + ")"
}
