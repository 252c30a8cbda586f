package pgcopy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/sql/syntax"
)

var (
	asText   = syntax.Copy{Format: syntax.CopyText, Delimiter: '\t', Null: `\N`}
	asCSV    = syntax.Copy{Format: syntax.CopyCSV, Delimiter: ',', Quote: '"', Escape: '"'}
	headed   = syntax.Copy{Format: syntax.CopyCSV, Delimiter: ',', Quote: '"', Escape: '"', Header: true}
	asBinary = syntax.Copy{Format: syntax.CopyBinary}
	pair     = []column.Field{{Name: "id", Type: column.Of(column.Int32)}, {Name: "name", Type: column.Of(column.Text)}}
)

const (
	binaryHeader = signature + "\x00\x00\x00\x00\x00\x00\x00\x00"
	binaryRow    = "\x00\x02\x00\x00\x00\x04\x00\x00\x00\x07\x00\x00\x00\x01a"
)

// decode returns each row after its line, or the error. The first read ends after so many bytes.
func decode(s syntax.Copy, data string, first int) string {
	d := NewDecoder(&s, pair, strings.NewReader(data))
	head := make([]byte, first)
	n, _ := io.ReadFull(d.from, head)
	d.data = head[:n]
	var rows []string
	for b := column.NewBatch(pair[0].Type, pair[1].Type); ; {
		line, err := d.Next(&b)
		if errors.Is(err, io.EOF) {
			return strings.Join(rows, " ")
		} else if err != nil {
			return err.Error()
		}
		for row := range b.Len {
			text := fmt.Sprint(line + int64(row))
			for _, v := range b.Cols {
				if v.Nulls.Has(row) {
					text += ":NULL"
				} else {
					text += fmt.Sprintf(":%q", v.Format(nil, row))
				}
			}
			rows = append(rows, text)
		}
	}
}

var cases = []struct {
	format     syntax.Copy
	data, want string
}{
	{asText, "1\ta\n2\t\\N\n3\t\n", `1:"1":"a" 2:"2":NULL 3:"3":""`},
	{asText, "1\t\\\\N\\t\\x41\\101\\xg\\q\\\t\r\n\\.\r\n", `1:"1":"\\N\tAAxgq\t"`},
	{asText, "1,a\n", "line 1: missing data for column name\n  The delimiter is '\\t'"},
	{asText, "1\ta\\", "line 1: the data ends in the middle of a row"},
	{asCSV, "\ufeff1,a\r\n2,\r\n3,\"\"", `1:"1":"a" 2:"2":NULL 3:"3":""`},
	{asCSV, "\xff\xfe1\x00,\x00\xe9\x00", `1:"1":"é"`},
	{asCSV, "\"1\",\"a,\"\"b\"\"\nc\"\n\n2,\\.\r3,\"\\.\"\n\\.\n\n", `1:"1":"a,\"b\"\nc" 4:"2":"\\." 5:"3":"\\."`},
	{asCSV, "1,a\n\\.\n2,b\n", `line 2: there is data after the end marker`},
	{asCSV, "1,a\n2,\"b\n3,c\n", "line 2: a quote in value 2 is never closed"},
	{asCSV, "\"\",\"\"\n  \n , \n", `1:NULL:"" 3:NULL:" "`},
	{asCSV, "1,a,\n", "line 1: there are 3 values for 2 columns"},
	{asCSV, "1,a\nx,b\n", `line 2, column id: cannot read "x" as INT: it is not a number`},
	{asCSV, "id,name\n", "line 1, column id: cannot read \"id\" as INT: it is not a number\n  If the first line is a header"},
	{asCSV, "1,caf\xe9\n", `line 1, column name: "caf\xe9" is not UTF-8`},
	{headed, "\ufeffID,\"full name\"\n1,a\n", `2:"1":"a"`},
	{headed, "name,id\n1,2\n", `line 1: the header has "name" in the place of column id`},
	{asBinary, binaryHeader + binaryRow + "\x00\x02\xff\xff\xff\xff\x00\x00\x00\x00\xff\xff", `1:"7":"a" 2:NULL:""`},
	{asBinary, binaryHeader + binaryRow, `1:"7":"a"`},
	{asBinary, binaryHeader + binaryRow + binaryRow[:9], "line 2: the data ends in the middle of a row"},
	{asBinary, binaryHeader + "\x00\x01", "line 1: there are 1 values for 2 columns"},
	{asBinary, "1\ta\n", "line 1: the data does not begin as a binary COPY does"},
}

func TestFormats(t *testing.T) {
	for _, c := range cases {
		for first := range len(c.data) + 1 {
			if got := decode(c.format, c.data, first); got != c.want && (!strings.HasPrefix(c.want, "line") || !strings.HasPrefix(got, c.want)) {
				t.Fatalf("%q, cut at %d:\n got %s\nwant %s", c.data, first, got, c.want)
			}
		}
	}
}

func TestALongRowIsRefused(t *testing.T) {
	if got := decode(asCSV, "1,\""+strings.Repeat("x", maxLine), 0); !strings.Contains(got, "longer than the limit") {
		t.Errorf("got %.100s", got)
	}
}

// FuzzDecoder checks that where a read ends makes no difference.
func FuzzDecoder(f *testing.F) {
	for _, c := range cases {
		f.Add(c.data, uint8(len(c.data)/2))
	}
	f.Fuzz(func(t *testing.T, data string, first uint8) {
		for _, format := range []syntax.Copy{asText, asCSV, headed, asBinary} {
			if whole, cut := decode(format, data, 0), decode(format, data, int(first)); whole != cut {
				t.Fatalf("%s gave %s, and then %s", format.Format, whole, cut)
			}
		}
	})
}

func BenchmarkCSV(b *testing.B) {
	const rows = 100_000
	var data []byte
	for i := range rows {
		data = fmt.Appendf(data, "%d,user%d,2026-03-01 10:%02d:00,%d.50\n", i*7919, i%5000, i%60, i%1000)
	}
	fields := []column.Field{{Type: column.Of(column.Int64)}, {Type: column.Of(column.Text)}, {Type: column.Of(column.Timestamp)}, {Type: column.DecimalOf(10, 2)}}
	batch := column.NewBatch(fields[0].Type, fields[1].Type, fields[2].Type, fields[3].Type)
	b.ReportAllocs()
	for b.Loop() {
		for d := NewDecoder(&asCSV, fields, bytes.NewReader(data)); ; {
			if _, err := d.Next(&batch); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				b.Fatal(err)
			}
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
}
