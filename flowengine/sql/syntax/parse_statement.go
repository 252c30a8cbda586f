package syntax

var statementWords = setOf("CREATE DROP ALTER SHOW EXPLAIN SELECT WITH INSERT UPDATE DELETE")

func (p *parser) statements() []Statement {
	var statements []Statement
	for p.tok.kind != endToken {
		if !p.accept(";") {
			statements = append(statements, p.statement())
			p.endStatement()
		}
	}
	return statements
}

func (p *parser) endStatement() {
	switch {
	case p.atStatementEnd():
	case p.at("WITH", "("):
		p.failf(p.tok, "write CREATE STREAMING TABLE name WITH (…) AS SELECT …", "options cannot stand here")
	case statementWords[p.tok.key]:
		p.failf(p.tok, `end the statement before this one with ";"`, "missing semicolon before %s", p.tok.key)
	case p.at(")"):
		p.failf(p.tok, "remove it, or add the ( that matches it", "this parenthesis was never opened")
	default:
		p.unexpected("the end of the statement", "")
	}
}

func (p *parser) statement() Statement {
	from := p.tok.From
	p.refuseAny(refusedStatements)
	if s := p.session(); s != nil {
		return s
	}
	switch {
	case p.accept("CREATE", "INDEX"):
		return p.createIndex(from)
	case p.accept("DROP", "INDEX"):
		return p.dropIndex(from)
	case p.accept("DESCRIBE"):
		name := p.tableName()
		return &Describe{Span: p.since(from), Name: name}
	case p.atWrite():
		return p.write()
	case p.accept("CREATE"):
		return p.create(from)
	case p.accept("DROP", "VIEW"):
		return p.dropView(from)
	case p.accept("DROP"):
		return p.drop(from)
	case p.accept("ALTER"):
		return p.alter(from)
	case p.accept("SHOW"):
		return p.show(from)
	case p.accept("EXPLAIN"):
		return p.explain(from)
	case p.atQuery():
		return p.wholeQuery()
	default:
		p.unexpected("a statement", "begin with CREATE, SELECT, WITH, INSERT, UPDATE, DELETE, EXPLAIN, SHOW, ALTER or DROP")
		return nil
	}
}

func (p *parser) create(from int) Statement {
	words, replace := p.pair(), p.accept("OR", "REPLACE")
	if p.accept("VIEW") {
		return p.createView(from, replace)
	}
	streaming, flow := p.tableWords()
	if replace && (flow || !streaming) {
		p.refuse(words, refusedReplace)
	}
	if streaming {
		return p.createStreamingTable(from, flow, replace)
	}
	return p.createTable(from)
}

// ifNew parses IF NOT EXISTS.
func (p *parser) ifNew(replace bool) bool {
	from := p.tok.From
	found := p.ifWords("NOT", "EXISTS")
	if found && replace {
		p.failf(p.since(from), "keep one of the two", "OR REPLACE and IF NOT EXISTS contradict each other")
	}
	return found
}

// tableWords parses [STREAMING] TABLE, or FLOW.
func (p *parser) tableWords() (streaming, flow bool) {
	if p.accept("FLOW") {
		return true, true
	}
	streaming = p.accept("STREAMING")
	p.expectOr("TABLE", "write TABLE for a source, STREAMING TABLE for a pipeline, or FLOW for a Go flow")
	return streaming, false
}

func (p *parser) tableName() Name {
	if p.tok.isWord() && keyOf(p.tok.text) == "PUBLIC" && p.peek(1).key == "." {
		p.moveTo(p.pos + 2)
	}
	name := p.name("a table name")
	if p.at(".") {
		p.failf(Span{name.From, p.peek(1).To}, `there is no schema but public: write the name alone, or all of it in "double quotes"`,
			"a table name has only one part")
	}
	return name
}

// ifWords parses IF and then keys, unless IF is the table's name.
func (p *parser) ifWords(keys ...string) bool {
	if !p.at("IF") || !p.peek(1).isWord() || p.peek(1).key == "WITH" || p.peek(1).key == "AS" {
		return false
	}
	p.next()
	p.expect(keys...)
	return true
}

func (p *parser) createStreamingTable(from int, flow, replace bool) *CreateStreamingTable {
	s := &CreateStreamingTable{Flow: flow, Replace: replace, IfNotExists: p.ifNew(replace)}
	s.Name = p.tableName()
	s.Options, s.Partitioning = p.tableOptions()
	switch {
	case !flow:
		p.expectOr("AS", "write CREATE STREAMING TABLE name WITH (…) AS SELECT …")
		if start := p.tok.From; p.at("INSERT") {
			p.next()
			s.Insert = p.insert(start)
			s.Query = s.Insert.Query
		} else {
			s.Query = p.wholeQuery()
		}
	case !p.atStatementEnd():
		p.expectOr("AS", `write CREATE FLOW name [PARTITION BY …] [WITH (…)] [AS SELECT …], and end it with ";"`)
		s.Query = p.wholeQuery()
	}
	s.Span = p.since(from)
	return s
}

