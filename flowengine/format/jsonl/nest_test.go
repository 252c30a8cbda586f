package jsonl

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/internal/rawjson"
)

func nestedDecoder(t testing.TB, name string) *Decoder {
	typ, err := column.ParseType(name)
	if err != nil {
		t.Fatal(err)
	}
	return NewDecoder([]column.Field{{Name: "e", Type: typ}}, []bool{true}, Options{})
}

const eventType = "STRUCT(id BIGINT, at TIMESTAMP, j JSON, b BYTEA, items STRUCT(sku VARCHAR, n INT[])[])"

var events = []string{
	`{"id":1,"at":1772359200,"j":{"a": [1, " "]},"b":"AAE=","items":[{"sku":"a\n","n":[1,"2",null]},{},null]}`,
	`{ "ID" : 2 , "x" : {"id":[3]} , "Items" : [ ] , "id" : null }`,
	`{"items":[{"n":["x"]}],"items":[{"n":[1]}]}`,
	`{"items":[{},{"n":[1,2.5]}]}`, `{"items":{}}`, `[]`, `null`, `{"id":1,}`, `{"id":fx}`, `{"j":"\x"}`, `{"items":[{"n":[1}]}`,
}

// FuzzNested checks the decoder against a cast from JSON, which shares none of its scanner.
func FuzzNested(f *testing.F) {
	for _, event := range events {
		f.Add(event)
	}
	d := nestedDecoder(f, eventType)
	f.Fuzz(func(t *testing.T, event string) {
		line := `{"e":` + event + `}`
		compact, err := rawjson.AppendChecked(nil, []byte(event))
		if _, lineErr := rawjson.AppendChecked(nil, []byte(line)); strings.Contains(event, "\n") || !utf8.ValidString(event) || len(event) > MaxDepth || err != nil && lineErr == nil {
			return
		}
		want := column.NewVector(d.out.Cols[0].Type)
		if err == nil {
			err = want.AppendFromJSON(compact)
		}
		// The second reading is by the guesses of the first.
		switch out := d.Decode([]byte(line + "\n" + line)); {
		case err != nil && len(out.Bad) != 2, err == nil && out.Len != 2:
			t.Fatalf("got %d rows and %v, where the cast says %v", out.Len, out.Bad, err)
		case err == nil && !bytes.Equal(out.Cols[0].Pack(out.Cols[0].Pack(nil, 0), 1), bytes.Repeat(want.Pack(nil, 0), 2)):
			t.Fatalf("got %s, want %s", out.Cols[0].AppendJSON(nil, 1), want.AppendJSON(nil, 0))
		}
	})
}

func TestNestedErrorsNameThePath(t *testing.T) {
	d := nestedDecoder(t, eventType)
	for event, want := range map[string]string{
		events[3]:    "at e.items[2].n[2]: cannot read 2.5 as INT: it has a fraction",
		events[4]:    "at e.items: cannot read {} as STRUCT(sku VARCHAR, n INT[])[]: it is not an array",
		`{"at":5}`:   "set 'timestamp.unit'",
		`{"b":"a!"}`: "at e.b: cannot read \"a!\" as BYTEA: it is not a string of base64",
		`{"x":` + strings.Repeat("[", MaxDepth-1):                   "nest more than 1000 deep",
		`{"items":[` + strings.Repeat("{},", MaxParts/3+1) + `{}]}`: "declare the column as JSON",
	} {
		out := d.Decode(fmt.Appendf(nil, "{\"e\":%s}\n{\"e\":%s}\n{\"e\":%[1]s}", events[0], event))
		if out.Len != 2 || len(out.Bad) != 1 || !strings.Contains(out.Bad[0].Reason, want) || !bytes.Equal(out.Cols[0].Text(0), out.Cols[0].Text(1)) {
			t.Errorf("%.50s: got %d rows and %v, want %s", event, out.Len, out.Bad, want)
		}
	}
}

func TestNestedValuesAllocateNothing(t *testing.T) {
	d, data := nestedDecoder(t, eventType), []byte(strings.Repeat(`{"e":`+events[0]+"}\n"+`{"e":`+events[1]+"}\n", 500))
	if allocs := testing.AllocsPerRun(2, func() { d.Decode(data) }); allocs > 10 {
		t.Errorf("1000 lines allocate %v times", allocs)
	}
}
