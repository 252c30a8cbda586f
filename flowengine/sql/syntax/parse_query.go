package syntax

// atQuery reports whether a query, perhaps in parentheses, comes next.
func (p *parser) atQuery() bool {
	p.tried = append(p.tried, "SELECT", "WITH")
	return p.atAny("SELECT", "WITH", "(")
}

// atBareQuery reports whether SELECT or WITH opens a query where a name could also stand.
func (p *parser) atBareQuery() bool {
	after := p.peek(2).key
	return p.at("SELECT") || p.at("WITH", "RECURSIVE") || p.at("WITH") && p.peek(1).isName() && (after == "AS" || after == "(")
}

// wholeQuery parses a query that is not part of another.
func (p *parser) wholeQuery() *Query {
	q := p.query()
	p.checkHeight(q, MaxHeight)
	return q
}

func (p *parser) query() *Query {
	from := p.tok.From
	with := p.with()
	first := p.tok.From
	q := p.unionBranch()
	if p.at("UNION") {
		q = p.union(first, q)
	}
	if p.ending(q) {
		q.Span = p.since(from)
	}
	if with != nil {
		q.With = append(with, q.With...)
		q.Span = p.since(from)
	}
	p.refuseAny(refusedClauses)
	return q
}

func (p *parser) unionBranch() *Query {
	if !p.at("(") {
		return p.selectQuery()
	}
	q := &Query{}
	p.parenthesized(func() { q = p.query() })
	return q
}

// union parses UNION ALL and a query, as often as they follow the first.
func (p *parser) union(from int, first *Query) *Query {
	q := &Query{Union: []*Query{first}}
	for p.at("UNION") {
		if !p.accept("UNION", "ALL") {
			p.refuse(p.tok, refusedUnion)
			break
		}
		q.Union = append(q.Union, p.unionBranch())
	}
	q.Span = p.since(from)
	return q
}

// ending parses ORDER BY, LIMIT and OFFSET, and reports whether there was any.
func (p *parser) ending(q *Query) bool {
	if !p.at("ORDER", "BY") && !p.atAny("LIMIT", "OFFSET", "FETCH") {
		return false
	}
	if q.Ending != (Span{}) {
		p.failf(p.tok, "write SELECT * FROM (…) before it", "the query in parentheses already has its ORDER BY or LIMIT")
	}
	if q.Ending = p.tok.Span; p.accept("ORDER", "BY") {
		q.Ending = p.since(q.Ending.From)
		q.OrderBy = p.orderKeys()
	}
	limited := p.limit(q)
	if p.accept("OFFSET") {
		q.Offset = p.expr()
		p.rowsWord()
	}
	if !limited {
		p.limit(q)
	}
	if p.atAny("WHERE", "GROUP", "HAVING", "ORDER", "LIMIT", "OFFSET") {
		p.failf(p.tok, "the order is WHERE, GROUP BY, HAVING, ORDER BY, LIMIT, OFFSET", "%s is out of place", p.tok.key)
	}
	return true
}

func (p *parser) orderKeys() (keys []OrderKey) {
	for more := true; more; more = p.accept(",") {
		keys = append(keys, p.orderKey())
	}
	return keys
}

func (p *parser) orderKey() OrderKey {
	key := OrderKey{Expr: p.expr()}
	key.Descending = !p.accept("ASC") && p.accept("DESC")
	if key.NullsFirst = key.Descending; p.accept("NULLS") {
		if key.NullsFirst = p.accept("FIRST"); !key.NullsFirst {
			p.expectOr("LAST", "write NULLS FIRST or NULLS LAST")
		}
	}
	return key
}

func (p *parser) limit(q *Query) bool {
	const hint = "write LIMIT and a number of rows"
	switch word := p.tok; {
	case p.accept("LIMIT", "ALL"):
	case p.accept("LIMIT"):
		if q.Limit = p.expr(); p.at(",") {
			p.failf(p.tok, "write LIMIT count OFFSET start", "LIMIT takes one number")
		}
	case p.accept("FETCH"):
		if !p.accept("NEXT") {
			p.expectOr("FIRST", hint)
		}
		if q.Limit = (&Literal{Span: word.Span, Kind: NumberLiteral, Text: "1"}); !p.rowsWord() {
			q.Limit = p.operand()
			p.rowsWord()
		}
		p.expectOr("ONLY", hint)
	default:
		return false
	}
	return true
}

func (p *parser) rowsWord() bool { return p.accept("ROWS") || p.accept("ROW") }

