// Package rawjson finds the parts of JSON text that is known to be well-formed and compact, as
// the values of SQL's JSON type are. Checking text is left to encoding/json/jsontext.
package rawjson

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"unicode/utf8"
)

// AllowInvalidUTF8 lets half a surrogate pair through, as the reader of JSON lines does.
var lenient = []json.Options{json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))}

var errCutOff = errors.New("it is not JSON: it ends too soon")

// AppendChecked appends any UTF-8 text in compact form, if it is JSON. The error is a short cause.
func AppendChecked(dst, text []byte) ([]byte, error) {
	compact, err := jsontext.AppendFormat(dst, text, lenient...)
	if err == nil {
		return compact, nil
	}
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok && int(e.ByteOffset) < len(text) {
		return dst, fmt.Errorf("it is not JSON at character %d", utf8.RuneCount(text[:e.ByteOffset])+1)
	}
	return dst, errCutOff
}

// AppendCompact appends well-formed JSON less its white space.
func AppendCompact(dst, text []byte) []byte {
	if bytes.IndexByte(text, ' ') < 0 && bytes.IndexByte(text, '\t') < 0 && bytes.IndexByte(text, '\r') < 0 && bytes.IndexByte(text, '\n') < 0 {
		return append(dst, text...)
	}
	start := 0
	for i := 0; i < len(text); i++ {
		if text[i] == '"' {
			i = closingQuote(text, i)
		} else if text[i] <= ' ' {
			dst, start = append(dst, text[start:i]...), i+1
		}
	}
	return append(dst, text[start:]...)
}

func closingQuote(text []byte, i int) int {
	for i++; text[i] != '"'; i++ {
		if text[i] == '\\' {
			i++
		}
	}
	return i
}

// end returns the position after the value at i, which is inside an object or an array.
func end(text []byte, i int) int {
	for depth := 0; ; i++ {
		switch text[i] {
		case '"':
			i = closingQuote(text, i)
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth < 0 {
				return i
			}
		case ',':
			if depth == 0 {
				return i
			}
		}
	}
}

// A Value is well-formed, compact JSON.
type Value []byte

// IsNull reports whether v is JSON's null.
func (v Value) IsNull() bool { return v[0] == 'n' }

// Elements yields those of an array, and nothing for any other value.
func (v Value) Elements(yield func(Value) bool) {
	for i := 1; v[0] == '[' && i < len(v)-1; {
		next := end(v, i)
		if !yield(v[i:next]) {
			return
		}
		i = next + 1
	}
}

// Members yields the keys, which are strings, and the values of an object, and nothing for any other value.
func (v Value) Members(yield func(key, value Value) bool) {
	for i := 1; v[0] == '{' && i < len(v)-1; {
		colon := closingQuote(v, i) + 1
		next := end(v, colon+1)
		if !yield(v[i:colon], v[colon+1:next]) {
			return
		}
		i = next + 1
	}
}

// Text returns what a string stands for, or else v itself. It may use the memory of scratch.
func (v Value) Text(scratch *[]byte) []byte {
	if v[0] != '"' {
		return v
	} else if bytes.IndexByte(v, '\\') < 0 {
		return v[1 : len(v)-1]
	}
	*scratch, _ = jsontext.AppendUnquote((*scratch)[:0], []byte(v)) // Half a surrogate pair becomes U+FFFD.
	return *scratch
}

// AppendString appends UTF-8 text as a JSON string.
func AppendString[T string | []byte](dst []byte, text T) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // Only other encodings fail.
	return dst
}
