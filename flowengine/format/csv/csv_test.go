package csv

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/format"
)

var sales = []column.Field{
	{Name: "order_id", Type: column.Of(column.Int64)}, {Name: "note", Type: column.Of(column.Text)},
	{Name: "price", Type: column.DecimalOf(9, 2)}, {Name: "at", Type: column.Of(column.Timestamp)},
}

func allOf(t Table) []bool { return slices.Repeat([]bool{true}, len(t.Fields)) }

// spell returns a line for each row and each bad line, which begins with the number of its own.
func spell(out *format.Decoded, linesBefore int) (lines []string) {
	for row, place := range out.Places {
		line := fmt.Appendf(nil, "%d:", linesBefore+int(place.Line)+1)
		for _, v := range out.Cols {
			if line = append(line, '|'); v.Nulls.Has(row) {
				line = append(line, "NULL"...)
			} else {
				line = v.Format(line, row)
			}
		}
		lines = append(lines, string(line))
	}
	for _, bad := range out.Bad {
		lines = append(lines, fmt.Sprintf("%d: %s", linesBefore+int(bad.Line)+1, bad.Reason))
	}
	return lines
}

// read decodes a file in chunks that begin with a size.
func read(t Table, text string, size int) (lines []string) {
	data := []byte(text)
	l, head, err := t.Head(data, true)
	if err != nil {
		return []string{err.Error()}
	}
	d, before := NewDecoder(t, allOf(t)), bytes.Count(data[:head], []byte("\n"))
	d.Use(l)
	for data = data[head:]; len(data) > 0; {
		cut := 0
		for n := size; cut == 0; n++ {
			cut = l.Cut(data[:min(n, len(data))], n >= len(data))
		}
		out := d.Decode(data[:cut])
		lines, before, data = append(lines, spell(out, before)...), before+out.Newlines, data[cut:]
	}
	slices.Sort(lines)
	return lines
}

