package syntax

import (
	"slices"
	"strings"

	"github.com/weirstream/weir/internal/suggest"
)

var copyOptionNames = strings.Fields("FORMAT HEADER DELIMITER NULL QUOTE ESCAPE ENCODING FREEZE")

// copyOptions has each by its name in upper case.
type copyOptions map[string]Option

func (p *parser) copy(from int) *Copy {
	if p.at("(") {
		p.refuse(p.tok, refusedCopyTo)
	}
	s := &Copy{Into: p.target(noAlias)}
	s.Columns = p.columnNames()
	if p.at("TO") {
		p.refuse(p.tok, refusedCopyTo)
	}
	p.expectOr("FROM", "write COPY name FROM STDIN")
	if p.tok.kind == stringToken || p.at("PROGRAM") {
		p.refuse(p.tok, refusedCopyFile)
	}
	p.expect("STDIN")
	options := copyOptions{}
	if p.accept("WITH"); p.at("(") {
		p.list(func() { p.copyOption(options, false) })
	} else {
		for p.tok.kind == wordToken && !statementWords[p.tok.key] && !p.at("WHERE") {
			p.copyOption(options, true)
		}
	}
	if p.at("WHERE") {
		p.refuse(p.tok, refusedCopyWhere)
	}
	s.Span = p.since(from)
	p.setCopyOptions(s, options)
	return s
}

// copyOption parses one in parentheses, or in the old syntax, which has none.
func (p *parser) copyOption(options copyOptions, old bool) {
	key := p.word("an option of COPY")
	name, value := keyOf(key.Text), Name{key.Span, "true"}
	switch {
	case old && (name == "BINARY" || name == "CSV"):
		name, value = "FORMAT", key
	case !slices.Contains(copyOptionNames, name):
		p.failf(key, suggest.Hint(name, copyOptionNames, "the options are "+strings.Join(copyOptionNames, ", ")), "COPY has no option %s", quote(key.Text))
	case (name == "HEADER" || name == "FREEZE") && (old || p.atAny(",", ")")):
	default:
		p.accept("AS")
		value = p.setting()
	}
	if _, ok := options[name]; ok {
		p.failf(key, "remove one", "option %s is given twice", name)
	}
	options[name] = Option{key, value}
}

func (p *parser) setCopyOptions(s *Copy, options copyOptions) {
	s.Format = CopyFormat(p.copyChoice(options["FORMAT"], "text", "csv", "binary"))
	s.Header = slices.Contains([]string{"true", "on", "1"}, p.copyChoice(options["HEADER"], "false", "true", "on", "off", "1", "0"))
	p.copyChoice(options["ENCODING"], "utf8", "utf-8", "unicode")
	misfits := map[CopyFormat]string{CopyText: "QUOTE ESCAPE", CopyBinary: "DELIMITER NULL QUOTE ESCAPE"}[s.Format]
	if s.Format == CopyBinary && s.Header {
		misfits = "HEADER"
	}
	for name := range strings.FieldsSeq(misfits) {
		if o, ok := options[name]; ok {
			p.failf(o.Key, "remove it, or write FORMAT csv", "the %s format has no %s", s.Format, name)
		}
	}
	forbidden := lineBreaks
	switch s.Format {
	case CopyBinary:
		return
	case CopyText:
		forbidden += `\.abcdefghijklmnopqrstuvwxyz0123456789` // They have a meaning after a backslash.
		s.Delimiter, s.Null = '\t', `\N`
	case CopyCSV:
		s.Delimiter, s.Quote = ',', p.copyByte(options["QUOTE"], '"', lineBreaks)
		s.Escape = p.copyByte(options["ESCAPE"], s.Quote, lineBreaks)
	}
	if s.Delimiter = p.copyByte(options["DELIMITER"], s.Delimiter, forbidden); s.Delimiter == s.Quote {
		p.failf(s, "change one", "the DELIMITER and the QUOTE of a COPY must differ")
	}
	if o, ok := options["NULL"]; ok {
		if s.Null = o.Value.Text; strings.ContainsAny(s.Null, lineBreaks+string([]byte{s.Delimiter, s.Quote})) {
			p.failf(o.Value, "choose other text", "the NULL of a COPY cannot have the delimiter, the quote or a line break in it")
		}
	}
}

// copyChoice returns an option's value in lower case, or the first choice if it is absent.
func (p *parser) copyChoice(o Option, choices ...string) string {
	if o.Key.Text == "" {
		return choices[0]
	}
	value := strings.ToLower(o.Value.Text)
	if !slices.Contains(choices, value) {
		p.failf(o.Value, "write one of "+strings.Join(choices, ", "), "%s is not a value for %s", quote(o.Value.Text), keyOf(o.Key.Text))
	}
	return value
}

func (p *parser) copyByte(o Option, otherwise byte, forbidden string) byte {
	switch text := o.Value.Text; {
	case o.Key.Text == "":
	case len(text) != 1:
		p.failf(o.Value, `write a tab as E'\t'`, "the %s of a COPY must be one ASCII character", keyOf(o.Key.Text))
	case strings.Contains(forbidden, text):
		p.failf(o.Value, "choose another character", "the %s of a COPY cannot be %s", keyOf(o.Key.Text), quote(text))
	default:
		return text[0]
	}
	return otherwise
}
