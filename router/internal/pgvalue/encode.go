package pgvalue

import (
	"encoding/binary"
	"math"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/weirstream/weir/flowengine/column"
)

var wire = binary.BigEndian

// Append appends a row of v after its length, as a DataRow has it.
func Append(dst []byte, v *column.Vector, row int, inBinary bool) []byte {
	dst = wire.AppendUint32(dst, math.MaxUint32)
	if v.Nulls.Has(row) || v.Type.Kind == column.Null {
		return dst
	}
	start := len(dst)
	switch {
	case inBinary:
		dst = appendBinary(dst, v, row)
	case v.Type.Kind == column.Bool:
		dst = append(dst, "ft"[v.Ints[row]&1])
	default:
		dst = v.Format(dst, row)
	}
	wire.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst
}

func appendBinary(dst []byte, v *column.Vector, row int) []byte {
	if v.Type.IsFlatArray() {
		return appendArray(dst, v, row)
	}
	switch OID(v.Type) {
	case pgtype.BoolOID:
		return append(dst, byte(v.Ints[row]))
	case pgtype.Int2OID:
		return wire.AppendUint16(dst, uint16(v.Ints[row]))
	case pgtype.Int4OID:
		return wire.AppendUint32(dst, uint32(v.Ints[row]))
	case pgtype.ByteaOID:
		return append(dst, v.Text(row)...)
	case pgtype.Int8OID, pgtype.TimeOID:
		return wire.AppendUint64(dst, uint64(v.Ints[row]))
	case pgtype.Float4OID:
		return wire.AppendUint32(dst, math.Float32bits(float32(v.Floats[row])))
	case pgtype.Float8OID:
		return wire.AppendUint64(dst, math.Float64bits(v.Floats[row]))
	case pgtype.NumericOID:
		// The digits are spelled beyond where their binary form will end.
		end := len(dst)
		dst = v.Format(append(dst, make([]byte, maxNumericBytes)...), row)
		return appendNumeric(dst[:end], dst[end+maxNumericBytes:])
	case pgtype.TimestampOID:
		return wire.AppendUint64(dst, uint64(v.Ints[row]-epochMicros))
	case pgtype.DateOID:
		return wire.AppendUint32(dst, uint32(v.Ints[row]-epochDays))
	case pgtype.IntervalOID:
		months, micros := v.Wides[row].Interval()
		dst = wire.AppendUint64(dst, uint64(micros%column.Day))
		return wire.AppendUint32(wire.AppendUint32(dst, uint32(micros/column.Day)), uint32(months))
	default:
		return v.Format(dst, row)
	}
}
