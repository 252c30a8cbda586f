package csv

import "bytes"

// MaxQuoted is the size of the longest quoted field. A quote that is open for longer was never closed.
const MaxQuoted = 16 << 20

// layout is a connector.Layout: how one file's records are written. It never changes once it is in use.
type layout struct {
	delimiter byte
	noQuotes  bool
	// padded says that spaces around a field are no part of it.
	padded bool
	// allQuoted says that every field has quotes, which then do not tell empty text from NULL.
	allQuoted bool
	// header is nil if there is none.
	header []byte
	// places has the index of each column's field, or -1.
	places []int
	// A record has from least to most fields. They differ if the header ends in separators.
	least, most int
}

// field is a value without its quotes.
type field struct {
	text   []byte
	quoted bool
}

// fault is why a record cannot be cut into fields.
type fault uint8

const (
	sound fault = iota
	// unfinished says that more data would tell.
	unfinished
	unclosed
	afterQuote
)

// record is one that has been scanned.
type record struct {
	fields []field
	// size includes the line's end.
	size  int
	fault fault
	// escaped says that a quoted field has a quote or a line break in it.
	escaped bool
}

// Cut implements connector.Layout.
func (l *layout) Cut(data []byte, final bool) (size int) {
	var r record
	for size < len(data) {
		rest := data[size:]
		quote := bytes.IndexByte(rest, '"')
		if quote < 0 || l.noQuotes {
			if final {
				return len(data)
			}
			return size + bytes.LastIndexByte(rest, '\n') + 1
		}
		size += bytes.LastIndexByte(rest[:quote], '\n') + 1
		if l.scan(&r, data[size:], final); r.fault == unfinished {
			break
		}
		size += r.size
	}
	return size
}

// scan finds the fields of the record with which data begins. One with a faulty quote ends
// with the line on which that opens, so it never takes the rows after it along.
func (l *layout) scan(r *record, data []byte, final bool) {
	r.fields, r.fault, r.escaped = r.fields[:0], sound, false
	end := lineEnd(data, 0)
	for at := 0; ; at++ {
		for l.padded && at < end && data[at] == ' ' {
			at++
		}
		start, opened := at, end
		if at < end && data[at] == '"' && !l.noQuotes {
			closing, doubled := closingQuote(data, at+1)
			if closing < 0 {
				if r.finish(data, opened, unclosed, final); !final && len(data)-start <= MaxQuoted+2 {
					r.fault = unfinished
				}
				return
			}
			if r.escaped = r.escaped || doubled || closing > end; closing > end {
				end = lineEnd(data, closing)
			}
			r.fields = append(r.fields, field{data[start+1 : closing], true})
			if at = closing + 1; at+1 == end && data[at] == '\r' {
				at++
			}
			if at < end && data[at] != l.delimiter {
				why := afterQuote
				if end > opened {
					why = unclosed
				}
				if r.finish(data, opened, why, final); end == len(data) && !final {
					r.fault = unfinished
				}
				return
			}
		} else {
			if n := bytes.IndexByte(data[at:end], l.delimiter); n >= 0 {
				at += n
			} else {
				at = end
			}
			text := data[start:at]
			if at == end && at > start && data[at-1] == '\r' {
				text = text[:len(text)-1]
			}
			r.fields = append(r.fields, field{text: text})
		}
		if at == end {
			r.finish(data, end, sound, final)
			return
		}
	}
}

func (r *record) finish(data []byte, end int, f fault, final bool) {
	if r.size, r.fault = min(end+1, len(data)), f; end == len(data) && !final {
		r.fault = unfinished
	}
}

// lineEnd returns the index of the next newline, or else the size of data.
func lineEnd(data []byte, from int) int {
	if n := bytes.IndexByte(data[from:], '\n'); n >= 0 {
		return from + n
	}
	return len(data)
}

// closingQuote returns the index of the first quote that is not one of a pair, or -1.
func closingQuote(data []byte, from int) (at int, doubled bool) {
	within := data[:min(len(data), from+MaxQuoted+1)]
	for at = from; at < len(within); at, doubled = at+2, true {
		n := bytes.IndexByte(within[at:], '"')
		if n < 0 {
			break
		}
		if at += n; at+1 == len(data) || data[at+1] != '"' {
			return at, doubled
		}
	}
	return -1, doubled
}

// blank reports whether a record is an empty row, as spreadsheets leave them.
func (l *layout) blank(r *record) bool {
	for _, f := range r.fields {
		if f.quoted && !l.allQuoted || len(f.text) > 0 && (f.text[0] > ' ' || len(bytes.TrimSpace(f.text)) > 0) {
			return false
		}
	}
	return r.fault == sound
}
