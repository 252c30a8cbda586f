package jsonl

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/weirstream/weir/flowengine/column"
)

// fuzzFields has a column of every type that has a short cut, and one with a long name.
var fuzzFields = []column.Field{
	field("s", column.Text), field("i", column.Int64), field("y", column.Int8), field("w", column.Uint16),
	field("u", column.Uint64), field("f", column.Float64), field("r", column.Float32), field("b", column.Bool),
	field("t", column.Timestamp), field("day", column.Date), field("span", column.Interval),
	{Name: "d", Type: column.DecimalOf(9, 2)}, {Name: "m", Type: column.DecimalOf(38, 20)},
	field("a name \"longer\" than a key's head", column.Text),
}

func addLines(f *testing.F) {
	for _, seed := range []string{
		`{"s":"a\n\u00e9\ud83d\ude00é","i":-12345678901,"y":127,"w":"65535","u":18446744073709551615,"b":true}`,
		`{ "f" : 1.5e-3 , "r":16777.21, "d":-1234567.895,"m":0.000001,"T":1772359200123,"day":"2026-03-01"}`,
		`{"t":"2026-03-01T10:00:00.250+05:30","span":"1 day","x":{"a":[1,{},[],null,"]"],"b":false},"S":[1 ]}`,
		`{"a name \"longer\" than a key's head":"x","a name \"longer\" than a key's heap":"y","f":"NaN"}`,
		"\ufeff{\"i\":1}\r\n\r\n{\"i\":\n{\"i\":\"x\",\"I\":2}\n{\"s\":\"\xff\"}\n{\"i\":3}",
	} {
		f.Add([]byte(seed))
		f.Add([]byte(seed + "\n" + seed + "\n" + seed + "\n"))
	}
}

// modelRow reads a line with encoding/json and package column's general parsers.
// It returns the row, or else the start of the line's outcome.
func modelRow(line []byte) (outcome string, ok bool) {
	line = bytes.TrimPrefix(line, []byte(byteOrderMark))
	if len(trimSpace(line)) == 0 {
		return "", true
	}
	if !json.Valid(line) || !utf8.Valid(line) || trimSpace(line)[0] != '{' {
		return ": ", false
	}
	exact, folded := map[string]json.RawMessage{}, map[string]json.RawMessage{}
	members := json.NewDecoder(bytes.NewReader(line))
	for _, _ = members.Token(); members.More(); {
		token, _ := members.Token()
		var value json.RawMessage
		_ = members.Decode(&value) // The line is valid.
		name := token.(string)
		exact[name], folded[strings.ToLower(strings.ToUpper(name))] = value, value
	}
	var row column.Batch
	for _, field := range fuzzFields {
		value, ok := exact[field.Name]
		if !ok {
			value = folded[field.Name]
		}
		v := column.NewVector(field.Type)
		if modelValue(v, value) != nil {
			return field.Name + ": ", false
		}
		row.Cols = append(row.Cols, v)
	}
	return showRow(&row, 0), true
}

func modelValue(v *column.Vector, value json.RawMessage) error {
	if value == nil || string(value) == "null" {
		v.AppendNull()
		return nil
	}
	text := string(value)
	_ = json.Unmarshal(value, &text) // All but a string is left as it is.
	if v.Type.Kind != column.Timestamp {
		return v.AppendParsed([]byte(text))
	}
	micros, err := (&column.TimeReader{Type: v.Type}).Read([]byte(text))
	v.Ints = append(v.Ints, micros)
	return err
}

func FuzzDecode(f *testing.F) {
	addLines(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		d := NewDecoder(fuzzFields, all(fuzzFields), Options{})
		before := bytes.Clone(data)
		out := d.Decode(slices.Clip(data))
		got, lines := outcomes(out), bytes.Split(before, []byte("\n"))
		if len(got) != len(lines) || !bytes.Equal(data, before) {
			t.Fatalf("counted %d lines of %d, or changed the data", len(got), len(lines))
		}
		places := slices.Clone(out.Places)
		for _, bad := range out.Bad {
			places = append(places, bad.Place)
		}
		for _, place := range places {
			if head := data[:place.Offset]; bytes.Count(head, []byte("\n")) != int(place.Line) || len(head) > 0 && head[len(head)-1] != '\n' {
				t.Errorf("%+v is not the start of that line", place)
			}
		}
		for i, line := range lines {
			want, ok := modelRow(line)
			if ok && got[i] != want && !strings.Contains(got[i], "nest more than") || !strings.HasPrefix(got[i], want) && !ok {
				t.Errorf("%q\n got %q\nwant %q", line, got[i], want)
			}
			if alone := outcomes(d.Decode(line))[0]; alone != got[i] {
				t.Errorf("%q\n   alone %q\ntogether %q", line, alone, got[i])
			}
		}
	})
}

