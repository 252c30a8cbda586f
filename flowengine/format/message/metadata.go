// Package message owns what a message has beside its value: the metadata columns that a
// table can take from its envelope, and the key that a sink gives it.
package message

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/format"
)

// Metadata is a part of an envelope.
type Metadata struct {
	// Kinds are those that its column may have.
	Kinds    []column.Kind
	Nullable bool
	add      func(*column.Vector, connector.Envelope)
}

const headerPrefix = "headers."

var (
	text  = []column.Kind{column.Text}
	parts = map[string]Metadata{
		"topic":     {text, false, func(v *column.Vector, e connector.Envelope) { v.AppendText([]byte(e.Topic)) }},
		"partition": {[]column.Kind{column.Int32, column.Int64}, false, func(v *column.Vector, e connector.Envelope) { v.Ints = append(v.Ints, int64(e.Partition)) }},
		"offset":    {[]column.Kind{column.Int64}, false, func(v *column.Vector, e connector.Envelope) { v.Ints = append(v.Ints, e.Offset) }},
		"timestamp": {[]column.Kind{column.Timestamp}, false, addTimestamp},
		"key":       {text, true, func(v *column.Vector, e connector.Envelope) { addBytes(v, e.Key) }},
		"headers":   {text, false, addHeaders},
	}
)

// Names returns those that Find knows.
func Names() []string { return append(slices.Sorted(maps.Keys(parts)), headerPrefix+"NAME") }

// Find returns the metadata with a name.
func Find(name string) (m Metadata, found bool) {
	header, ok := strings.CutPrefix(name, headerPrefix)
	if !ok {
		m, found = parts[strings.ToLower(name)]
		return m, found
	}
	return Metadata{text, true, func(v *column.Vector, e connector.Envelope) {
		var value []byte
		for _, h := range e.Headers {
			if h.Name == header {
				value = h.Value
			}
		}
		addBytes(v, value)
	}}, true
}

func addTimestamp(v *column.Vector, e connector.Envelope) {
	if e.Millis < 0 || e.Millis > column.MaxTimestamp/column.Millisecond {
		v.AppendNull()
		return
	}
	unit := column.Pow10(column.MaxTimestampPrecision - int(v.Type.Precision))
	v.Ints = append(v.Ints, column.Floor(e.Millis*column.Millisecond, int64(unit.Lo)))
}

func addBytes(v *column.Vector, data []byte) {
	if data == nil {
		v.AppendNull()
	} else {
		v.AppendText(spell(data))
	}
}

// spell returns text as it is, and any other bytes in hex as PostgreSQL writes them.
func spell(data []byte) []byte {
	if utf8.Valid(data) {
		return data
	}
	return fmt.Appendf(nil, `\x%x`, data)
}

func addHeaders(v *column.Vector, e connector.Envelope) {
	headers := make(map[string]*string, len(e.Headers))
	for _, h := range e.Headers {
		if headers[h.Name] = nil; h.Value != nil {
			headers[h.Name] = new(string(spell(h.Value)))
		}
	}
	var object strings.Builder
	encoder := json.NewEncoder(&object)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(headers) // Strings always encode.
	v.AppendText([]byte(strings.TrimSuffix(object.String(), "\n")))
}

// Decoder is a format.MessageDecoder.
type Decoder struct {
	format.Decoder
	// parts and columns are by the index of a field.
	parts   map[int]Metadata
	columns map[int]*column.Vector
	out     format.Decoded
}

// NewDecoder returns one that adds some of a table's fields, by their indexes, to those that values gives.
func NewDecoder(values format.Decoder, fields []column.Field, parts map[int]Metadata) *Decoder {
	d := &Decoder{Decoder: values, parts: parts, columns: map[int]*column.Vector{}}
	for i := range parts {
		d.columns[i] = column.NewVector(fields[i].Type)
	}
	return d
}

// DecodeMessages implements format.MessageDecoder.
func (d *Decoder) DecodeMessages(data []byte, messages connector.Messages) *format.Decoded {
	d.out = *d.Decode(data)
	d.out.Cols = slices.Clone(d.out.Cols)
	for i, v := range d.columns {
		v.Reset()
		add := d.parts[i].add
		for _, at := range d.out.Places {
			add(v, messages.Envelope(int(at.Line)))
		}
		d.out.Cols[i] = v
	}
	return &d.out
}