func (p *parser) with() []CTE {
	if !p.accept("WITH") {
		return nil
	}
	if p.at("RECURSIVE") && p.peek(1).isName() {
		p.refuse(p.tok, refusedRecursive)
	}
	ctes := []CTE{p.cte()}
	for p.accept(",") && !p.at("SELECT") {
		ctes = append(ctes, p.cte())
	}
	return ctes
}

func (p *parser) cte() CTE {
	c := CTE{Name: p.name("a name for the query")}
	c.Columns = p.columnNames()
	p.expect("AS")
	if !p.accept("MATERIALIZED") {
		p.accept("NOT", "MATERIALIZED")
	}
	p.parenthesized(func() { c.Query = p.query() })
	return c
}

// columnNames parses [(name, …)].
func (p *parser) columnNames() []Name {
	var names []Name
	if p.at("(") {
		p.list(func() { names = append(names, p.word("a column name")) })
	}
	return names
}

func (p *parser) selectQuery() *Query {
	from := p.tok.From
	p.refuseAny(refusedStatements)
	if p.atAny(writeWords...) {
		p.refuse(p.tok, refusedInnerWrite)
	}
	p.expect("SELECT")
	if p.at("DISTINCT", "ON") {
		p.refuse(p.pair(), refusedDistinctOn)
	}
	q := &Query{Distinct: !p.accept("ALL") && p.accept("DISTINCT")}
	p.clauseList(func() { q.Items = append(q.Items, p.selectItem()) })
	if p.accept("FROM") {
		q.From = p.from()
	} else if p.tok.isName() && !p.atClause() {
		p.unexpected(`"," or FROM`, "is a comma or an operator missing?")
	}
	if p.accept("WHERE") {
		q.Where = p.expr()
	}
	if p.accept("GROUP") {
		p.groupBy(q)
	}
	if p.accept("HAVING") {
		q.Having = p.expr()
	}
	if p.at("QUALIFY") {
		p.next()
		q.Qualify = p.expr()
	}
	if p.atAny("FROM", "JOIN", "WHERE", "GROUP", "HAVING") {
		p.failf(p.tok, "the order is SELECT, FROM, JOIN, WHERE, GROUP BY, HAVING; only JOIN repeats", "%s is out of place", p.tok.key)
	}
	q.Span = p.since(from)
	return q
}

// clauseList parses item, …, which may end in a comma.
func (p *parser) clauseList(item func()) {
	item()
	for p.accept(",") && !p.atClauseListEnd() {
		item()
	}
}

func (p *parser) atClauseListEnd() bool {
	return p.atStatementEnd() || p.atAny(")", "FROM", "WHERE", "HAVING") || p.at("GROUP", "BY") || p.at("ORDER", "BY")
}

func (p *parser) groupBy(q *Query) {
	p.expect("BY")
	if q.GroupByAll = p.accept("ALL"); q.GroupByAll {
		return
	}
	p.clauseList(func() {
		p.refuseAny(refusedGroupings)
		q.GroupBy = append(q.GroupBy, p.expr())
	})
}

func (p *parser) selectItem() SelectItem {
	var item SelectItem
	from := p.tok.From
	if p.tok.isName() && p.peek(1).key == "." && p.peek(2).key == "*" {
		item.Of = p.next().name()
		p.next()
	}
	if p.accept("*") {
		p.refuseAny(refusedStarClauses)
	} else {
		item.Expr = p.expr()
		item.Alias = p.columnAlias()
	}
	item.Span = p.since(from)
	return item
}

// clauseWords may follow a table or a select list, and so are not taken for an
// alias that lacks its AS. They are still good column names.
var clauseWords = setOf(`INNER LEFT RIGHT FULL OUTER CROSS NATURAL USING FOR
	GROUP ORDER LIMIT OFFSET FETCH UNION INTERSECT EXCEPT QUALIFY RETURNING`)

func (p *parser) atClause() bool {
	return clauseWords[p.tok.key] || statementWords[p.tok.key] || p.at("WINDOW") && p.peek(1).isName() && p.peek(2).key == "AS"
}

func (p *parser) columnAlias() Name {
	// No clause is a single word, so a word that ends the item is its alias.
	if after := p.peek(1).key; p.tok.isName() && (after == "," || after == "FROM") {
		return p.next().name()
	}
	return p.alias()
}

// alias parses [[AS] name].
func (p *parser) alias() Name {
	switch {
	case p.accept("AS"):
		return p.word("a name after AS")
	case p.tok.isName() && !p.atClause():
		p.bareAlias = p.next()
		return p.bareAlias.name()
	default:
		return Name{}
	}
}
