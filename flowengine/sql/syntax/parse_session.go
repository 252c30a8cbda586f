package syntax

import "strings"

// session parses a statement about the session, or returns nil if none comes next.
func (p *parser) session() Statement {
	switch from := p.tok.From; {
	case p.accept("SET"):
		return p.set(from)
	case p.accept("RESET"):
		name := p.settingOrAll()
		return &Reset{Span: p.since(from), Name: name}
	case p.accept("START", "TRANSACTION"), p.transactionWord("BEGIN"):
		modes := p.transactionModes()
		return &Begin{Span: p.since(from), TransactionModes: modes}
	case p.transactionWord("COMMIT"), p.transactionWord("END"):
		return &Commit{Span: p.since(from)}
	case p.transactionWord("ROLLBACK"), p.transactionWord("ABORT"):
		return &Rollback{Span: p.since(from)}
	case p.accept("DEALLOCATE"):
		s := &Deallocate{}
		if p.peek(1).isWord() {
			p.accept("PREPARE")
		}
		if !p.accept("ALL") {
			s.Name = p.name("a prepared statement's name, or ALL")
		}
		s.Span = p.since(from)
		return s
	case p.accept("DISCARD"):
		p.expect("ALL")
		return &DiscardAll{Span: p.since(from)}
	default:
		return nil
	}
}

// transactionWord parses key [WORK|TRANSACTION].
func (p *parser) transactionWord(key string) bool {
	if !p.accept(key) {
		return false
	}
	if !p.accept("WORK") {
		p.accept("TRANSACTION")
	}
	p.refuseAny(refusedTransactionClauses)
	return true
}

var isolationLevels = []string{"SERIALIZABLE", "REPEATABLE READ", "READ COMMITTED", "READ UNCOMMITTED"}

func (p *parser) transactionModes() (modes TransactionModes) {
	for {
		switch {
		case p.accept("ISOLATION", "LEVEL"):
			modes.Isolation = p.isolation()
		case p.accept("READ", "ONLY"):
			modes.ReadOnly, modes.ReadWrite = true, false
		case p.accept("READ", "WRITE"):
			modes.ReadOnly, modes.ReadWrite = false, true
		case p.accept("DEFERRABLE"), p.accept("NOT", "DEFERRABLE"):
		default:
			return modes
		}
		p.accept(",")
	}
}

func (p *parser) isolation() Name {
	from := p.tok.From
	for _, level := range isolationLevels {
		if p.accept(strings.Fields(level)...) {
			return Name{p.since(from), strings.ToLower(level)}
		}
	}
	p.unexpected("an isolation level", "write READ COMMITTED")
	return Name{}
}

func (p *parser) set(from int) Statement {
	if session := p.accept("SESSION", "CHARACTERISTICS", "AS", "TRANSACTION"); session || p.accept("TRANSACTION") {
		modes := p.transactionModes()
		return &SetTransaction{Span: p.since(from), TransactionModes: modes, Session: session}
	}
	s := &Set{Local: !p.accept("SESSION") && p.accept("LOCAL")}
	zone := p.at("TIME", "ZONE")
	bare := zone || p.at("NAMES")
	if s.Name = p.settingName(); !bare && !p.accept("TO") {
		p.expectOr("=", "write SET name = 'value'")
	}
	if p.accept("DEFAULT") || zone && p.accept("LOCAL") {
		return &Reset{Span: p.since(from), Name: s.Name}
	}
	start := p.tok.From
	var values []string
	for more := true; more; more = p.accept(",") {
		values = append(values, p.setting().Text)
	}
	s.Value, s.Span = Name{p.since(start), strings.Join(values, ", ")}, p.since(from)
	return s
}

func (p *parser) settingName() Name {
	switch from := p.tok.From; {
	case p.accept("TIME", "ZONE"):
		return Name{p.since(from), "timezone"}
	case p.accept("NAMES"):
		return Name{p.since(from), "client_encoding"}
	case p.accept("TRANSACTION", "ISOLATION", "LEVEL"):
		return Name{p.since(from), "transaction_isolation"}
	default:
		name := p.optionKey()
		return Name{name.Span, strings.ToLower(name.Text)}
	}
}

func (p *parser) settingOrAll() Name {
	if p.accept("ALL") {
		return Name{}
	}
	return p.settingName()
}
