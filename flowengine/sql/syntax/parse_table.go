package syntax

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/internal/sqlstate"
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
	if !isType(p.peek(1)) {
		p.constraintName()
	}
	p.refuseAny(refusedTableConstraints)
	switch {
	case p.at("PRIMARY", "KEY"):
		p.primaryKey(s, nil)
	case p.at("WATERMARK") && !isType(p.peek(1)) && p.peek(2).key == "AS", p.at("WATERMARK", "FOR"):
		if s.Watermark != nil {
			p.failf(p.pair(), "keep only one", "a table cannot have two watermarks")
		}
		s.Watermark = p.watermark()
	case p.peek(1).key == "FOR" && misspelt(p.tok, []string{"WATERMARK"}) != "":
		p.failMisspelt(p.tok, "WATERMARK")
	default:
		s.Columns = append(s.Columns, p.columnDef(s))
	}
}

// constraintName skips one, since no statement refers to it.
func (p *parser) constraintName() {
	if p.at("CONSTRAINT") && p.peek(1).isName() && slices.Contains([]string{"PRIMARY", "FOREIGN", "UNIQUE", "CHECK", "REFERENCES", "NOT"}, p.peek(2).key) {
		p.moveTo(p.pos + 2)
	}
}

// primaryKey parses that of one column, or else one with a list.
func (p *parser) primaryKey(s *CreateTable, columns []Name) {
	from := p.tok.From
	if s.PrimaryKey != nil {
		p.failAs(sqlstate.InvalidTableDefinition, p.pair(), "for a key of several columns, write PRIMARY KEY (a, b) after them", "a table cannot have two primary keys")
	}
	if p.expect("PRIMARY", "KEY"); columns == nil {
		p.list(func() { columns = append(columns, p.name("a column name")) })
	}
	s.PrimaryKey = &PrimaryKey{Span: p.since(from), Columns: columns}
	if p.at("NOT", "ENFORCED") {
		p.moveTo(p.pos + 2)
	}
}

func (p *parser) watermark() *Watermark {
	from := p.tok.From
	p.expect("WATERMARK", "FOR")
	w := &Watermark{Column: p.name("the event time's column")}
	if p.accept("AS") {
		w.Expr = p.wholeExpr()
	}
	w.Span = p.since(from)
	return w
}

func (p *parser) columnDef(s *CreateTable) ColumnDef {
	c := ColumnDef{Name: p.name("a column name")}
	p.refuseAny(refusedColumnConstraints)
	if !p.at("AS") && !p.at("GENERATED", "ALWAYS") {
		c.Type = p.dataType()
	}
	for p.columnConstraint(s, &c) {
	}
	p.refuseAny(refusedColumnConstraints)
	if p.at("WATERMARK", "FOR") || p.tok.isName() && isType(p.peek(1)) {
		p.unexpected(`"," or ")"`, "add a comma before it")
	}
	return c
}

// columnConstraint parses one, and reports whether there was any.
func (p *parser) columnConstraint(s *CreateTable, c *ColumnDef) bool {
	p.metadata(c)
	switch p.constraintName(); {
	case !c.NotNull && p.accept("NOT"):
		p.expect("NULL")
		c.NotNull = true
	case !c.NotNull && p.accept("NULL"):
	case p.at("PRIMARY", "KEY") && p.peek(2).key == "(":
		p.unexpected(`"," or ")"`, "add a comma before it")
	case p.at("PRIMARY"):
		p.primaryKey(s, []Name{c.Name})
	case c.Generated == nil && (p.at("AS") || p.at("GENERATED", "ALWAYS") || p.at("GENERATED", "BY")):
		p.generated(c)
	case c.Default == nil && p.accept("DEFAULT"):
		c.Default = p.exprAbove(precMatch) // A NOT is that of NOT NULL.
		p.checkHeight(c.Default, MaxHeight)
	default:
		return false
	}
	return true
}

// generated parses [GENERATED ALWAYS] AS expression [STORED | VIRTUAL].
func (p *parser) generated(c *ColumnDef) {
	if p.at("GENERATED", "BY") || p.at("GENERATED", "ALWAYS", "AS", "IDENTITY") {
		p.refuse(p.pair(), refusedIdentity)
	}
	p.accept("GENERATED", "ALWAYS")
	p.expect("AS")
	from := p.tok.From
	if c.Type.Kind == column.Null {
		c.Generated = p.wholeExpr()
	} else {
		p.parenthesized(func() { c.Generated = p.wholeExpr() })
	}
	if c.Formula = p.since(from); p.atAny("STORED", "VIRTUAL") {
		p.next()
	}
}

func (p *parser) addColumn(from int, table Name) *AddColumn {
	p.accept("COLUMN")
	s := &AddColumn{Name: table, IfNotExists: p.ifWords("NOT", "EXISTS")}
	var added CreateTable
	start := p.tok.From
	if p.tableElement(&added); added.PrimaryKey != nil || added.Watermark != nil {
		p.failAs(sqlstate.FeatureNotSupported, p.since(start), "declare it in the CREATE TABLE", "a table's key and its watermark cannot change")
	} else {
		s.Column = added.Columns[0]
	}
	if p.at(",") {
		p.failf(p.tok, "write an ALTER TABLE for each", "only one column can be added at a time")
	}
	s.Span = p.since(from)
	return s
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

const quoteValue = "put the whole value in single quotes"

// setting parses a number, a string or a word, as its text.
func (p *parser) setting() Name {
	if p.atNumber() {
		number := p.number()
		return Name{number.Span, number.Text}
	}
	if p.tok.kind != stringToken && !p.tok.isWord() {
		p.unexpected("the option's value", quoteValue)
	}
	return p.next().name()
}

func (p *parser) optionValue() Name {
	value := p.setting()
	switch {
	case p.atAny(",", ")"), p.atStatementEnd():
	case p.peek(1).key == "=":
		p.unexpected(`"," or ")"`, "add a comma before it")
	default:
		p.unexpected(`"," or ")"`, quoteValue)
	}
	return value
}
