// Package jsonl owns JSON lines: it checks that each line is one strict JSON
// object, turns the lines into column batches, and writes batches back out. How
// a value is spelled is package column's job, and finding the lines of a file or
// a topic is a connector's.
//
// Decoding takes three steps, each a tight loop. One pass marks the bytes at
// which a string can stop (marks.go). The scanner then checks each line and
// notes where its values lie, guessing each key from the one before (scan.go,
// stride.go, keys.go). Last, each wanted column converts its values (convert.go). The
// parts of arrays and structs take the same steps (nest.go).
package jsonl

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/format"
)

// MaxDepth is how deep objects and arrays may nest, counting the line's own object.
const MaxDepth = 1000

const (
	// padding is how far past a line's newline the scanner and converters may read.
	padding = 64
	// roundCells bounds the cells that are scanned before they are converted, so
	// that they and their lines are still in the nearest cache.
	roundCells = 1024
	// roundParts does the same for the parts of arrays and structs.
	roundParts = 2048
	// minRoundRows keeps the cost of starting a column small in wide tables.
	minRoundRows = 16
	// keptBytes is the largest buffer that outlives the call which needed it.
	keptBytes = 4 << 20
)

const byteOrderMark = "\ufeff"

// Options adjust how values are read.
type Options struct {
	// TimestampUnit is the unit of a timestamp that is given as a number: a second,
	// millisecond, microsecond or nanosecond. If 0, it is inferred for each value.
	TimestampUnit time.Duration
}

// Decoder is a format.Decoder for JSON lines. What it remembers between lines
// affects only its speed.
type Decoder struct {
	scanner
	converters []converter
	// cells holds a round's rows, each stride long.
	cells  []cell
	stride int
	// tail holds the last lines of the data, which have no padding where they are.
	tail []byte
	out  format.Decoded
	// spare takes the good rows when a value has spoiled some.
	spare column.Batch
	kept  []int32
}

// NewDecoder returns a decoder for a table's fields that converts those which are wanted.
func NewDecoder(fields []column.Field, wanted []bool, opts Options) *Decoder {
	d := &Decoder{stride: discardSlot + 1}
	d.out.Cols = make([]*column.Vector, len(fields))
	slots := make([]int, len(fields))
	for i, field := range fields {
		if wanted[i] {
			d.out.Cols[i] = column.NewVector(field.Type)
		}
		if wanted[i] || field.NotNull {
			d.converters = append(d.converters, newConverter(field, d.out.Cols[i], d.stride, opts))
			slots[i] = d.stride
			d.stride += slotsPerColumn
		}
	}
	d.keys.init(fields, slots)
	d.nests = nestsBySlot(d.converters, d.stride)
	d.cells = make([]cell, max(roundCells/d.stride, minRoundRows)*d.stride)
	return d
}

// Decode implements format.Decoder. It neither changes nor keeps data, which
// must be shorter than 2 GiB.
func (d *Decoder) Decode(data []byte) *format.Decoded {
	d.out.Reset()
	d.out.Places, d.out.Bad, d.out.Newlines = d.out.Places[:0], d.out.Bad[:0], 0
	d.keys.forgetIfFull()

	head := bytes.LastIndexByte(data[:max(len(data)-padding, 0)], '\n') + 1
	d.decodeLines(data, head, 0)
	d.tail = append(slices.Grow(d.tail[:0], len(data)-head+1+padding), data[head:]...)
	d.tail = append(d.tail, '\n')
	d.decodeLines(d.tail[:len(d.tail)+padding], len(d.tail), head)
	d.out.Newlines-- // The last was added just above.

	d.dropSpoiledRows()
	if d.data = nil; len(data) > keptBytes {
		d.tail, d.marks = nil, nil
	}
	return &d.out
}

// decodeLines decodes data[:end], which ends in a newline and is followed by
// padding, and which lies at offset in what the caller gave.
func (d *Decoder) decodeLines(data []byte, end, offset int) {
	d.data = data
	ascii := d.marks.find(data[:end])
	allUTF8 := ascii || validUTF8(data[:end])
	for pos := 0; pos < end; {
		clear(d.cells)
		filled := 0
		for parts := 0; pos < end && filled < len(d.cells) && parts < roundParts; parts += d.parts {
			d.parts = 0
			place := format.Place{Line: int32(d.out.Newlines), Offset: int32(offset + pos)}
			row := d.cells[filled : filled+d.stride]
			newline := d.line(pos, row)
			if newline >= 0 && (allUTF8 || validUTF8(data[pos:newline])) {
				d.out.Places = append(d.out.Places, place)
				filled += d.stride
			} else {
				newline = pos + bytes.IndexByte(data[pos:], '\n')
				d.refuseLine(pos, newline, place)
				clear(row)
			}
			pos = newline + 1
			d.out.Newlines++
		}
		for i := range d.converters {
			name := d.converters[i].field.Name
			d.converters[i].convert(round{&d.scanner, d.cells[:filled], d.stride}, func(row int, err error) {
				d.out.Bad = append(d.out.Bad, format.BadLine{Place: d.out.Places[d.out.Len+row], Column: name, Reason: reasonOf(name, err)})
			})
		}
		d.out.Len = len(d.out.Places)
	}
}

// refuseLine records a line that is not an object, unless it is blank.
func (d *Decoder) refuseLine(start, end int, place format.Place) {
	line := bytes.TrimPrefix(d.data[start:end], []byte(byteOrderMark))
	if len(trimSpace(line)) == 0 {
		return
	}
	reason, otherFormat := explainLine(line, d.failedAt-(end-len(line)), d.expected)
	first := len(d.out.Places) == 0 && len(d.out.Bad) == 0
	d.out.Bad = append(d.out.Bad, format.BadLine{Place: place, Reason: reason, Fatal: otherFormat && first})
}

// dropSpoiledRows removes the rows in which a converter found a bad value, and
// leaves one BadLine for each: that of its first column.
func (d *Decoder) dropSpoiledRows() {
	out := &d.out
	if !slices.ContainsFunc(out.Bad, func(bad format.BadLine) bool { return bad.Column != "" }) {
		return
	}
	slices.SortStableFunc(out.Bad, func(a, b format.BadLine) int { return cmp.Compare(a.Line, b.Line) })
	out.Bad = slices.CompactFunc(out.Bad, func(a, b format.BadLine) bool { return a.Line == b.Line })
	d.kept = d.kept[:0]
	bad := out.Bad
	for row, place := range out.Places {
		for len(bad) > 0 && bad[0].Line < place.Line {
			bad = bad[1:]
		}
		if len(bad) == 0 || bad[0].Line != place.Line {
			d.kept = append(d.kept, int32(row))
		}
	}
	out.Places = column.Gather(out.Places[:0], out.Places, d.kept)
	d.spare.Reset()
	d.spare.AppendRows(&out.Batch, d.kept)
	out.Len = d.spare.Len
	for i, col := range out.Cols {
		if col != nil {
			*col, *d.spare.Cols[i] = *d.spare.Cols[i], *col
		}
	}
}
