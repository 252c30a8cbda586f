package column

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/weirstream/weir/internal/rawjson"
)

// An array of scalars is spelled as in PostgreSQL, {1,2}, and is also read as JSON. Structs and
// arrays of arrays, which may be ragged, are spelled as JSON.

var errNotArray = errors.New(`it is not like {1,2} or [1,2]`)

// workspace is the memory in which the scalars of a nested value are converted, one at a time.
type workspace struct {
	scalar        Vector
	text, compact []byte
	times         TimeWriter
	reader        TimeReader
	// members has, for each field of each struct that is being read, its value under an exact key and under another.
	members [][2]rawjson.Value
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func (w *workspace) emptyScalar(t Type) *Vector {
	w.scalar.Type = t
	w.scalar.Reset()
	return &w.scalar
}

// IsFlatArray reports whether t is an array of scalars, which PostgreSQL has a type for.
func (t Type) IsFlatArray() bool {
	element, ok := t.Element()
	return ok && !element.IsNested()
}

func (v *Vector) formatNested(dst []byte, row int) []byte {
	if !v.Type.IsFlatArray() {
		return v.AppendJSON(dst, row)
	}
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	element, _ := v.Type.Element()
	dst = append(dst, '{')
	for packed := v.Text(row); len(packed) > 0; {
		scalar := w.emptyScalar(element)
		switch packed = scalar.Unpack(packed); {
		case scalar.Nulls.Has(0):
			dst = append(dst, "NULL"...)
		case element.Kind == Bool:
			dst = append(dst, "ft"[scalar.Ints[0]&1])
		default:
			w.text = scalar.Format(w.text[:0], 0)
			dst = appendArrayItem(dst, w.text)
		}
		if len(packed) > 0 {
			dst = append(dst, ',')
		}
	}
	return append(dst, '}')
}

const arraySpace = " \t\n\r\v\f"

func appendArrayItem(dst, text []byte) []byte {
	if len(text) > 0 && !isWord(text, "null") && !bytes.ContainsAny(text, `{},"\`+arraySpace) {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	for _, b := range text {
		if b == '"' || b == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, b)
	}
	return append(dst, '"')
}

func (v *Vector) appendParsedNested(text []byte) (err error) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	if v.Type.Kind == Array && bytes.HasPrefix(text, []byte("{")) {
		c := cursor{text: text}
		packed, err := w.packBraced(v.Bytes, &c, v.Type)
		if err == nil && !c.done() {
			err = errNotArray
		}
		return v.endIfParsed(packed, err)
	} else if v.Type.Kind == Array && !bytes.HasPrefix(text, []byte("[")) {
		return errNotArray
	}
	if w.compact, err = rawjson.AppendChecked(w.compact[:0], text); err != nil {
		return err
	}
	return v.endIfParsed(w.packParts(v.Bytes, w.compact, v.Type))
}

func (c *cursor) skipArraySpace() {
	c.span(func(b byte) bool { return slices.Contains([]byte(arraySpace), b) })
}

// packBraced packs the elements of an array in PostgreSQL's form.
func (w *workspace) packBraced(dst []byte, c *cursor, t Type) (_ []byte, err error) {
	element, _ := t.Element()
	c.take('{')
	if c.skipArraySpace(); c.take('}') {
		return dst, nil
	}
	for index := 1; ; index++ {
		if c.skipArraySpace(); c.peek() == '{' && element.Kind == Array {
			dst, err = w.packBraced(append(dst, packedStart), c, element)
			dst = append(dst, packedEnd)
		} else {
			dst, err = w.packItem(dst, c, element)
		}
		switch c.skipArraySpace(); {
		case errors.Is(err, errNotArray):
			return dst, errNotArray
		case err != nil:
			return dst, InElement(index, err)
		case c.take('}'):
			return dst, nil
		case !c.take(','):
			return dst, errNotArray
		}
	}
}

func (w *workspace) packItem(dst []byte, c *cursor, t Type) ([]byte, error) {
	quoted, escaped, kept := c.take('"'), false, 0
	for w.text = w.text[:0]; !quoted || !c.take('"'); c.pos++ {
		b := c.peek()
		if !quoted && (b == ',' || b == '}') {
			break
		}
		literal := c.take('\\')
		if c.done() || !quoted && (b == '{' || b == '"') {
			return dst, errNotArray
		}
		w.text, escaped = append(w.text, c.peek()), escaped || literal
		if quoted || literal || !slices.Contains([]byte(arraySpace), b) {
			kept = len(w.text)
		}
	}
	switch text := w.text[:kept]; {
	case !quoted && kept == 0:
		return dst, errNotArray
	case !quoted && !escaped && isWord(text, "null"):
		return append(dst, PackedNull), nil
	default:
		scalar := w.emptyScalar(t)
		if err := scalar.AppendParsed(text); err != nil {
			return dst, err
		}
		return scalar.Pack(dst, 0), nil
	}
}

// PathError is the cause for which a part of an array or a struct could not be read.
type PathError struct {
	// Path is like .user.tags[2], and counts from 1.
	Path  string
	Cause error
}

func (e *PathError) Error() string { return fmt.Sprintf("at %s, %v", e.Path, e.Cause) }
func (e *PathError) Unwrap() error { return e.Cause }

// InElement places an error in an element of an array.
func InElement(index int, err error) error { return within(fmt.Sprintf("[%d]", index), err) }

// InField places an error in a field of a struct.
func InField(name string, err error) error { return within("."+name, err) }

func within(step string, err error) error {
	if inner, ok := errors.AsType[*PathError](err); ok {
		return &PathError{step + inner.Path, inner.Cause}
	}
	return &PathError{step, err}
}
