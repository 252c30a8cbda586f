package syntax

import "github.com/weirstream/weir/flowengine/column"

// Expr is a *Ref, a *Field, a *Literal, a *Param, a *Cast or a *Call.
type Expr interface {
	Node
	expr()
}

type (
	// Ref is a dotted name, such as c, t.c, w.start or t.w.start.
	Ref struct {
		Span
		Parts []Name
	}

	// Field is Of.Name, where Of is not a plain name: (w).start, TUMBLE(…).end.
	Field struct {
		Span
		Of   Expr
		Name Name
	}

	// Literal is a constant. A minus sign directly before a number is part of it.
	Literal struct {
		Span
		Kind LiteralKind
		// Text is a number as written, a string's content, or "true" or "false".
		Text string
	}

	// Param is $Number, which counts from 1.
	Param struct {
		Span
		Number int
	}

	// Cast is CAST, TRY_CAST, :: or a typed literal: DATE '2026-03-01' is a cast of
	// a string, and INTERVAL '2' SECOND a cast of the string "2 SECOND".
	Cast struct {
		Span
		Of  Expr
		To  column.Type
		Try bool
	}

	// Call is a function, an aggregate, a window or an operator. All of SQL's
	// special forms become calls, with their names in lower case:
	//
	//	+ - * / % ^ || = <> < <= > >=    two arguments; != is <>
	//	neg, not                         one
	//	and, or                          two or more, flattened
	//	is null                          one
	//	is distinct from                 two; x IS TRUE is not(x is distinct from TRUE)
	//	between                          value, low, high
	//	in                               value, then the list
	//	like, ilike, similar to          value, pattern[, escape]
	//	-> ->> #> #>> @> <@ ~ ~*         two
	//	[], [:]                          a[i] and a[i:j]
	//	any of, all of                   x = ANY (a) is any of(x, '=', a)
	//	array, named_struct              [1, 2] and {'a': 1}
	//	timezone                         t AT TIME ZONE z is timezone(z, t)
	//	case                             when, then, …[, else]
	//	case of                          value, when, then, …[, else]
	//	date_part                        EXTRACT(f FROM x) is date_part('f', x)
	//	substring, strpos                SUBSTRING(s FROM a FOR n); POSITION(a IN s) is strpos(s, a)
	//	btrim, ltrim, rtrim              TRIM(BOTH c FROM s) is btrim(s, c)
	//	current_timestamp, current_date  no arguments
	//
	// A negated form, such as NOT IN or IS NOT NULL, is not(…) of the plain one.
	Call struct {
		Span
		// Name's span is that of the function's name or of the operator.
		Name     Name
		Args     []Expr
		Star     bool // f(*)
		Distinct bool
		Filter   Expr
		// Order is ORDER BY after an aggregate's arguments or, with Within, in WITHIN GROUP.
		Order  []OrderKey
		Within bool
		Over   *Over
	}
)

// Over is OVER ([PARTITION BY …] [ORDER BY …]).
type Over struct {
	Span
	Partition []Expr
	Order     []OrderKey
}

// LiteralKind says what a Literal is.
type LiteralKind uint8

// The kinds of literal.
const (
	NullLiteral LiteralKind = iota
	BoolLiteral
	NumberLiteral
	StringLiteral
)

func (*Ref) expr()     {}
func (*Field) expr()   {}
func (*Literal) expr() {}
func (*Param) expr()   {}
func (*Cast) expr()    {}
func (*Call) expr()    {}
