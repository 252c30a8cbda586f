package query

import (
	"bytes"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/rowkey"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/partition"
)

// bound is a term of a WHERE that narrows one column of the table.
type bound struct {
	column int
	kind   boundKind
	values []operand
	// open leaves out the value itself.
	open bool
}

type boundKind uint8

const (
	oneOf boundKind = iota
	atLeast
	atMost
	matching // its value is the pattern of a LIKE
)

// operand is what a column is compared with. The zero operand is that of IS NULL.
type operand struct {
	// cast has the column's type. Where that has rounded the value as it was given, it is a
	// neighbour of that, and so no row that passes lies beyond it.
	given, cast *expr.Expr
}

func boundsOf(terms []*expr.Expr) (bounds []bound) {
	for _, term := range terms {
		name, args := term.AsCall()
		switch name {
		case "and":
			bounds = append(bounds, boundsOf(args)...)
		case "between":
			bounds = append(append(bounds, compared(args[0], atLeast, false, args[1])...), compared(args[0], atMost, false, args[2])...)
		case "<", "<=", ">", ">=":
			low, high := args[0], args[1]
			if name[0] == '>' {
				low, high = high, low
			}
			bounds = append(append(bounds, compared(low, atMost, len(name) == 1, high)...), compared(high, atLeast, len(name) == 1, low)...)
		case "=":
			bounds = append(append(bounds, compared(args[0], oneOf, false, args[1])...), compared(args[1], oneOf, false, args[0])...)
		case "in":
			bounds = append(bounds, compared(args[0], oneOf, false, args[1:]...)...)
		case "like":
			if len(args) == 2 {
				bounds = append(bounds, compared(args[0], matching, false, args[1])...)
			}
		case "is null":
			if i, ok := args[0].AsColumn(); ok {
				bounds = append(bounds, bound{column: i, values: []operand{{}}})
			}
		case "or":
			bounds = append(bounds, either(args)...)
		}
	}
	return bounds
}

// either returns the lists of the columns that every alternative has one for.
func either(alternatives []*expr.Expr) []bound {
	lists := slices.DeleteFunc(boundsOf(alternatives[:1]), func(b bound) bool { return b.kind != oneOf })
	for i := 1; i < len(alternatives) && len(lists) > 0; i++ {
		others, kept := boundsOf(alternatives[i:i+1]), lists[:0]
		for _, list := range lists {
			if at := slices.IndexFunc(others, func(b bound) bool { return b.kind == oneOf && b.column == list.column }); at >= 0 {
				list.values = append(list.values, others[at].values...)
				kept = append(kept, list)
			}
		}
		lists = kept
	}
	return lists
}

// compared returns the bound of a comparison, if its subject is a column and its values read none.
func compared(subject *expr.Expr, kind boundKind, open bool, values ...*expr.Expr) []bound {
	i, ok := subject.AsColumn()
	if !ok {
		return nil
	}
	b, t := bound{column: i, kind: kind, open: open}, subject.Type()
	for _, given := range values {
		var err error
		if from := given.Type().Kind; from == column.Null || from == column.Text {
			_, given, err = expr.Unify(subject, given) // It may be a literal that takes its type from the column.
		}
		// Many decimals are one float, so a float tells little of a decimal.
		if err != nil || !given.Fixed() || given.Type().IsFloat() && t.Kind == column.Decimal {
			return nil
		}
		// Rounding its first part can move an array or a struct past others.
		if t.IsNested() && given.Type() != t && (kind != oneOf || given.Type().Holds(column.Float64) || given.Type().Holds(column.Float32)) {
			return nil
		}
		cast, err := expr.Cast(given, t, true)
		if err != nil {
			return nil
		}
		b.values = append(b.values, operand{given, cast})
		b.open = b.open && (given.Type() == t || given.Type().IsInteger() && t.IsInteger())
	}
	return []bound{b}
}

// learn adds what a bound says in this run to what is known of its column. list is memory for its values.
func (r *run) learn(b bound, known *stored.Known, list *column.Vector) {
	list.Reset()
	for _, o := range b.values {
		if o.cast == nil {
			list.AppendNull()
		} else if v := r.operand(o); v == nil {
			return
		} else if !v.Nulls.Has(0) { // A value that the column cannot hold equals none of its own.
			list.AppendRows(v, firstRow)
		}
	}
	switch {
	case b.kind == oneOf:
		if known.Values == nil || list.Len() < known.Values.Len() {
			known.Values = list
		}
	case list.Len() == 0:
	case b.kind == matching:
		if low, high := beginnings(list.Text(0)); low != nil {
			known.Low, known.High = stored.Bound{Value: low}, stored.Bound{Value: high, Open: true}
		}
	case b.kind == atLeast && (known.Low.Value == nil || compare(list, known.Low.Value) > 0):
		known.Low = stored.Bound{Value: list, Open: b.open}
	case b.kind == atMost && (known.High.Value == nil || compare(list, known.High.Value) < 0):
		known.High = stored.Bound{Value: list, Open: b.open}
	}
}

var firstRow = []int32{0}

// operand returns nil for one that narrows nothing. If that is because it faults, the filter will say so.
func (r *run) operand(o operand) *column.Vector {
	if o.given.Type().IsFloat() && o.cast.Type().IsInteger() {
		// From here on, several integers equal one float.
		if v, err := r.value(o.given); err != nil || math.Abs(v.Floats[0]) >= 1<<53 {
			return nil
		}
	}
	v, _ := r.value(o.cast)
	return v
}

func compare(a, b *column.Vector) int {
	var x, y [32]byte
	return bytes.Compare(rowkey.Append(x[:0], []*column.Vector{a}, 0), rowkey.Append(y[:0], []*column.Vector{b}, 0))
}

// beginnings returns the first text that begins as a pattern does, and the first after all that do.
func beginnings(pattern []byte) (low, high *column.Vector) {
	if end := bytes.IndexAny(pattern, `%_\`); end >= 0 {
		pattern = pattern[:end]
	}
	if len(pattern) == 0 || !utf8.Valid(pattern) {
		return nil, nil
	}
	low, high = column.NewVector(textType), column.NewVector(textType)
	low.AppendText(pattern)
	high.AppendText(partition.Prefixed(pattern).To)
	return low, high
}