func (p *parser) drop(from int) *Drop {
	s := &Drop{}
	s.Streaming, s.Flow = p.tableWords()
	s.IfExists = p.ifWords("EXISTS")
	s.Name = p.tableName()
	if p.at(",") {
		p.refuse(p.tok, refusedTableList)
	}
	s.Span = p.since(from)
	return s
}

func (p *parser) alter(from int) Statement {
	s := &Alter{}
	s.Streaming, s.Flow = p.tableWords()
	s.Name = p.tableName()
	hint := "write SET ('name' = 'value') or ADD COLUMN; nothing else can be altered"
	switch {
	case s.Streaming && (p.accept("PAUSE") || p.accept("RESUME")):
		return &Pause{Span: p.since(from), Name: s.Name, Flow: s.Flow, Resume: p.peek(-1).key == "RESUME"}
	case s.Streaming:
		hint = "write SET ('name' = 'value'), PAUSE or RESUME; to change the query, write CREATE OR REPLACE STREAMING TABLE"
	case p.accept("ADD"):
		return p.addColumn(from, s.Name)
	case p.atAny("PAUSE", "RESUME"):
		hint = "write ALTER STREAMING TABLE: only a pipeline can be paused"
	}
	p.expectOr("SET", hint)
	s.Options = p.options()
	s.Span = p.since(from)
	return s
}

func (p *parser) show(from int) Statement {
	switch {
	case p.accept("VIEWS"):
		return &ShowViews{Span: p.since(from)}
	case p.accept("CREATE", "VIEW"):
		name := p.tableName()
		return &ShowViews{Span: p.since(from), Name: name}
	case p.accept("CREATE"):
		streaming, flow := p.tableWords()
		name := p.tableName()
		return &ShowCreate{Span: p.since(from), Name: name, Streaming: streaming, Flow: flow}
	case p.accept("REJECTED"):
		p.expect("ROWS", "FROM")
		name := p.tableName()
		return &ShowRejected{Span: p.since(from), Name: name}
	case p.accept("NODES"):
		return &ShowNodes{Span: p.since(from)}
	case p.accept("PARTITIONS"):
		p.expectOr("FROM", "write SHOW PARTITIONS FROM name")
		name := p.tableName()
		return &ShowPartitions{Span: p.since(from), Name: name}
	case p.accept("HOT"):
		const hint = "write SHOW HOT KEYS FROM name"
		p.expectOr("KEYS", hint)
		p.expectOr("FROM", hint)
		name := p.tableName()
		return &ShowHotKeys{Span: p.since(from), Name: name}
	case p.accept("INDEXES"), p.accept("INDEX"):
		s := &ShowIndexes{}
		if p.accept("FROM") {
			s.Table = p.tableName()
		}
		s.Span = p.since(from)
		return s
	case p.atSetting():
		name := p.settingOrAll()
		return &ShowSetting{Span: p.since(from), Name: name}
	default:
		streaming := p.accept("STREAMING")
		p.expectOr("TABLES", "SHOW takes [STREAMING] TABLES, CREATE [STREAMING] TABLE name, VIEWS, CREATE VIEW name, REJECTED ROWS FROM name, NODES, INDEXES, PARTITIONS FROM name, HOT KEYS FROM name or a setting")
		return &ShowTables{Span: p.since(from), Streaming: streaming}
	}
}

// atSetting reports whether SHOW is followed by a setting, and not by a slip for one of its own words.
func (p *parser) atSetting() bool {
	words := append([]string{"STREAMING", "TABLES"}, p.tried...)
	if !p.tok.isWord() || p.atAny(words...) || misspelt(p.tok, words) != "" {
		return false
	}
	return !p.peek(1).isWord() || p.atAny("TIME", "TRANSACTION")
}

func (p *parser) explain(from int) *Explain {
	const hint = "EXPLAIN takes a SELECT, INSERT, UPDATE, DELETE, CREATE STREAMING TABLE or CREATE FLOW"
	s := &Explain{}
	switch inner := p.tok.From; {
	case p.accept("CREATE", "FLOW"):
		s.Of = p.createStreamingTable(inner, true, false)
	case p.accept("CREATE"):
		replace := p.accept("OR", "REPLACE")
		p.expectOr("STREAMING", hint)
		p.expect("TABLE")
		s.Of = p.createStreamingTable(inner, false, replace)
	case p.atWrite():
		s.Of = p.write()
	case p.atQuery():
		s.Of = p.wholeQuery()
	default:
		p.unexpected("a query", hint)
	}
	s.Span = p.since(from)
	return s
}
