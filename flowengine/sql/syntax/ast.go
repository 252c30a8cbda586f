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
		Replace      bool
		IfNotExists  bool
		Options      []Option
		Partitioning *Partitioning
		Query        *Query
		// Insert is set if the Query is that of an INSERT.
		Insert *Insert
	}

	// CreateView is CREATE [OR REPLACE] VIEW.
	CreateView struct {
		Span
		Name        Name
		Replace     bool
		IfNotExists bool
		Columns     []Name
		Query       *Query
	}

	// DropView is DROP VIEW.
	DropView struct {
		Span
		Name     Name
		IfExists bool
	}

	// ShowViews is SHOW VIEWS or, with a Name, SHOW CREATE VIEW.
	ShowViews struct {
		Span
		Name Name
	}

	// AddColumn is ALTER TABLE Name ADD [COLUMN].
	AddColumn struct {
		Span
		Name        Name
		IfNotExists bool
		Column      ColumnDef
	}

	// Pause is ALTER STREAMING TABLE Name PAUSE or RESUME, or that of a flow.
	Pause struct {
		Span
		Name   Name
		Flow   bool
		Resume bool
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
	// Generated computes the column, unless it is nil. The Type may then be left out.
	Generated Expr
	// Formula is Generated as it was written, with any parentheses.
	Formula Span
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

func (*CreateTable) statement()          {}
func (*CreateStreamingTable) statement() {}
func (*CreateView) statement()           {}
func (*DropView) statement()             {}
func (*ShowViews) statement()            {}
func (*AddColumn) statement()            {}
func (*Pause) statement()                {}
func (*Drop) statement()                 {}
func (*Alter) statement()                {}
func (*ShowTables) statement()           {}
func (*ShowCreate) statement()           {}
func (*ShowRejected) statement()         {}
func (*ShowNodes) statement()            {}
func (*ShowHotKeys) statement()          {}
func (*ShowPartitions) statement()       {}
func (*Explain) statement()              {}
