package csv

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/internal/suggest"
)

// HeaderLines is in how many of a file's first lines its header is looked for, blank ones aside.
const HeaderLines = 100

// delimiters are those that a header can show.
const delimiters = ",;\t|"

const (
	byteOrderMark = "\ufeff"
	setEncoding   = "set 'encoding' to the file's, such as 'windows-1252'"
	goByPosition  = "declare all its fields in their order, and set 'csv.header' = 'false'"
)

// Table is a connector.Framing. Fields that have no name are not in the CSV.
type Table struct {
	Fields []column.Field
	Options
}

// positional returns the layout of records that have the columns in their order.
func (t Table) positional(delimiter byte) *layout {
	l := &layout{delimiter: cmp.Or(delimiter, ','), noQuotes: t.NoQuotes, places: slices.Repeat([]int{-1}, len(t.Fields))}
	for i, f := range t.Fields {
		if f.Name != "" {
			l.places[i], l.least, l.most = l.most, l.most+1, l.most+1
		}
	}
	return l
}

// candidate is a line that may be the header.
type candidate struct {
	layout
	names []string
	// The line has a number, and lies from start to end.
	line, start, end int
	matched          int
	repeated         string
}

// Head implements connector.Framing.
func (t Table) Head(data []byte, final bool) (_ connector.Layout, size int, err error) {
	at, delimiter, line := len(data)-len(bytes.TrimPrefix(data, []byte(byteOrderMark))), t.Delimiter, 1
	columns, seen, first := t.positional(0).most, 0, candidate{}
	var best candidate
	for ; at < len(data) && seen < HeaderLines; line++ {
		end := lineEnd(data, at)
		if end == len(data) && !final {
			return nil, 0, nil
		}
		text := bytes.TrimSuffix(data[at:end], []byte("\r"))
		switch named := namedDelimiter(text); {
		case line <= t.SkipLines, len(bytes.Trim(text, delimiters+" ")) == 0:
		case named != 0 && seen == 0:
			delimiter = cmp.Or(t.Delimiter, named)
		case t.NoHeader:
			return t.positional(delimiter), at, nil
		default:
			if seen++; seen == 1 {
				first = candidate{line: line, start: at, end: end}
			}
			for _, d := range []byte(delimiters) {
				c, known := t.try(data[at:], cmp.Or(delimiter, d), final)
				if !known {
					return nil, 0, nil
				} else if c.matched > best.matched {
					best = c
					best.line, best.start, best.end = line, at, at+c.end
				}
			}
			if best.matched == columns {
				return t.accept(data, first, best)
			}
		}
		at = min(end+1, len(data))
	}
	switch {
	case seen < HeaderLines && !final:
		return nil, 0, nil
	case seen == 0:
		return t.positional(delimiter), at, nil
	case best.matched == 0:
		return nil, 0, fmt.Errorf("%d: %s", first.line, t.whyNoHeader(data[first.start:first.end]))
	}
	return t.accept(data, first, best)
}

// namedDelimiter reads the line by which a file tells Excel its separator.
func namedDelimiter(line []byte) byte {
	line = bytes.TrimPrefix(line, []byte(`"`))
	if len(line) > 4 && bytes.EqualFold(line[:4], []byte("sep=")) && IsDelimiter(line[4]) && len(bytes.Trim(line[5:], delimiters+`"`)) == 0 {
		return line[4]
	}
	return 0
}

// IsDelimiter reports whether a byte can separate fields: none that is part of a word or a number can.
func IsDelimiter(b byte) bool {
	return strings.IndexByte(delimiters+" :^~#!$%&*@/\x01\x1f", b) >= 0
}

