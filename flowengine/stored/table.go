// Package stored owns what a stored table is: its columns, its keys and its indexes, the
// bytes of its rows, and what a statement asks of the nodes that have them. Planning
// statements is package plan's job, and keeping rows is package node's.
package stored

import (
	"time"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
)

// The limits of a row, in bytes as it is stored.
const (
	MaxRow = 16 << 20
	MaxKey = 4 << 10
	// MaxIndexEntry has room for a term and a key.
	MaxIndexEntry = 2 * MaxKey
)

// MaxPartitions is the most that a table may have.
const MaxPartitions = 4096

// Table is a stored table. It never changes.
type Table struct {
	// ID is new each time that the name is created. Whoever loads the catalog sets it.
	ID   string
	Name string
	// Fields are all that a row has. SQL sees the first Visible.
	Fields  []column.Field
	Visible int
	// Defaults has one of its own type for each visible field, or nil for NULL.
	Defaults []*expr.Expr
	// Key has the columns of the primary key, which is a hidden id if none was declared.
	Key []int
	// HiddenID is the column with that id, or -1 if there is none.
	HiddenID int
	// Written is the hidden column with the time of a row's last write, or -1 if there is none.
	Written int
	// Streaming says that only its pipeline writes to it.
	Streaming bool
	Keyspace  *Keyspace

	Strategy Strategy
	// SplitBytes is the size past which a dynamic table's partition is split.
	SplitBytes int64
	// PerNode is how many partitions a per_node table has for each node.
	PerNode   int
	Followers int
	// Retention is how long after it was Written a row is deleted; 0 is never.
	Retention time.Duration
}

// Strategy says when a table's partitions are split and merged. Its values are stored.
type Strategy string

// The strategies.
const (
	Fixed   Strategy = "fixed"
	Dynamic Strategy = "dynamic"
	PerNode Strategy = "per_node"
)

// Index is a secondary one. A local index has an entry beside each row. A global one is a
// second copy of the rows, in partitions of its own, under its table's Strategy and Followers.
type Index struct {
	// ID is as a Table's.
	ID      string
	Name    string
	Table   *Table
	Columns []int
	Global  bool
	// Keyspace gives each row a key of its own, which begins with its term.
	Keyspace *Keyspace
}
