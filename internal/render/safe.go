package render

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
)

// acts reports whether a terminal would obey a character, or reorder the line for it.
func acts(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)
}

// SafeLine returns text with a space for each control character.
func SafeLine(text string) string { return blank(text, acts) }

// SafeText is SafeLine for a text that may have several lines, and tabs.
func SafeText(text string) string {
	return blank(text, func(r rune) bool { return r != '\n' && r != '\t' && acts(r) })
}

func blank(text string, unsafe func(rune) bool) string {
	return strings.Map(func(r rune) rune {
		if unsafe(r) {
			return ' '
		}
		return r
	}, text)
}

// SafeJSON returns JSON lines that mean the same, and have no control character but
// their newlines. JSON itself lets some stand unescaped.
func SafeJSON(lines []byte) []byte {
	unsafe := func(r rune) bool { return r != '\n' && acts(r) }
	if !bytes.ContainsFunc(lines, unsafe) {
		return lines
	}
	var out []byte
	for _, r := range string(lines) {
		switch {
		case r == '\t' || r == '\r':
			out = append(out, ' ') // Unescaped, these can only be between values.
		case unsafe(r):
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = append(out, string(r)...)
		}
	}
	return out
}
