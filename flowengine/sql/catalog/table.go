// Package catalog owns definitions: tables, streaming tables, their options, and
// the connectors and formats that those name. It plans and runs nothing.
package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/internal/suggest"
)

// Table is a source of rows, or a stored table.
type Table struct {
	Name   string
	Fields []column.Field
	// Time is the event time column, or operator.NoTime.
	Time int
	// Delay is how many microseconds the watermark stays behind.
	Delay int64
	Settings
	// Log is set for a grpc table.
	Log *Log
	// Stored is set for a table with no connector.
	Stored *stored.Table

	script *syntax.Script
	create syntax.CreateTable
	binder Binder
	// added counts the last columns of a stored table, which its older rows lack.
	added int
	// If any column is generated, values has that of each over the Fields of input.
	input  *Table
	values []*expr.Expr
	// unreadable says why the table is only a sink, if it is.
	unreadable *syntax.Error
}

// NewTable checks a CREATE TABLE. bind may be nil if it has no expression.
func NewTable(script *syntax.Script, create *syntax.CreateTable, bind Binder) (*Table, error) {
	return (&Table{script: script, create: *create, binder: bind}).built()
}

// built returns the table that a definition describes, whatever has been worked out from it so far.
func (t *Table) built() (_ *Table, err error) {
	script, create := t.script, t.create
	t = &Table{Name: create.Name.Text, Time: operator.NoTime, script: script, create: create, binder: t.binder, added: t.added}
	seen := map[string]bool{}
	for _, def := range create.Columns {
		if seen[Fold(def.Name.Text)] {
			return nil, script.Errorf(def.Name, "names ignore case; remove or rename one", "%s has two columns named %q", t.Name, def.Name.Text).Coded(sqlstate.DuplicateColumn)
		}
		seen[Fold(def.Name.Text)] = true
		t.Fields = append(t.Fields, column.Field{Name: def.Name.Text, Type: def.Type, NotNull: def.NotNull})
	}
	if slices.ContainsFunc(create.Columns, isGenerated) {
		if err := t.generate(); err != nil {
			return nil, err
		}
	}
	if create.Watermark != nil {
		if err := t.setWatermark(create.Watermark); err != nil {
			return nil, err
		}
	}
	if err := t.setOptions(); err != nil {
		return nil, err
	}
	if t.IsStored() {
		return t, cmp.Or(t.checkMetadata(), t.markAdded(), t.setStored())
	}
	if err := cmp.Or(t.checkNotStored(), t.checkMetadata(), t.setLog(defaultLogPartitions)); err != nil {
		return nil, err
	}
	return t, t.setInput()
}

// Fold returns the form of a name under which all its spellings are equal.
func Fold(name string) string { return strings.ToLower(name) }

// Altered returns the table with some options changed.
func (t *Table) Altered(script *syntax.Script, alter *syntax.Alter) (_ *Table, err error) {
	next := *t
	if next.create.Options = merged(t.create.Options, alter.Options); t.IsStored() || t.Log != nil || !next.isSink() {
		_, err = altered(script, alter, t.create.Options, t.Settings, reading)
	} else {
		trial := next
		trial.script, trial.create.Name, trial.create.Options = script, alter.Name, merged(placedAt(t.create.Options, alter.Name), alter.Options)
		err = trial.setOptions()
	}
	if err != nil {
		return nil, err
	}
	return next.built()
}

// column returns the index of the one with a name.
func (t *Table) column(name syntax.Name, hint string) (int, error) {
	var names []string
	for i, f := range t.Fields {
		if names = append(names, f.Name); Fold(f.Name) == Fold(name.Text) {
			return i, nil
		}
	}
	return 0, t.script.Errorf(name, suggest.Hint(name.Text, names, hint), "no column %q in %s", name.Text, t.Name).Coded(sqlstate.UndefinedColumn)
}

func (t *Table) setWatermark(w *syntax.Watermark) (err error) {
	name := w.Column.Text
	if t.Time, err = t.column(w.Column, "declare it as a TIMESTAMP column"); err != nil {
		return err
	}
	if of := t.Fields[t.Time].Type; of.Kind != column.Timestamp {
		return t.script.Errorf(w.Column, "declare it as TIMESTAMP, which reads numbers since 1970 too", "a watermark needs a TIMESTAMP, and %s is %s", name, of)
	}
	var ok bool
	if t.Delay, ok = delayOf(w.Expr, name); !ok {
		return t.script.Errorf(w.Expr, "write "+name+" - INTERVAL '5' SECOND", "a watermark must be its column less a fixed length of time")
	}
	return nil
}

// delayOf reads "name" or "name - INTERVAL …".
func delayOf(e syntax.Expr, name string) (delay int64, ok bool) {
	switch e := e.(type) {
	case nil:
		return 0, true
	case *syntax.Ref:
		return 0, len(e.Parts) == 1 && Fold(e.Parts[0].Text) == Fold(name)
	case *syntax.Call:
		if e.Name.Text != "-" {
			return 0, false
		}
		before, ok := delayOf(e.Args[0], name)
		delay, fixed := FixedInterval(e.Args[1])
		return before + delay, ok && fixed && before+delay <= MaxDuration.Microseconds()
	default:
		return 0, false
	}
}

// FixedInterval returns the microseconds of an interval literal, if it has no months
// and lies between zero and MaxDuration.
func FixedInterval(e syntax.Expr) (micros int64, ok bool) {
	if cast, ok := e.(*syntax.Cast); ok && cast.To.Kind == column.Interval {
		e = cast.Of
	}
	text, ok := e.(*syntax.Literal)
	if !ok || text.Kind != syntax.StringLiteral {
		return 0, false
	}
	interval, err := column.ParseInterval([]byte(text.Text))
	months, micros := interval.Interval()
	return micros, err == nil && months == 0 && 0 <= micros && micros <= MaxDuration.Microseconds()
}
