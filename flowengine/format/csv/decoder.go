package csv

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/format"
)

// Decoder is a format.LaidOutDecoder. Until it is given a layout it reads messages, which have no header.
type Decoder struct {
	options    Options
	layout     *layout
	messages   bool
	converters []converter
	record     record
	unquoter   unquoter
	message    []byte
	out        format.Decoded
}

// NewDecoder returns a decoder for a table's fields that converts those which are wanted.
func NewDecoder(t Table, wanted []bool) *Decoder {
	d := &Decoder{options: t.Options, layout: t.positional(t.Delimiter), messages: true}
	d.out.Cols = make([]*column.Vector, len(t.Fields))
	for i, f := range t.Fields {
		if wanted[i] {
			d.out.Cols[i] = column.NewVector(f.Type)
		}
		if wanted[i] || f.NotNull {
			d.converters = append(d.converters, converter{
				Options: &d.options, field: f, index: i, vector: d.out.Cols[i], times: column.TimeReader{Type: f.Type, Unit: t.TimestampUnit},
			})
		}
	}
	return d
}

// Use implements format.LaidOutDecoder.
func (d *Decoder) Use(l connector.Layout) {
	d.layout, _ = l.(*layout)
	d.messages = false
}

// Decode implements format.Decoder. It does not change data, which must be shorter than 2 GiB.
func (d *Decoder) Decode(data []byte) *format.Decoded {
	out, r := &d.out, &d.record
	out.Reset()
	out.Places, out.Bad, out.Newlines = out.Places[:0], out.Bad[:0], 0
	allUTF8 := utf8.Valid(data)
	for at := 0; at < len(data); {
		place := format.Place{Line: int32(out.Newlines), Offset: int32(at)}
		text, size := d.next(data[at:])
		if r.escaped || r.fault != sound {
			out.Newlines += bytes.Count(data[at:at+size], []byte("\n"))
		} else if data[at+size-1] == '\n' {
			out.Newlines++
		}
		if at += size; r.size == len(text) && d.layout.blank(r) || d.isHeader(text) {
			continue
		}
		if r.escaped && r.fault == sound {
			d.unquoter.unquote(d.layout, r, text[:r.size])
		}
		bad := format.BadLine{Place: place, Reason: d.whyMalformed(text, allUTF8)}
		if bad.Reason == "" {
			bad.Column, bad.Reason = d.convert()
		}
		if bad.Reason == "" {
			out.Places, out.Len = append(out.Places, place), out.Len+1
		} else {
			out.Bad = append(out.Bad, bad)
		}
	}
	return out
}

// next scans a record. It returns its text, and how much of data that stands for.
func (d *Decoder) next(data []byte) (text []byte, size int) {
	if !d.messages {
		d.layout.scan(&d.record, data, true)
		return data[:d.record.size], d.record.size
	}
	size = min(lineEnd(data, 0)+1, len(data))
	d.message = connector.AppendBroken(d.message[:0], bytes.TrimPrefix(data[:size], []byte(byteOrderMark)))
	d.layout.scan(&d.record, d.message, true)
	return d.message, size
}

// isHeader reports whether a record is the header again, as in files that were joined.
func (d *Decoder) isHeader(text []byte) bool {
	header := d.layout.header
	if len(text) < len(header) || len(text) > len(header)+len(byteOrderMark+"\r\n") || header == nil || d.layout.most == 1 {
		return false
	}
	return bytes.Equal(trimLineEnd(bytes.TrimPrefix(text, []byte(byteOrderMark))), header)
}

func (d *Decoder) whyMalformed(text []byte, isUTF8 bool) string {
	const plainQuotes = `Write a quote inside quotes as "", or set 'csv.quote' = '' if quotes mean nothing here`
	l, r := d.layout, &d.record
	switch count := len(r.fields); {
	case r.fault == unclosed:
		return "a quote opens a field and is not closed. " + plainQuotes
	case r.fault == afterQuote:
		return "a quoted field goes on after its closing quote. " + plainQuotes
	case r.size < len(text):
		return "the message has several rows, and may have one"
	case !isUTF8 && !utf8.Valid(text) && d.messages:
		return "the text is not UTF-8"
	case !isUTF8 && !utf8.Valid(text):
		return "the text is not UTF-8: " + setEncoding
	case d.options.Ragged || l.least <= count && count <= l.most:
		return ""
	case l.header == nil:
		return fmt.Sprintf("the row has %s, and the table has %d columns. If %q is not the separator, set 'csv.delimiter'. %s", fields(count), l.most, l.delimiter, setRagged(count < l.least))
	default:
		return fmt.Sprintf("the row has %s, and the header has %d. %s", fields(count), l.most, setRagged(count < l.least))
	}
}

func fields(count int) string {
	if count == 1 {
		return "1 field"
	}
	return fmt.Sprint(count, " fields")
}

func setRagged(tooFew bool) string {
	if tooFew {
		return "Set 'csv.ragged' = 'true' to read the missing ones as NULL"
	}
	return "Put quotes around a value that has the separator in it, or set 'csv.ragged' = 'true' to ignore the last fields"
}

// convert adds the record as a row, or else returns the column that is at fault, and why.
func (d *Decoder) convert() (name, reason string) {
	l, fields := d.layout, d.record.fields
	for i := range d.converters {
		c := &d.converters[i]
		var f field
		if place := l.places[c.index]; uint(place) < uint(len(fields)) {
			if f = fields[place]; l.padded && !f.quoted {
				f.text = bytes.TrimRight(f.text, " ")
			}
			f.quoted = f.quoted && (!l.allQuoted || len(f.text) > 0)
		}
		if err := c.convert(f, l.delimiter); err != nil {
			for _, done := range d.converters[:i] {
				if done.vector != nil {
					done.vector.Truncate(d.out.Len)
				}
			}
			return c.field.Name, c.explain(f.text, err)
		}
	}
	return "", ""
}
