package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
)

var (
	boolType      = column.Of(column.Bool)
	intType       = column.Of(column.Int32)
	bigintType    = column.Of(column.Int64)
	doubleType    = column.Of(column.Float64)
	textType      = column.Of(column.Text)
	timestampType = column.Of(column.Timestamp)
	dateType      = column.Of(column.Date)
	intervalType  = column.Of(column.Interval)
	timeType      = column.Of(column.Time)
	bytesType     = column.Of(column.Bytes)
	jsonType      = column.Of(column.JSON)
	textsType     = column.ArrayOf(textType)
	windowType    = column.Of(column.Window)
)

func isExact(t column.Type) bool   { return t.IsInteger() || t.Kind == column.Decimal }
func isInstant(t column.Type) bool { return t.Kind == column.Timestamp || t.Kind == column.Date }

// exactRange returns the least and greatest digits of an integer, decimal or boolean type.
func exactRange(t column.Type) (least, greatest column.Int128) {
	switch t.Kind {
	case column.Bool:
		return column.Wide(0), column.Wide(1)
	case column.Decimal:
		greatest = column.Pow10(int(t.Precision)).Add(column.Wide(-1))
		return greatest.Neg(), greatest
	default:
		return t.IntegerRange()
	}
}

// wholeDigits returns how many digits an exact type can have before the point.
func wholeDigits(t column.Type) int {
	_, greatest := exactRange(t)
	return len(greatest.Big().String()) - int(t.Scale)
}

// decimalOf returns the decimal type with that many digits before and after the
// point. Past the greatest precision it gives up those before.
func decimalOf(whole, scale int) column.Type {
	return column.DecimalOf(min(max(whole+scale, 1), column.MaxDecimalPrecision), scale)
}

// holds reports whether every value of one exact type fits another, after rounding.
func holds(to, from column.Type) bool {
	least, greatest := exactRange(to)
	low, high := exactRange(from)
	low, lowOK := rescale(low, int(to.Scale)-int(from.Scale), nearest)
	high, highOK := rescale(high, int(to.Scale)-int(from.Scale), nearest)
	return lowOK && highOK && least.Compare(low) <= 0 && high.Compare(greatest) <= 0
}

// commonType returns the type that values of two types meet in. It holds them all,
// unless it is a DOUBLE or would need more than 38 digits.
func commonType(a, b column.Type) (column.Type, bool) {
	switch {
	case a == b, b.Kind == column.Null:
		return a, true
	case a.Kind == column.Null:
		return b, true
	case a.IsNested() && a.Kind == b.Kind:
		return commonNested(a, b)
	case a.IsInteger() && b.IsInteger():
		for _, kind := range []column.Kind{a.Kind, b.Kind, column.Int16, column.Int32, column.Int64} {
			if t := column.Of(kind); holds(t, a) && holds(t, b) {
				return t, true
			}
		}
		fallthrough
	case isExact(a) && isExact(b):
		return decimalOf(max(wholeDigits(a), wholeDigits(b)), int(max(a.Scale, b.Scale))), true
	case a.IsNumber() && b.IsNumber():
		return doubleType, true
	case isInstant(a) && isInstant(b):
		return column.Type{Kind: column.Timestamp, Precision: max(a.Precision, b.Precision)}, true
	default:
		return a, false
	}
}

// resolve gives each NULL and string literal among args a type from the others,
// and returns them with their common type. The verb says what needs one.
func (b *binder) resolve(verb string, args ...*Expr) ([]*Expr, column.Type) {
	var common column.Type
	include := func(t column.Type) {
		var ok bool
		if common, ok = commonType(common, t); !ok {
			b.fail(fmt.Sprintf("cannot %s %s with %s", verb, common, t), conversionHint(common, t))
		}
	}
	for _, arg := range args {
		if !arg.isPliable() {
			include(arg.typ)
		}
	}
	args = slices.Clone(args)
	for i, arg := range args {
		if arg.untyped {
			args[i] = b.literalBeside(arg, common)
			include(args[i].typ)
		}
	}
	for i, arg := range args {
		if arg.typ.Kind == column.Null {
			args[i] = b.cast(arg, common)
		}
	}
	return args, common
}

// literalBeside converts a string literal to the kind of t. It keeps all its digits,
// whatever the precision of t.
func (b *binder) literalBeside(literal *Expr, t column.Type) *Expr {
	switch {
	case t.Kind == column.Null:
		return b.cast(literal, textType)
	case isExact(t):
		return b.keep(Number(strings.TrimSpace(string(literal.value.Text(0)))))
	case t.IsNested():
		return b.cast(literal, t)
	default:
		return b.cast(literal, column.Of(t.Kind))
	}
}

// combine casts the alternatives of a CASE or the like to their common type.
func (b *binder) combine(args ...*Expr) ([]*Expr, column.Type) {
	args, common := b.resolve("combine", args...)
	return b.castAll(args, common), common
}

// Unify casts two expressions to the one type in which "=" compares them, so that
// equal values are equal keys. It adds no way to fail: if two decimal types need
// more than 38 digits between them, a value that does not fit equals nothing on
// the other side, and becomes NULL.
func Unify(a, b *Expr) (*Expr, *Expr, error) {
	var bind binder
	sides, common := bind.resolve("compare", a, b)
	for i, side := range sides {
		sides[i] = bind.keep(Cast(side, common, !fits(common, side)))
	}
	if bind.err != nil {
		return nil, nil, bind.err
	}
	return sides[0], sides[1], nil
}

// fits reports whether the casts of args to their common type are sure to succeed.
func fits(common column.Type, args ...*Expr) bool {
	return !isExact(common) || !slices.ContainsFunc(args, func(e *Expr) bool { return isExact(e.typ) && !holds(common, e.typ) })
}
