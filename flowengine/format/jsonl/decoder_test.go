package jsonl

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/format"
)

var (
	_ format.Decoder = (*Decoder)(nil)
	_ format.Encoder = (*Encoder)(nil)
)

func field(name string, kind column.Kind) column.Field {
	return column.Field{Name: name, Type: column.Of(kind)}
}

func all(fields []column.Field) []bool { return slices.Repeat([]bool{true}, len(fields)) }

// showRow spells the wanted values of a row, with a bar between them.
func showRow(b *column.Batch, row int) string {
	var values []string
	for _, v := range b.Cols {
		switch {
		case v == nil:
		case v.Nulls.Has(row):
			values = append(values, "NULL")
		default:
			values = append(values, string(v.Format(nil, row)))
		}
	}
	return strings.Join(values, "|")
}

// outcomes spells what became of each line: its row, "column: reason", or "" if it was blank.
func outcomes(out *format.Decoded) []string {
	lines := make([]string, out.Newlines+1)
	for row := range out.Len {
		lines[out.Places[row].Line] += showRow(&out.Batch, row)
	}
	for _, bad := range out.Bad {
		lines[bad.Line] += bad.Column + ": " + bad.Reason
	}
	return lines
}

// checkLines decodes each line alone, and all of them together, twice over so
// that the keys are guessed.
func checkLines(t *testing.T, d *Decoder, cases [][2]string) {
	t.Helper()
	var lines []string
	for _, c := range cases {
		lines = append(lines, c[0], c[0])
	}
	together := outcomes(d.Decode([]byte(strings.Join(lines, "\n"))))
	for i, c := range cases {
		alone := outcomes(d.Decode([]byte(c[0])))[0]
		for _, got := range []string{alone, together[2*i], together[2*i+1]} {
			if prefix, cut := strings.CutSuffix(c[1], "..."); got != c[1] && (!cut || !strings.HasPrefix(got, prefix)) {
				t.Errorf("%.100q\n got %.200s\nwant %.200s", c[0], got, c[1])
				break
			}
		}
	}
}

func TestKeys(t *testing.T) {
	long := strings.Repeat("k", 300)
	fields := []column.Field{field("userId", column.Int64), field("Città", column.Text), field(long, column.Int8)}
	checkLines(t, NewDecoder(fields, all(fields), Options{}), [][2]string{
		{`{"userId":1,"Città":"Oslo"}`, "1|Oslo|NULL"},
		{"\t{ \"Città\" : \"Lima\" ,\"userId\":\t2 } \r", "2|Lima|NULL"},
		{`{"x":{"userId":9,"l":[1,"}",{"a":null},[]]},"userId":3}`, "3|NULL|NULL"},
		{`{}`, "NULL|NULL|NULL"},
		{`{"USERID":4,"CITTÀ":"x"}`, "4|x|NULL"},
		{`{"\u0075serId":5}`, "5|NULL|NULL"},
		{`{"userId":"bad","userId":6}`, "6|NULL|NULL"},
		{`{"userId":6,"userId":null}`, "NULL|NULL|NULL"},
		{`{"userId":7,"USERID":8}`, "7|NULL|NULL"},
		{`{"userId":null,"USERID":8}`, "NULL|NULL|NULL"},
		{`{"userid":7,"USERID":8}`, "8|NULL|NULL"},
		{`{"` + long + `":9,"` + long + `k":10}`, "NULL|NULL|9"},
		{"\ufeff" + `{"userId":1}`, "1|NULL|NULL"},
		{"\ufeff \r", ""},
		{"", ""},
	})
}

func TestKeysThatNeverRepeat(t *testing.T) {
	fields := []column.Field{field("n", column.Int64)}
	d := NewDecoder(fields, all(fields), Options{})
	var data []byte
	for i := range 3 * maxKeys {
		data = fmt.Appendf(data, `{"key %d":0,%*s"n":%d}`+"\n", i, i/maxKeys, "", i)
	}
	for range 2 {
		for i, got := range outcomes(d.Decode(data))[:3*maxKeys] {
			if got != fmt.Sprint(i) {
				t.Fatalf("line %d gave %s", i, got)
			}
		}
	}
}

