package syntax

import (
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
)

// separated parses items with commas between them, from the next token to its closer. There may be none.
func (p *parser) separated(closer string, item func()) {
	opener := p.next()
	p.nested(opener.Span, func() {
		for more := !p.at(closer); more; more = p.accept(",") && !p.at(closer) {
			item()
		}
	})
	if closer == ">" && p.at(">>") { // It closes two types.
		p.tok.From, p.tok.key, p.tok.text = p.tok.From+1, ">", ">"
		p.tokens[p.pos] = p.tok
	} else if !p.accept(closer) {
		p.unexpected(`"," or "`+closer+`"`, "")
	}
}

// typeParts parses the inside of <…> or (…), which follows the word ARRAY, STRUCT or ROW.
func (p *parser) typeParts(hint string, part func()) {
	closer := map[string]string{"<": ">", "(": ")"}[p.tok.key]
	if closer == "" || p.peek(1).key == closer {
		p.failf(p.peek(-1), hint, "%s must say what it holds", p.peek(-1).key)
	}
	p.separated(closer, func() {
		if part(); p.at("NOT", "NULL") {
			p.refuse(p.pair(), refusedInnerNotNull)
		}
	})
}

func (p *parser) arrayType() column.Type {
	const hint = "write ARRAY<INT> or INT[]"
	var element column.Type
	p.typeParts(hint, func() {
		if element = p.dataType(); p.at(",") {
			p.failf(p.tok, hint, "an array's elements have one type")
		}
	})
	return column.ArrayOf(element)
}

func (p *parser) structType() column.Type {
	var fields []column.Field
	seen := map[string]bool{}
	p.typeParts("write STRUCT(a INT, b VARCHAR)", func() {
		name := p.word("a field's name")
		if seen[strings.ToLower(name.Text)] {
			p.failf(name, "give each field its own name", "this struct has two fields named %s", quote(name.Text))
		}
		seen[strings.ToLower(name.Text)] = true
		p.accept(":")
		fields = append(fields, column.Field{Name: name.Text, Type: p.dataType()})
	})
	return column.StructOf(fields)
}

// arraySuffixes parses each [] or ARRAY after the type that began at an offset. As in PostgreSQL, a length is ignored.
func (p *parser) arraySuffixes(from int, t column.Type) column.Type {
	for ; ; t = column.ArrayOf(t) {
		if err := t.CheckSize(); err != nil {
			p.failf(p.since(from), "declare the inner parts as JSON", "%v", err)
		}
		if !p.atAny("[", "ARRAY") {
			return t
		}
		if p.accept("ARRAY"); p.accept("[") {
			if p.tok.kind == numberToken {
				p.next()
			}
			p.expectOr("]", "write INT[] for an array of INT")
		}
	}
}

// subscript parses [index] or [from:to], in which either bound may be left out.
func (p *parser) subscript(from int, of Expr) Expr {
	opener := p.next()
	name, args := Name{opener.Span, "[]"}, []Expr{of}
	bound := func(end string, otherwise int64) {
		if p.at(end) {
			args = append(args, &Literal{Span: p.tok.Span, Kind: NumberLiteral, Text: strconv.FormatInt(otherwise, 10)})
		} else {
			args = append(args, p.expr())
		}
	}
	p.nested(opener.Span, func() {
		if bound(":", 1); p.accept(":") {
			name.Text = "[:]"
			bound("]", 1<<31-1)
		}
	})
	p.expect("]")
	return p.call(from, name, args...)
}

func (p *parser) arrayValue() Expr {
	name := Name{p.tok.Span, "array"}
	p.accept("ARRAY")
	var args []Expr
	p.separated("]", func() { args = append(args, p.expr()) })
	return p.call(name.From, name, args...)
}

func (t token) asString() *Literal { return &Literal{Span: t.Span, Kind: StringLiteral, Text: t.text} }

// structValue parses {'a': 1}, STRUCT(1 AS a) or struct_pack(a := 1). A column's field may go unnamed.
func (p *parser) structValue() Expr {
	name, closer := Name{p.tok.Span, "named_struct"}, "}"
	if !p.at("{") {
		closer = ")"
		p.next()
	}
	var args []Expr
	p.separated(closer, func() {
		if key := p.tok; (key.isWord() || key.kind == stringToken) && p.peek(1).key == ":" {
			p.next()
			p.next()
			p.accept("=")
			args = append(args, key.asString(), p.expr())
			return
		}
		value := p.expr()
		key := Name{p.tok.Span, "f" + strconv.Itoa(len(args)/2+1)}
		if closer == "}" {
			p.failf(value, "write {'name': value}", "this field has no name")
		} else if p.accept("AS") {
			key = p.word("a field's name")
		} else if ref, ok := value.(*Ref); ok {
			key = ref.Parts[len(ref.Parts)-1]
		}
		args = append(args, &Literal{Span: key.Span, Kind: StringLiteral, Text: key.Text}, value)
	})
	return p.call(name.From, name, args...)
}

// jsonObject parses JSON_OBJECT('a', 1), and the standard's JSON_OBJECT('a': 1) and JSON_OBJECT([KEY] 'a' VALUE 1).
func (p *parser) jsonObject() Expr {
	name := Name{p.next().Span, "json_object"}
	var args []Expr
	p.separated(")", func() {
		if p.at("KEY") && p.peek(1).kind == stringToken {
			p.next()
		}
		if args = append(args, p.expr()); p.accept(":") || p.accept("VALUE") {
			args = append(args, p.expr())
		}
	})
	return p.call(name.From, name, args...)
}

// jsonValue parses JSON_VALUE(json, path [RETURNING type]).
func (p *parser) jsonValue() Expr {
	c := &Call{Name: Name{p.next().Span, "json_value"}}
	var cast *Cast
	p.parenthesized(func() {
		c.Args = []Expr{p.expr()}
		if p.moreArgs(c); p.accept("RETURNING") {
			cast = &Cast{Of: c, To: p.dataType()}
		}
	})
	if c.Span = p.since(c.Name.From); cast == nil {
		return c
	}
	cast.Span = c.Span
	return cast
}

func (p *parser) atHexLiteral() bool {
	return p.at("X") && p.peek(1).kind == stringToken && p.peek(1).From == p.tok.To
}

// hexLiteral parses X'00ff'.
func (p *parser) hexLiteral() Expr {
	from := p.next().From
	digits := p.text()
	if _, err := hex.DecodeString(digits.Text); err != nil {
		p.failf(digits, "write two hexadecimal digits for each byte, as in X'00ff'", "these are not bytes")
	}
	digits.Text = `\x` + digits.Text
	return &Cast{Span: p.since(from), Of: digits, To: column.Of(column.Bytes)}
}

// quantified parses the ANY (array) or ALL (array) after a comparison's operator.
func (p *parser) quantified(from int, left Expr, op Name) Expr {
	name := Name{p.tok.Span, "any of"}
	if p.next().key == "ALL" {
		name.Text = "all of"
	}
	var array Expr
	p.parenthesized(func() { array = p.expr() })
	return p.call(from, name, left, &Literal{Span: op.Span, Kind: StringLiteral, Text: op.Text}, array)
}
