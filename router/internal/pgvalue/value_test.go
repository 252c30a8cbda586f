package pgvalue

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/internal/sqlstate"
)

// TestNumericsAgreeWithPgx has each side read what the other wrote.
func TestNumericsAgreeWithPgx(t *testing.T) {
	r, codecs := rand.New(rand.NewPCG(1, 2)), pgtype.NewMap()
	digits := func(n int) string {
		var b strings.Builder
		for range n {
			b.WriteString(strconv.Itoa(r.IntN(2) * r.IntN(10)))
		}
		return b.String()
	}
	for range 2000 {
		whole := r.IntN(39)
		text := []string{"0", "-0"}[r.IntN(2)] + digits(whole) + "." + digits(r.IntN(39-whole))
		want := column.NewVector(NumericType([]byte(text), false))
		if err := new(Decoder).Text(want, []byte(text)); err != nil {
			t.Fatal(err)
		}
		spelled := string(want.Format(nil, 0))
		var read pgtype.Numeric
		if err := codecs.Scan(pgtype.NumericOID, pgtype.BinaryFormatCode, Append(nil, want, 0, true)[4:], &read); err != nil {
			t.Fatal(text, err)
		}
		theirs, err := codecs.Encode(pgtype.NumericOID, pgtype.BinaryFormatCode, read, nil)
		if err != nil {
			t.Fatal(text, err)
		}
		for _, to := range []column.Type{want.Type, NumericType(theirs, true)} {
			got := column.NewVector(to)
			if err := new(Decoder).Binary(got, pgtype.NumericOID, theirs); err != nil {
				t.Fatal(text, err)
			}
			if plain(string(got.Format(nil, 0))) != plain(spelled) || plain(spelled) != plain(text) {
				t.Fatalf("%s became %s and then %s", text, spelled, got.Format(nil, 0))
			}
		}
	}
}

// plain drops the zeros that mean nothing.
func plain(number string) string {
	number, negative := strings.CutPrefix(number, "-")
	if !strings.Contains(number, ".") {
		number += "."
	}
	if number = strings.Trim(number, "0"); negative && number != "." {
		return "-" + number
	}
	return number
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		kind column.Kind
		oid  uint32 // 0 for text
		data string
		want sqlstate.Code
	}{
		{column.Int8, 0, "128", sqlstate.NumericValueOutOfRange},
		{column.Uint8, pgtype.Int2OID, "\xff\xff", sqlstate.NumericValueOutOfRange},
		{column.Int32, pgtype.Int8OID, "\x00\x00\x00\x01\x00\x00\x00\x00", sqlstate.NumericValueOutOfRange},
		{column.Int32, pgtype.Int4OID, "\x01", sqlstate.InvalidBinaryFormat},
		{column.Int32, 0, "-", sqlstate.InvalidTextRepresentation},
		{column.Timestamp, 0, "1700000000", sqlstate.InvalidDatetimeFormat},
		{column.Timestamp, pgtype.TimestampOID, "\x7f\xff\xff\xff\xff\xff\xff\xff", sqlstate.InvalidDatetimeFormat},
		{column.Decimal, pgtype.NumericOID, "\x00\x00\x00\x00\xc0\x00\x00\x00", sqlstate.InvalidTextRepresentation},
		{column.Text, 0, "caf\xe9", sqlstate.CharacterNotInRepertoire},
		{column.Text, pgtype.TextOID, "a\x00", sqlstate.CharacterNotInRepertoire},
	} {
		v := column.NewVector(column.Of(c.kind))
		var err *sqlstate.Error
		if c.oid == 0 {
			err = new(Decoder).Text(v, []byte(c.data))
		} else {
			err = new(Decoder).Binary(v, c.oid, []byte(c.data))
		}
		if err == nil || err.Code != c.want || v.Len() > 0 {
			t.Errorf("%q as %s: got %v, want %s", c.data, v.Type, err, c.want)
		}
	}
}

// FuzzBinary checks that what is taken comes back the same through both forms.
func FuzzBinary(f *testing.F) {
	var types []column.Type
	for kind := range column.Array {
		if kind != column.Window {
			oid := OID(column.Of(kind))
			f.Add(uint8(len(types)), oid, make([]byte, max(Size(oid), 0)))
			types = append(types, column.Of(kind))
		}
	}
	for _, element := range types[1:] {
		array := column.NewVector(column.ArrayOf(element))
		array.AppendText([]byte{column.PackedNull})
		f.Add(uint8(len(types)), OID(array.Type), Append(nil, array, 0, true)[4:])
		types = append(types, array.Type)
	}
	f.Add(uint8(column.Decimal), uint32(pgtype.NumericOID), []byte("\x00\x02\x00\x00\x40\x00\x00\x02\x00\x0c\x13\x88"))
	f.Fuzz(func(t *testing.T, kind uint8, oid uint32, data []byte) {
		v, d := column.NewVector(types[int(kind)%len(types)]), new(Decoder)
		if NumericType(data, true); d.Binary(v, oid, data) != nil {
			return
		}
		if err := d.Binary(v, OID(v.Type), Append(nil, v, 0, true)[4:]); err != nil {
			t.Fatal(err)
		} else if err := d.Text(v, Append(nil, v, 0, false)[4:]); err != nil {
			t.Fatal(err)
		}
		if first := string(v.Format(nil, 0)); first != string(v.Format(nil, 1)) || first != string(v.Format(nil, 2)) {
			t.Fatalf("%s became %s and %s", first, v.Format(nil, 1), v.Format(nil, 2))
		}
	})
}
