package column

import (
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestNestedTypesRoundTrip(t *testing.T) {
	inner := StructOf([]Field{{Name: `a "b", c)`, Type: ArrayOf(DecimalOf(10, 2))}, {Name: "from", Type: Of(Uint8)}})
	for _, typ := range []Type{inner, ArrayOf(ArrayOf(inner)), ArrayOf(Of(Null)), StructOf([]Field{{Name: "s", Type: inner}, {Name: "é", Type: Of(JSON)}})} {
		if got, err := ParseType(typ.String()); err != nil || got != typ {
			t.Errorf("%s came back as %s, %v", typ, got, err)
		}
	}
	for _, text := range []string{"ARRAY", "STRUCT", "STRUCT()", "STRUCT(a)", "STRUCT(a INT", "INT[", "INT" + strings.Repeat("[]", 99)} {
		if got, err := ParseType(text); err == nil {
			t.Errorf("%s was read as %s", text, got)
		}
	}
}

func TestPackedValuesAreInOrder(t *testing.T) {
	for name, rising := range map[string][]string{
		"BIGINT[]":                   {"[]", "[-9223372036854775808]", "[-257]", "[-256]", "[-2]", "[-1]", "[0]", "[0,0]", "[0,null]", "[255]", "[256]", "[9223372036854775807]", "[null]"},
		"DOUBLE[]":                   {`["-Infinity"]`, "[-1.5]", "[0]", "[5e-324]", "[2]", `["NaN"]`},
		"DECIMAL(38, 0)[]":           {"[-99999999999999999999999]", "[-1]", "[1]", "[99999999999999999999999]"},
		"VARCHAR[][]":                {"[[]]", `[[],["z"]]`, `[[""]]`, `[["","z"]]`, `[["\u0000"]]`, `[["\u0001"]]`, `[["\u0002"]]`, `[["abcdefgh\u0001i"]]`, "[[null]]", "[null]"},
		"STRUCT(a INT[], b BOOLEAN)": {`{"a":[],"b":true}`, `{"a":[1],"b":false}`, `{"a":[1],"b":null}`, `{"a":null,"b":false}`},
	} {
		typ, _ := ParseType(name)
		v := NewVector(typ)
		for i, text := range rising {
			if err := v.AppendParsed([]byte(text)); err != nil || string(v.AppendJSON(nil, i)) != text || i > 0 && bytes.Compare(v.Text(i-1), v.Text(i)) >= 0 {
				t.Fatalf("%s as %s is out of order or does not come back: %v", text, typ, err)
			}
		}
	}
}

// FuzzText checks that what is read is spelled so as to be read again, alone and inside an array.
func FuzzText(f *testing.F) {
	names := []string{"VARCHAR[]", "INT[][]", "BYTEA[]", "JSON[]", "STRUCT(a VARCHAR, b DOUBLE[])[]", "BYTEA", "TIME", "JSON"}
	for i, seed := range []string{`{a, "b\"",NULL}`, `{{1},{}}`, `["AAE="]`, `[{"a": 1}]`, `[{"A":1,"b":[2]}]`, `a\000`, "1:30 pm", `[1, "\u00e9"]`} {
		f.Add(uint8(i), seed)
	}
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		typ, _ := ParseType(names[int(which)%len(names)])
		v, array := NewVector(typ), NewVector(ArrayOf(typ))
		if !utf8.ValidString(text) || v.AppendParsed([]byte(text)) != nil {
			return
		}
		spelled := v.Format(nil, 0)
		array.AppendArray(v)
		if err := v.AppendParsed(spelled); err != nil || v.AppendElements(array, 0) != 1 || !bytes.Equal(v.Pack(nil, 0), v.Pack(nil, 1)) || !bytes.Equal(v.Pack(nil, 0), v.Pack(nil, 2)) {
			t.Errorf("%s does not come back: %v", spelled, err)
		}
	})
}
