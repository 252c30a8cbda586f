package expr

import (
	"bytes"

	"github.com/weirstream/weir/flowengine/column"
)

func arrayTextFunctions() []function {
	return []function{
		{
			name: "array_to_string", aliases: []string{"array_join"}, usage: "array_to_string(a, separator[, null])",
			summary: "The elements as text with a separator between them. NULLs are left out, unless a text is given for them.",
			forms:   []form{takes(bindArrayToString, anArray, aText, aText).orOneFewer()},
		},
		{
			name: "string_to_array", usage: "string_to_array(s, delimiter[, null])",
			summary: "The fields of s, of which an empty s has none. A NULL delimiter gives its characters, and an empty one all of it. A field that equals null is NULL.",
			forms:   []form{takes(eachText(appendFields).readingNulls().gives(textsType), aText, aText, aText).orOneFewer()},
		},
		{
			name: "string_split", aliases: []string{"split", "str_split"}, usage: "string_split(s, delimiter)",
			summary: "The fields of s, of which an empty s has one. An empty delimiter gives its characters, and a NULL one all of it.",
			forms:   []form{takes(eachText(appendSplit).readingNulls().gives(textsType), aText, aText)},
		},
	}
}

func bindArrayToString(b *binder, args []*Expr) *Expr {
	args[0] = b.cast(b.anyArray(args[0]), textsType)
	return tryText(func(dst []byte, r row) ([]byte, error) {
		r.n.inherit(r.i, 0)
		between, start := r.n.inherit(r.i, 1).text(r.i), len(dst)
		var separator []byte
		for element := range r.elements(0).all {
			switch {
			case !isNullElement(element):
				dst, _ = column.UnpackText(append(dst, separator...), element)
			case r.has(2) && !r.isNull(2):
				dst = append(append(dst, separator...), r.text(2)...)
			default:
				continue
			}
			if separator = between; len(dst)-start > longestText {
				return nil, errLongText
			}
		}
		return dst, nil
	}).readingNulls().swelling().apply(textType, args...)
}

// cutField cuts at a delimiter, or after one character if that is empty.
func cutField(s, delimiter []byte) (field, rest []byte, more bool) {
	if len(delimiter) > 0 {
		return bytes.Cut(s, delimiter)
	}
	end := characterOffset(s, 1)
	return s[:end], s[end:], end < len(s)
}

func appendFields(dst []byte, r row) []byte {
	s := r.n.inherit(r.i, 0).text(r.i)
	var delimiter []byte
	if !r.isNull(1) {
		delimiter = r.text(1)
	}
	for more := len(s) > 0; more; {
		field := s
		if more = len(delimiter) > 0 || r.isNull(1); more {
			field, s, more = cutField(s, delimiter)
		}
		if r.has(2) && !r.isNull(2) && bytes.Equal(field, r.text(2)) {
			dst = append(dst, column.PackedNull)
		} else {
			dst = column.PackText(dst, field)
		}
	}
	return dst
}

func appendSplit(dst []byte, r row) []byte {
	s := r.n.inherit(r.i, 0).text(r.i)
	if r.isNull(1) {
		return column.PackText(dst, s)
	}
	for more := true; more; {
		var field []byte
		field, s, more = cutField(s, r.text(1))
		dst = column.PackText(dst, field)
	}
	return dst
}
