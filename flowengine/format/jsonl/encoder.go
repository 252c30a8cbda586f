package jsonl

import (
	"github.com/weirstream/weir/flowengine/column"
)

// Encoder is a format.Encoder for JSON lines.
type Encoder struct {
	members []member
}

// member writes one column.
type member struct {
	// prefix[:length] is the key with the punctuation around it. The rest is
	// padding for column.AppendShort.
	prefix []byte
	length int
	vector *column.Vector
	texts  escaper
	times  column.TimeWriter
}

// NewEncoder returns an encoder that writes the fields in order, under their names.
func NewEncoder(fields []column.Field) *Encoder {
	e := &Encoder{members: make([]member, len(fields))}
	var names escaper
	for i, field := range fields {
		var prefix []byte
		if i > 0 {
			prefix = append(prefix, ',')
		}
		names.reset([]byte(field.Name))
		prefix = append(names.append(append(prefix, '"'), 0, len(field.Name)), `":`...)
		e.members[i] = member{prefix: append(prefix, make([]byte, column.ShortBytes)...), length: len(prefix)}
	}
	return e
}

// Encode implements format.Encoder. It may write to the spare capacity of its result.
func (e *Encoder) Encode(dst []byte, b *column.Batch) []byte {
	if b.Len == 0 {
		return dst
	}
	members := e.members
	for i := range members {
		m := &members[i]
		if m.vector = b.Cols[i]; m.vector.Type.Kind == column.Text {
			m.texts.reset(m.vector.Bytes)
		}
	}
	for row := range b.Len {
		dst = append(dst, '{')
		for i := range members {
			m := &members[i]
			dst = column.AppendShort(dst, m.prefix, m.length)
			switch v := m.vector; {
			case v.Nulls.Has(row):
				dst = append(dst, "null"...)
			case v.Type.Kind == column.Text:
				dst = append(m.texts.append(append(dst, '"'), v.Offsets[row], v.Offsets[row+1]), '"')
			case column.Int8 <= v.Type.Kind && v.Type.Kind <= column.Uint32:
				dst = column.AppendInt(dst, v.Ints[row])
			case v.Type.Kind == column.Timestamp:
				dst = append(m.times.AppendTimestamp(append(dst, '"'), v.Ints[row]), '"')
			case v.Type.Kind == column.Window:
				dst = m.times.AppendWindow(dst, v.Wides[row])
			default:
				dst = v.AppendJSON(dst, row)
			}
		}
		dst = append(dst, "}\n"...)
	}
	return dst
}
