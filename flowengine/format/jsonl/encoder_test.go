package jsonl

import (
	"testing"

	"github.com/weirstream/weir/flowengine/column"
)

func TestEncodeValues(t *testing.T) {
	for _, c := range []struct {
		typ        column.Type
		text, want string
	}{
		{column.Of(column.Bool), "yes", `true`},
		{column.Of(column.Int64), "-9223372036854775808", `-9223372036854775808`},
		{column.Of(column.Uint64), "18446744073709551615", `18446744073709551615`},
		{column.DecimalOf(20, 2), ".1", `0.10`},
		{column.Of(column.Float32), "0.1", `0.1`},
		{column.Of(column.Float64), "1e300", `1e+300`},
		{column.Of(column.Float64), "nan", `"NaN"`},
		{column.Of(column.Float64), "-inf", `"-Infinity"`},
		{column.Of(column.Text), "a\"\\/\n\x00\x1f<é>", `"a\"\\/\n\u0000\u001f<é>"`},
		{column.Of(column.Text), "", `""`},
		{column.Of(column.Timestamp), "2026-03-01 10:00", `"2026-03-01T10:00:00"`},
		{column.Of(column.Timestamp), "2026-03-01 10:00:00.25", `"2026-03-01T10:00:00.250"`},
		{column.Of(column.Date), "2026-3-1", `"2026-03-01"`},
		{column.Of(column.Interval), "26h", `"1 day 02:00:00"`},
	} {
		b := column.NewBatch(c.typ)
		b.Len = 2
		b.Cols[0].AppendNull()
		if err := b.Cols[0].AppendParsed([]byte(c.text)); err != nil {
			t.Fatal(err)
		}
		got := NewEncoder([]column.Field{{Name: "v", Type: c.typ}}).Encode(nil, &b)
		if want := `{"v":null}` + "\n" + `{"v":` + c.want + "}\n"; string(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEncodeRows(t *testing.T) {
	fields := []column.Field{field("Window", column.Window), field(`say "é"`, column.Text)}
	b := column.NewBatch(fields[0].Type, fields[1].Type)
	b.Len, b.Cols = 2, append(b.Cols, nil)
	b.Cols[0].Wides = append(b.Cols[0].Wides, column.WindowOf(-column.Hour, 1))
	b.Cols[0].AppendNull()
	// The text of a NULL row means nothing, and must not reach the next.
	b.Cols[1].AppendText([]byte(`"`))
	b.Cols[1].Nulls.Set(0)
	b.Cols[1].AppendText([]byte("x"))

	want := `kept {"Window":{"start":"1969-12-31T23:00:00","end":"1970-01-01T00:00:00.000001"},"say \"é\"":null}` + "\n" +
		`{"Window":null,"say \"é\"":"x"}` + "\n"
	if got := NewEncoder(fields).Encode([]byte("kept "), &b); string(got) != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	if got := NewEncoder(nil).Encode(nil, &b); string(got) != "{}\n{}\n" {
		t.Errorf("with no columns, got %s", got)
	}
}
