package stored

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sort"
	"sync"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/partition"
)

// DefaultPartitions is how many a fixed table has if it does not say.
const DefaultPartitions = 16

// splitSlots is how many slots a hash has if its partitions will be split. Keys depend on it.
const splitSlots = 256

const prefixSize = 2

// Keyspace is an order of a table's rows, in which each partition is a span of keys. A row's
// key is a prefix, which may be empty, and then some of its columns. That is a stored format.
type Keyspace struct {
	// Fields are the table's, and Columns those that come after the prefix.
	Fields  []column.Field
	Columns []int
	// Kind is empty for a local index, which has no partitions of its own.
	Kind partition.Kind
	// By is what a hash is taken of, a list looks up, or a range's bounds are of.
	By []*expr.Expr
	// Buckets is over how many prefixes rows that would share one are spread; 1 is not at all.
	Buckets int
	// Prefixes is how many there are, which for a hash are its slots. With 0, keys have none.
	Prefixes int
	// Starts has the first key of each partition that a table begins with. The first is empty.
	Starts [][]byte
	// Names has those partitions' names, if they were declared.
	Names []string

	table string
	// rows is set for an index, whose keys end with the row's key there.
	rows   *Keyspace
	scheme partition.Scheme
	locate func(key []byte) (partition.ID, bool)
	// byColumns are those that By reads.
	byColumns []int
	spanners  sync.Pool
}

// Layout is how a table is declared to be divided.
type Layout struct {
	// By has plain columns, unless the Scheme is a hash.
	By      []*expr.Expr
	Scheme  partition.Scheme
	Names   []string
	Buckets int
}

// NewKeyspace returns that of a table, which has its Fields, Key, HiddenID and Strategy.
func NewKeyspace(t *Table, l Layout) *Keyspace {
	k := newKeyspace(t, l)
	// A hidden id orders nothing that a query could ask for, so any column is better before it.
	if k.Kind == partition.ByRange || t.HiddenID >= 0 {
		for _, e := range l.By {
			if i, ok := e.AsColumn(); ok {
				k.Columns = appendNew(k.Columns, i)
			}
		}
	}
	for _, i := range t.Key {
		k.Columns = appendNew(k.Columns, i)
	}
	return k
}

// NewIndex returns an index on some columns of a table.
func NewIndex(name string, t *Table, columns []int, global bool) *Index {
	k := &Keyspace{Fields: t.Fields, Buckets: 1, table: t.Name}
	if global {
		count := len(t.Keyspace.Starts)
		if t.Strategy == PerNode {
			count = t.PerNode
		} else if t.Strategy == Fixed && t.Keyspace.Kind != partition.ByHash {
			count = DefaultPartitions
		}
		term := expr.Column(columns[0], t.Fields[columns[0]].Type)
		k = newKeyspace(t, Layout{By: []*expr.Expr{term}, Scheme: partition.Hashed(count), Buckets: 1})
	}
	k.Columns, k.rows = columns, t.Keyspace
	return &Index{Name: name, Table: t, Columns: columns, Global: global, Keyspace: k}
}

func appendNew(list []int, i int) []int {
	if slices.Contains(list, i) {
		return list
	}
	return append(list, i)
}

func newKeyspace(t *Table, l Layout) *Keyspace {
	k := &Keyspace{Fields: t.Fields, Kind: l.Scheme.Kind, By: l.By, Buckets: max(l.Buckets, 1), table: t.Name, scheme: l.Scheme, locate: l.Scheme.Locator()}
	for _, e := range l.By {
		e.Columns(func(i int) { k.byColumns = appendNew(k.byColumns, i) })
	}
	count := l.Scheme.Len()
	switch k.Kind {
	case partition.ByHash:
		k.Prefixes = Slots(t.Strategy, count)
		for i := range count {
			k.Starts = append(k.Starts, k.appendPrefix(nil, i*k.Prefixes/count))
		}
	case partition.ByList:
		k.Prefixes = count * k.Buckets
		for prefix := range k.Prefixes {
			k.Starts, k.Names = append(k.Starts, k.appendPrefix(nil, prefix)), append(k.Names, l.Names[prefix/k.Buckets])
		}
	case partition.ByRange:
		if k.Buckets > 1 {
			k.Prefixes = k.Buckets
		}
		for bucket := range k.Buckets {
			k.Starts, k.Names = append(k.Starts, k.appendPrefix(nil, bucket)), append(k.Names, l.Names...)
			for _, bound := range l.Scheme.Keys[:count-1] {
				k.Starts = append(k.Starts, append(k.appendPrefix(nil, bucket), bound[0]...))
			}
		}
	}
	k.Starts[0] = nil
	return k
}

// Slots returns how many a hash has that begins with some number of partitions.
func Slots(s Strategy, partitions int) int {
	switch {
	case s == Fixed:
		return partitions
	case partitions <= splitSlots:
		return splitSlots
	default:
		return MaxPartitions
	}
}

func (k *Keyspace) appendPrefix(key []byte, prefix int) []byte {
	if k.Prefixes == 0 {
		return key
	}
	return binary.BigEndian.AppendUint16(key, uint16(prefix))
}

// prefix returns that of a bucket of a slot or a list.
func (k *Keyspace) prefix(home, bucket int) int {
	switch {
	case k.Buckets == 1:
		return home
	case k.Kind == partition.ByHash:
		// Far apart, so that they are in different partitions even when those have many slots.
		return (home + bucket*k.Prefixes/k.Buckets) % k.Prefixes
	default:
		return home*k.Buckets + bucket
	}
}

// limit returns the bound of a range's last partition, or nil for MAXVALUE.
func (k *Keyspace) limit() []byte {
	if keys := k.scheme.Keys; k.Kind == partition.ByRange && keys[len(keys)-1] != nil {
		return keys[len(keys)-1][0]
	}
	return nil
}

// bucket takes the hash's low bits, since a slot may have taken the high bits of the same.
func (k *Keyspace) bucket(columns []byte) int {
	if k.Buckets == 1 {
		return 0
	}
	return int(partition.Hash(columns) % uint64(k.Buckets))
}

// Reads reports whether a row's key depends on a column.
func (k *Keyspace) Reads(field int) bool {
	return slices.Contains(k.Columns, field) || slices.Contains(k.byColumns, field) || k.rows != nil && k.rows.Reads(field)
}

// NameOf returns that of the declared partition that has a key, if there is one.
func (k *Keyspace) NameOf(key []byte) string {
	if k.Names == nil {
		return ""
	}
	return k.Names[sort.Search(len(k.Starts), func(i int) bool { return bytes.Compare(k.Starts[i], key) > 0 })-1]
}
