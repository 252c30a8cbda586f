// Package syntax owns SQL as text: the lexer, the parser, the syntax tree, and
// errors that point into a script. It looks up no names and checks no types.
package syntax

import "github.com/weirstream/weir/flowengine/column"

// Span is a range of bytes in a script's text.
type Span struct{ From, To int }

// At returns the span, and so gives every node that embeds one its place.
func (s Span) At() Span { return s }

// Node is any part of a syntax tree.
type Node interface{ At() Span }

// Name is an identifier as it was spelled, less its quotes. Names compare
// ignoring case, quoted or not. An absent name has no Text.
type Name struct {
	Span
	Text string
}

// Statement is one of the statement types below. Its span leaves out the semicolon.
type Statement interface {
	Node
	statement()
}

type (
	// CreateTable is CREATE TABLE.
	CreateTable struct {
		Span
		Name         Name
		IfNotExists  bool
		Columns      []ColumnDef
		PrimaryKey   *PrimaryKey
		Watermark    *Watermark
		Options      []Option
		Partitioning *Partitioning
	}

	// CreateStreamingTable is CREATE STREAMING TABLE, or CREATE FLOW, whose Query may be nil.
	CreateStreamingTable struct {
		Span
		Flow         bool
		Name         Name
		IfNotExists  bool
		Options      []Option
		Partitioning *Partitioning
		Query        *Query
	}

	// Drop is DROP [STREAMING] TABLE or DROP FLOW. A Flow is Streaming too, here and below.
	Drop struct {
		Span
		Name      Name
		Streaming bool
		Flow      bool
		IfExists  bool
	}

	// Alter is ALTER [STREAMING] TABLE … SET, or ALTER FLOW.
	Alter struct {
		Span
		Name      Name
		Streaming bool
		Flow      bool
		Options   []Option
	}

	// ShowTables is SHOW [STREAMING] TABLES.
	ShowTables struct {
		Span
		Streaming bool
	}

	// ShowCreate is SHOW CREATE [STREAMING] TABLE or SHOW CREATE FLOW.
	ShowCreate struct {
		Span
		Name      Name
		Streaming bool
		Flow      bool
	}

	// ShowRejected is SHOW REJECTED ROWS FROM.
	ShowRejected struct {
		Span
		Name Name
	}

	// ShowNodes is SHOW NODES.
	ShowNodes struct{ Span }

	// ShowPartitions is SHOW PARTITIONS FROM.
	ShowPartitions struct {
		Span
		Name Name
	}

	// ShowHotKeys is SHOW HOT KEYS FROM.
	ShowHotKeys struct {
		Span
		Name Name
	}

	// Explain is EXPLAIN of a *Query, *CreateStreamingTable, *Insert, *Update, *Delete or *Copy.
	Explain struct {
		Span
		Of Statement
	}
)

// ColumnDef declares a column of a table.
type ColumnDef struct {
	Name    Name
	Type    column.Type
	NotNull bool
	// Metadata names the part of a message that the column takes, unless it is nil.
	Metadata *Name
	Default  Expr // nil without DEFAULT
}

// PrimaryKey is PRIMARY KEY, after a column or with a list of them.
type PrimaryKey struct {
	Span
	Columns []Name
}

// Watermark is WATERMARK FOR Column [AS Expr].
type Watermark struct {
	Span
	Column Name
	Expr   Expr // nil without AS
}

// Partitioning is PARTITION BY Kind (Key), and then a count or the partitions.
type Partitioning struct {
	Span
	// Scheme is the part after PARTITION BY.
	Scheme Span
	// Kind is HASH, RANGE or LIST.
	Kind       string
	Key        []Expr
	Count      *Literal // nil without PARTITIONS
	Partitions []PartitionDef
}

// Listed reports whether the partitions of a range or a list are written out.
func (p *Partitioning) Listed() bool { return p.Partitions[0].Name.Text != "" }

// PartitionDef is a partition of a range, with its bound, or of a list, with its
// values. It has neither for MAXVALUE or DEFAULT. A RANGE that lists none has one, with no Name.
type PartitionDef struct {
	Name   Name
	Values []Expr
}

// Option is one 'key' = 'value' of a WITH or SET list. A bare key keeps its dots,
// and a bare number or word as the value is taken as its text.
type Option struct {
	Key   Name
	Value Name
}

// Query is [WITH …] SELECT …, and a statement by itself.
type Query struct {
	Span
	With     []CTE
	Distinct bool
	Items    []SelectItem
	From     Table // nil without FROM
	Where    Expr
	GroupBy  []Expr
	// GroupByAll is GROUP BY ALL.
	GroupByAll bool
	Having     Expr
	OrderBy    []OrderKey
	// Limit is nil for LIMIT ALL too. FETCH FIRST is a Limit.
	Limit, Offset Expr
	// Ending is the first words of ORDER BY, LIMIT, OFFSET or FETCH, if there is any.
	Ending Span
}

// OrderKey is one key of ORDER BY.
type OrderKey struct {
	Expr       Expr
	Descending bool
	// NullsFirst is the same as Descending, unless NULLS was written.
	NullsFirst bool
}

// CTE is one Name [(Columns)] AS (Query) of a WITH.
type CTE struct {
	Name    Name
	Columns []Name
	Query   *Query
}

// SelectItem is Expr [AS Alias], or, when Expr is nil, [Of.]*.
type SelectItem struct {
	Span
	Expr  Expr
	Alias Name
	Of    Name
}

// Table is what FROM reads: a *TableName, a *Subquery or a *Join.
type Table interface {
	Node
	table()
}

type (
	// TableName names a table or a CTE.
	TableName struct {
		Span
		Name  Name
		Alias Name
	}

	// Subquery is (Query) [Alias [(Columns)]].
	Subquery struct {
		Span
		Query   *Query
		Alias   Name
		Columns []Name
	}

	// Join is Left JOIN Right ON On. Its span covers only the words up to JOIN.
	Join struct {
		Span
		// KeepLeft and KeepRight say which unmatched rows stay: neither for
		// INNER, both for FULL.
		KeepLeft, KeepRight bool
		Left, Right         Table
		On                  Expr
	}
)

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
	//	like, ilike                      value, pattern[, escape]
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
	}
)

// LiteralKind says what a Literal is.
type LiteralKind uint8

// The kinds of literal.
const (
	NullLiteral LiteralKind = iota
	BoolLiteral
	NumberLiteral
	StringLiteral
)

func (*CreateTable) statement()          {}
func (*CreateStreamingTable) statement() {}
func (*Drop) statement()                 {}
func (*Alter) statement()                {}
func (*ShowTables) statement()           {}
func (*ShowCreate) statement()           {}
func (*ShowRejected) statement()         {}
func (*ShowNodes) statement()            {}
func (*ShowHotKeys) statement()          {}
func (*ShowPartitions) statement()       {}
func (*Explain) statement()              {}
func (*Query) statement()                {}

func (*TableName) table() {}
func (*Subquery) table()  {}
func (*Join) table()      {}

func (*Ref) expr()     {}
func (*Field) expr()   {}
func (*Literal) expr() {}
func (*Param) expr()   {}
func (*Cast) expr()    {}
func (*Call) expr()    {}
