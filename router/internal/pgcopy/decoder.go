// Package pgcopy owns the three formats of COPY FROM STDIN, which it decodes into columns.
// How one value is spelled is package pgvalue's.
package pgcopy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/router/internal/pgvalue"
)

const (
	// A batch ends at either of these.
	batchRows  = 2048
	batchBytes = 1 << 20
	// readBytes is the least that is read at a time.
	readBytes = 128 << 10
	// maxLine leaves room for a row's escapes.
	maxLine = 2 * stored.MaxRow
)

// errShort says that a row goes on beyond what has been read.
var errShort = errors.New("the data ends in the middle of a row")

// Decoder reads one COPY.
type Decoder struct {
	*syntax.Copy
	fields []column.Field
	values []pgvalue.Decoder
	from   io.Reader
	// data is the part of buffer that is still to be decoded, and last says that no more will come.
	buffer, data []byte
	last         bool
	// line is that of the start of data. In binary, it counts rows.
	line  int64
	begun bool
	// cut puts the first row of data in cells, and returns its bytes and lines, or io.EOF.
	cut func() (size int, lines int64, err error)
	// cells has a nil for NULL, and none at all for a line that is no row.
	cells [][]byte
	// unescaped has the cells that are not as they were written.
	unescaped []byte
	special   [256]bool
}

// NewDecoder returns a decoder of rows with some fields.
func NewDecoder(s *syntax.Copy, fields []column.Field, from io.Reader) *Decoder {
	d := &Decoder{Copy: s, fields: fields, values: make([]pgvalue.Decoder, len(fields)), from: from, line: 1, unescaped: []byte{}}
	if d.cut = d.cutBinary; s.Format != syntax.CopyBinary {
		d.cut, d.from = d.cutLine, transform.NewReader(from, unicode.BOMOverride(transform.Nop))
		d.markSpecial()
	}
	return d
}

// Next fills a batch with rows, of lines that follow one another from the one that it returns.
// After the last it returns io.EOF, having read all of the input.
func (d *Decoder) Next(b *column.Batch) (line int64, err error) {
	b.Reset()
	for taken := 0; b.Len < batchRows && taken < batchBytes; {
		size, lines, err := d.cut()
		switch {
		case err == nil:
		case errors.Is(err, errShort):
			if err := d.read(); err != nil {
				return 0, err
			}
			continue
		case b.Len > 0 && errors.Is(err, io.EOF):
			return line, nil
		default:
			return 0, err
		}
		if len(d.cells) > 0 {
			if b.Len == 0 {
				line = d.line
			}
			if err := d.add(b); err != nil {
				return 0, err
			}
		}
		d.data, d.line, taken = d.data[size:], d.line+lines, taken+size
		if b.Len == 0 {
			taken = 0
		} else if d.line != line+int64(b.Len) {
			break
		}
	}
	return line, nil
}

// read at least doubles data, so that a long row is not cut again and again.
func (d *Decoder) read() error {
	switch {
	case d.last:
		return d.malformed("", "%v", errShort)
	case len(d.data) >= maxLine:
		e := d.malformed("Is a quote left open?", "the row is longer than the limit of %d MiB", maxLine>>20)
		e.Code = sqlstate.ProgramLimitExceeded
		return e
	}
	kept := len(d.data)
	more := min(max(kept, readBytes), maxLine-kept)
	d.buffer = slices.Grow(append(d.buffer[:0], d.data...), more)
	n, err := io.ReadFull(d.from, d.buffer[kept:kept+more])
	d.data, d.last = d.buffer[:kept+n], errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	if d.last {
		return nil
	}
	return err
}

func (d *Decoder) add(b *column.Batch) error {
	if len(d.cells) != len(d.fields) {
		return d.miscounted()
	}
	for i, cell := range d.cells {
		var err *sqlstate.Error
		switch v := b.Cols[i]; {
		case cell == nil:
			v.AppendNull()
		case d.Format == syntax.CopyBinary:
			err = d.values[i].Binary(v, pgvalue.OID(v.Type), cell)
		default:
			err = d.values[i].Text(v, cell)
		}
		switch {
		case err == nil:
		case d.Format == syntax.CopyCSV && d.Null == "" && len(bytes.TrimSpace(cell)) == 0:
			b.Cols[i].AppendNull() // Some programs quote or pad every value, and this can be no other.
		default:
			err.Message = fmt.Sprintf("line %d, column %s: %s", d.line, d.fields[i].Name, err.Message)
			if d.line == 1 && string(cell) == d.fields[i].Name {
				err.Hint = "If the first line is a header, add the HEADER option."
			}
			return err
		}
	}
	b.Len++
	return nil
}

func (d *Decoder) miscounted() error {
	hint := ""
	if len(d.cells) == 1 && d.Format != syntax.CopyBinary {
		hint = fmt.Sprintf("The delimiter is %q: give another with DELIMITER, or with FORMAT csv.", d.Delimiter)
	}
	if len(d.cells) < len(d.fields) {
		return d.malformed(hint, "missing data for column %s", d.fields[len(d.cells)].Name)
	}
	return d.malformed("", "there are %d values for %d columns, of which the last is %s", len(d.cells), len(d.fields), d.fields[len(d.fields)-1].Name)
}

func (d *Decoder) malformed(hint, format string, args ...any) *sqlstate.Error {
	return &sqlstate.Error{Code: sqlstate.BadCopyFileFormat, Hint: hint, Message: fmt.Sprintf("line %d: ", d.line) + fmt.Sprintf(format, args...)}
}
