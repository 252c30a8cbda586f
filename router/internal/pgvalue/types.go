// Package pgvalue owns values as PostgreSQL's clients spell them, in text and in binary, and
// which of PostgreSQL's types stands for each of Weir's. It works on vectors, since pgtype's
// codecs would allocate for each value.
package pgvalue

import (
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/weirstream/weir/flowengine/column"
)

// PostgreSQL counts from the year 2000.
const (
	epochDays   = 10957
	epochMicros = epochDays * column.Day
)

// oids has, for each kind, the narrowest type that holds it.
var oids = [...]uint32{
	column.Null: pgtype.TextOID, column.Bool: pgtype.BoolOID,
	column.Int8: pgtype.Int2OID, column.Int16: pgtype.Int2OID, column.Int32: pgtype.Int4OID, column.Int64: pgtype.Int8OID,
	column.Uint8: pgtype.Int2OID, column.Uint16: pgtype.Int4OID, column.Uint32: pgtype.Int8OID, column.Uint64: pgtype.NumericOID,
	column.Float32: pgtype.Float4OID, column.Float64: pgtype.Float8OID, column.Decimal: pgtype.NumericOID,
	column.Text: pgtype.VarcharOID, column.Timestamp: pgtype.TimestampOID, column.Date: pgtype.DateOID,
	column.Interval: pgtype.IntervalOID, column.Window: pgtype.JSONOID,
	column.Time: pgtype.TimeOID, column.Bytes: pgtype.ByteaOID, column.JSON: pgtype.JSONOID,
	column.Array: pgtype.JSONOID, column.Struct: pgtype.JSONOID,
}

// OID returns the type that clients see in place of t. Of arrays, only those of scalars are PostgreSQL's.
func OID(t column.Type) uint32 {
	if element, _ := t.Element(); t.IsFlatArray() {
		return arrayOIDs[oids[element.Kind]]
	}
	return oids[t.Kind]
}

// Size returns the bytes of a type's binary form, or -1 if they vary.
func Size(oid uint32) int16 {
	switch oid {
	case pgtype.BoolOID:
		return 1
	case pgtype.Int2OID:
		return 2
	case pgtype.Int4OID, pgtype.Float4OID, pgtype.DateOID:
		return 4
	case pgtype.Int8OID, pgtype.Float8OID, pgtype.TimestampOID, pgtype.TimestamptzOID, pgtype.TimeOID:
		return 8
	case pgtype.IntervalOID, pgtype.UUIDOID:
		return 16
	default:
		return -1
	}
}

// Modifier returns a type's parameters as PostgreSQL packs them, or -1.
func Modifier(t column.Type) int32 {
	switch {
	case t.Kind == column.Decimal:
		return int32(t.Precision)<<16 | int32(t.Scale) + 4
	case t.Kind == column.Timestamp && t.Precision < column.MaxTimestampPrecision:
		return int32(t.Precision)
	default:
		return -1
	}
}

var declared = map[uint32]column.Kind{
	0: column.Null, pgtype.UnknownOID: column.Null, pgtype.BoolOID: column.Bool,
	pgtype.Int2OID: column.Int16, pgtype.Int4OID: column.Int32, pgtype.Int8OID: column.Int64,
	pgtype.Float4OID: column.Float32, pgtype.Float8OID: column.Float64, pgtype.NumericOID: column.Decimal,
	pgtype.TextOID: column.Text, pgtype.VarcharOID: column.Text, pgtype.BPCharOID: column.Text, pgtype.NameOID: column.Text,
	pgtype.JSONOID: column.JSON, pgtype.JSONBOID: column.JSON, pgtype.ByteaOID: column.Bytes, pgtype.TimeOID: column.Time, pgtype.UUIDOID: column.Text,
	pgtype.TimestampOID: column.Timestamp, pgtype.TimestamptzOID: column.Timestamp,
	pgtype.DateOID: column.Date, pgtype.IntervalOID: column.Interval,
}

// Declared returns the type of a parameter that a client has declared, which is zero if it
// has left that open, and whether Weir has one.
func Declared(oid uint32) (column.Type, bool) {
	if element, ok := elementOIDs[oid]; ok {
		return column.ArrayOf(column.Of(declared[element])), true
	}
	kind, ok := declared[oid]
	return column.Of(kind), ok
}
