package tablemodel

import (
	"fmt"
	"slices"
	"strings"
)

// Scheme is a way to declare the table.
type Scheme struct {
	Name string
	// Partitioning is what follows the columns, and Options what goes in WITH. A test may add to those.
	Partitioning string
	Options      []string

	key []int
	// fixed has the columns that an UPDATE cannot change, beside the key.
	fixed []int
	// covers is nil if every row has a partition.
	covers func(row) bool
}

// Schemes returns every kind of partitioning with each strategy and with buckets.
func Schemes() []Scheme {
	const (
		ranges = "PARTITION BY RANGE (a) (PARTITION low VALUES LESS THAN (0), PARTITION middle VALUES LESS THAN (12), PARTITION high VALUES LESS THAN "
		lists  = "PARTITION BY LIST (b) (PARTITION first VALUES IN ('a', 'ab', ''), PARTITION second VALUES IN ('b', 'é', 'abc', 'it''s')"
	)
	buckets, dynamic, perNode := []string{"'buckets' = '3'"}, []string{"'partitioning' = 'dynamic'"}, []string{"'partitioning' = 'per_node'"}
	return []Scheme{
		{Name: "default", key: []int{a}},
		{Name: "hash", Partitioning: "PARTITION BY HASH (a, b) PARTITIONS 5", key: []int{a, b}},
		{Name: "hash_expression", Partitioning: "PARTITION BY HASH (a % 7) PARTITIONS 4", key: []int{a, b}},
		{Name: "hash_second", Partitioning: "PARTITION BY HASH (b) PARTITIONS 4", key: []int{a, b}},
		{Name: "hash_dynamic", Partitioning: "PARTITION BY HASH (a)", Options: dynamic, key: []int{a, b}},
		{Name: "hash_per_node", Partitioning: "PARTITION BY HASH (a)", Options: perNode, key: []int{a, b}},
		{Name: "compound", Partitioning: "PARTITION BY HASH (b) PARTITIONS 4", key: []int{b, a}},
		{Name: "compound_buckets", Partitioning: "PARTITION BY HASH (b) PARTITIONS 8", Options: buckets, key: []int{b, a}},
		{Name: "range", Partitioning: ranges + "MAXVALUE)", key: []int{a, b}},
		{Name: "range_closed", Partitioning: ranges + "(29))", key: []int{b, a}, covers: func(r row) bool { return r[a].number < 29*one }},
		{Name: "range_dynamic", Partitioning: ranges + "MAXVALUE)", Options: dynamic, key: []int{a, b}},
		{Name: "range_buckets", Partitioning: ranges + "MAXVALUE)", Options: buckets, key: []int{a, b}},
		{Name: "list", Partitioning: lists + ", PARTITION other DEFAULT)", key: []int{a, b}},
		{Name: "list_closed", Partitioning: lists + ", PARTITION third VALUES IN ('ba', 'a_'))", key: []int{b, a}, covers: func(r row) bool { return r[b].text != "z" }},
		{Name: "list_buckets", Partitioning: lists + ", PARTITION other DEFAULT)", Options: buckets, key: []int{b, a}},
		{Name: "no_key"},
		{Name: "no_key_range", Partitioning: ranges + "MAXVALUE)", fixed: []int{a}},
	}
}

// CreateTable returns the statement that makes the table.
func (m *Model) CreateTable() string {
	sql := "CREATE TABLE " + m.name + " (a INT, b VARCHAR, c BIGINT, d DECIMAL(6, 2), e VARCHAR, n SMALLINT NOT NULL DEFAULT 7"
	if m.key != nil {
		sql += ", PRIMARY KEY (" + names(m.key) + ")"
	}
	if sql += ") " + m.Partitioning; m.Options != nil {
		sql += " WITH (" + strings.Join(m.Options, ", ") + ")"
	}
	return sql
}

// CreateIndexes returns statements that index the table. They may run at any time, or never.
func (m *Model) CreateIndexes() (statements []string) {
	for i, on := range []string{"(c) LOCAL", "(e, d) GLOBAL", "(d, c) LOCAL", "(n) GLOBAL"} {
		statements = append(statements, fmt.Sprintf("CREATE INDEX %s_%d ON %[1]s %[3]s", m.name, i, on))
	}
	return statements
}

func (s Scheme) sameKey(x, y row) bool {
	return s.key != nil && !slices.ContainsFunc(s.key, func(i int) bool { return x[i] != y[i] })
}

// changeable returns the columns that an UPDATE may set.
func (s Scheme) changeable() []int {
	return slices.DeleteFunc([]int{a, b, c, d, e, n}, func(i int) bool { return slices.Contains(s.key, i) || slices.Contains(s.fixed, i) })
}

// faults returns the codes for which a row cannot be stored.
func (s Scheme) faults(r row) (codes []string) {
	if r[n].null || slices.ContainsFunc(s.key, func(i int) bool { return r[i].null }) {
		codes = append(codes, "23502")
	}
	if s.covers != nil && !s.covers(r) {
		codes = append(codes, "23514")
	}
	return codes
}
