package expr

import (
	"strings"

	"github.com/weirstream/weir/flowengine/column"
)

// precedence says how tightly each operator binds. Calls that are not here need
// no parentheses.
var precedence = map[string]int{
	"or": 1, "and": 2, "not": 3,
	"is null": 4, "is distinct from": 4, "between": 4, "in": 4, "like": 4, "ilike": 4,
	"=": 4, "<>": 4, "<": 4, "<=": 4, ">": 4, ">=": 4,
	"similar to": 4, "any of": 4, "all of": 4,
	"->": 5, "->>": 5, "#>": 5, "#>>": 5, "@>": 5, "<@": 5, "~": 5, "~*": 5,
	"||": 5, "+": 6, "-": 6, "*": 7, "/": 7, "%": 7,
}

const tightest = 8

// Format spells e much as SQL does, with name giving each column's name. Equal
// texts mean equal expressions, and stored plans rely on that: a change here is a
// change of stored format.
func (e *Expr) Format(name func(index int) string) string {
	p := printer{name: name}
	p.expr(e)
	return p.String()
}

type printer struct {
	strings.Builder
	name func(index int) string
}

func (p *printer) expr(e *Expr) {
	switch {
	case e.value != nil:
		p.WriteString(formatConstant(e.value))
	case e.name == "":
		p.WriteString(p.name(e.index))
	case e.name[0] == '$':
		p.WriteString(e.name)
	default:
		p.call(e)
	}
}

func (p *printer) call(e *Expr) {
	keyword, level := strings.ToUpper(e.name), precedence[e.name]
	switch e.name {
	case "neg":
		p.list(level, e.args, "-(")
		p.WriteString(")")
	case "not":
		p.list(level, e.args, "NOT ")
	case "is null":
		p.list(level, e.args, "")
		p.WriteString(" IS NULL")
	case "between":
		p.list(level, e.args, "", " BETWEEN ", " AND ")
	case "[]", "[:]":
		p.list(tightest, e.args, "", "[", ":")
		p.WriteString("]")
	case "struct_extract":
		p.list(tightest, e.args[:1], "")
		of := e.args[0].typ
		p.WriteString("." + column.QuoteField(of.Fields()[of.FieldIndex(string(e.args[1].value.Text(0)))].Name))
	case "any of", "all of":
		p.list(level, []*Expr{e.args[0], e.args[2]}, "", " "+string(e.args[1].value.Text(0))+" "+keyword[:3]+" (")
		p.WriteString(")")
	case "like", "ilike", "similar to":
		p.list(level, e.args, "", " "+keyword+" ", " ESCAPE ")
	case "in":
		p.list(level, e.args, "", " IN (", ", ")
		p.WriteString(")")
	case "cast", "try_cast":
		p.list(level, e.args, keyword+"(")
		p.WriteString(" AS " + e.typ.String() + ")")
	case "case":
		p.WriteString("CASE")
		p.branches(e.args)
	case "case of":
		p.list(level, e.args[:1], "CASE ")
		p.branches(e.args[1:])
	default:
		if level > 0 {
			p.list(level, e.args, "", " "+keyword+" ")
			return
		}
		p.WriteString(e.name + "(")
		p.list(level, e.args, "", ", ")
		p.WriteString(")")
	}
}

// list writes each argument after its word, and repeats the last word as needed.
func (p *printer) list(level int, args []*Expr, words ...string) {
	for i, arg := range args {
		p.WriteString(words[min(i, len(words)-1)])
		if inner := precedence[arg.name]; inner == 0 || inner > level {
			p.expr(arg)
			continue
		}
		p.WriteString("(")
		p.expr(arg)
		p.WriteString(")")
	}
}

func (p *printer) branches(args []*Expr) {
	for ; len(args) >= 2; args = args[2:] {
		p.list(0, args[:2], " WHEN ", " THEN ")
	}
	p.list(0, args, " ELSE ")
	p.WriteString(" END")
}

// formatConstant names the type unless the literal alone has it.
func formatConstant(v *column.Vector) string {
	switch {
	case v.Type.Kind == column.Null:
		return "NULL"
	case v.Nulls.Has(0):
		return "CAST(NULL AS " + v.Type.String() + ")"
	}
	text := string(v.Format(nil, 0))
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	switch v.Type.Kind {
	case column.Bool:
		return strings.ToUpper(text)
	case column.Text:
		return quoted
	case column.Int32, column.Int64, column.Decimal:
		if literal, err := Number(text); err == nil && literal.typ == v.Type {
			return text
		}
	}
	return v.Type.String() + " " + quoted
}
