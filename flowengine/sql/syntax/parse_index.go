package syntax

func (p *parser) createIndex(from int) *CreateIndex {
	const hint = "write CREATE INDEX name ON table (column, …), and then LOCAL or GLOBAL"
	p.concurrently()
	s := &CreateIndex{IfNotExists: p.ifWords("NOT", "EXISTS")}
	if s.IfNotExists || !p.at("ON") {
		s.Name = p.name("a name for the index")
	}
	p.expectOr("ON", hint)
	s.Table = p.tableName()
	if !p.accept("USING", "BTREE") && p.at("USING") {
		p.refuse(p.pair(), refusedIndexMethod)
	}
	p.list(func() {
		if p.at("(") || p.peek(1).key == "(" || infix[p.peek(1).key] != precNone {
			p.refuse(p.tok, refusedIndexExpr)
		}
		s.Columns = append(s.Columns, p.name("a column name"))
		p.accept("ASC")
		p.refuseAny(refusedIndexClauses)
	})
	s.Global = !p.accept("LOCAL") && p.accept("GLOBAL")
	p.refuseAny(refusedIndexClauses)
	s.Span = p.since(from)
	return s
}

// concurrently takes a word that changes nothing, since no index holds up a write.
func (p *parser) concurrently() {
	if p.peek(1).isWord() {
		p.accept("CONCURRENTLY")
	}
}

func (p *parser) dropIndex(from int) *DropIndex {
	p.concurrently()
	s := &DropIndex{IfExists: p.ifWords("EXISTS")}
	s.Name = p.tableName()
	s.Span = p.since(from)
	return s
}