func TestValues(t *testing.T) {
	for typ, cases := range map[column.Type][][2]string{
		column.Of(column.Int32): {
			{`"42"`, "42"}, {`42.0`, "42"}, {`4.2e1`, "42"}, {`-0`, "0"}, {`-2147483648`, "-2147483648"}, {`"\u0034"`, "4"},
			{`42.5`, "v: cannot read 42.5 as INT: it has a fraction"},
			{`2147483648`, "v: cannot read 2147483648 as INT: it is out of range for INT"},
			{`""`, `v: cannot read "" as INT: it is not a number`},
			{`[1]`, "v: cannot read [1] as INT: it is not a number"},
			{`"` + strings.Repeat("é", 99) + `"`, `v: cannot read "` + strings.Repeat("é", 59) + "… as INT: it is not a number"},
		},
		column.Of(column.Int64):  {{`9007199254740993`, "9007199254740993"}, {`-9223372036854775808`, "-9223372036854775808"}},
		column.Of(column.Uint64): {{`18446744073709551615`, "18446744073709551615"}, {`-1`, "v: cannot read -1 as BIGINT UNSIGNED..."}},
		column.DecimalOf(20, 2):  {{`12345678901234567.89`, "12345678901234567.89"}, {`"0.10"`, "0.10"}, {`-0.005`, "-0.01"}},
		column.Of(column.Float64): {
			{`0.1`, "0.1"}, {`-0`, "-0"}, {`"NaN"`, "NaN"}, {`"-Infinity"`, "-Infinity"},
			{`1e999`, "v: cannot read 1e999 as DOUBLE: it is out of range for DOUBLE"},
		},
		column.Of(column.Bool): {{`true`, "true"}, {`false`, "false"}, {`"no"`, "false"}, {`1`, "true"}, {`2`, "v: cannot read 2 as BOOLEAN..."}},
		column.Of(column.Text): {
			{`"a\"b\\c\n\/\u00e9\ud83d\ude00广"`, "a\"b\\c\n/é😀广"},
			{`"\ud83d \ude00 \ud83d\u0041 \ud83d\ud83d\ude00"`, "\ufffd \ufffd \ufffdA \ufffd😀"},
			{`1.50`, "1.50"}, {`true`, "true"}, {`{"a": [1,"\n"]}`, `{"a": [1,"\n"]}`}, {`null`, "NULL"},
		},
		column.Of(column.Timestamp): {
			{`"2026-03-01 15:30:00+05:30"`, "2026-03-01 10:00:00"},
			{`"2026\/03\/01"`, "2026-03-01 00:00:00"},
			{`1772359200.5`, "2026-03-01 10:00:00.5"},
			{`"1772359200000"`, "2026-03-01 10:00:00"},
			{`1772359200000000999`, "2026-03-01 10:00:00"},
			{`63072000000`, "v: cannot read 63072000000 as TIMESTAMP: no unit of s, ms, µs and ns puts it in the years 1990 to 2200; set 'timestamp.unit' = 's', 'ms', 'us' or 'ns'"},
			{`"03/04/2026 10:00:00"`, `v: cannot read "03/04/2026 10:00:00" as TIMESTAMP: day-first and month-first...`},
		},
		column.Of(column.Date):     {{`"2026-03-01"`, "2026-03-01"}},
		column.Of(column.Interval): {{`"PT90M"`, "01:30:00"}},
	} {
		for i := range cases {
			cases[i][0] = `{"v":` + cases[i][0] + `}`
		}
		checkLines(t, NewDecoder([]column.Field{{Name: "v", Type: typ}}, []bool{true}, Options{}), cases)
	}
}

func TestTimestampUnit(t *testing.T) {
	fields := []column.Field{field("t", column.Timestamp)}
	checkLines(t, NewDecoder(fields, all(fields), Options{TimestampUnit: time.Millisecond}), [][2]string{
		{`{"t":63072000000}`, "1972-01-01 00:00:00"},
		{`{"t":-1}`, "1969-12-31 23:59:59.999"},
		{`{"t":1772359200000000}`, "t: cannot read 1772359200000000 as TIMESTAMP: it is out of range..."},
	})
}

func TestUnwantedColumns(t *testing.T) {
	fields := []column.Field{field("a", column.Int8), field("b", column.Int8), field("c", column.Int8)}
	fields[2].NotNull = true
	checkLines(t, NewDecoder(fields, []bool{true, false, false}, Options{}), [][2]string{
		{`{"a":1,"b":"not converted","c":"nor this"}`, "1"},
		{`{"a":1}`, "c: the key is missing, but the column is NOT NULL"},
		{`{"a":1,"c":null}`, "c: the value is null, but the column is NOT NULL"},
		{`{"c":null,"a":999}`, "a: cannot read 999..."},
		{`{"a":999,"c":1,"b":01}`, ": invalid JSON..."},
		{`{"a":2,"C":0}`, "2"},
	})
}

