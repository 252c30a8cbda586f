package syntax

import (
	"fmt"
	"strings"
)

func (p *parser) createTable(from int) *CreateTable {
	s := &CreateTable{IfNotExists: p.ifWords("NOT", "EXISTS")}
	s.Name = p.tableName()
	if p.at("(") {
		p.list(func() { p.tableElement(s) })
	}
	p.refuseAny(refusedTableClauses)
	s.Options, s.Partitioning = p.tableOptions()
	p.refuseAny(refusedTableClauses)
	if len(s.Columns) == 0 {
		p.failf(s.Name, "list them after the name, as in (id BIGINT, seen TIMESTAMP)", "table %s has no columns", quote(s.Name.Text))
	}
	s.Span = p.since(from)
	return s
}

// tableOptions parses WITH and PARTITION BY, in either order.
func (p *parser) tableOptions() (options []Option, by *Partitioning) {
	by = p.partitioning()
	if p.accept("WITH") {
		options = p.options()
	}
	if by == nil {
		by = p.partitioning()
	}
	return options, by
}

func (p *parser) tableElement(s *CreateTable) {
	if p.at("CONSTRAINT") && p.peek(2).key == "PRIMARY" && !isType(p.peek(1)) {
		p.refuse(p.ahead(4), refusedPrimaryKey)
	}
	p.refuseAny(refusedTableConstraints)
	switch {
	case p.at("WATERMARK") && !isType(p.peek(1)) && p.peek(2).key == "AS", p.at("WATERMARK", "FOR"):
		if s.Watermark != nil {
			p.failf(p.ahead(2), "keep only one", "a table cannot have two watermarks")
		}
		s.Watermark = p.watermark()
	case p.peek(1).key == "FOR" && misspelt(p.tok, []string{"WATERMARK"}) != "":
		p.failMisspelt(p.tok, "WATERMARK")
	default:
		s.Columns = append(s.Columns, p.columnDef())
	}
}

func (p *parser) watermark() *Watermark {
	from := p.tok.From
	p.expect("WATERMARK", "FOR")
	w := &Watermark{Column: p.name("the event time's column")}
	if p.accept("AS") {
		w.Expr = p.expr()
		p.checkHeight(w.Expr, MaxHeight)
	}
	w.Span = p.since(from)
	return w
}

func (p *parser) columnDef() ColumnDef {
	c := ColumnDef{Name: p.name("a column name")}
	p.refuseAny(refusedColumnConstraints)
	c.Type = p.dataType()
	p.metadata(&c)
	if p.accept("NOT") {
		p.expect("NULL")
		c.NotNull = true
	} else {
		p.accept("NULL")
	}
	p.metadata(&c)
	p.refuseAny(refusedColumnConstraints)
	if p.at("WATERMARK", "FOR") || p.tok.isName() && isType(p.peek(1)) {
		p.unexpected(`"," or ")"`, "add a comma before it")
	}
	return c
}

// metadata parses METADATA [FROM 'name'] [VIRTUAL], if it is there.
func (p *parser) metadata(c *ColumnDef) {
	// With a type after it, it is the next column, and a comma is missing.
	if c.Metadata != nil || isType(p.peek(1)) || !p.accept("METADATA") {
		return
	}
	if c.Metadata = new(c.Name); p.accept("FROM") {
		if p.tok.kind != stringToken {
			p.unexpected("a name in single quotes", "write METADATA FROM 'timestamp', for example")
		}
		*c.Metadata = p.next().name()
	}
	p.accept("VIRTUAL")
}

func (p *parser) options() []Option {
	if p.accept("(", ")") {
		return nil
	}
	var options []Option
	seen := map[string]Name{}
	p.list(func() {
		key := p.optionKey()
		folded := strings.ToLower(key.Text)
		if first, ok := seen[folded]; ok {
			line, _ := p.script.Position(first)
			p.failf(key, fmt.Sprintf("remove this one, or the one on line %d", line), "option %s is given twice", quote(key.Text))
		}
		seen[folded] = key
		p.expectOr("=", "write 'name' = 'value'")
		options = append(options, Option{key, p.optionValue()})
	})
	return options
}

func (p *parser) optionKey() Name {
	if p.tok.kind == stringToken {
		return p.next().name()
	}
	from := p.tok.From
	parts := []string{p.word("an option name").Text}
	for p.accept(".") {
		parts = append(parts, p.word("the rest of the option's name").Text)
	}
	return Name{p.since(from), strings.Join(parts, ".")}
}

func (p *parser) optionValue() Name {
	const hint = "put the whole value in single quotes"
	var value Name
	switch {
	case p.atNumber():
		number := p.number()
		value = Name{number.Span, number.Text}
	case p.tok.kind == stringToken, p.tok.isWord():
		value = p.next().name()
	default:
		p.unexpected("the option's value", hint)
	}
	switch {
	case p.atAny(",", ")"), p.atStatementEnd():
	case p.peek(1).key == "=":
		p.unexpected(`"," or ")"`, "add a comma before it")
	default:
		p.unexpected(`"," or ")"`, hint)
	}
	return value
}
