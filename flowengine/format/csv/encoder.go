package csv

import (
	"bytes"
	"cmp"
	"encoding/csv"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/internal/formula"
)

// Encoder is a format.Encoder. A line break in a value is written as connector.Break.
type Encoder struct {
	options Options
	columns []written
	// special marks the bytes that need quotes around them.
	special [256]bool

	quoted bytes.Buffer

	writer *csv.Writer
	// all is a batch's values that need quotes, and places says where each goes in plain.
	all    []byte
	places []quotedValue
	plain  []byte
}

type written struct {
	// bare says that no value of the type needs quotes or is a formula.
	bare  bool
	times column.TimeWriter
}

type quotedValue struct{ at, end int }

// NewEncoder returns an encoder that writes the fields in order.
func NewEncoder(t Table) *Encoder {
	e := &Encoder{options: t.Options}
	e.options.Delimiter = cmp.Or(t.Delimiter, ',')
	for _, b := range []byte{e.options.Delimiter, '"', '\r', '\n'} {
		e.special[b] = true
	}
	for _, f := range t.Fields {
		kind := f.Type.Kind
		e.columns = append(e.columns, written{bare: t.Null == "" &&
			(f.Type.IsNumber() || kind == column.Bool || kind == column.Date || kind == column.Timestamp && !e.special[' '] && !e.special[':'])})
	}
	e.writer = csv.NewWriter(&e.quoted)
	e.writer.Comma = rune(e.options.Delimiter)
	return e
}

// Header returns the line that names a table's fields, or nil if it is to have none.
func Header(t Table) []byte {
	if t.NoHeader {
		return nil
	}
	names, fields := column.Batch{Len: 1}, make([]column.Field, len(t.Fields))
	for i, f := range t.Fields {
		fields[i].Type = column.Of(column.Text)
		names.Cols = append(names.Cols, column.NewVector(fields[i].Type))
		names.Cols[i].AppendText([]byte(f.Name))
	}
	return NewEncoder(Table{fields, t.Options}).Encode(nil, &names)
}

// Encode implements format.Encoder.
func (e *Encoder) Encode(dst []byte, b *column.Batch) []byte {
	e.all, e.places = e.all[:0], e.places[:0]
	for row := range b.Len {
		begun := len(dst)
		for i := range e.columns {
			c, v, from := &e.columns[i], b.Cols[i], len(dst)
			switch kind := v.Type.Kind; {
			case v.Nulls.Has(row) || kind == column.Null:
				dst = append(dst, e.options.Null...)
			case kind == column.Text:
				dst = e.protect(append(dst, v.Text(row)...), from, v)
			case !c.bare:
				dst = e.protect(v.Format(dst, row), from, v)
			case kind == column.Timestamp:
				dst = c.times.AppendTimestamp(dst, v.Ints[row])
				dst[from+bytes.IndexByte(dst[from:], 'T')] = ' ' // Spreadsheets take no T.
			default:
				dst = v.Format(dst, row)
			}
			dst = append(dst, e.options.Delimiter)
		}
		// Readers skip an empty line, and Kafka would get a tombstone.
		if len(dst) == begun+1 && (len(e.places) == 0 || e.places[len(e.places)-1].at != begun) {
			dst = append(dst[:begun], `"",`...)
		}
		dst[len(dst)-1] = '\n'
	}
	return e.insertQuoted(dst)
}

// protect makes a field of the value at dst[from:]. One that needs quotes is taken out, for insertQuoted.
func (e *Encoder) protect(dst []byte, from int, v *column.Vector) []byte {
	if !e.options.KeepFormulas && !v.Type.IsNumber() && formula.Is(dst[from:]) {
		dst = append(dst, 0)
		copy(dst[from+1:], dst[from:])
		dst[from] = '\''
	}
	text := dst[from:]
	for _, b := range text {
		if e.special[b] {
			e.all = append(e.all, text...)
			e.places = append(e.places, quotedValue{from, len(e.all)})
			return dst[:from]
		}
	}
	// Without quotes, these would be read as NULL or as an empty row.
	if len(text) == 0 || string(text) == e.options.Null || text[0] <= ' ' {
		dst = append(dst, '"', '"')
		copy(dst[from+1:], dst[from:len(dst)-2])
		dst[from] = '"'
	}
	return dst
}

// insertQuoted puts back the values that were taken out. encoding/csv takes strings, and
// this way a batch needs only one.
func (e *Encoder) insertQuoted(dst []byte) []byte {
	if len(e.places) == 0 {
		return dst
	}
	all, first := string(e.all), e.places[0].at
	e.plain, dst = append(e.plain[:0], dst[first:]...), dst[:first]
	last := quotedValue{at: first}
	for _, p := range e.places {
		e.quoted.Reset()
		_ = e.writer.Write([]string{all[last.end:p.end]}) // A Buffer takes all.
		e.writer.Flush()
		dst = append(dst, e.plain[last.at-first:p.at-first]...)
		dst, last = connector.AppendUnbroken(dst, e.quoted.Bytes()[:e.quoted.Len()-1]), p
	}
	return append(dst, e.plain[last.at-first:]...)
}
