package hotkey

import (
	"unicode/utf8"

	"github.com/weirstream/weir/flowengine/column"
)

// maxText is the most bytes of a string that a key shows.
const maxText = 64

// appendKey spells a key for people: one value by itself, and otherwise a tuple.
func appendKey(dst []byte, key []*column.Vector, row int) []byte {
	if len(key) == 1 {
		return appendValue(dst, key[0], row, false)
	}
	dst = append(dst, '(')
	for i, v := range key {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = appendValue(dst, v, row, true)
	}
	return append(dst, ')')
}

func appendValue(dst []byte, v *column.Vector, row int, inTuple bool) []byte {
	if v.Nulls.Has(row) {
		return append(dst, "NULL"...)
	} else if v.Type.Kind != column.Text {
		return v.Format(dst, row)
	}
	text, more := v.Text(row), ""
	if len(text) > maxText {
		end := maxText
		for end > 0 && !utf8.RuneStart(text[end]) {
			end--
		}
		text, more = text[:end], "…"
	}
	if !inTuple && len(text) > 0 && string(text) != "NULL" {
		return append(append(dst, text...), more...)
	}
	dst = append(dst, '\'')
	for _, b := range text {
		if dst = append(dst, b); b == '\'' {
			dst = append(dst, b)
		}
	}
	return append(append(dst, more...), '\'')
}
