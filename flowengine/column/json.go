package column

import (
	"bytes"
	"encoding/base64"
	"errors"
	"math"

	"github.com/weirstream/weir/internal/rawjson"
)

// The causes for JSON of the wrong shape.
var (
	ErrNotJSONArray  = errors.New("it is not an array")
	ErrNotJSONObject = errors.New("it is not an object")
)

// AppendJSON appends a row as JSON.
func (v *Vector) AppendJSON(dst []byte, row int) []byte {
	switch t := v.Type; {
	case v.Nulls.Has(row), t.Kind == Null:
		return append(dst, "null"...)
	case t.Kind == Text:
		return rawjson.AppendString(dst, v.Text(row))
	case t.Kind == Bytes:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), v.Text(row)), '"')
	case t.Kind == Timestamp:
		return append(AppendTimestamp(append(dst, '"'), v.Ints[row]), '"')
	case t.IsNested():
		w := workspaces.Get().(*workspace)
		dst, _ = w.appendParts(dst, v.Text(row), t)
		workspaces.Put(w)
		return dst
	case t.Kind == Date, t.Kind == Time, t.Kind == Interval, t.IsFloat() && (math.IsNaN(v.Floats[row]) || math.IsInf(v.Floats[row], 0)):
		return append(v.Format(append(dst, '"'), row), '"')
	default:
		return v.Format(dst, row)
	}
}

// appendParts appends as JSON the array or struct whose parts packed begins with.
func (w *workspace) appendParts(dst, packed []byte, t Type) (_, rest []byte) {
	fields := t.shape.fields
	if t.Kind == Struct {
		separator := byte('{')
		for i := range fields {
			dst = append(append(dst, separator), t.shape.keys[i]...)
			dst, packed = w.appendPacked(dst, packed, fields[i].Type)
			separator = ','
		}
		return append(dst, '}'), packed
	}
	dst = append(dst, '[')
	for start := len(dst); len(packed) > 0 && packed[0] != packedEnd; {
		if len(dst) > start {
			dst = append(dst, ',')
		}
		dst, packed = w.appendPacked(dst, packed, fields[0].Type)
	}
	return append(dst, ']'), packed[min(len(packed), 1):]
}

func (w *workspace) appendPacked(dst, packed []byte, t Type) (_, rest []byte) {
	switch {
	case packed[0] == PackedNull:
		return append(dst, "null"...), packed[1:]
	case t.IsNested():
		return w.appendParts(dst, packed[1:], t)
	case t.Kind == Text:
		w.text, rest = UnpackText(w.text[:0], packed)
		return rawjson.AppendString(dst, w.text), rest
	case t.Kind == Timestamp:
		micros, rest := unpackInt(packed)
		return append(w.times.AppendTimestamp(append(dst, '"'), micros), '"'), rest
	case t.IsInteger() && t.Kind != Uint64:
		n, rest := unpackInt(packed)
		return AppendInt(dst, n), rest
	}
	scalar := w.emptyScalar(t)
	rest = scalar.Unpack(packed)
	return scalar.AppendJSON(dst, 0), rest
}

// AppendFromJSON adds the row that a value stands for, by the rules for reading JSON lines. On
// error the vector is unchanged, and the error is a short cause.
func (v *Vector) AppendFromJSON(value rawjson.Value) error {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	if v.Type.IsNested() && !value.IsNull() {
		return v.endIfParsed(w.packParts(v.Bytes, value, v.Type))
	}
	return w.readScalar(v, value)
}

func (w *workspace) readScalar(v *Vector, value rawjson.Value) error {
	switch {
	case value.IsNull():
		v.AppendNull()
		return nil
	case v.Type.Kind == JSON:
		v.AppendText(value)
		return nil
	case v.Type.Kind == Bytes:
		return v.AppendJSONBytes(value.Text(&w.text))
	case v.Type.Kind == Timestamp:
		w.reader.Type = v.Type
		micros, err := w.reader.Read(value.Text(&w.text))
		return appendParsed(&v.Ints, micros, err)
	default:
		return v.AppendParsed(value.Text(&w.text))
	}
}

func (w *workspace) packJSON(dst []byte, value rawjson.Value, t Type) ([]byte, error) {
	switch {
	case value == nil || value.IsNull():
		return append(dst, PackedNull), nil
	case t.Kind == Struct:
		return w.packParts(append(dst, packedStart), value, t)
	case t.Kind == Array:
		dst, err := w.packParts(append(dst, packedStart), value, t)
		return append(dst, packedEnd), err
	}
	scalar := w.emptyScalar(t)
	if err := w.readScalar(scalar, value); err != nil {
		return dst, err
	}
	return scalar.Pack(dst, 0), nil
}

// packParts packs the elements of an array or the members of an object.
func (w *workspace) packParts(dst []byte, value rawjson.Value, t Type) (_ []byte, err error) {
	if t.Kind == Struct {
		return w.packMembers(dst, value, t)
	} else if value[0] != '[' {
		return dst, ErrNotJSONArray
	}
	index := 0
	for element := range value.Elements {
		index++
		if dst, err = w.packJSON(dst, element, t.shape.fields[0].Type); err != nil {
			return dst, InElement(index, err)
		}
	}
	return dst, nil
}

func (w *workspace) packMembers(dst []byte, object rawjson.Value, t Type) (_ []byte, err error) {
	if object[0] != '{' {
		return dst, ErrNotJSONObject
	}
	fields, base, next := t.shape.fields, len(w.members), 0
	w.members = append(w.members, make([][2]rawjson.Value, len(fields))...)
	defer func() { clear(w.members[base:]); w.members = w.members[:base] }()
	for key, value := range object.Members {
		name := key.Text(&w.text)
		for range fields { // The field after the last that matched is the likeliest.
			i := next
			if next = (next + 1) % len(fields); string(name) == fields[i].Name {
				w.members[base+i][0] = value
				break
			} else if bytes.EqualFold(name, []byte(fields[i].Name)) {
				w.members[base+i][1] = value
				break
			}
		}
	}
	for i, f := range fields {
		value := w.members[base+i][0]
		if value == nil {
			value = w.members[base+i][1]
		}
		if dst, err = w.packJSON(dst, value, f.Type); err != nil {
			return dst, InField(f.Name, err)
		}
	}
	return dst, nil
}
