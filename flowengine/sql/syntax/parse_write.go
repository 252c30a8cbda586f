package syntax

var writeWords = []string{"INSERT", "UPDATE", "DELETE", "TRUNCATE", "COPY"}

func (p *parser) atWrite() bool {
	p.tried = append(p.tried, writeWords...)
	return p.atAny(writeWords...)
}

// write parses a statement that changes rows.
func (p *parser) write() (s Statement) {
	from := p.tok.From
	switch p.next().key {
	case "INSERT":
		s = p.insert(from)
	case "UPDATE":
		s = p.update(from)
	case "DELETE":
		s = p.delete(from)
	case "TRUNCATE":
		s = p.truncate(from)
	default:
		s = p.copy(from)
	}
	p.refuseAny(refusedWriteClauses)
	return s
}

// target parses a table's name, and then whatever alias finds.
func (p *parser) target(alias func() Name) *TableName {
	from := p.tok.From
	t := &TableName{Name: p.tableName()}
	t.Alias = alias()
	t.Span = p.since(from)
	return t
}

func noAlias() Name { return Name{} }

// wholeExpr parses an expression that is not part of a query.
func (p *parser) wholeExpr() Expr {
	e := p.expr()
	p.checkHeight(e, MaxHeight)
	return e
}

// value parses an expression, or returns nil for DEFAULT.
func (p *parser) value() Expr {
	if p.at("DEFAULT") && infix[p.peek(1).key] == precNone {
		p.next()
		return nil
	}
	return p.wholeExpr()
}

func (p *parser) where() Expr {
	p.refuseAny(refusedWriteClauses)
	if !p.accept("WHERE") {
		return nil
	}
	return p.wholeExpr()
}

func (p *parser) insert(from int) *Insert {
	p.expectOr("INTO", "write INSERT INTO name VALUES (…)")
	s := &Insert{Into: p.target(func() Name {
		if !p.at("AS") {
			return Name{}
		}
		return p.alias()
	})}
	if inside := p.peek(1).key; inside != "SELECT" && inside != "(" && (inside != "WITH" || !p.peek(2).isName()) {
		s.Columns = p.columnNames()
	}
	switch start := p.tok.From; {
	case p.accept("VALUES"):
		for more := true; more; more = p.accept(",") {
			s.Values = append(s.Values, p.row())
		}
	case s.Columns == nil && p.accept("DEFAULT", "VALUES"):
		s.Values = []Row{{Span: p.since(start)}}
	case p.atQuery():
		s.Query = p.wholeQuery()
	default:
		p.unexpected("VALUES or SELECT", "")
	}
	if p.at("ON") {
		s.OnConflict = p.onConflict()
	}
	s.Span = p.since(from)
	return s
}

func (p *parser) row() (r Row) {
	from := p.tok.From
	p.list(func() { r.Values = append(r.Values, p.value()) })
	r.Span = p.since(from)
	return r
}

func (p *parser) onConflict() *OnConflict {
	const hint = "write ON CONFLICT (key) DO NOTHING, or DO UPDATE SET column = excluded.column"
	from := p.next().From
	p.expectOr("CONFLICT", hint)
	if p.at("ON", "CONSTRAINT") {
		p.refuse(p.pair(), refusedOnConstraint)
	}
	c := &OnConflict{Columns: p.columnNames()}
	p.expectOr("DO", hint)
	if !p.accept("NOTHING") {
		p.expectOr("UPDATE", hint)
		c.Set = p.assignments()
		c.Where = p.where()
	}
	c.Span = p.since(from)
	return c
}

func (p *parser) assignments() (set []Assignment) {
	const hint = "write SET column = value, with no table before the column"
	p.expectOr("SET", hint)
	for more := true; more; more = p.accept(",") {
		if p.at("(") {
			p.refuse(p.tok, refusedRow)
		}
		column := p.name("a column name")
		p.expectOr("=", hint)
		set = append(set, Assignment{column, p.value()})
	}
	return set
}

func (p *parser) update(from int) *Update {
	s := &Update{Table: p.target(func() Name {
		if p.at("SET") {
			return Name{}
		}
		return p.alias()
	})}
	s.Set = p.assignments()
	s.Where = p.where()
	s.Span = p.since(from)
	return s
}

func (p *parser) delete(from int) *Delete {
	p.expectOr("FROM", "write DELETE FROM name WHERE …")
	s := &Delete{Table: p.target(p.alias)}
	s.Where = p.where()
	s.Span = p.since(from)
	return s
}

func (p *parser) truncate(from int) *Delete {
	if p.peek(1).isName() {
		p.accept("TABLE")
	}
	s := &Delete{Table: p.target(noAlias), Truncate: true}
	if p.at(",") {
		p.refuse(p.tok, refusedTableList)
	}
	s.Span = p.since(from)
	return s
}
