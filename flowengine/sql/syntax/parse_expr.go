package syntax

import "strings"

// precedence is how tightly an operator binds, in PostgreSQL's order.
type precedence uint8

const (
	precNone precedence = iota
	precOr
	precAnd
	precNot
	precIs
	precCompare
	precMatch
	precConcat
	precAdd
	precMultiply
	precPower
	precZone
	precSign
	precCast
)

// infix holds the operators that follow a value.
var infix = map[string]precedence{
	"OR":  precOr,
	"AND": precAnd,
	"IS":  precIs, "ISNULL": precIs, "NOTNULL": precIs,
	"=": precCompare, "<>": precCompare, "!=": precCompare,
	"<": precCompare, "<=": precCompare, ">": precCompare, ">=": precCompare,
	"BETWEEN": precMatch, "IN": precMatch, "LIKE": precMatch, "ILIKE": precMatch, "NOT": precMatch,
	"||": precConcat, "->": precConcat, "->>": precConcat, "#>": precConcat, "#>>": precConcat, "@>": precConcat, "<@": precConcat,
	"~": precConcat, "~*": precConcat, "!~": precConcat, "!~*": precConcat,
	"+": precAdd, "-": precAdd,
	"*": precMultiply, "/": precMultiply, "%": precMultiply,
	"^":  precPower,
	"::": precCast,
}

func (p *parser) expr() Expr { return p.exprAbove(precNone) }

// exprAbove parses an expression whose operators all bind more tightly than floor.
func (p *parser) exprAbove(floor precedence) Expr {
	// Not left's own start, which would leave out the first parenthesis of (a + b) * c.
	from := p.tok.From
	left := p.prefixed()
	for {
		p.refuseAny(refusedOperators)
		prec := infix[p.tok.key]
		if p.at("AT", "TIME") { // These first words are also good aliases.
			prec = precZone
		} else if p.at("SIMILAR", "TO") {
			prec = precMatch
		}
		if prec <= floor {
			p.tried = append(p.tried, "AND", "OR", "BETWEEN", "LIKE")
			return left
		}
		switch prec {
		case precOr, precAnd:
			left = p.chain(from, left, prec)
		case precIs:
			left = p.is(from, left)
		case precCompare:
			left = p.comparison(from, left)
		case precMatch:
			left = p.match(from, left)
		case precCast:
			p.next()
			to := p.dataType()
			left = &Cast{Span: p.since(from), Of: left, To: to}
		case precZone:
			name := Name{p.pair(), "timezone"}
			p.expect("AT", "TIME", "ZONE")
			left = p.call(from, name, p.exprAbove(prec), left)
		default:
			op := p.next().name()
			plain, not := strings.CutPrefix(op.Text, "!")
			left = negatedIf(not, p.call(from, Name{op.Span, plain}, left, p.exprAbove(prec)))
		}
	}
}

// call builds a call that runs from an offset through the last token taken.
func (p *parser) call(from int, name Name, args ...Expr) *Call {
	return &Call{Span: p.since(from), Name: name, Args: args}
}

func negatedIf(negate bool, c *Call) *Call {
	if !negate {
		return c
	}
	return &Call{Span: c.Span, Name: Name{c.Name.Span, "not"}, Args: []Expr{c}}
}

func (p *parser) prefixed() Expr {
	if p.atNumber() || !p.atAny("NOT", "-", "+") {
		return p.operand()
	}
	op := p.next()
	name, prec := "neg", precSign
	if op.key == "NOT" {
		name, prec = "not", precNot
	}
	var arg Expr
	p.nested(op.Span, func() { arg = p.exprAbove(prec) })
	if op.key == "+" {
		return arg
	}
	return p.call(op.From, Name{op.Span, name}, arg)
}

// chain parses a run of AND or of OR into one call, with the terms of any
// parenthesized run of the same operator.
func (p *parser) chain(from int, first Expr, prec precedence) Expr {
	op := p.tok
	name := Name{op.Span, strings.ToLower(op.key)}
	var terms []Expr
	for term := first; ; term = p.exprAbove(prec) {
		if inner, ok := term.(*Call); ok && inner.Name.Text == name.Text {
			terms = append(terms, inner.Args...)
		} else {
			terms = append(terms, term)
		}
		if !p.accept(op.key) {
			return p.call(from, name, terms...)
		}
	}
}

func (p *parser) comparison(from int, left Expr) Expr {
	op := p.next().name()
	if op.Text == "!=" {
		op.Text = "<>"
	}
	if p.atAny("ANY", "SOME", "ALL") && p.peek(1).key == "(" {
		return p.quantified(from, left, op)
	}
	right := p.exprAbove(precCompare)
	if infix[p.tok.key] == precCompare {
		p.failf(p.tok, "join them with AND, as in a < b AND b < c", "comparisons cannot be chained")
	}
	return p.call(from, op, left, right)
}

func (p *parser) is(from int, left Expr) Expr {
	op := p.next()
	not := op.key == "NOTNULL" || op.key == "IS" && p.accept("NOT")
	named := func(text string) Name { return Name{p.since(op.From), text} }
	switch {
	case op.key != "IS", p.accept("NULL"), p.accept("UNKNOWN"):
		return negatedIf(not, p.call(from, named("is null"), left))
	case p.atAny("TRUE", "FALSE"):
		truth := p.operand()
		return negatedIf(!not, p.call(from, named("is distinct from"), left, truth))
	case p.accept("JSON"):
		return negatedIf(not, p.call(from, named("json_valid"), left))
	case p.accept("DISTINCT"):
		p.expect("FROM")
		name := named("is distinct from")
		return negatedIf(not, p.call(from, name, left, p.exprAbove(precIs)))
	default:
		p.unexpected("NULL, TRUE, FALSE or DISTINCT FROM", "to compare two values, write = or <>")
		return left
	}
}

// match parses [NOT] BETWEEN, IN, LIKE, ILIKE or SIMILAR TO.
func (p *parser) match(from int, left Expr) Expr {
	not := p.accept("NOT")
	name := Name{p.tok.Span, strings.ToLower(p.tok.key)}
	if p.at("SIMILAR") {
		name = Name{p.pair(), "similar to"}
	}
	args := []Expr{left}
	switch {
	case p.accept("BETWEEN"):
		if p.at("SYMMETRIC") && p.peek(1).key != "AND" {
			p.refuse(p.tok, refusedSymmetric)
		}
		args = append(args, p.exprAbove(precMatch))
		p.expectOr("AND", "write BETWEEN low AND high")
		args = append(args, p.exprAbove(precMatch))
	case p.accept("IN"):
		p.list(func() { args = append(args, p.expr()) })
	case p.accept("LIKE"), p.accept("ILIKE"), p.accept("SIMILAR", "TO"):
		args = append(args, p.exprAbove(precMatch))
		if p.accept("ESCAPE") {
			args = append(args, p.exprAbove(precMatch))
		}
	case p.at("NULL"):
		p.failf(Span{p.peek(-1).From, p.tok.To}, "write IS NOT NULL", "NOT NULL lacks its IS")
	default:
		p.unexpected("BETWEEN, IN, LIKE or ILIKE after NOT", "")
	}
	return negatedIf(not, p.call(from, name, args...))
}
