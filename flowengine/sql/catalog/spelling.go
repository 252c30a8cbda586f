package catalog

import (
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/sql/syntax"
)

// Secrets says whether a statement is spelled to be stored, or to be shown.
type Secrets bool

// The two ways.
const (
	WithSecrets    Secrets = true
	WithoutSecrets Secrets = false
)

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// withClause spells options, and any partitioning, as SQL, each after a space.
func withClause(script *syntax.Script, by *syntax.Partitioning, list []syntax.Option, secrets Secrets) (text string) {
	if by != nil {
		text = " " + script.Source(by)
	}
	if len(list) == 0 {
		return text
	}
	var pairs []string
	for _, o := range list {
		if secrets == WithoutSecrets && syntax.IsSecret(o.Key.Text, o.Value.Text) {
			o.Value.Text = "********"
		}
		pairs = append(pairs, "  "+quote(o.Key.Text)+" = "+quote(o.Value.Text))
	}
	return text + " WITH (\n" + strings.Join(pairs, ",\n") + "\n)"
}

// Default returns a column's as it was written, if it has one.
func (t *Table) Default(column int) string {
	return defaultSQL(t.script, t.create.Columns[column].Default)
}

func defaultSQL(script *syntax.Script, e syntax.Expr) string {
	if e == nil {
		return ""
	}
	// An operator's span leaves out the parentheses that it may need.
	if call, ok := e.(*syntax.Call); ok && (call.Name.From != call.From || call.Name.Text == "not") {
		return "(" + script.Source(e) + ")"
	}
	return script.Source(e)
}

// Partitioning returns what follows PARTITION BY, if there is one.
func (t *Table) Partitioning() string { return partitioningText(t.script, t.create.Partitioning) }

func partitioningText(script *syntax.Script, by *syntax.Partitioning) string {
	if by == nil {
		return ""
	}
	return script.Source(by.Scheme)
}

// SQL returns the statements that create the table as it is now. The rows of a stored one
// depend on which of its columns were added.
func (t *Table) SQL(secrets Secrets) string {
	columns := t.columnsSQL()
	first := len(columns) - t.added
	statements := []string{t.createSQL(slices.Clip(columns[:first]), secrets)}
	for _, added := range columns[first:] {
		statements = append(statements, "ALTER TABLE "+t.script.Source(t.create.Name)+" ADD COLUMN "+added+";")
	}
	return strings.Join(statements, "\n")
}

func (t *Table) columnsSQL() (columns []string) {
	for _, def := range t.create.Columns {
		columns = append(columns, columnSQL(t.script, def))
	}
	return columns
}

func columnSQL(script *syntax.Script, def syntax.ColumnDef) string {
	text := script.Source(def.Name)
	if def.Type.Kind != column.Null {
		text += " " + def.Type.String()
	}
	if def.NotNull {
		text += " NOT NULL"
	}
	if def.Default != nil {
		text += " DEFAULT " + defaultSQL(script, def.Default)
	}
	if def.Metadata != nil {
		text += " METADATA FROM " + quote(def.Metadata.Text)
	}
	if isGenerated(def) {
		text += " GENERATED ALWAYS AS " + script.Source(def.Formula)
	}
	return text
}

func (t *Table) createSQL(lines []string, secrets Secrets) string {
	if t.hasMessageKey() {
		lines = append(lines, "PRIMARY KEY"+namesSQL(t.script, t.create.PrimaryKey.Columns)+" NOT ENFORCED")
	} else if t.create.PrimaryKey != nil {
		lines = append(lines, "PRIMARY KEY ("+ColumnList(t.Stored, t.Stored.Key)+")")
	}
	if w := t.create.Watermark; w != nil {
		lines = append(lines, t.script.Source(w))
	}
	return "CREATE TABLE " + t.script.Source(t.create.Name) + " (\n  " + strings.Join(lines, ",\n  ") + "\n)" + withClause(t.script, t.create.Partitioning, t.create.Options, secrets) + ";"
}
