package syntax

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/internal/suggest"
)

// typeKinds finds a type by its first word.
var typeKinds = map[string]column.Kind{
	"BOOLEAN": column.Bool, "BOOL": column.Bool,
	"TINYINT":  column.Int8,
	"SMALLINT": column.Int16, "INT2": column.Int16,
	"INT": column.Int32, "INTEGER": column.Int32, "INT4": column.Int32,
	"BIGINT": column.Int64, "INT8": column.Int64,
	"FLOAT": column.Float32, "REAL": column.Float32, "FLOAT4": column.Float32,
	"DOUBLE": column.Float64, "FLOAT8": column.Float64,
	"DECIMAL": column.Decimal, "NUMERIC": column.Decimal,
	"VARCHAR": column.Text, "TEXT": column.Text, "STRING": column.Text, "CHAR": column.Text, "CHARACTER": column.Text,
	"TIMESTAMP": column.Timestamp, "TIMESTAMPTZ": column.Timestamp, "DATETIME": column.Timestamp,
	"DATE":     column.Date,
	"INTERVAL": column.Interval,
	"TIME":     column.Time,
	"BYTEA":    column.Bytes, "BLOB": column.Bytes, "BYTES": column.Bytes, "BINARY": column.Bytes, "VARBINARY": column.Bytes,
	"JSON": column.JSON, "JSONB": column.JSON,
	"ARRAY":  column.Array,
	"STRUCT": column.Struct, "ROW": column.Struct,
}

// typeSuffixes are the second words of types.
var typeSuffixes = setOf("UNSIGNED PRECISION VARYING")

var unsignedKinds = map[column.Kind]column.Kind{
	column.Int8:  column.Uint8,
	column.Int16: column.Uint16,
	column.Int32: column.Uint32,
	column.Int64: column.Uint64,
}

// foreignTypes translates the types whose nearest spelling would mislead: INT64 is
// closest to INT4, which has 32 bits.
var foreignTypes = map[string]string{
	"INT16": "SMALLINT", "INT32": "INT", "INT64": "BIGINT", "LONG": "BIGINT",
	"UINT8": "TINYINT UNSIGNED", "UINT16": "SMALLINT UNSIGNED", "UINT32": "INT UNSIGNED", "UINT64": "BIGINT UNSIGNED",
	"UTINYINT": "TINYINT UNSIGNED", "USMALLINT": "SMALLINT UNSIGNED", "UINTEGER": "INT UNSIGNED", "UBIGINT": "BIGINT UNSIGNED",
	"FLOAT32": "REAL", "FLOAT64": "DOUBLE", "HUGEINT": "DECIMAL(38, 0)",
}

// isType reports whether t begins a type, even one that is refused.
func isType(t token) bool {
	_, known := typeKinds[t.key]
	_, refused := refusedTypes[[2]string{t.key}]
	return known || refused
}

func (p *parser) dataType() column.Type {
	p.refuseAny(refusedTypes)
	kind, ok := typeKinds[p.tok.key]
	if !ok {
		p.failUnknownType()
		return column.Type{}
	}
	word, t := p.next(), column.Of(kind)
	switch {
	case t.IsInteger():
		if p.accept("UNSIGNED") {
			t = column.Of(unsignedKinds[kind])
		}
	case word.key == "DOUBLE":
		p.accept("PRECISION")
	case kind == column.Decimal && p.at("("):
		t = p.decimalParameters()
	case kind == column.Array:
		t = p.arrayType()
	case kind == column.Struct:
		t = p.structType()
	case kind == column.Time:
		if p.timestampParameters(); p.peek(-1).key == "ZONE" && p.peek(-3).key != "WITHOUT" {
			p.refuse(p.since(word.From), refusedZonedTime)
		}
	case kind == column.Text, kind == column.Bytes:
		p.accept("VARYING")
		if p.at("(") {
			p.parenthesized(func() { p.typeParameter("a length", 1, math.MaxInt32) })
		}
	case kind == column.Timestamp:
		t.Precision = p.timestampParameters()
	}

	if p.at("(") {
		p.failf(p.tok, "remove the parentheses and what is in them", "%s takes no parameters here", word.key)
	}
	return p.arraySuffixes(word.From, t)
}

func (p *parser) failUnknownType() {
	const hint = "write a type such as BIGINT, DOUBLE, DECIMAL(12, 2), VARCHAR, BOOLEAN or TIMESTAMP"
	t := p.tok
	switch ours, foreign := foreignTypes[t.key]; {
	case foreign:
		p.failf(t, "did you mean "+ours+"?", "no type %s", quote(t.text))
	case t.kind == wordToken && t.isName():
		p.failf(t, suggest.Hint(t.text, slices.Sorted(maps.Keys(typeKinds)), hint), "no type %s", quote(t.text))
	case t.key == "-" || t.key == ".":
		p.unexpected("a type", `put a name that has "`+t.key+`" in "double quotes"`)
	default:
		p.unexpected("a type", hint)
	}
}

// decimalParameters parses (precision[, scale]).
func (p *parser) decimalParameters() column.Type {
	var precision, scale int
	p.parenthesized(func() {
		precision = p.typeParameter("a decimal's precision", 1, column.MaxDecimalPrecision)
		if p.accept(",") {
			scale = p.typeParameter("this decimal's scale", 0, precision)
		}
	})
	return column.DecimalOf(precision, scale)
}

// timestampParameters parses [(precision)] [WITH|WITHOUT TIME ZONE]. Every timestamp
// is an instant in UTC, so the zone changes nothing.
func (p *parser) timestampParameters() uint8 {
	precision := column.MaxTimestampPrecision
	if p.at("(") {
		p.parenthesized(func() { precision = p.typeParameter("a timestamp's precision", 0, column.MaxTimestampPrecision) })
	}
	if p.accept("WITH", "TIME") || p.accept("WITHOUT", "TIME") || p.accept("WITH", "LOCAL", "TIME") {
		p.expect("ZONE")
	}
	return uint8(precision)
}

func (p *parser) typeParameter(what string, least, most int) int {
	hint := fmt.Sprintf("write a whole number from %d to %d", least, most)
	if !p.atNumber() {
		p.unexpected(what, hint)
		return least
	}
	number := p.number()
	n, err := strconv.Atoi(number.Text)
	if err != nil || n < least || n > most {
		p.failf(number, hint, "%s is out of range", what)
		return least
	}
	return n
}
