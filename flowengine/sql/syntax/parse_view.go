package syntax

func (p *parser) createView(from int, replace bool) *CreateView {
	s := &CreateView{Replace: replace, IfNotExists: p.ifNew(replace)}
	s.Name = p.tableName()
	s.Columns = p.columnNames()
	p.expectOr("AS", "write CREATE VIEW name AS SELECT …")
	s.Query = p.wholeQuery()
	s.Span = p.since(from)
	return s
}

func (p *parser) dropView(from int) *DropView {
	s := &DropView{IfExists: p.ifWords("EXISTS")}
	if s.Name = p.tableName(); p.at(",") {
		p.refuse(p.tok, refusedTableList)
	}
	s.Span = p.since(from)
	return s
}
