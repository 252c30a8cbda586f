package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/internal/suggest"
)

// relation is a step as a query sees it.
type relation struct {
	step *step
	// columns are the step's first; any others are unseen.
	columns []relationColumn
	// time is the step's event time column, or operator.NoTime; untimed then names
	// a table that has no watermark.
	time    int
	untimed string
	// window is that of the rows, if they are a window's results.
	window  *window
	horizon horizon
	// key has the step's columns that tell its rows apart, if any do.
	key []int
	// updating, if it is set, is the cause that a row replaces the last with its key or, if the step's last column is true, deletes it.
	updating syntax.Node
	// With either of these, the step gives only the columns' types.
	numbering *numbering
	stored    *catalog.Table
}

type relationColumn struct {
	table, name string
	// part says if the column is the relation's window, or one of its ends.
	part windowPart
	// timed says that it is the event time, or a time that is at most so far behind that.
	// If it is optional, an outer join may have left it NULL.
	timed, optional bool
	behind          int64
	at              syntax.Span
}

// timeOf returns the column of event time that an expression is, if it is one.
func (r *relation) timeOf(e *expr.Expr) (c relationColumn) {
	if i, ok := e.AsColumn(); ok && i < len(r.columns) {
		c.timed, c.optional, c.behind = r.columns[i].timed, r.columns[i].optional, r.columns[i].behind
	}
	return c
}

func (r *relation) isEventTime(e *expr.Expr) bool { return r.timeOf(e) == relationColumn{timed: true} }

type windowPart uint8

const (
	notWindow windowPart = iota
	wholeWindow
	windowStart
	windowEnd
)

// partOf returns the part of the relation's window that an expression is. window,
// if not nil, is the window too, though it is none of the columns.
func (r *relation) partOf(e, window *expr.Expr) windowPart {
	if e == window {
		return wholeWindow
	}
	if i, ok := e.AsColumn(); ok && i < len(r.columns) {
		return r.columns[i].part
	}
	name, args := e.AsCall()
	if len(args) == 0 {
		return notWindow
	}
	switch first := r.partOf(args[0], window); {
	case name == "window_start" && first == wholeWindow:
		return windowStart
	case name == "window_end" && first == wholeWindow:
		return windowEnd
	case name == "coalesce" && !slices.ContainsFunc(args[1:], func(arg *expr.Expr) bool { return r.partOf(arg, window) != first }):
		return first
	default:
		return notWindow
	}
}

func sameName(a, b string) bool { return catalog.Fold(a) == catalog.Fold(b) }

// find returns the columns with a name, in one table or, for "", in any.
func (r *relation) find(table, name string) (found []int) {
	for i, c := range r.columns {
		if strings.EqualFold(c.name, name) && (table == "" || sameName(c.table, table)) {
			found = append(found, i)
		}
	}
	return found
}

func (r *relation) tables() (names []string) {
	for _, c := range r.columns {
		if c.table != "" && !slices.Contains(names, c.table) {
			names = append(names, c.table)
		}
	}
	return names
}

func (r *relation) hasTable(name string) bool {
	return slices.ContainsFunc(r.columns, func(c relationColumn) bool { return sameName(c.table, name) })
}

// split divides a dotted name into a table, which may be "", a column, and fields of that.
func (r *relation) split(ref *syntax.Ref) (table string, name syntax.Name, fields []syntax.Name) {
	first := ref.Parts[0]
	if len(ref.Parts) > 1 && r.hasTable(first.Text) && (r.find(first.Text, ref.Parts[1].Text) != nil || r.find("", first.Text) == nil) {
		return first.Text, ref.Parts[1], ref.Parts[2:]
	}
	return "", first, ref.Parts[1:]
}

// resolve returns the column that a name means.
func (b *binder) resolve(r *relation, table string, name syntax.Name, dotted bool) (int, error) {
	found := r.find(table, name.Text)
	if len(found) == 1 {
		return found[0], nil
	}
	if len(found) > 1 {
		hint := "give the columns different names with AS"
		if first, second := r.columns[found[0]].table, r.columns[found[1]].table; first != second && first != "" && second != "" {
			hint = fmt.Sprintf("write %s.%s or %s.%[2]s", first, name.Text, second)
		}
		return 0, b.script.Errorf(name, hint, "the column name %q is ambiguous", name.Text).Coded(sqlstate.AmbiguousColumn)
	}
	var names []string
	for _, c := range r.columns {
		if table == "" || sameName(c.table, table) {
			names = append(names, c.name)
		}
	}
	if dotted && table == "" {
		return 0, b.script.Errorf(name, suggest.Hint(name.Text, append(r.tables(), names...), listing("tables here", r.tables())), "no table or column %q here", name.Text).
			Coded(sqlstate.UndefinedTable)
	}
	if table == "" {
		table = strings.Join(r.tables(), " or ")
	}
	if table == "" && len(r.columns) == 0 {
		table = "an expression that reads no table"
	} else if table == "" {
		table = "the subquery"
	}
	hint := listing("columns", names)
	if strings.HasPrefix(b.script.Source(name), `"`) {
		hint = "text goes in single quotes; " + hint
	}
	return 0, b.script.Errorf(name, suggest.Hint(name.Text, names, hint), "no column %q in %s", name.Text, table).Coded(sqlstate.UndefinedColumn)
}

// listing says what there is to choose from, as far as is readable.
func listing(what string, names []string) string {
	const most = 12
	switch {
	case len(names) == 0:
		return ""
	case len(names) > most:
		names = append(names[:most:most], "…")
	}
	return "the " + what + " are " + strings.Join(names, ", ")
}
