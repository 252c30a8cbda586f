package csv

import (
	"bufio"
	"bytes"
	"encoding/csv"
)

// unquoter has encoding/csv read the records in which something is escaped.
type unquoter struct {
	source bytes.Reader
	buffer bufio.Reader
	reader *csv.Reader
	text   []byte
}

// unquote replaces the fields of a sound record, whose text is line. They are valid until the next call.
func (u *unquoter) unquote(l *layout, r *record, line []byte) {
	u.source.Reset(line)
	if u.buffer.Reset(&u.source); u.reader == nil {
		u.reader = csv.NewReader(&u.buffer)
		// The scan has checked the quotes, so being lazy only lets one stand inside a bare field.
		u.reader.FieldsPerRecord, u.reader.ReuseRecord, u.reader.LazyQuotes = -1, true, true
	}
	u.reader.Comma, u.reader.TrimLeadingSpace = rune(l.delimiter), l.padded
	values, err := u.reader.Read()
	if err != nil || len(values) != len(r.fields) {
		r.fault = afterQuote
		return
	}
	u.text = u.text[:0]
	for i, value := range values {
		if r.fields[i].quoted {
			u.text = append(u.text, value...)
			r.fields[i].text = u.text[len(u.text)-len(value):]
		}
	}
}
