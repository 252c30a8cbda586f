package pgcopy

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/sql/syntax"
)

const endMarker = `\.`

func (d *Decoder) markSpecial() {
	d.special['\n'], d.special['\r'], d.special[d.Delimiter] = true, true, true
	if d.Format == syntax.CopyCSV {
		d.special[d.Quote] = true
	} else {
		d.special['\\'] = true
	}
}

// cutLine is cut for text and CSV.
func (d *Decoder) cutLine() (size int, lines int64, err error) {
	if len(d.data) == 0 && d.last {
		return 0, 0, io.EOF
	}
	if data := d.data; len(data) >= 2 && string(data[:2]) == endMarker && (len(data) == 2 || isBreak(data[2])) {
		return 0, 0, d.end(data[2:])
	}
	end, lines, err := d.cutCells()
	if err != nil {
		return 0, 0, err
	}
	switch rest := d.data[end:]; {
	case len(rest) < 2 && !d.last:
		return 0, 0, errShort
	case len(rest) >= 2 && rest[0] == '\r' && rest[1] == '\n':
		size = end + 2
	default:
		size = end + min(len(rest), 1)
	}
	switch {
	case len(d.cells) == 1 && len(d.fields) > 1 && len(bytes.TrimSpace(d.data[:end])) == 0: // With one column, an empty line is a value.
		d.cells = d.cells[:0]
	case d.Header && !d.begun:
		d.begun, err = true, d.checkHeader()
		d.cells = d.cells[:0]
	}
	return size, lines, err
}

// end refuses rows after the marker, which PostgreSQL would drop in silence.
func (d *Decoder) end(rest []byte) error {
	switch {
	case len(bytes.TrimSpace(rest)) > 0:
		return d.malformed(`If \. is a value, put it in quotes or write \\. for it.`, `there is data after the end marker \.`)
	case d.last:
		return io.EOF
	default:
		return errShort
	}
}

// cutCells fills cells, and returns where their line's break is.
func (d *Decoder) cutCells() (end int, lines int64, err error) {
	data, cells := d.data, d.cells[:0]
	d.unescaped, lines = d.unescaped[:0], 1
	for start := 0; ; start = end + 1 {
		cell := plainPrefix(data[start:], &d.special)
		end = start + len(cell)
		if end < len(data) && !d.endsCell(data[end]) {
			from := len(d.unescaped)
			if d.Format == syntax.CopyCSV {
				end, err = d.unquote(start)
			} else {
				end, err = d.unescape(start)
			}
			if errors.Is(err, errShort) && d.last && d.Format == syntax.CopyCSV {
				err = d.malformed("A quote inside a value is written twice, and the value is put in quotes.", "a quote in value %d is never closed", len(cells)+1)
			}
			if err != nil {
				return 0, 0, err
			}
			cell = d.unescaped[from:]
			lines += int64(bytes.Count(data[start:end], []byte("\n")))
		}
		if string(data[start:end]) == d.Null {
			cell = nil
		}
		if cells = append(cells, cell); len(cells) > len(d.fields)+maxExtraCells {
			return 0, 0, d.malformed("", "there are far more values than the %d columns", len(d.fields))
		}
		if end == len(data) || data[end] != d.Delimiter {
			d.cells = cells
			return end, lines, nil
		}
	}
}

func plainPrefix(data []byte, special *[256]bool) []byte {
	for i, c := range data {
		if special[c] {
			return data[:i]
		}
	}
	return data
}

// maxExtraCells bounds the memory that a line of nothing but delimiters takes.
const maxExtraCells = 1000

func isBreak(c byte) bool { return c == '\n' || c == '\r' }

func (d *Decoder) endsCell(c byte) bool { return c == d.Delimiter || isBreak(c) }

// unquote adds the CSV cell at an offset to unescaped, and returns its end. As in PostgreSQL,
// quotes may begin and end anywhere in it.
func (d *Decoder) unquote(at int) (end int, err error) {
	data, quoted := d.data, false
	for ; at < len(data); at++ {
		switch c := data[at]; {
		case !quoted && d.endsCell(c):
			return at, nil
		case quoted && c == d.Escape && at+1 < len(data) && (data[at+1] == d.Quote || data[at+1] == d.Escape):
			at++
			d.unescaped = append(d.unescaped, data[at])
		case c == d.Quote:
			quoted = !quoted
		default:
			d.unescaped = append(d.unescaped, c)
		}
	}
	if quoted {
		return 0, errShort
	}
	return at, nil
}

// unescape is unquote for the text format.
func (d *Decoder) unescape(at int) (end int, err error) {
	data := d.data
	for at < len(data) && !d.endsCell(data[at]) {
		c, size := data[at], 1
		if c == '\\' {
			if at+1 == len(data) {
				return 0, errShort
			}
			c, size = escaped(data[at+1:])
			size++
		}
		d.unescaped, at = append(d.unescaped, c), at+size
	}
	return at, nil
}

// escaped returns the byte that follows a backslash, and how many spell it.
func escaped(text []byte) (c byte, size int) {
	if i := strings.IndexByte("bfnrtv", text[0]); i >= 0 {
		return "\b\f\n\r\t\v"[i], 1
	}
	base, first := 8, 0
	if text[0] == 'x' {
		base, first = 16, 1
	}
	for size = first; size < min(len(text), 3); size++ {
		digit := strings.IndexByte("0123456789abcdefABCDEF", text[size])
		if digit >= 16 {
			digit -= 6
		}
		if digit < 0 || digit >= base {
			break
		}
		c = c*byte(base) + byte(digit)
	}
	if size == first {
		return text[0], 1
	}
	return c, size
}

// checkHeader refuses one that has a column's name over another column. PostgreSQL would skip
// it, and load the values into the wrong ones.
func (d *Decoder) checkHeader() error {
	for i, cell := range d.cells[:min(len(d.cells), len(d.fields))] {
		named := func(f column.Field) bool { return strings.EqualFold(f.Name, string(bytes.TrimSpace(cell))) }
		if !named(d.fields[i]) && slices.ContainsFunc(d.fields, named) {
			return d.malformed("List the columns in the file's order, after the table's name.", "the header has %q in the place of column %s", cell, d.fields[i].Name)
		}
	}
	return nil
}
