package syntax

import (
	"slices"

	"github.com/weirstream/weir/internal/sqlstate"
)

// Parse returns a script's statements, or its first fault as an *Error.
func Parse(s *Script) ([]Statement, error) {
	p := parser{script: s}
	p.tokens, p.lexErr = lex(s)
	p.moveTo(0)
	statements := p.statements()
	if p.err != nil {
		return nil, p.err
	}
	return statements, nil
}

// A parser descends recursively. Its first error sticks and moves it to the end of
// the script, where every loop stops; so its methods return no errors, and what
// they build after one is thrown away.
type parser struct {
	script *Script
	tokens []token
	tok    token // tokens[pos], the next to be taken
	pos    int
	depth  int
	err    *Error
	// lexErr becomes err only when the parser gets that far: a missing quote upsets
	// the grammar at once, but the lexer not until the script's last string.
	lexErr *Error

	// tried holds the keys that would have been accepted in place of tok.
	tried []string
	// bareAlias is the latest alias written without AS, which may be a misspelt keyword.
	bareAlias token
}

func (p *parser) moveTo(pos int) {
	p.pos = min(pos, len(p.tokens)-1)
	p.tok = p.tokens[p.pos]
	p.tried = p.tried[:0]
	if p.tok.kind == endToken && p.err == nil {
		p.err = p.lexErr
	}
}

func (p *parser) failf(at Node, hint, format string, args ...any) {
	p.failAs(sqlstate.SyntaxError, at, hint, format, args...)
}

func (p *parser) failAs(code sqlstate.Code, at Node, hint, format string, args ...any) {
	if p.err == nil {
		p.err = p.script.Errorf(at, hint, format, args...).Coded(code)
	}
	p.moveTo(len(p.tokens))
}

// peek returns the token n after tok. A negative n looks back.
func (p *parser) peek(n int) token {
	return p.tokens[min(max(p.pos+n, 0), len(p.tokens)-1)]
}

func (p *parser) next() token {
	t := p.tok
	p.moveTo(p.pos + 1)
	return t
}

// since returns the span from an offset through the last token taken.
func (p *parser) since(from int) Span { return Span{from, p.peek(-1).To} }

// pair returns the span of the next two tokens.
func (p *parser) pair() Span { return Span{p.tok.From, p.peek(1).To} }

// at reports whether the next tokens are keys, in order.
func (p *parser) at(keys ...string) bool {
	for i, key := range keys {
		if p.peek(i).key != key {
			return false
		}
	}
	return true
}

// atAny reports whether the next token is one of keys.
func (p *parser) atAny(keys ...string) bool { return slices.Contains(keys, p.tok.key) }

// accept takes the next tokens if they are keys, in order.
func (p *parser) accept(keys ...string) bool {
	if !p.at(keys...) {
		p.tried = append(p.tried, keys[0])
		return false
	}
	p.moveTo(p.pos + len(keys))
	return true
}

// expect takes keys in order, and fails at the first that is missing.
func (p *parser) expect(keys ...string) {
	for _, key := range keys {
		p.expectOr(key, "")
	}
}

func (p *parser) expectOr(key, hint string) {
	if p.accept(key) {
		return
	}
	if !isWordStart(rune(key[0])) {
		key = `"` + key + `"`
	}
	p.unexpected(key, hint)
}

func (p *parser) parenthesized(parse func()) {
	opener := p.tok.Span
	p.expect("(")
	p.nested(opener, parse)
	if p.atStatementEnd() {
		p.failf(opener, "add the ) that matches it", "this parenthesis is never closed")
	}
	p.expect(")")
}

// list parses (item, …), which may end in a comma.
func (p *parser) list(item func()) {
	p.parenthesized(func() {
		item()
		for p.accept(",") && !p.at(")") {
			item()
		}
		if !p.at(")") && !p.atStatementEnd() {
			p.unexpected(`"," or ")"`, "")
		}
	})
}

func (p *parser) atStatementEnd() bool { return p.tok.kind == endToken || p.at(";") }

// name takes a name that is not a reserved word.
func (p *parser) name(what string) Name {
	if reserved[p.tok.key] {
		p.unexpected(what, quoteHint(p.tok))
	}
	return p.word(what)
}

// word takes a name where a reserved word could mean nothing else.
func (p *parser) word(what string) Name {
	switch {
	case p.tok.kind == stringToken:
		p.unexpected(what, `a name goes in "double quotes"; single ones make a string`)
	case !p.tok.isWord():
		p.unexpected(what, "")
	}
	return p.next().name()
}
