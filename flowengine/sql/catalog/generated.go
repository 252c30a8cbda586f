package catalog

import (
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/format"
	"github.com/weirstream/weir/flowengine/format/generated"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/sqlstate"
)

func isGenerated(def syntax.ColumnDef) bool { return def.Generated != nil }

// Input returns the table as its rows arrive: without its generated columns.
func (t *Table) Input() *Table {
	if t.input == nil {
		return t
	}
	return t.input
}

// Generated returns a column's value over those of the Input, or nil if it is not generated.
func (t *Table) Generated(field int) *expr.Expr {
	if t.input == nil || !isGenerated(t.create.Columns[field]) {
		return nil
	}
	return t.values[field]
}

// generate finds the Input, and the value and the type of each column.
func (t *Table) generate() (err error) {
	create := t.create
	create.Columns, create.Watermark = slices.DeleteFunc(slices.Clone(create.Columns), isGenerated), nil
	if len(create.Columns) == 0 {
		return t.invalid(create.Name, "declare the columns that its rows have", "all the columns of %s are generated", t.Name)
	}
	input := &Table{Name: t.Name, Time: operator.NoTime, script: t.script, create: create}
	for _, def := range create.Columns {
		input.Fields = append(input.Fields, column.Field{Name: def.Name.Text, Type: def.Type, NotNull: def.NotNull})
	}
	plain := 0
	for i, def := range t.create.Columns {
		value := expr.Column(plain, def.Type)
		if !isGenerated(def) {
			plain++
		} else if value, err = t.generated(def, input); err != nil {
			return err
		}
		t.values, t.Fields[i].Type = append(t.values, value), value.Type()
	}
	t.input = input
	return nil
}

func (t *Table) generated(def syntax.ColumnDef, input *Table) (*expr.Expr, error) {
	if indexOption(t.create.Options, "connector") < 0 {
		return nil, t.script.Errorf(def.Formula, "compute it in a view over the table", "%s has no 'connector', and a stored table has no generated columns", t.Name).Coded(sqlstate.FeatureNotSupported)
	} else if def.Metadata != nil {
		return nil, t.invalid(def.Formula, "make them two columns", "%s cannot be both METADATA and generated", def.Name.Text)
	}
	e, err := t.bind(def.Generated, forGenerated, input)
	if err != nil {
		return nil, err
	}
	to := column.Field{Name: def.Name.Text, Type: def.Type}
	if to.Type.Kind == column.Null {
		to.Type = e.Type()
	}
	if to.Type.Kind == column.Null {
		return nil, t.script.Errorf(def.Generated, "write CAST(… AS type)", "the type of %s cannot be told from this", to.Name)
	}
	return Assigned(t.script, e, to, def.Generated)
}

func (t *Table) generates(name string) bool {
	return slices.ContainsFunc(t.create.Columns, func(def syntax.ColumnDef) bool { return isGenerated(def) && Fold(def.Name.Text) == Fold(name) })
}

// setInput gives the Input what the table has. A grpc table's key is among the columns that are sent.
func (t *Table) setInput() error {
	if t.input == nil {
		return nil
	}
	if t.input.Settings = t.Settings; t.Log == nil {
		return nil
	}
	for n, i := range t.Log.Key {
		if def := t.create.Columns[i]; isGenerated(def) {
			return t.invalid(def.Name, "key it by columns that are sent", "%s is generated, so senders could not find its partitions", def.Name.Text)
		}
		t.Log.Key[n], _ = t.values[i].AsColumn()
	}
	t.input.Log = t.Log
	return nil
}

// Read returns the connector, and what makes decoders, for a query that reads some of the columns.
// Those past the end of wanted were added later, and the rows need not have them.
func (t *Table) Read(h Host, wanted []bool) (connector.Source, func() format.Decoder) {
	all := len(t.Fields)
	if len(wanted) < all {
		before := *t
		before.create.Columns = t.create.Columns[:len(wanted)]
		t, _ = before.built() // It has been checked.
	}
	if t.input == nil && len(wanted) == all {
		return t.Source(h, wanted), func() format.Decoder { return t.NewDecoder(wanted) }
	}
	read, columns := make([]bool, len(t.Input().Fields)), make([]generated.Column, all)
	for i := range wanted {
		if columns[i].Field = t.Fields[i]; !wanted[i] {
			continue
		} else if columns[i].Value = expr.Column(i, t.Fields[i].Type); t.input != nil {
			columns[i].Value = t.values[i]
		}
		columns[i].Value.Columns(func(i int) { read[i] = true })
	}
	return t.Input().Source(h, read), func() format.Decoder { return generated.NewDecoder(t.Input().NewDecoder(read), columns) }
}
