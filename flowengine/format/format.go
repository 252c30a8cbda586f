// Package format owns the contract between bytes and column batches. Each format
// is a subpackage. Where bytes come from and go to is package connector's job.
package format

import (
	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/connector"
)

// A Decoder turns whole lines into rows. One thread uses it.
type Decoder interface {
	// Decode reads every line of data; the last needs no newline. The result
	// is valid until the next call.
	Decode(data []byte) *Decoded
}

// A MessageDecoder also has columns that come from the envelopes of the lines.
type MessageDecoder interface {
	DecodeMessages(data []byte, messages connector.Messages) *Decoded
}

// A LaidOutDecoder reads the records of a connector.Framing.
type LaidOutDecoder interface {
	// Use gives the layout of the data that is decoded next.
	Use(connector.Layout)
}

// Decoded is the outcome of decoding some lines. Each line that is not blank is
// either a row or a BadLine.
type Decoded struct {
	// Batch has one entry for each of the table's columns: nil if it was not wanted.
	column.Batch
	// Places says where each row came from.
	Places []Place
	// Bad lists the lines that gave no row, in order.
	Bad []BadLine
	// Newlines counts the line ends in the data.
	Newlines int
}

// Place locates a line in the data that was decoded.
type Place struct {
	// Line counts the newlines before it.
	Line int32
	// Offset is that of its first byte.
	Offset int32
}

// BadLine is a line that could not be read.
type BadLine struct {
	Place
	// Column is the column whose value is at fault; empty if the line is malformed.
	Column string
	// Reason names the value or the place in the line, the cause and, if there
	// is a remedy particular to it, the remedy.
	Reason string
	// Fatal marks a line which shows that the whole input is in another format,
	// so that rejecting lines one by one would be no way forward.
	Fatal bool
}

// A Keyer spells the key of each row. One thread uses it.
type Keyer interface {
	// Keys has nil for a NULL. The result is valid until the next call.
	Keys(b *column.Batch) [][]byte
}

// An Encoder turns rows into lines. One thread uses it.
type Encoder interface {
	// Encode appends one line to dst for each row. It ignores columns past those
	// that it was made for.
	Encode(dst []byte, b *column.Batch) []byte
}

// A PickyEncoder may leave rows out.
type PickyEncoder interface {
	// Unfit returns those that the last Encode did.
	Unfit() []Unfit
}

// Unfit is a row that cannot be encoded.
type Unfit = struct {
	Row    int
	Reason string
}
