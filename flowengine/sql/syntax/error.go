package syntax

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/weirstream/weir/internal/sqlstate"
)

// Error is a fault at a place in a script.
type Error struct {
	Script *Script
	Span   Span
	// Message says what is wrong.
	Message string
	// Hint says what to write instead. It may be empty.
	Hint string
	// Code may be empty.
	Code sqlstate.Code
}

// Errorf returns an error that points at a node.
func (s *Script) Errorf(at Node, hint, format string, args ...any) *Error {
	return &Error{Script: s, Span: s.clamp(at.At()), Message: fmt.Sprintf(format, args...), Hint: hint}
}

// Coded sets the error's code, and returns the error.
func (e *Error) Coded(code sqlstate.Code) *Error {
	e.Code = code
	return e
}

// SQLState returns the code, or that of its whole class if none was set.
func (e *Error) SQLState() sqlstate.Code { return cmp.Or(e.Code, sqlstate.SyntaxOrAccessViolation) }

// Position returns the fault's place as PostgreSQL gives it: in characters, counting from 1.
func (e *Error) Position() int {
	return utf8.RuneCountInString(e.Script.Text[:e.Script.clamp(e.Span).From]) + 1
}

// Summary returns the message, less any secret that it quotes.
func (e *Error) Summary() string {
	shown := &Script{Text: hideSecrets(e.Script.Text)}
	if written := e.Script.Source(e.Span); written != shown.Source(e.Span) {
		return strings.ReplaceAll(e.Message, quote(written), "a part of a secret")
	}
	return e.Message
}

// A line longer than maxShown characters is cut to a slice around the fault, of
// which at most maxShownBefore come before it.
const (
	maxShown       = 120
	maxShownBefore = 40
)

// Error shows the fault in its place. A span of several lines is shown by its first.
//
//	job.sql:7:10: no column "campaig_id" in ad_impressions
//	    7 |   SELECT campaig_id, COUNT(*)
//	      |          ^^^^^^^^^^ did you mean campaign_id?
func (e *Error) Error() string {
	line, col := e.Script.Position(e.Span)
	shown := &Script{Text: hideSecrets(e.Script.Text)}
	before, fault, after := shown.excerpt(e.Span)
	gutter := fmt.Sprintf("%5d", line)
	source := gutter + " | " + before + fault + after
	carets := strings.Repeat(" ", len(gutter)) + " | " +
		strings.Repeat(" ", cells(before)) + strings.Repeat("^", max(cells(fault), 1)) + " " + e.Hint
	return fmt.Sprintf("%s:%d:%d: %s\n%s\n%s",
		e.Script.Name, line, col, e.Summary(), strings.TrimRight(source, " "), strings.TrimRight(carets, " "))
}

// excerpt returns the line on which the fault begins, split around the fault.
func (s *Script) excerpt(span Span) (before, fault, after string) {
	text, at := s.Text, s.clamp(span)
	rest := firstLine(text[at.From:])
	split := min(at.To-at.From, len(rest))
	head, middle, tail := []rune(lastLine(text[:at.From])), []rune(rest[:split]), []rune(rest[split:])

	if len(head)+len(middle)+len(tail) > maxShown && len(head) > maxShownBefore {
		head = append([]rune{'…'}, head[len(head)-maxShownBefore:]...)
	}
	if room := maxShown - len(head); len(middle)+len(tail) > room {
		middle = middle[:min(len(middle), room)]
		tail = append(tail[:room-len(middle)], '…')
	}
	return printable(head), printable(middle), printable(tail)
}

// printable replaces the characters that would move a terminal's cursor by an
// unknown amount.
func printable(text []rune) string {
	var b strings.Builder
	for _, r := range text {
		switch {
		case r == '\t':
			b.WriteString("    ")
		case unicode.IsControl(r):
			b.WriteRune(unicode.ReplacementChar)
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// cells returns the width of text on a terminal.
func cells(text string) int {
	n := 0
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}
