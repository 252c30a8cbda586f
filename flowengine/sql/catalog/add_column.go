package catalog

import (
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/rowcodec"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/sqlstate"
)

// HasColumn reports whether there is one with a name.
func (t *Table) HasColumn(name string) bool {
	return slices.ContainsFunc(t.Fields, func(f column.Field) bool { return Fold(f.Name) == Fold(name) })
}

// WithColumn returns the table with one more.
func (t *Table) WithColumn(script *syntax.Script, def syntax.ColumnDef) (*Table, error) {
	if def.NotNull && def.Default == nil && !isGenerated(def) && def.Metadata == nil {
		return nil, script.Errorf(def.Name, "remove NOT NULL or, in a stored table, add a DEFAULT", "the rows that %s has already would have no %s", t.Name, def.Name.Text).Coded(sqlstate.NotNullViolation)
	}
	// It is checked where it was written, and then the two scripts are made into one.
	next := Table{script: script, create: t.create, binder: t.binder}
	if next.create.Columns = append(slices.Clip(t.create.Columns), def); t.IsStored() {
		next.added = t.added + 1
	}
	if _, err := next.built(); err != nil {
		return nil, err
	}
	next.script = &syntax.Script{Name: t.script.Name, Text: t.createSQL(append(t.columnsSQL(), columnSQL(script, def)), WithSecrets)}
	statements, err := syntax.Parse(next.script)
	if err != nil {
		return nil, err
	}
	next.create = *statements[0].(*syntax.CreateTable)
	return next.built()
}

// markAdded notes in a stored table's Fields which were added, and what older rows have there.
func (t *Table) markAdded() error {
	for i := len(t.Fields) - t.added; i < len(t.Fields); i++ {
		def, value := t.create.Columns[i], column.NewVector(t.Fields[i].Type)
		value.AppendNull()
		if e, err := t.defaultOf(def); err != nil {
			return err
		} else if e != nil {
			var constant bool
			if value, constant = e.AsConstant(); !constant {
				return t.script.Errorf(def.Default, "write a constant", "the DEFAULT of an added column is also its value in older rows, so it must always be the same").Coded(sqlstate.FeatureNotSupported)
			}
		}
		if def.NotNull && value.Nulls.Has(0) {
			return t.script.Errorf(def.Name, "remove NOT NULL, or give another DEFAULT", "the rows that %s has already would have no %s", t.Name, def.Name.Text).Coded(sqlstate.NotNullViolation)
		}
		t.Fields[i].Added = string(rowcodec.Append(nil, []*column.Vector{value}, 0))
	}
	return nil
}