func TestMalformedLines(t *testing.T) {
	nest := func(depth int) string {
		return `{"x":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + `}`
	}
	fields := []column.Field{field("a", column.Int64)}
	checkLines(t, NewDecoder(fields, all(fields), Options{}), [][2]string{
		{`{"a":3,"b":"cut o`, ": the line is cut off after character 17: expected the string's closing quote"},
		{`{"a":3,"b":"cut o` + "\r", ": the line is cut off after character 17: expected the string's closing quote"},
		{`{"a":`, ": the line is cut off after character 5: expected a value..."},
		{`{"a":1}`, "1"},
		{`{"a":007}`, ": invalid JSON at character 7: expected no digit after a leading 0..."},
		{`{"é":1,}`, ": invalid JSON at character 8: a comma may not come just before '}'"},
		{`{"x":[1, ]}`, ": invalid JSON at character 10: a comma may not come just before ']'"},
		{`{"x":]}`, ": invalid JSON at character 6: expected a value..."},
		{`{a:1}`, ": invalid JSON at character 2: expected a key in double quotes, found `a:1}`"},
		{`// exported today`, ": the line is a comment..."},
		{`# exported today`, ": the line is a comment..."},
		{"{\"a\":1}\r{\"a\":2}\r", ": the lines end in a carriage return alone..."},
		{"\ufeff" + `{"a" 1}`, ": invalid JSON at character 6: expected ':' after the key, found `1}`"},
		{`{"a":NaN}`, ": invalid JSON at character 6: NaN and Infinity are not JSON numbers..."},
		{`{"a":-Infinity}`, ": invalid JSON at character 7: NaN and Infinity are not JSON numbers..."},
		{`{"a":1.}`, ": invalid JSON at character 8: expected a digit, found `}`"},
		{`{"x":[1}}`, ": invalid JSON at character 8: expected ',' or ']', found `}}`"},
		{`{"x":"C:\data"}`, ": invalid JSON at character 9: expected an escape..."},
		{"{\"x\":\"a\tb\"}", `: invalid JSON at character 8: a control character in a string must be escaped, as \u0009`},
		{`{"a":1,"a":2}`, "2"},
		{`{"a":1{"a":2}`, ": invalid JSON at character 7: expected ',' or '}'..."},
		{`,"a":2}`, ": invalid JSON at character 1: expected '{'..."},
		{`{"a":1},`, ": invalid JSON at character 8: expected the end of the line, found `,`"},
		{`{"a":1} {"a":2}`, ": a second object begins at character 9..."},
		{`[1]`, ": invalid JSON at character 1: expected '{', since each line must be a JSON object, found `[1]`"},
		{"\x1b[31m", ": invalid JSON at character 1: expected '{', since each line must be a JSON object, found `\\x1b[31m`"},
		{"{\"x\":\"caf\xe9\"}", ": the text is not UTF-8: character 10 is the byte 0xE9..."},
		{"\x1f\x8b\x08\x00", ": the data is compressed with gzip..."},
		{"{\x00\"\x00", ": the line is binary data or UTF-16..."},
		{"\x89PNG", ": the line is binary data..."},
		{nest(MaxDepth), "NULL"},
		{nest(MaxDepth + 1), ": objects and arrays nest more than 1000 deep at character 1005"},
	})
}

func TestOnlyTheFirstLineIsFatal(t *testing.T) {
	d := NewDecoder(nil, nil, Options{})
	for data, want := range map[string]bool{
		"{\n  \"a\": 1\n}\n": true, "\ufeff\r\n[\r\n": true, `[{"a":1}]`: true, "[ {\n": true, "{}\r{}\r": true,
		"[1]": false, "{}\n{": false, "x\n[{}]": false,
	} {
		bad := d.Decode([]byte(data)).Bad
		if bad[0].Fatal != want || want && !strings.Contains(bad[0].Reason, "jq -c") {
			t.Errorf("%q: %+v", data, bad[0])
		}
		if slices.ContainsFunc(bad[1:], func(b format.BadLine) bool { return b.Fatal }) {
			t.Errorf("%q: a later line is fatal: %+v", data, bad)
		}
	}
}

func TestFileInAnotherFormatIsFatal(t *testing.T) {
	d := NewDecoder(nil, nil, Options{})
	for _, signature := range signatures {
		if bad := d.Decode([]byte(signature.magic + "\x00\n")).Bad; !bad[0].Fatal || bad[0].Reason != signature.reason {
			t.Errorf("%q: %+v", signature.magic, bad[0])
		}
		if bad := d.Decode([]byte("{}\n" + signature.magic)).Bad; bad[0].Fatal {
			t.Errorf("%q is fatal after a row", signature.magic)
		}
	}
}

func TestLongLine(t *testing.T) {
	fields := []column.Field{field("s", column.Text)}
	d, text := NewDecoder(fields, all(fields), Options{}), strings.Repeat("x", 2*keptBytes)
	checkLines(t, d, [][2]string{{`{"s":"` + text + `"}`, text}, {`{"s":"short"}`, "short"}})
}
