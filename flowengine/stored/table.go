// Package stored owns what a stored table is: its columns, its keys and its indexes, the
// bytes of its rows, and what a statement asks of the nodes that have them. Planning
// statements is package plan's job, and keeping rows is package node's.
package stored

import (
	"time"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/partition"
)

// The limits of a row, in bytes as it is stored.
const (
	MaxRow = 16 << 20
	MaxKey = 4 << 10
)

// MaxPartitions is the most that a table may have.
const MaxPartitions = 4096

// Table is a stored table. It never changes.
type Table struct {
	Name string
	// Fields are all that a row has. SQL sees the first Visible.
	Fields  []column.Field
	Visible int
	// Key has the columns of the primary key, which is a hidden id if none was declared.
	Key []int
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
// second copy of the rows, in partitions of its own.
type Index struct {
	Name    string
	Table   *Table
	Columns []int
	Global  bool
	// Keyspace gives each row a key of its own, which begins with its term.
	Keyspace *Keyspace
}

// Keyspace is an order of a table's rows, in which each partition is a span of keys. A row's
// key is a prefix, which may be empty, and then some of its columns. That is a stored format.
type Keyspace struct {
	// Fields are the table's, and Columns those that come after the prefix.
	Fields  []column.Field
	Columns []int
	Kind    partition.Kind
	// By is what a hash is taken of, or a list looks up.
	By []*expr.Expr
	// Buckets is over how many prefixes rows that would share one are spread; 1 is not at all.
	Buckets int
	// Starts has the first key of each partition that a table begins with. The first is empty.
	Starts [][]byte
	// Names has those partitions' names, if they were declared.
	Names []string
}
