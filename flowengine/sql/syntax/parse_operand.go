package syntax

import (
	"fmt"
	"strconv"
	"strings"
)

// operand parses a value that has no operator outside parentheses.
func (p *parser) operand() Expr {
	from := p.tok.From
	e := p.primary()
	for {
		switch {
		case p.at("["):
			e = p.subscript(from, e)
		case p.accept("."):
			name := p.word("a field name")
			e = &Field{Span: p.since(from), Of: e, Name: name}
		default:
			return e
		}
	}
}

func (p *parser) primary() Expr {
	if p.atBareQuery() && p.peek(-1).key == "(" {
		p.refuse(p.tok, refusedSubquery)
	}
	p.refuseAny(refusedOperands)
	switch {
	case p.atNumber():
		return p.number()
	case p.tok.kind == stringToken:
		return p.text()
	case p.tok.kind == paramToken:
		return p.param()
	case p.at("NULL"):
		return &Literal{Span: p.next().Span, Kind: NullLiteral}
	case p.atAny("TRUE", "FALSE"):
		t := p.next()
		return &Literal{Span: t.Span, Kind: BoolLiteral, Text: strings.ToLower(t.key)}
	case p.at("("):
		return p.group()
	case p.at("CASE"):
		return p.caseExpr()
	case p.at("CAST", "("), p.at("TRY_CAST", "("):
		return p.cast()
	case p.at("["), p.at("ARRAY", "["):
		return p.arrayValue()
	case p.at("{"), p.at("STRUCT", "("), p.at("STRUCT_PACK", "("):
		return p.structValue()
	case p.at("JSON_OBJECT", "("):
		return p.jsonObject()
	case p.at("JSON_VALUE", "("):
		return p.jsonValue()
	case p.atHexLiteral():
		return p.hexLiteral()
	case p.atInterval():
		return p.interval()
	case p.atTypedLiteral():
		return p.typedLiteral()
	case p.atAny("CURRENT_TIMESTAMP", "CURRENT_DATE"), p.tok.isName() && p.peek(1).key == "(":
		return p.function()
	case p.tok.isName():
		return p.ref()
	case reserved[p.tok.key] && !p.peek(1).isName():
		p.unexpected("an expression", quoteHint(p.tok))
	default:
		p.unexpected("an expression", "")
	}
	return nil
}

func (p *parser) param() *Param {
	t := p.next()
	n, err := strconv.Atoi(t.text[1:])
	if err != nil || n < 1 || n > MaxParams {
		p.failf(t, fmt.Sprintf("they go from $1 to $%d", MaxParams), "there is no parameter %s", quote(t.text))
	}
	return &Param{Span: t.Span, Number: n}
}

func (p *parser) atNumber() bool {
	return p.tok.kind == numberToken || p.at("-") && p.peek(1).kind == numberToken
}

func (p *parser) number() *Literal {
	from, sign := p.tok.From, ""
	if p.accept("-") {
		sign = "-"
	}
	digits := p.next().text
	return &Literal{Span: p.since(from), Kind: NumberLiteral, Text: sign + digits}
}

// text parses a string. As in PostgreSQL, strings with a line break between them
// are one. The lexer does not join them, since in a list of options that would
// hide a missing comma.
func (p *parser) text() *Literal {
	from := p.tok.From
	parts := []string{p.next().text}
	for p.tok.kind == stringToken && strings.ContainsAny(p.script.Text[p.peek(-1).To:p.tok.From], lineBreaks) {
		parts = append(parts, p.next().text)
	}
	return &Literal{Span: p.since(from), Kind: StringLiteral, Text: strings.Join(parts, "")}
}

func (p *parser) ref() *Ref {
	parts := []Name{p.next().name()}
	for p.accept(".") {
		parts = append(parts, p.word("a column name"))
	}
	return &Ref{Span: p.since(parts[0].From), Parts: parts}
}

func (p *parser) group() Expr {
	var e Expr
	p.parenthesized(func() {
		e = p.expr()
		if p.at(",") {
			p.refuse(p.tok, refusedRow)
		}
	})
	return e
}

func (p *parser) caseExpr() Expr {
	name := Name{p.next().Span, "case"}
	var args []Expr
	p.nested(name.Span, func() {
		if !p.at("WHEN") {
			if misspelt(p.tok, []string{"WHEN"}) != "" && p.peek(1).isName() && infix[p.peek(1).key] == precNone {
				p.failMisspelt(p.tok, "WHEN")
			}
			name.Text = "case of"
			args = append(args, p.expr())
		}
		p.expect("WHEN")
		for more := true; more; more = p.accept("WHEN") {
			args = append(args, p.expr())
			p.expect("THEN")
			args = append(args, p.expr())
		}
		if p.accept("ELSE") {
			args = append(args, p.expr())
		}
	})
	p.expectOr("END", "close the CASE with END")
	return p.call(name.From, name, args...)
}

func (p *parser) cast() Expr {
	word := p.next()
	c := &Cast{Try: word.key == "TRY_CAST"}
	p.parenthesized(func() {
		c.Of = p.expr()
		p.expectOr("AS", "write "+word.key+"(value AS type)")
		c.To = p.dataType()
	})
	c.Span = p.since(word.From)
	return c
}

// atTypedLiteral reports whether a type and then a string come next.
func (p *parser) atTypedLiteral() bool {
	if !isType(p.tok) {
		return false
	}
	n := 1
	if typeSuffixes[p.peek(n).key] {
		n++
	}
	if p.peek(n).key == "(" && p.peek(n+1).kind == numberToken {
		n += 3 // ( p )
		if p.peek(n-1).key == "," {
			n += 2 // , s
		}
	}
	if word := p.peek(n).key; (word == "WITH" || word == "WITHOUT") && p.peek(n+1).key == "TIME" {
		n += 3 // WITH TIME ZONE
	}
	return p.peek(n).kind == stringToken
}

func (p *parser) typedLiteral() Expr {
	from := p.tok.From
	to := p.dataType()
	if p.tok.kind != stringToken {
		p.unexpected("a string", "")
	}
	text := p.text()
	return &Cast{Span: p.since(from), Of: text, To: to}
}
