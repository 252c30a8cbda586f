package syntax

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const curlyQuotes = "‘’‚‛“”„‟"

// quoted reads text between quotes, in which a doubled quote stands for one.
func (l *lexer) quoted(what string) string {
	quote := l.rest()[:1]
	l.pos++
	from := l.pos
	for {
		n := strings.Index(l.rest(), quote)
		if n < 0 {
			l.failUnclosed(Span{from - 1, from}, what, quote)
			return ""
		}
		l.pos += n + 1
		if !l.accept(quote) {
			return strings.ReplaceAll(l.script.Text[from:l.pos-1], quote+quote, quote)
		}
	}
}

// dollarTag returns the $$ or $tag$ that begins s, if one does.
func dollarTag(s string) string {
	rest := strings.TrimLeftFunc(s[1:], func(r rune) bool { return r != '$' && isWordPart(r) })
	if !strings.HasPrefix(rest, "$") || startsWithDigit(s[1:]) {
		return ""
	}
	return s[:len(s)-len(rest)+1]
}

func (l *lexer) dollarString() string {
	from, tag := l.pos, dollarTag(l.rest())
	l.pos += len(tag)
	text, _, closed := strings.Cut(l.rest(), tag)
	if !closed {
		l.failUnclosed(Span{from, l.pos}, "string", tag)
		return ""
	}
	l.pos += len(text) + len(tag)
	return text
}

// escapedString reads the rest of an E'…' that began at from.
func (l *lexer) escapedString(from int) string {
	opener := Span{from, l.pos}
	var text []byte
	for l.rest() != "" {
		switch {
		case l.accept("''"):
			text = append(text, '\'')
		case l.accept("'"):
			return string(text)
		case len(l.rest()) > 1 && l.accept(`\`):
			text = l.appendEscape(text)
		default:
			text = append(text, l.rest()[0])
			l.pos++
		}
	}
	l.failUnclosed(opener, "string", "'")
	return ""
}

// appendEscape reads what follows a backslash.
func (l *lexer) appendEscape(text []byte) []byte {
	from := l.pos - 1
	if b, n := l.digits(8, 3); n > 0 {
		return append(text, byte(b))
	}
	c := l.rest()[0]
	l.pos++
	switch c {
	case 'x':
		if b, n := l.digits(16, 2); n > 0 {
			c = byte(b)
		}
	case 'u', 'U':
		r := l.codePoint(c)
		if utf16.IsSurrogate(r) && l.accept(`\u`) {
			if pair := utf16.DecodeRune(r, l.codePoint('u')); pair != utf8.RuneError {
				r = pair
			}
		}
		if !utf8.ValidRune(r) {
			l.fail(Span{from, l.pos}, `write \uXXXX or \UXXXXXXXX, or \\ for a backslash`, "this escape is not a Unicode character")
		}
		return utf8.AppendRune(text, r)
	default:
		if i := strings.IndexByte("bfnrtv", c); i >= 0 {
			c = "\b\f\n\r\t\v"[i]
		}
	}
	return append(text, c)
}

// codePoint reads the digits of a \u or \U escape. Too few give an invalid rune.
func (l *lexer) codePoint(letter byte) rune {
	want := 4
	if letter == 'U' {
		want = 8
	}
	value, n := l.digits(16, want)
	if n < want || value > utf8.MaxRune {
		return -1
	}
	return rune(value)
}

// digits reads at most limit digits, and returns their value and their count.
func (l *lexer) digits(base, limit int) (value uint64, n int) {
	for n = min(limit, len(l.rest())); n > 0; n-- {
		if value, err := strconv.ParseUint(l.rest()[:n], base, 64); err == nil {
			l.pos += n
			return value, n
		}
	}
	return 0, 0
}

func (l *lexer) failUnclosed(opener Span, what, closer string) {
	hint := "close it with " + closer
	if strings.ContainsAny(firstLine(l.script.Text[opener.To:]), curlyQuotes) {
		hint += ", not with a curly quote"
	}
	l.fail(opener, hint, "this "+what+" is never closed")
}
