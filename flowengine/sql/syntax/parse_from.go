package syntax

// from parses a table and the joins that follow it.
func (p *parser) from() Table {
	left := p.table()
	for {
		if from := p.tok.From; p.acceptCrossToUnnest() {
			left = &Join{Span: p.since(from), Left: left, Right: p.unnest()}
			continue
		}
		p.refuseAny(refusedJoins)
		join := p.joinWords()
		if join == nil {
			return left
		}
		if join.Left = left; p.unnestAt(0) {
			join.Right = p.unnest()
		} else {
			join.Right = p.table()
			p.asOf(join)
		}
		join.On = p.joinCondition(join)
		left = join
	}
}

// unnestAt reports whether [LATERAL] UNNEST( comes after so many tokens.
func (p *parser) unnestAt(n int) bool {
	if p.peek(n).key == "LATERAL" {
		n++
	}
	return p.peek(n).key == "UNNEST" && p.peek(n+1).key == "("
}

func (p *parser) atCrossToUnnest() bool {
	return p.at(",") && p.unnestAt(1) || p.at("CROSS", "JOIN") && p.unnestAt(2)
}

func (p *parser) acceptCrossToUnnest() bool {
	return p.atCrossToUnnest() && (p.accept(",") || p.accept("CROSS", "JOIN"))
}

func (p *parser) unnest() *Unnest {
	p.accept("LATERAL")
	u := &Unnest{Span: p.next().Span}
	p.parenthesized(func() { u.Of = p.expr() })
	u.Ordinality = p.accept("WITH", "ORDINALITY")
	if u.Alias = p.tableAlias(); u.Alias.Text != "" {
		u.Columns = p.columnNames()
	}
	u.Span = p.since(u.From)
	return u
}

// asOf parses [FOR SYSTEM_TIME AS OF time [[AS] alias]].
func (p *parser) asOf(join *Join) {
	table, named := join.Right.(*TableName)
	if from := p.tok.From; named && p.at("FOR", "SYSTEM_TIME") {
		p.accept("FOR", "SYSTEM_TIME")
		p.expect("AS")
		p.expect("OF")
		join.Time = p.operand()
		if join.AsOf = p.since(from); table.Alias.Text == "" {
			table.Alias = p.tableAlias()
		}
	}
}

// joinWords parses the words up to JOIN, or returns nil if no join comes next.
func (p *parser) joinWords() *Join {
	from := p.tok.From
	join := &Join{}
	switch {
	case p.accept("LEFT"):
		join.KeepLeft = true
	case p.accept("RIGHT"):
		join.KeepRight = true
	case p.accept("FULL"):
		join.KeepLeft, join.KeepRight = true, true
	case p.at("OUTER"):
		p.failf(p.tok, "write LEFT, RIGHT or FULL before it", "OUTER does not say which side to keep")
	case p.accept("INNER"), p.at("JOIN"):
	default:
		p.tried = append(p.tried, "JOIN")
		return nil
	}
	if join.KeepLeft || join.KeepRight {
		p.accept("OUTER")
	}
	p.refuseAny(refusedJoins)
	p.expect("JOIN")
	join.Span = p.since(from)
	return join
}

func (p *parser) joinCondition(join *Join) Expr {
	p.refuseAny(refusedJoins)
	if p.accept("ON") {
		return p.expr()
	}
	if p.tok.isName() && !p.atClause() {
		p.unexpected("ON", useOn)
	}
	p.failf(join, useOn, "this JOIN has no ON")
	return nil
}

func (p *parser) table() Table {
	const hint = "declare the source with CREATE TABLE name (…) WITH ('connector' = 'file', 'path' = '…'), and read it by name"
	p.refuseAny(refusedTables)
	switch {
	case p.at("("):
		return p.parenthesizedTable()
	case p.at("SELECT"):
		p.unexpected("a table name", "put the subquery in parentheses")
	case p.tok.kind == stringToken:
		p.unexpected("a table name", hint)
	case p.tok.isName() && p.peek(1).key == "(":
		p.failf(p.tok, hint, "a function in FROM is not supported")
	}
	return p.target(p.tableAlias)
}

// parenthesizedTable parses a subquery or a join. Which of them begins with "((" is
// plain only later, so the inner parenthesis is read as a table either way.
func (p *parser) parenthesizedTable() Table {
	from := p.tok.From
	var inner Table
	p.parenthesized(func() {
		if p.atBareQuery() {
			inner = &Subquery{Query: p.query()}
			return
		}
		if misspelt(p.tok, []string{"SELECT"}) != "" && !p.atJoinedTable() {
			p.failMisspelt(p.tok, "SELECT")
		}
		inner = p.from()
		if first, ok := inner.(*Subquery); ok && first.Alias.Text == "" && p.at("UNION") {
			first.Query = p.union(first.From, first.Query)
		}
		p.refuseAny(refusedClauses)
	})

	alias := p.tableAlias()
	switch t := inner.(type) {
	case *Subquery:
		if alias.Text != "" {
			t.Alias, t.Columns = alias, p.columnNames()
		}
		t.Span = p.since(from)
	case *TableName:
		if alias.Text != "" {
			t.Alias, t.Span = alias, p.since(from)
		}
	case *Join:
		if alias.Text != "" {
			p.refuse(alias, refusedJoinAlias)
		}
	}
	return inner
}

// atJoinedTable reports whether the next name is followed, perhaps after an alias,
// by a join or a closing parenthesis, as a table's would be.
func (p *parser) atJoinedTable() bool {
	follows := func(t token) bool { return t.key == "JOIN" || t.key == ")" || clauseWords[t.key] }
	return p.peek(1).key == "AS" || follows(p.peek(1)) || follows(p.peek(2))
}

func (p *parser) tableAlias() Name {
	// In "a ANTI JOIN b", an alias would silently make the join an inner one.
	if !p.atCrossToUnnest() && !p.at("FOR", "SYSTEM_TIME") {
		p.refuseAny(refusedJoins)
	}
	return p.alias()
}
