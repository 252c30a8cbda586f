package syntax

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Script is SQL text, with the file name that its errors give.
type Script struct{ Name, Text string }

// NewScript decodes a file saved as UTF-8, with or without a byte-order mark, or
// as UTF-16 with one.
func NewScript(name string, data []byte) (*Script, error) {
	// Bytes that are not UTF-8 pass through, so that the lexer can point at them.
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("decode %s: %w", name, err)
	}
	return &Script{Name: name, Text: string(text)}, nil
}

// Source returns a node's text as it was written.
func (s *Script) Source(n Node) string {
	at := s.clamp(n.At())
	return s.Text[at.From:at.To]
}

// Position returns the line and column at which a node begins. Both count from 1,
// and columns count characters.
func (s *Script) Position(n Node) (line, col int) {
	before := s.Text[:s.clamp(n.At()).From]
	breaks := strings.Count(before, "\n") + strings.Count(before, "\r") - strings.Count(before, "\r\n")
	return breaks + 1, utf8.RuneCountInString(lastLine(before)) + 1
}

func (s *Script) clamp(at Span) Span {
	from := min(max(at.From, 0), len(s.Text))
	return Span{from, min(max(at.To, from), len(s.Text))}
}

const lineBreaks = "\r\n"

func firstLine(text string) string {
	if end := strings.IndexAny(text, lineBreaks); end >= 0 {
		return text[:end]
	}
	return text
}

func lastLine(text string) string { return text[strings.LastIndexAny(text, lineBreaks)+1:] }
