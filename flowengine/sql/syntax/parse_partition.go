package syntax

// partitioning parses a PARTITION BY clause if one comes next.
func (p *parser) partitioning() *Partitioning {
	from := p.tok.From
	if !p.accept("PARTITION", "BY") {
		return nil
	}
	by := &Partitioning{Scheme: p.tok.Span, Kind: p.tok.key}
	if !p.accept("HASH") && !p.accept("RANGE") && !p.accept("LIST") {
		p.unexpected("HASH, RANGE or LIST", "write PARTITION BY HASH (column)")
	}
	p.list(func() { by.Key = append(by.Key, p.expr()) })
	switch {
	case by.Kind == "RANGE" && !p.at("("):
		by.Partitions = []PartitionDef{{}}
	case by.Kind != "HASH":
		p.list(func() { by.Partitions = append(by.Partitions, p.partitionDef(by.Kind)) })
	case p.at("(", "PARTITIONS"):
		p.parenthesized(func() { p.partitionCount(by) })
	default:
		p.partitionCount(by)
	}
	by.Span, by.Scheme = p.since(from), p.since(by.Scheme.From)
	return by
}

func (p *parser) partitionCount(by *Partitioning) {
	if !p.accept("PARTITIONS") {
		return
	}
	if p.atNumber() {
		by.Count = p.number()
	} else {
		p.unexpected("the number of partitions", "")
	}
}

func (p *parser) partitionDef(kind string) PartitionDef {
	hint := map[string]string{"RANGE": "write PARTITION name VALUES LESS THAN (value)", "LIST": "write PARTITION name VALUES IN (values)"}[kind]
	p.expectOr("PARTITION", hint)
	def := PartitionDef{Name: p.name("the partition's name")}
	if kind == "LIST" && p.accept("DEFAULT") {
		return def
	}
	words := map[string][]string{"RANGE": {"VALUES", "LESS", "THAN"}, "LIST": {"VALUES", "IN"}}[kind]
	for _, word := range words {
		p.expectOr(word, hint)
	}
	if kind != "RANGE" || !p.accept("MAXVALUE") && !p.accept("(", "MAXVALUE", ")") {
		p.list(func() { def.Values = append(def.Values, p.expr()) })
	}
	return def
}
