package syntax_test

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/weirstream/weir/flowengine/sql/syntax"
)

// tree prints a statement less its spans and empty fields, with calls as (name args…).
func tree(s syntax.Statement) string { return show(reflect.ValueOf(s)) }

func show(v reflect.Value) string {
	switch n := v.Interface().(type) {
	case fmt.Stringer:
		return n.String()
	case nil:
		return "DEFAULT"
	case syntax.CopyFormat:
		return string(n)
	case byte:
		return strconv.QuoteRune(rune(n))
	case string:
		return n
	case syntax.Name:
		return n.Text
	case syntax.Option:
		return fmt.Sprintf("%s=%q", n.Key.Text, n.Value.Text)
	case syntax.SelectItem:
		return showItem(n)
	case syntax.Expr:
		return showExpr(n)
	}
	var parts []string
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		return show(v.Elem())
	case reflect.Slice:
		for _, element := range v.Seq2() {
			parts = append(parts, show(element))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	default:
		for field, value := range v.Fields() {
			switch {
			case field.Type == reflect.TypeFor[syntax.Span](), value.IsZero():
			case value.Kind() == reflect.Bool:
				parts = append(parts, field.Name)
			default:
				parts = append(parts, field.Name+":"+show(value))
			}
		}
		return v.Type().Name() + "{" + strings.Join(parts, " ") + "}"
	}
}

func showItem(item syntax.SelectItem) string {
	switch {
	case item.Expr == nil:
		return item.Of.Text + "*"
	case item.Alias.Text != "":
		return showExpr(item.Expr) + " as " + item.Alias.Text
	default:
		return showExpr(item.Expr)
	}
}

func showExpr(e syntax.Expr) string {
	switch e := e.(type) {
	case *syntax.Ref:
		return joined(e.Parts, ".", func(n syntax.Name) string { return n.Text })
	case *syntax.Field:
		return "(field " + showExpr(e.Of) + " " + e.Name.Text + ")"
	case *syntax.Literal:
		return map[syntax.LiteralKind]string{
			syntax.NullLiteral:   "NULL",
			syntax.BoolLiteral:   "#" + e.Text,
			syntax.NumberLiteral: e.Text,
			syntax.StringLiteral: strconv.Quote(e.Text),
		}[e.Kind]
	case *syntax.Param:
		return "$" + strconv.Itoa(e.Number)
	case *syntax.Cast:
		return fmt.Sprintf("(%scast %s %s)", when(e.Try, "try "), showExpr(e.Of), e.To)
	case *syntax.Call:
		return "(" + e.Name.Text + when(e.Star, " *") + when(e.Distinct, " distinct") +
			when(e.Args != nil, " "+joined(e.Args, " ", showExpr)) + when(e.Filter != nil, " filter "+showExpr(e.Filter)) + ")"
	default:
		return "missing"
	}
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func joined[T any](items []T, separator string, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, separator)
}
