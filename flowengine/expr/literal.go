package expr

import (
	"fmt"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
)

// Constant returns the first row of v as an expression.
func Constant(v *column.Vector) *Expr {
	value := column.NewVector(v.Type)
	value.AppendRows(v, []int32{0})
	return &Expr{typ: v.Type, value: value}
}

// Null returns a bare NULL, which converts to any type.
func Null() *Expr {
	v := column.NewVector(column.Of(column.Null))
	v.AppendNull()
	return Constant(v)
}

// Bool returns TRUE or FALSE.
func Bool(v bool) *Expr {
	return Constant(&column.Vector{Type: boolType, Ints: []int64{bit(v)}})
}

func bigint(v int64) *Expr {
	return Constant(&column.Vector{Type: bigintType, Ints: []int64{v}})
}

// String returns a string literal. It is a VARCHAR, but converts where another
// type is needed, as in ts > '2026-03-01'.
func String(text string) *Expr {
	v := column.NewVector(textType)
	v.AppendText([]byte(text))
	return &Expr{typ: textType, value: v, untyped: true}
}

// Number returns a numeric literal: an INT, a BIGINT or a DECIMAL by its digits,
// and a DOUBLE if it has an exponent or more than 38 digits.
func Number(text string) (*Expr, error) {
	var err error
	for _, t := range numberTypes(text) {
		v := column.NewVector(t)
		if err = v.AppendParsed([]byte(text)); err == nil {
			return Constant(v), nil
		}
	}
	return nil, &Error{
		Message: fmt.Sprintf("cannot read %s as a number: %v", quoteValue(text), err),
		Hint:    "write a number such as 42, 1.5 or 2e10",
		Code:    doubleType.ParseCode(err),
	}
}

// numberTypes lists the types that a numeric literal could have, the best first.
func numberTypes(text string) []column.Type {
	whole, fraction, hasPoint := strings.Cut(strings.TrimLeft(text, "+-0"), ".")
	digits := max(len(whole)+len(fraction), 1)
	switch {
	case digits > column.MaxDecimalPrecision || strings.Trim(whole+fraction, "0123456789") != "":
		return []column.Type{doubleType}
	case hasPoint:
		return []column.Type{column.DecimalOf(digits, len(fraction))}
	default:
		return []column.Type{intType, bigintType, column.DecimalOf(digits, 0)}
	}
}

// isKnown reports whether e is a constant other than NULL.
func (e *Expr) isKnown() bool { return e.value != nil && !e.value.Nulls.Has(0) }

// isPliable reports whether e takes its type from its surroundings.
func (e *Expr) isPliable() bool { return e.untyped || e.typ.Kind == column.Null }

// is reports whether e is a constant of the layout Ints that passes a test.
func (e *Expr) is(test func(int64) bool) bool { return e.isKnown() && test(e.value.Ints[0]) }

func nonZero(n int64) bool     { return n != 0 }
func nonNegative(n int64) bool { return n >= 0 }