func TestSpellingsOfOneFileReadTheSame(t *testing.T) {
	const head, want = "order_id,note,price,at\n", "|1234|a \"b\"\nc|1234.50|2026-03-01 10:00:00"
	const note = "\"a \"\"b\"\"\nc\""
	const row = "1234," + note + ",1234.5,2026-03-01 10:00\n"
	with := func(d string) string { return strings.ReplaceAll(head+row, ",", d) }
	for name, c := range map[string]struct {
		text string
		Options
	}{
		"clean":            {text: head + row},
		"semicolons":       {text: with(";")},
		"tabs":             {text: with("\t")},
		"spaces":           {text: with(", ")},
		"BOM and CRLF":     {text: byteOrderMark + strings.ReplaceAll(head+row, "\n", "\r\n")},
		"no last newline":  {text: head + row[:len(row)-1]},
		"names":            {text: "\"Order ID\", NOTE ,Price,AT\n" + row},
		"order and extras": {text: "at,x,price,x,note,order_id,\n2026-03-01 10:00,5\" disk,1234.5,," + note + ",1234\n"},
		"title":            {text: "Sales, by price\nnote;;;\n;;;\n\n" + with(";") + ";;;\n \n"},
		"sep line":         {text: "sep=^\n" + with("^")},
		"joined files":     {text: head + byteOrderMark + head + row},
		"no header":        {"skipped\n" + row, Options{NoHeader: true, SkipLines: 1}},
		"German":           {"order_id;note;price;at\n1.234;" + note + ";1.234,5;1.3.2026 10:00\n", Options{Thousands: ".", DateOrder: DayFirst}},
		"French":           {"order_id;note;price;at\n1\u202f234;" + note + ";1 234,5;01/03/2026 10:00\n", Options{Thousands: " ", Decimal: ',', DateOrder: DayFirst}},
		"American":         {head + `"1,234",` + note + `,"1,234.50",3/1/2026 10:00 AM`, Options{Thousands: ",", DateOrder: MonthFirst}},
	} {
		got := read(Table{sales, c.Options}, c.text, 1)
		if _, values, _ := strings.Cut(strings.Join(got, "\n"), ":"); values != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestDoubtNamesItsLineAndAnOptionThatSettlesIt(t *testing.T) {
	const head = "order_id;note;price;at\n"
	for _, c := range []struct {
		text, line, option string
		settled            Options
	}{
		{"1,a,2,2026-03-01\n", "1: no header", "'csv.header' = 'false'", Options{NoHeader: true}},
		{"order_id:note:price:at\n1:a:2:2026-03-01\n", "1: no header", "'csv.delimiter'", Options{Delimiter: ':'}},
		{"\norder_id;note;prise;at\n1;a;2;\n", `2: the header has no column price: the nearest is "prise"`, "'csv.missing_columns' = 'null'", Options{Missing: true}},
		{"order_id,note,price,at,Note,note\n1,a,2,\n", "1: the header has the column note twice", "'csv.skip_lines' = '1'", Options{NoHeader: true, SkipLines: 1}},
		{"7;a;2;\n" + head + "1;a;2;\n", "1: this reads as a row", "'csv.skip_lines' = '1'", Options{SkipLines: 1}},
		{head + "1;a;2,5;\n", `2: cannot read "2,5"`, "'csv.decimal' = ','", Options{Decimal: ','}},
		{head + "1.000;a;2;\n", `2: cannot read "1.000"`, "'csv.thousands' = '.'", Options{Thousands: "."}},
		{head + "1;a;2.500;\n", `2: cannot read "2.500"`, "'csv.decimal' = '.'", Options{Decimal: '.'}},
		{head + "1;a;2;01/02/2026\n", `2: cannot read "01/02/2026"`, "'csv.date_order'", Options{DateOrder: DayFirst}},
		{head + "1;a;NA;\n", `2: cannot read "NA"`, "'csv.null' = 'NA'", Options{Null: "NA"}},
		{head + "\n1;a\n", "3: the row has 2 fields", "'csv.ragged' = 'true'", Options{Ragged: true}},
		{head + "1;a;2;;x\n", "2: the row has 5 fields", "'csv.ragged' = 'true'", Options{Ragged: true}},
		{head + "1;\"a;2;\n", "2: a quote opens", "'csv.quote' = ''", Options{NoQuotes: true}},
		{head + "1;\"a\"b;2;\n", "2: a quoted field goes on", "'csv.quote' = ''", Options{NoQuotes: true}},
	} {
		if got := read(Table{Fields: sales}, c.text, 1); len(got) != 1 || !strings.HasPrefix(got[0], c.line) || !strings.Contains(got[0], c.option) {
			t.Errorf("%q gave %q", c.text, got)
		}
		if got := read(Table{sales, c.settled}, c.text, 1); len(got) != 1 || !strings.Contains(got[0], ":|1") {
			t.Errorf("with its option, %q gave %q", c.text, got)
		}
	}
}

func TestQuotesTellEmptyTextFromNullUnlessAllFieldsHaveThem(t *testing.T) {
	for head, want := range map[string]string{"c0,c1": "2:|a|", `"c0","c1"`: "2:|a|NULL"} {
		if got := read(Table{Fields: texts(2)}, head+"\n\"a\",\"\"", 1); !slices.Equal(got, []string{want}) {
			t.Errorf("under %s, got %q", head, got)
		}
	}
}

func TestAGroupNeedsItsDigits(t *testing.T) {
	got := read(Table{sales[:1], Options{Thousands: ",", Delimiter: ';'}}, "order_id\n1,5\n12,34,567\n", 1)
	if len(got) != 2 || !strings.Contains(got[0], "'csv.thousands'") || got[1] != "3:|1234567" {
		t.Errorf("got %q", got)
	}
}

func texts(count int) (fields []column.Field) {
	for i := range count {
		fields = append(fields, column.Field{Name: fmt.Sprint("c", i), Type: column.Of(column.Text)})
	}
	return fields
}

func TestOutputEscapesFormulasAndKeepsNumbers(t *testing.T) {
	table := Table{Fields: []column.Field{{Name: "=n", Type: column.Of(column.Float64)}, texts(1)[0]}}
	b := column.NewBatch(table.Fields[0].Type, table.Fields[1].Type)
	for _, text := range []string{"=1+1", "-5", " @a,b", "", "x\ny"} {
		b.Len, b.Cols[0].Floats = b.Len+1, append(b.Cols[0].Floats, -1.5)
		b.Cols[1].AppendText([]byte(text))
	}
	const want = "'=n,c0\n-1.5,'=1+1\n-1.5,-5\n-1.5,\"' @a,b\"\n-1.5,\"\"\n-1.5,\"x\xffy\"\n"
	if got := string(NewEncoder(table).Encode(Header(table), &b)); got != want {
		t.Errorf("got %q", got)
	}
	table.KeepFormulas = true
	if got := string(NewEncoder(table).Encode(Header(table), &b)); got != strings.ReplaceAll(want, "'", "") {
		t.Errorf("unescaped, got %q", got)
	}
}

func TestRowsNeedNoAllocation(t *testing.T) {
	table, data := Table{Fields: sales}, bytes.Repeat([]byte("1,\"a, b\",2.50,2026-03-01 10:00:00\n"), 1000)
	d, e, out := NewDecoder(table, allOf(table)), NewEncoder(table), []byte(nil)
	if n := testing.AllocsPerRun(5, func() { out = e.Encode(out[:0], &d.Decode(data).Batch) }); n > 2 || !bytes.Equal(out, data) {
		t.Errorf("%v allocations gave %.80q", n, out)
	}
}

// FuzzDecode checks that chunks change nothing, and that what encoding/csv reads is read the same.
func FuzzDecode(f *testing.F) {
	for _, seed := range []string{"a,b\r\n\"c\r\n\"\"\",\n", "a,\"b\nc,d\n\"e\",f\n", "a\",\"b\na\",\"b\n", "\"a\"\r", "c0, c1\n \"a\n\", b\n"} {
		f.Add(seed, uint8(1))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		table := Table{Fields: texts(2)}
		for _, text := range []string{text, "c0,c1\n" + text, "c0; c1\n" + text} {
			if whole, cut := read(table, text, len(text)+1), read(table, text, int(size)+1); !slices.Equal(whole, cut) {
				t.Fatalf("whole %q\nin chunks %q", whole, cut)
			}
		}
		l, r, data := table.positional(0), record{}, []byte(text)
		want, err := csv.NewReader(strings.NewReader(text)).Read()
		if err != nil || strings.ContainsAny(text[:1], "\r\n") {
			return
		}
		if l.scan(&r, data, true); r.escaped {
			new(unquoter).unquote(l, &r, data[:r.size])
		}
		var got []string
		for _, f := range r.fields {
			got = append(got, string(f.text))
		}
		if r.fault != sound || !slices.Equal(got, want) {
			t.Fatalf("got %q with fault %d, want %q", got, r.fault, want)
		}
	})
}

// FuzzRoundTrip checks that a row is one line, which reads back as a message and from a file.
func FuzzRoundTrip(f *testing.F) {
	f.Add("a\n\"b\"", "", false)
	f.Add(" ", "NA", true)
	f.Fuzz(func(t *testing.T, a, b string, alone bool) {
		table := Table{texts(2), Options{KeepFormulas: true, Null: "NA"}}
		if alone {
			table.Fields = table.Fields[:1]
		}
		in := column.Batch{Len: 1}
		for _, text := range []string{a, b}[:len(table.Fields)] {
			if text != strings.ToValidUTF8(text, "") || strings.Contains(text, "\r\n") || strings.HasSuffix(text, "c0") || strings.HasPrefix(text, byteOrderMark) {
				return
			}
			in.Cols = append(in.Cols, column.NewVector(column.Of(column.Text)))
			in.Cols[len(in.Cols)-1].AppendText([]byte(text))
		}
		line, want := NewEncoder(table).Encode(nil, &in), &format.Decoded{Batch: in, Places: make([]format.Place, 1)}
		message := spell(NewDecoder(table, allOf(table)).Decode(line), 0)
		file := read(table, string(connector.AppendBroken(Header(table), line)), 1)
		if bytes.Count(line, []byte("\n")) != 1 || !reflect.DeepEqual([][]string{message, file}, [][]string{spell(want, 0), spell(want, 1)}) {
			t.Fatalf("%q gave %q and %q", line, message, file)
		}
	})
}
