package syntax

import (
	"slices"
	"strings"
	"unicode"

	"github.com/weirstream/weir/flowengine/column"
)

var intervalUnits = strings.Fields("MICROSECOND MILLISECOND SECOND MINUTE HOUR DAY WEEK MONTH QUARTER YEAR")

func isUnit(t token) bool { return slices.Contains(intervalUnits, strings.TrimSuffix(t.key, "S")) }

// atInterval tells an interval from a column named interval.
func (p *parser) atInterval() bool {
	if !p.at("INTERVAL") {
		return false
	}
	switch after := p.peek(1); {
	case after.kind == stringToken, after.kind == numberToken, after.key == "(":
		return true
	case after.key == "-":
		return p.peek(2).kind == numberToken && isUnit(p.peek(3))
	default:
		return after.isName() && after.key != "END" && infix[after.key] == precNone && isUnit(p.peek(2))
	}
}

// interval parses INTERVAL '2' SECOND, INTERVAL 2 SECONDS or INTERVAL '2 seconds'.
func (p *parser) interval() Expr {
	from := p.next().From
	quoted := p.tok.kind == stringToken
	var text *Literal
	switch {
	case quoted:
		text = p.text()
	case p.atNumber():
		text = p.number()
		text.Kind = StringLiteral
	default:
		p.failf(p.tok, "multiply instead, as in n * INTERVAL '1' SECOND", "an INTERVAL's amount must be a constant")
		return nil
	}

	hasUnit := quoted && strings.ContainsFunc(text.Text, unicode.IsLetter)
	switch {
	case hasUnit:
	case isUnit(p.tok):
		text.Text += " " + p.next().text
		text.Span = p.since(text.From)
		if p.at("TO") && isUnit(p.peek(1)) {
			p.failf(p.pair(), "name each unit in the string, as in INTERVAL '1 hour 30 minutes'", "a range of units is not supported")
		}
	case !quoted, p.atMistakenUnit():
		p.tried = append(p.tried, intervalUnits...)
		p.unexpected("a unit of time", "write one of "+strings.Join(intervalUnits, ", "))
	}
	return &Cast{Span: p.since(from), Of: text, To: column.Of(column.Interval)}
}

// atMistakenUnit reports whether the word after INTERVAL '2' can only be a unit or
// an alias. Taking it for an alias would silently change the interval.
func (p *parser) atMistakenUnit() bool {
	return p.tok.kind == wordToken && p.tok.isName() && !p.atClause() && !p.at("END") && infix[p.tok.key] == precNone
}