// try takes the first record for the header. It reports false if more data is needed.
func (t Table) try(data []byte, delimiter byte, final bool) (c candidate, known bool) {
	var r record
	c.layout = *t.positional(delimiter)
	c.padded = delimiter > ' '
	if c.scan(&r, data, final); r.fault == sound && r.escaped {
		new(unquoter).unquote(&c.layout, &r, data[:r.size])
	}
	if r.fault != sound {
		return c, r.fault != unfinished
	}
	c.end, c.header = r.size, bytes.Clone(trimLineEnd(data[:r.size]))
	c.padded = c.padded && len(r.fields) > 1 && bytes.Count(c.header, []byte{delimiter, ' '}) >= len(r.fields)-1
	c.allQuoted = len(r.fields) > 1 && !slices.ContainsFunc(r.fields, func(f field) bool { return !f.quoted })
	exact, loose := map[string][]int{}, map[string][]int{}
	for i, f := range r.fields {
		name := string(bytes.TrimSpace(f.text))
		c.names, exact[name], loose[fold(name)] = append(c.names, name), append(exact[name], i), append(loose[fold(name)], i)
		if c.most = i + 1; name != "" {
			c.least = i + 1
		}
	}
	for i, f := range t.Fields {
		places := exact[f.Name]
		if places == nil {
			// A field that has one column's very name is no other's.
			places = slices.DeleteFunc(slices.Clone(loose[fold(f.Name)]), func(place int) bool {
				return slices.ContainsFunc(t.Fields, func(other column.Field) bool { return other.Name == c.names[place] })
			})
		}
		if c.places[i] = -1; f.Name != "" && len(places) > 0 {
			if c.places[i], c.matched = places[0], c.matched+1; len(places) > 1 {
				c.repeated = f.Name
			}
		}
	}
	return c, true
}

// fold makes "Order ID" and order_id the same.
func fold(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune(" _-\u00a0\r\n", r) })
	return strings.Join(words, "_")
}

func trimLineEnd(line []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
}

// accept returns the layout that a header gives, unless something about it is in doubt.
func (t Table) accept(data []byte, first, c candidate) (connector.Layout, int, error) {
	if reason := t.whyUnfit(c); reason != "" {
		return nil, 0, fmt.Errorf("%d: %s", c.line, reason)
	}
	// A title is passed over, and a row must not be. Only a value that is not text tells one from the other.
	wanted := make([]bool, len(t.Fields))
	for i, f := range t.Fields {
		wanted[i] = f.Name != "" && f.Type.Kind != column.Text
	}
	if first.start < c.start {
		t.Ragged = false
		d := NewDecoder(t, wanted)
		d.Use(&c.layout)
		above := d.Decode(data[first.start:c.start])
		for row, place := range above.Places {
			if slices.ContainsFunc(above.Cols, func(v *column.Vector) bool { return v != nil && !v.Nulls.Has(row) }) {
				return nil, 0, fmt.Errorf("%d: this reads as a row, but lies above the header on line %d. Move it below, or set 'csv.skip_lines' = '%d' to pass over it",
					first.line+int(place.Line), c.line, c.line-1)
			}
		}
	}
	return &c.layout, c.end, nil
}

func (t Table) whyUnfit(c candidate) string {
	if c.repeated != "" {
		return fmt.Sprintf("the header has the column %s twice. Rename one, or else %s and 'csv.skip_lines' = '%d'", c.repeated, goByPosition, c.line)
	}
	for i, f := range t.Fields {
		switch {
		case f.Name == "" || c.places[i] >= 0 || t.Missing && !f.NotNull:
		case !utf8.Valid(c.header):
			return fmt.Sprintf("the header has no column %s, and is not UTF-8: %s", f.Name, setEncoding)
		case f.NotNull && t.Missing:
			return fmt.Sprintf("the header has no column %s, which is NOT NULL", f.Name)
		default:
			has := fmt.Sprintf("it has %.200q", strings.Join(c.names, ", "))
			if nearest := suggest.Nearest(f.Name, c.names); nearest != "" {
				has = fmt.Sprintf("the nearest is %.60q", nearest)
			}
			return fmt.Sprintf("the header has no column %s: %s. Correct the name, or set 'csv.missing_columns' = 'null'", f.Name, has)
		}
	}
	return ""
}

func (t Table) whyNoHeader(line []byte) string {
	switch {
	case bytes.HasPrefix(line, []byte("PK\x03\x04")):
		return "this is a workbook or a zip archive: save it as CSV, or extract it"
	case bytes.IndexByte(line, 0) >= 0:
		return "the text is not UTF-8. If it is UTF-16 with no byte-order mark, set 'encoding' = 'utf-16le' or 'utf-16be'"
	case !utf8.Valid(line):
		return "no header was found, and the text is not UTF-8: " + setEncoding
	case bytes.HasPrefix(line, []byte(`{"`)):
		return "no header was found, and this looks like JSON: set 'format' = 'json'"
	}
	return fmt.Sprintf("no header was found: none of the first %d lines names a column of the table, and this one is %.80q. "+
		"If the file has none, %s. If its separator is none of , ; | and tab, set 'csv.delimiter'. If the header comes later, set 'csv.skip_lines'",
		HeaderLines, trimLineEnd(line), goByPosition)
}
