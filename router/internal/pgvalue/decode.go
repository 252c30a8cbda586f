package pgvalue

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"
	"uuid"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/internal/sqlstate"
)

var (
	errMalformed = errors.New("its bytes are not of that type")
	errYear      = errors.New("it is out of range: years go from 1 to 9999")
)

// Decoder adds clients' values to a vector. The zero Decoder is ready to use.
type Decoder struct {
	times   column.TimeReader
	spelled []byte
}

// Text adds a value in text form. The caller adds its place to an error.
func (d *Decoder) Text(v *column.Vector, text []byte) *sqlstate.Error {
	switch kind := v.Type.Kind; {
	case v.Type.Layout() == column.Texts:
		if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
			return &sqlstate.Error{
				Code: sqlstate.CharacterNotInRepertoire, Hint: "Save or send the data as UTF-8.",
				Message: fmt.Sprintf("%.100q is not UTF-8, or has a zero byte", text),
			}
		}
	case v.Type.IsInteger() && kind != column.Uint64:
		if n, ok := plainInteger(text); ok && fits(n, v.Type) {
			v.Ints = append(v.Ints, n)
			return nil
		}
	case kind == column.Decimal:
		if n, ok := plainDecimal(text, v.Type); ok {
			v.Wides = append(v.Wides, column.Wide(n))
			return nil
		}
	case kind == column.Timestamp && len(text) > 4 && text[4] == '-': // The reader would take a number too.
		d.times.Type = v.Type
		if micros, err := d.times.Read(text); err == nil {
			v.Ints = append(v.Ints, micros)
			return nil
		}
	}
	if err := v.AppendParsed(text); err != nil {
		return refuse(fmt.Sprintf("%.100q", text), v.Type, err)
	}
	return nil
}

// plainInteger is a short cut for up to 18 digits.
func plainInteger(text []byte) (n int64, ok bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	if len(text) == 0 || len(text) > 18 {
		return 0, false
	}
	for _, c := range text {
		if c-'0' > 9 {
			return 0, false
		}
		n = n*10 + int64(c-'0')
	}
	if negative {
		n = -n
	}
	return n, true
}

// plainDecimal is a short cut for up to 18 digits, with just as many after the point as a type has.
func plainDecimal(text []byte, t column.Type) (int64, bool) {
	point := len(text) - int(t.Scale) - 1
	if point < 1 || text[point] != '.' || len(text) > min(int(t.Precision), 18)+1 {
		return 0, false
	}
	whole, isWhole := plainInteger(text[:point])
	fraction, isFraction := plainInteger(text[point+1:])
	if text[0] == '-' {
		fraction = -fraction
	}
	return whole*int64(column.Pow10(int(t.Scale)).Lo) + fraction, isWhole && isFraction && text[point+1] != '-'
}

func fits(n int64, t column.Type) bool {
	least, greatest := t.IntegerRange()
	return int64(least.Lo) <= n && n <= int64(greatest.Lo)
}

func refuse(value string, t column.Type, cause error) *sqlstate.Error {
	code := t.ParseCode(cause)
	if errors.Is(cause, errMalformed) {
		code = sqlstate.InvalidBinaryFormat
	}
	return sqlstate.Errorf(code, "cannot read %s as %s: %v", value, t, cause)
}

// Binary adds a value in the binary form of a type, which need not be the vector's.
func (d *Decoder) Binary(v *column.Vector, oid uint32, data []byte) *sqlstate.Error {
	var err error
	if size := Size(oid); size >= 0 && len(data) != int(size) {
		err = errMalformed
	} else if size < 0 && elementOIDs[oid] != 0 {
		return d.array(v, data)
	} else if oid == OID(v.Type) && appendAsItIs(v, data) {
		return nil
	} else if data, err = d.spell(oid, data); err == nil {
		return d.Text(v, data)
	}
	return refuse("a binary value", v.Type, err)
}

// appendAsItIs adds a value that is of the vector's type and in its range, if it needs no text.
func appendAsItIs(v *column.Vector, data []byte) bool {
	var n int64
	switch t := v.Type; {
	case t.IsFloat():
		v.Floats = append(v.Floats, float(data))
		return true
	case t.Kind == column.Bytes:
		v.AppendText(data)
		return true
	case t.Kind == column.Time:
		if n = integer(data); n < 0 || n > column.Day {
			return false
		}
	case t.Kind == column.Bool:
		n = int64(min(data[0], 1))
	case t.IsInteger() && t.Kind != column.Uint64:
		if n = integer(data); !fits(n, t) {
			return false
		}
	case t == column.Of(column.Timestamp):
		if n = integer(data) + epochMicros; n < column.MinTimestamp || n > column.MaxTimestamp {
			return false
		}
	default:
		return false
	}
	v.Ints = append(v.Ints, n)
	return true
}

func integer(data []byte) int64 {
	switch len(data) {
	case 2:
		return int64(int16(wire.Uint16(data)))
	case 4:
		return int64(int32(wire.Uint32(data)))
	default:
		return int64(wire.Uint64(data))
	}
}

func float(data []byte) float64 {
	if len(data) == 4 {
		return float64(math.Float32frombits(wire.Uint32(data)))
	}
	return math.Float64frombits(wire.Uint64(data))
}

// spell returns a binary value as text, so that one piece of code checks and rounds both forms.
func (d *Decoder) spell(oid uint32, data []byte) (_ []byte, err error) {
	text := d.spelled[:0]
	switch oid {
	case pgtype.BoolOID:
		text = strconv.AppendBool(text, data[0] != 0)
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID:
		text = column.AppendInt(text, integer(data))
	case pgtype.Float4OID, pgtype.Float8OID:
		text = strconv.AppendFloat(text, float(data), 'g', -1, 8*len(data))
	case pgtype.NumericOID:
		text, err = spellNumeric(text, data)
	case pgtype.TimestampOID, pgtype.TimestamptzOID:
		micros := integer(data) + epochMicros
		if micros < column.MinTimestamp || micros > column.MaxTimestamp {
			return nil, errYear
		}
		text = column.AppendTimestamp(text, micros)
	case pgtype.DateOID:
		days := integer(data) + epochDays
		if days < column.MinTimestamp/column.Day || days > column.MaxTimestamp/column.Day {
			return nil, errYear
		}
		text = column.AppendTimestamp(text, days*column.Day)[:len("2026-03-01")]
	case pgtype.IntervalOID:
		text = append(column.AppendInt(text, integer(data[12:])), " months "...)
		text = append(column.AppendInt(text, integer(data[8:12])), " days "...)
		text = append(column.AppendInt(text, integer(data[:8])), " microseconds"...)
	case pgtype.TimeOID:
		micros := integer(data)
		if micros < 0 || micros > column.Day {
			return nil, errMalformed
		}
		text = (&column.Vector{Type: column.Of(column.Time), Ints: []int64{micros}}).Format(text, 0)
	case pgtype.ByteaOID:
		text = hex.AppendEncode(append(text, `\x`...), data)
	case pgtype.UUIDOID:
		text, err = uuid.UUID(data).AppendText(text)
	case pgtype.JSONBOID:
		return bytes.TrimPrefix(data, []byte{1}), nil // That is its version.
	default:
		return data, nil
	}
	d.spelled = text
	return text, err
}
