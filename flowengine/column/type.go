// Package column owns the SQL types and the form in which rows travel: batches
// of typed slices. It also owns each type's text form, which casts, literals
// and formats share. It knows nothing of expressions, files or keys.
package column

import (
	"fmt"
	"strings"
)

// Kind is a SQL type without its parameters.
type Kind uint8

// The kinds. Null is the type of a bare NULL, which converts to any other.
const (
	Null Kind = iota
	Bool
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float32
	Float64
	Decimal
	Text
	Timestamp
	Date
	Interval
	Window
	Time
	Bytes
	JSON
	Array
	Struct
)

// Layout says which of a Vector's slices holds a kind's values. There are only
// four, so that code which moves or compares values is written four times at most.
type Layout uint8

// The layouts.
const (
	// Ints holds booleans as 0 or 1, integers that fit an int64, timestamps as
	// microseconds since 1970, dates as days since 1970, and times as microseconds since midnight.
	Ints Layout = iota
	// Floats holds both float kinds; a Float32 is always exactly a float32.
	Floats
	// Wides holds Uint64, decimals times ten to their scale, intervals and windows.
	Wides
	// Texts holds strings of bytes: VARCHAR in valid UTF-8, BYTEA, JSON with no white space,
	// and arrays and structs in their packed form.
	Texts
)

var kinds = [...]struct {
	name   string
	layout Layout
}{
	Null:      {"NULL", Ints},
	Bool:      {"BOOLEAN", Ints},
	Int8:      {"TINYINT", Ints},
	Int16:     {"SMALLINT", Ints},
	Int32:     {"INT", Ints},
	Int64:     {"BIGINT", Ints},
	Uint8:     {"TINYINT UNSIGNED", Ints},
	Uint16:    {"SMALLINT UNSIGNED", Ints},
	Uint32:    {"INT UNSIGNED", Ints},
	Uint64:    {"BIGINT UNSIGNED", Wides},
	Float32:   {"REAL", Floats},
	Float64:   {"DOUBLE", Floats},
	Decimal:   {"DECIMAL", Wides},
	Text:      {"VARCHAR", Texts},
	Timestamp: {"TIMESTAMP", Ints},
	Date:      {"DATE", Ints},
	Interval:  {"INTERVAL", Wides},
	Window:    {"WINDOW", Wides},
	Time:      {"TIME", Ints},
	Bytes:     {"BYTEA", Texts},
	JSON:      {"JSON", Texts},
	Array:     {"ARRAY", Texts},
	Struct:    {"STRUCT", Texts},
}

// Limits of the parameterised types.
const (
	MaxDecimalPrecision   = 38
	MaxTimestampPrecision = 6
)

// The first and last instants of the years 1 to 9999.
const (
	MinTimestamp int64 = -62135596800_000000
	MaxTimestamp int64 = 253402300799_999999
)

// Type is a SQL type. Types compare with ==.
type Type struct {
	Kind Kind
	// Precision is a decimal's digits in all, or a timestamp's after the second.
	Precision uint8
	// Scale is a decimal's digits after the point.
	Scale uint8
	// shape is set for an array or a struct.
	shape *shape
}

// Of returns the type of a kind whose parameters were left out.
func Of(k Kind) Type {
	switch k {
	case Timestamp:
		return Type{Kind: k, Precision: MaxTimestampPrecision}
	case Decimal:
		return DecimalOf(MaxDecimalPrecision, 9)
	default:
		return Type{Kind: k}
	}
}

// DecimalOf returns DECIMAL(precision, scale).
func DecimalOf(precision, scale int) Type {
	return Type{Kind: Decimal, Precision: uint8(precision), Scale: uint8(scale)}
}

// Layout says where a vector of this type keeps its values.
func (t Type) Layout() Layout { return kinds[t.Kind].layout }

// IsInteger reports whether t is a signed or unsigned integer type.
func (t Type) IsInteger() bool { return Int8 <= t.Kind && t.Kind <= Uint64 }

// IsFloat reports whether t is REAL or DOUBLE.
func (t Type) IsFloat() bool { return t.Kind == Float32 || t.Kind == Float64 }

// IsNumber reports whether t is an integer, float or decimal type.
func (t Type) IsNumber() bool { return Int8 <= t.Kind && t.Kind <= Decimal }

// String spells the type as SQL does.
func (t Type) String() string {
	switch {
	case t.shape != nil:
		return t.shape.spelling
	case t.Kind == Decimal:
		return fmt.Sprintf("DECIMAL(%d, %d)", t.Precision, t.Scale)
	case t.Kind == Timestamp && t.Precision != MaxTimestampPrecision:
		return fmt.Sprintf("TIMESTAMP(%d)", t.Precision)
	default:
		return kinds[t.Kind].name
	}
}

// ParseType undoes Type.String.
func ParseType(text string) (Type, error) {
	if t, rest, ok := cutType(text, MaxNesting); ok && rest == "" && t.String() == text {
		return t, nil
	}
	return Type{}, fmt.Errorf("unknown type %q", text)
}

func parseScalarType(text string) (Type, bool) {
	name, parameters, _ := strings.Cut(text, "(")
	for kind := range kinds[:Array] {
		if t := Of(Kind(kind)); kinds[kind].name == name {
			_, _ = fmt.Sscanf(parameters, "%d, %d", &t.Precision, &t.Scale) // There may be fewer.
			if most := Of(t.Kind).Precision; t.String() == text && t.Precision <= most && t.Scale <= t.Precision {
				return t, true
			}
		}
	}
	return Type{}, false
}

// Field is a named column of a table or a result, or a field of a struct.
type Field struct {
	Name    string
	Type    Type
	NotNull bool
	// Added is set for a column that was added to a stored table. It is the value that older rows have there, as package rowcodec encodes it.
	Added string
}
