package expr

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/weirstream/weir/flowengine/column"
)

// The tests write expressions in prefix form:
//
//	(+ 1 2.5)  (is-null x)     calls, with - for a space in a name
//	(cast:i8 x)  (try:d5.2 x)  casts
//	1  1.5  1e0  true  null    literals
//	"text"  i8:127  ts:null    typed values; quote a value with spaces
//	'text'                     an untyped string literal
//
// A leaf can be turned into a column, unless it is untyped or begins with #.

var tokenPattern = regexp.MustCompile(`[()]|[\w.]*:?"[^"]*"|'[^']*'|[^\s()]+`)

var typeNames = map[string]column.Kind{
	"bool": column.Bool, "i8": column.Int8, "i16": column.Int16, "i32": column.Int32, "i64": column.Int64,
	"u8": column.Uint8, "u16": column.Uint16, "u32": column.Uint32, "u64": column.Uint64,
	"f32": column.Float32, "f64": column.Float64, "text": column.Text,
	"ts": column.Timestamp, "date": column.Date, "iv": column.Interval, "window": column.Window,
	"time": column.Time, "bytes": column.Bytes, "json": column.JSON,
}

func typeNamed(t testing.TB, name string) column.Type {
	var precision, scale int
	if kind, ok := typeNames[name]; ok {
		return column.Of(kind)
	} else if _, err := fmt.Sscanf(name, "ts%d", &precision); err == nil {
		return column.Type{Kind: column.Timestamp, Precision: uint8(precision)}
	} else if _, err := fmt.Sscanf(name, "d%d.%d", &precision, &scale); err != nil {
		t.Fatalf("no type %q", name)
	}
	return column.DecimalOf(precision, scale)
}

// reader builds an expression from the notation.
type reader struct {
	binder
	t      testing.TB
	tokens []string
	// asColumn says which leaves, counted from 0, become columns.
	asColumn func(leaf int) bool
	leaves   []*Expr
}

func read(t testing.TB, text string, asColumn func(leaf int) bool) (e *Expr, leaves []*Expr, err error) {
	r := reader{t: t, tokens: tokenPattern.FindAllString(text, -1), asColumn: asColumn}
	e = r.expr()
	return e, r.leaves, r.err
}

func everyLeaf(int) bool   { return true }
func noLeaf(int) bool      { return false }
func firstLeaf(i int) bool { return i == 0 }

func (r *reader) next() string {
	token := r.tokens[0]
	r.tokens = r.tokens[1:]
	return token
}

func (r *reader) expr() *Expr {
	switch token := r.next(); token[0] {
	case '(':
		return r.list()
	case '\'':
		return String(token[1 : len(token)-1])
	case '#':
		return r.leaf(token[1:])
	default:
		leaf, index := r.leaf(token), len(r.leaves)
		if r.leaves = append(r.leaves, leaf); r.asColumn(index) {
			return Column(index, leaf.typ)
		}
		return leaf
	}
}

func (r *reader) list() *Expr {
	name := r.next()
	var args []*Expr
	for r.tokens[0] != ")" {
		args = append(args, r.expr())
	}
	r.next()
	switch verb, to, isCast := strings.Cut(name, ":"); {
	case isCast && name != "[:]":
		return r.keep(Cast(args[0], typeNamed(r.t, to), verb == "try"))
	case name == "window":
		return WindowAt(args[0], column.Minute)
	case name == "-":
		return r.call(name, args...)
	default:
		return r.call(strings.ReplaceAll(name, "-", " "), args...)
	}
}

func (r *reader) leaf(token string) *Expr {
	if token[0] == '"' {
		token = "text:" + token
	}
	switch name, value, typed := strings.Cut(token, ":"); {
	case value == "null":
		return r.cast(Null(), typeNamed(r.t, name))
	case typed:
		return r.cast(String(strings.Trim(value, `"`)), typeNamed(r.t, name))
	case token == "null":
		return Null()
	case token == "true" || token == "false":
		return Bool(token == "true")
	default:
		return r.keep(Number(token))
	}
}

// batchOf returns a batch with the constants as its columns.
func batchOf(constants []*Expr, rows int) *column.Batch {
	b := &column.Batch{Len: rows}
	for _, constant := range constants {
		v := column.NewVector(constant.typ)
		v.AppendRows(constant.value, make([]int32, rows))
		b.Cols = append(b.Cols, v)
	}
	return b
}
