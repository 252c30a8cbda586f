package column

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"

	"github.com/weirstream/weir/internal/rawjson"
	"github.com/weirstream/weir/internal/sqlstate"
)

var errNotBoolean = errors.New("it is not true or false")

var errOutOfRange = errors.New("it is out of range")

func outOfRange(t Type) error { return fmt.Errorf("%w for %s", errOutOfRange, t) }

// ParseCode returns the SQLSTATE of an error from AppendParsed.
func (t Type) ParseCode(err error) sqlstate.Code {
	switch {
	case t.Kind == Timestamp, t.Kind == Date, t.Kind == Interval, t.Kind == Time:
		return sqlstate.InvalidDatetimeFormat
	case errors.Is(err, errOutOfRange):
		return sqlstate.NumericValueOutOfRange
	default:
		return sqlstate.InvalidTextRepresentation
	}
}

// AppendParsed adds the row that text spells. White space around it is ignored,
// except in VARCHAR and BYTEA. On error the vector is unchanged, and the error is a
// short cause such as "it has a fraction", to which the caller adds the value.
func (v *Vector) AppendParsed(text []byte) error {
	switch v.Type.Kind {
	case Text:
		v.AppendText(text)
		return nil
	case Bytes:
		return v.endIfParsed(appendUnescapedBytes(v.Bytes, text))
	}
	text = bytes.TrimSpace(text)
	switch v.Type.Kind {
	case Bool:
		value, err := parseBool(text)
		return appendParsed(&v.Ints, value, err)
	case Int8, Int16, Int32, Int64, Uint8, Uint16, Uint32:
		value, err := parseInteger(text, v.Type)
		return appendParsed(&v.Ints, int64(value.Lo), err)
	case Uint64:
		value, err := parseInteger(text, v.Type)
		return appendParsed(&v.Wides, value, err)
	case Float32, Float64:
		value, err := parseFloat(text, v.Type)
		return appendParsed(&v.Floats, value, err)
	case Decimal:
		value, err := parseDecimal(text, v.Type)
		return appendParsed(&v.Wides, value, err)
	case Timestamp:
		value, err := parseTimestamp(text, v.Type)
		return appendParsed(&v.Ints, value, err)
	case Date:
		value, err := parseDateTime(text)
		return appendParsed(&v.Ints, value.days, err)
	case Interval:
		value, err := ParseInterval(text)
		return appendParsed(&v.Wides, value, err)
	case Time:
		value, err := parseTime(text)
		return appendParsed(&v.Ints, value, err)
	case JSON:
		return v.endIfParsed(rawjson.AppendChecked(v.Bytes, text))
	case Array, Struct:
		return v.appendParsedNested(text)
	default:
		return fmt.Errorf("a %s cannot be read from text", v.Type)
	}
}

func appendParsed[T int64 | float64 | Int128](values *[]T, value T, err error) error {
	if err == nil {
		*values = append(*values, value)
	}
	return err
}

// endIfParsed makes a row of what a parser has appended to v.Bytes.
func (v *Vector) endIfParsed(longer []byte, err error) error {
	if err == nil {
		v.Bytes = longer
		v.EndText()
	}
	return err
}

// Format appends a row as CAST to VARCHAR spells it. The row must not be NULL.
func (v *Vector) Format(dst []byte, row int) []byte {
	switch v.Type.Kind {
	case Null:
		return dst
	case Bool:
		return strconv.AppendBool(dst, v.Ints[row] != 0)
	case Uint64, Decimal:
		return appendDecimal(dst, v.Wides[row], int(v.Type.Scale))
	case Float32, Float64:
		return appendFloat(dst, v.Floats[row], v.Type)
	case Text, JSON:
		return append(dst, v.Text(row)...)
	case Bytes:
		return hex.AppendEncode(append(dst, `\x`...), v.Text(row))
	case Array, Struct:
		return v.formatNested(dst, row)
	case Time:
		return appendShortClock(dst, uint64(v.Ints[row]))
	case Timestamp:
		days, clock := splitDay(v.Ints[row])
		return appendShortClock(append(appendDate(dst, days), ' '), uint64(clock))
	case Date:
		return appendDate(dst, v.Ints[row])
	case Interval:
		return appendInterval(dst, v.Wides[row])
	case Window:
		return new(TimeWriter).AppendWindow(dst, v.Wides[row])
	default:
		return AppendInt(dst, v.Ints[row])
	}
}

// booleans lists what PostgreSQL reads, with the shortest prefix that will do.
var booleans = [...]struct {
	word     string
	shortest int
	value    int64
}{
	{"true", 1, 1}, {"false", 1, 0},
	{"yes", 1, 1}, {"no", 1, 0},
	{"on", 2, 1}, {"off", 2, 0},
	{"1", 1, 1}, {"0", 1, 0},
}

func parseBool(text []byte) (int64, error) {
	for _, b := range booleans {
		if b.shortest <= len(text) && len(text) <= len(b.word) && isWord(text, b.word[:len(text)]) {
			return b.value, nil
		}
	}
	return 0, errNotBoolean
}
