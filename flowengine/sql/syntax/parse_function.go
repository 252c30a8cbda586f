package syntax

import "strings"

// operatorNames are the unreserved words that a Call uses for an operator. A
// function of that name would pass for the operator, with any number of arguments.
var operatorNames = setOf("NEG BETWEEN LIKE ILIKE")

// function parses a call, and lowers the case of its name.
func (p *parser) function() Expr {
	word := p.next()
	switch {
	case word.kind == quotedToken:
		p.failf(word, "remove the quotes", "a function's name cannot be quoted")
	case operatorNames[word.key]:
		p.failf(word, "write the operator itself, as in -a or a LIKE b", "no function %s", quote(word.text))
	}
	c := &Call{Span: word.Span, Name: Name{word.Span, strings.ToLower(word.text)}}
	if !p.at("(") {
		return c
	}
	p.parenthesized(func() {
		switch word.key {
		case "EXTRACT":
			p.extractArgs(c)
		case "POSITION":
			p.positionArgs(c)
		case "SUBSTRING":
			p.substringArgs(c)
		case "TRIM":
			p.trimArgs(c)
		default:
			p.plainArgs(c)
		}
	})
	p.aggregateClauses(c)
	c.Span = p.since(word.From)
	return c
}

func (p *parser) plainArgs(c *Call) {
	if c.Star = p.accept("*"); c.Star || p.at(")") {
		return
	}
	c.Distinct = !p.accept("ALL") && p.accept("DISTINCT")
	c.Args = append(c.Args, p.expr())
	p.moreArgs(c)
	if p.at("ORDER", "BY") {
		p.accept("ORDER", "BY")
		c.Order = p.orderKeys()
	}
}

func (p *parser) moreArgs(c *Call) {
	for p.accept(",") {
		c.Args = append(c.Args, p.expr())
	}
}

// aggregateClauses parses what may follow a call. Its words are also good aliases.
func (p *parser) aggregateClauses(c *Call) {
	if c.Within = p.at("WITHIN", "GROUP", "("); c.Within {
		if c.Order != nil {
			p.failf(p.pair(), "remove one", "this call has two ORDER BYs")
		}
		p.accept("WITHIN", "GROUP")
		p.parenthesized(func() {
			p.expect("ORDER")
			p.expect("BY")
			c.Order = p.orderKeys()
		})
	}
	if p.at("FILTER", "WHERE") {
		p.failf(p.pair(), "write FILTER (WHERE …)", "FILTER needs parentheses")
	}
	if p.at("FILTER", "(") {
		p.next()
		p.parenthesized(func() {
			p.expect("WHERE")
			c.Filter = p.expr()
		})
	}
	if p.at("OVER", "(") {
		c.Over = p.over()
	} else if p.at("OVER") && p.peek(1).isName() {
		p.refuse(p.pair(), refusedNamedWindow)
	}
}

func (p *parser) over() *Over {
	o := &Over{Span: p.next().Span}
	p.parenthesized(func() {
		if p.accept("PARTITION", "BY") {
			for more := true; more; more = p.accept(",") {
				o.Partition = append(o.Partition, p.expr())
			}
		}
		if p.accept("ORDER", "BY") {
			o.Order = p.orderKeys()
		}
		if p.atAny("ROWS", "RANGE", "GROUPS") {
			p.refuse(p.tok, refusedFrame)
		}
	})
	o.Span = p.since(o.From)
	return o
}

// extractArgs parses field FROM value.
func (p *parser) extractArgs(c *Call) {
	const hint = "write EXTRACT(HOUR FROM value)"
	if !p.tok.isName() && p.tok.kind != stringToken {
		p.unexpected("a part of a time", hint)
	}
	field := p.next()
	p.expectOr("FROM", hint)
	c.Name.Text = "date_part"
	c.Args = []Expr{&Literal{Span: field.Span, Kind: StringLiteral, Text: strings.ToLower(field.text)}, p.expr()}
}

// positionArgs parses part IN text.
func (p *parser) positionArgs(c *Call) {
	part := p.exprAbove(precMatch)
	p.expectOr("IN", "write POSITION(part IN text)")
	c.Name.Text = "strpos"
	c.Args = []Expr{p.expr(), part}
}

// substringArgs parses text [FROM start] [FOR length], or plain arguments.
func (p *parser) substringArgs(c *Call) {
	c.Args = []Expr{p.expr()}
	switch word := p.tok; {
	case p.accept("FROM"):
		c.Args = append(c.Args, p.expr())
		if p.accept("FOR") {
			c.Args = append(c.Args, p.expr())
		}
	case p.accept("FOR"):
		length := p.expr()
		var start Expr = &Literal{Span: word.Span, Kind: NumberLiteral, Text: "1"}
		if p.accept("FROM") {
			start = p.expr()
		}
		c.Args = append(c.Args, start, length)
	default:
		p.moreArgs(c)
	}
}

var trimSides = map[string]string{"BOTH": "btrim", "LEADING": "ltrim", "TRAILING": "rtrim"}

// trimArgs parses [side] [[characters] FROM] text, or plain arguments.
func (p *parser) trimArgs(c *Call) {
	c.Name.Text = "btrim"
	after := p.peek(1).key
	isColumn := after == ")" || after == "," || after == "." || infix[after] != precNone
	if name, ok := trimSides[p.tok.key]; ok && !isColumn {
		p.next()
		c.Name.Text = name
	}
	p.accept("FROM")
	first := p.expr()
	if p.accept("FROM") {
		c.Args = []Expr{p.expr(), first}
		return
	}
	c.Args = []Expr{first}
	p.moreArgs(c)
}
