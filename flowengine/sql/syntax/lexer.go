package syntax

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/weirstream/weir/internal/sqlstate"
)

// A lexer cuts a script into tokens, by PostgreSQL's rules.
type lexer struct {
	script *Script
	pos    int
	err    *Error
}

// lex returns a script's tokens up to its first fault, and then an endToken.
func lex(s *Script) ([]token, *Error) {
	l := lexer{script: s}
	var tokens []token
	end := 0
	for l.skipSpace(); l.err == nil && l.rest() != ""; l.skipSpace() {
		if t := l.token(); l.err == nil {
			tokens, end = append(tokens, t), t.To
		}
	}
	// The end stands right after the last token, where a missing one would go.
	return append(tokens, token{Span: Span{end, end}}), l.err
}

func (l *lexer) rest() string { return l.script.Text[l.pos:] }

// peek returns the next character, or utf8.RuneError at the end.
func (l *lexer) peek() rune {
	r, _ := utf8.DecodeRuneInString(l.rest())
	return r
}

func (l *lexer) accept(prefix string) bool {
	found := strings.HasPrefix(l.rest(), prefix)
	if found {
		l.pos += len(prefix)
	}
	return found
}

func (l *lexer) skipWhile(match func(rune) bool) {
	l.pos = len(l.script.Text) - len(strings.TrimLeftFunc(l.rest(), match))
}

func (l *lexer) fail(at Span, hint, message string) {
	if l.err == nil {
		l.err = l.script.Errorf(at, hint, "%s", message).Coded(sqlstate.SyntaxError)
	}
}

func (l *lexer) skipSpace() {
	for {
		l.skipWhile(isSpace)
		switch {
		case l.accept("--"):
			l.pos += len(firstLine(l.rest()))
		case l.accept("/*"):
			l.skipBlockComment()
		default:
			return
		}
	}
}

func (l *lexer) skipBlockComment() {
	opener := Span{l.pos - len("/*"), l.pos}
	for depth := 1; depth > 0; {
		switch {
		case l.rest() == "":
			l.fail(opener, "close it with */, and likewise each /* inside it", "this comment is never closed")
			return
		case l.accept("/*"):
			depth++
		case l.accept("*/"):
			depth--
		default:
			l.pos++
		}
	}
}

func (l *lexer) token() token {
	var t token
	from := l.pos
	switch r := l.peek(); {
	case l.accept("E'"), l.accept("e'"):
		t.kind, t.text = stringToken, l.escapedString(from)
	case r == '\'':
		t.kind, t.text = stringToken, l.quoted("string")
	case r == '"', r == '`':
		t.kind, t.text = quotedToken, l.quoted("quoted name")
	case r == '$' && startsWithDigit(l.rest()[1:]):
		l.pos++
		t.kind, t.text = paramToken, "$"+l.number()
	case r == '$' && dollarTag(l.rest()) != "":
		t.kind, t.text = stringToken, l.dollarString()
	case startsWithDigit(strings.TrimPrefix(l.rest(), ".")):
		t.kind, t.text = numberToken, l.number()
	case isWordStart(r):
		l.skipWhile(isWordPart)
		t.kind, t.text = wordToken, l.script.Text[from:l.pos]
		t.key = keyOf(t.text)
	default:
		t.kind, t.text = symbolToken, l.symbol()
		t.key = t.text
	}
	t.Span = Span{from, l.pos}

	switch {
	// UTF-16 with no byte-order mark has a zero byte beside each letter.
	case !utf8.ValidString(l.script.Source(t.Span)), strings.HasPrefix(l.rest(), "\x00"), t.key == "\x00":
		l.fail(t.Span, "save the script as UTF-8", "this text is not UTF-8")
	case !utf8.ValidString(t.text):
		l.fail(t.Span, `write a character by its code point, as in \u00e9`, "the escapes in this string do not spell UTF-8")
	case t.kind == quotedToken && t.text == "":
		l.fail(t.Span, "for an empty string, write ''", "a quoted name cannot be empty")
	case strings.ContainsAny(t.key, curlyQuotes):
		l.fail(t.Span, `write ' around a string, or " around a name`, "this is a curly quote, as a word processor makes")
	}
	return t
}

// number returns a number's text less the underscores that group its digits.
func (l *lexer) number() string {
	from := l.pos
	l.skipDigits()
	if l.accept(".") {
		l.skipDigits()
	}
	if mantissaEnd := l.pos; l.accept("e") || l.accept("E") {
		if !l.accept("+") {
			l.accept("-")
		}
		if !l.skipDigits() {
			l.pos = mantissaEnd
		}
	}
	if isWordPart(l.peek()) {
		l.skipWhile(isWordPart)
		l.fail(Span{from, l.pos}, `put ' around it if it is a value, or " if it is a name`, "this is neither a number nor a name")
	}
	return strings.ReplaceAll(l.script.Text[from:l.pos], "_", "")
}

func (l *lexer) skipDigits() bool {
	if !startsWithDigit(l.rest()) {
		return false
	}
	for startsWithDigit(strings.TrimPrefix(l.rest(), "_")) {
		l.pos++
	}
	return true
}

// longSymbols includes operators of other dialects, so that an error can name them
// whole. A symbol comes before any that begins it.
var longSymbols = []string{"->>", "#>>", "!~*", "#>", "~*", "@>", "<@", "<=>", "<=", ">=", "<>", "!=", "||", "::", "->", "==", "&&", "<<", ">>", "=>", "!~", "//"}

// symbol takes any character at all, and leaves the parser to refuse it.
func (l *lexer) symbol() string {
	for _, symbol := range longSymbols {
		if l.accept(symbol) {
			return symbol
		}
	}
	_, size := utf8.DecodeRuneInString(l.rest())
	l.pos += size
	return l.script.Text[l.pos-size : l.pos]
}

// isSpace also accepts the zero-width space of web pages, and the byte-order mark
// left in the middle by joining two files.
func isSpace(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' }

func isWordStart(r rune) bool { return r == '_' || unicode.In(r, unicode.L, unicode.Nl) }

func isWordPart(r rune) bool {
	return isWordStart(r) || r == '$' || unicode.In(r, unicode.N, unicode.M, unicode.Join_Control)
}

func startsWithDigit(s string) bool { return s != "" && '0' <= s[0] && s[0] <= '9' }