// FuzzNumber aims at the short cuts, which a whole line seldom gets far enough to test.
func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"0", "-128", "65535", "9999999.99", "9223372036854775807", "0.9007199254740993", "1772359200", `"-1.5"`} {
		f.Add(seed)
	}
	d := NewDecoder(fuzzFields, all(fuzzFields), Options{})
	f.Fuzz(func(t *testing.T, value string) {
		for name := range strings.FieldsSeq("i y w u f r t d m") {
			line := []byte(`{"` + name + `":` + strings.ReplaceAll(value, "\n", "") + `}`)
			want, ok := modelRow(line)
			if got := outcomes(d.Decode(line))[0]; ok && got != want || !strings.HasPrefix(got, want) {
				t.Errorf("%s\n got %q\nwant %q", line, got, want)
			}
		}
	})
}

func FuzzRoundTrip(f *testing.F) {
	addLines(f)
	d, e := NewDecoder(fuzzFields, all(fuzzFields), Options{}), NewEncoder(fuzzFields)
	f.Fuzz(func(t *testing.T, data []byte) {
		out := d.Decode(data)
		var want []string
		for row := range out.Len {
			want = append(want, showRow(&out.Batch, row))
		}
		encoded := e.Encode(nil, &out.Batch)
		if got := outcomes(d.Decode(encoded)); !slices.Equal(got, append(want, "")) {
			t.Errorf("%s\n got %q\nwant %q", encoded, got, want)
		}
	})
}

func FuzzMarks(f *testing.F) {
	every := make([]byte, 256)
	for b := range every {
		every[b] = byte(b)
	}
	f.Add(every)
	f.Add(every[:100])
	f.Fuzz(func(t *testing.T, text []byte) {
		text = text[:len(text)&^(blockSize-1)]
		want, wantASCII := make([]byte, len(text)/8), true
		for i, b := range text {
			if b < ' ' || b == '"' || b == '\\' {
				want[i/8] |= 1 << (i % 8)
			}
			wantASCII = wantASCII && b < utf8.RuneSelf
		}
		for _, mark := range []func(dst, text []byte) bool{markBlocks, markBlocksPortable} {
			got := make([]byte, len(want))
			if ascii := mark(got, text); ascii != wantASCII || !bytes.Equal(got, want) {
				t.Errorf("got %x, %v; want %x, %v", got, ascii, want, wantASCII)
			}
		}
	})
}

// Wherever a stride may start, after any key that the lines have taught, both forms do the same.
func FuzzStride(f *testing.F) {
	addLines(f)
	f.Add([]byte(`{"a":12345678901234567890123,"a key that is longer than a head":1,"b":"` + strings.Repeat("x", 200) + `","c":7}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		text = text[:min(len(text), 400)]
		d := NewDecoder([]column.Field{{Name: "a", Type: column.Of(column.Text)}}, []bool{true}, Options{})
		d.Decode(text)
		data := slices.Concat(text, []byte{'\n'}, make([]byte, padding))
		d.marks.find(data[:len(text)+1])
		for n := range d.keys.known {
			for i := range 2 * (len(text) + 1) {
				got, want := make([]cell, d.stride), make([]cell, d.stride)
				gotEnd, gotKey, gotAt := stride(data, d.marks, got, i/2, &d.keys.known[n], i%2 == 0)
				end, key, at := stridePortable(data, d.marks, want, i/2, &d.keys.known[n], i%2 == 0)
				if gotEnd != end || gotKey != key || gotAt != at || !slices.Equal(got, want) {
					t.Fatalf("%q from %d: got %d, %v, %v; want %d, %v, %v", text, i/2, gotEnd, gotAt, got, end, at, want)
				}
			}
		}
	})
}

func FuzzValidUTF8(f *testing.F) {
	f.Add([]byte(strings.Repeat("aé广😀", 9)))
	f.Fuzz(func(t *testing.T, text []byte) {
		if got := validUTF8(text); got != utf8.Valid(text) {
			t.Errorf("%q: got %v", text, got)
		}
	})
}

// TestValidUTF8AtTheEdges puts each run of four telling bytes across the seams of the blocks.
func TestValidUTF8AtTheEdges(t *testing.T) {
	const edges = "\x00\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xe1\xed\xef\xf0\xf1\xf4\xf5\xff"
	const n = len(edges)
	for i := range n * n * n * n {
		for _, at := range []int{0, 14, 29, 31, 60, 61, 62, 63} {
			var text [67]byte
			copy(text[at:], []byte{edges[i%n], edges[i/n%n], edges[i/n/n%n], edges[i/n/n/n]})
			for _, text := range [][]byte{text[:], text[:64]} {
				if got := validUTF8(text); got != utf8.Valid(text) {
					t.Fatalf("%q: got %v", text, got)
				}
			}
		}
	}
}
