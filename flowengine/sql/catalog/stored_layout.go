package catalog

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/partition"
)

// defaultCounts has how many partitions a hash begins with; under per_node, for each node.
var defaultCounts = map[stored.Strategy]int{stored.Fixed: stored.DefaultPartitions, stored.Dynamic: 1, stored.PerNode: 8}

// layout reads the PARTITION BY and the options of a stored table, and sets its PerNode.
func (t *Table) layout(s *stored.Table) (l stored.Layout, err error) {
	by := t.create.Partitioning
	if by == nil {
		by = &syntax.Partitioning{Span: t.create.Name.Span, Kind: "HASH"}
		l.By = []*expr.Expr{expr.Column(s.Key[0], s.Fields[s.Key[0]].Type)}
	}
	for _, e := range by.Key {
		bound, err := t.partitionKey(s, by, e)
		if err != nil {
			return l, err
		}
		l.By = append(l.By, bound)
	}
	count, err := t.count(by, s.Streaming)
	if err != nil {
		return l, err
	}
	if s.Strategy == stored.PerNode {
		s.PerNode = count
	}
	if l.Buckets = t.Buckets; by.Kind != "HASH" {
		return l, t.declare(s, by, &l)
	}
	if slots := stored.Slots(s.Strategy, count); l.Buckets > slots {
		return l, t.invalid(t.option("buckets"), "give fewer 'buckets', or more partitions", "%d buckets cannot be spread over %d partitions", l.Buckets, slots)
	}
	l.Scheme = partition.Hashed(count)
	return l, nil
}

// option returns the value of one that is there.
func (t *Table) option(key string) syntax.Name {
	return t.create.Options[indexOption(t.create.Options, key)].Value
}

func (t *Table) partitionKey(s *stored.Table, by *syntax.Partitioning, e syntax.Expr) (*expr.Expr, error) {
	bound, err := t.bind(e, forPartition, t)
	if err != nil {
		return nil, err
	}
	_, plain := bound.AsColumn()
	var read []int
	bound.Columns(func(i int) { read = append(read, i) })
	for _, i := range read {
		switch f := s.Fields[i]; {
		case s.HiddenID < 0 && !slices.Contains(s.Key, i):
			key := map[bool]string{false: "primary key", true: "GROUP BY"}[s.Streaming]
			return nil, t.script.Errorf(e, fmt.Sprintf("add %s to the %s, or partition by a column that is in it", f.Name, key),
				"%s is not in the %s, so rows with one key could be in two partitions", f.Name, key).Coded(sqlstate.FeatureNotSupported)
		case !plain && hasTwins(f.Type):
			return nil, t.invalid(e, "name the column by itself", "a partition key cannot be computed from a %s, whose equal values can differ", f.Type)
		}
	}
	switch {
	case read == nil:
		return nil, t.invalid(e, "name a column", "a partition key cannot be a constant")
	case !plain && by.Kind != "HASH":
		return nil, t.invalid(e, "name a column, or use HASH", "the key of a %s cannot be an expression", by.Kind)
	case s.Streaming && bound.CanFail():
		return nil, t.invalid(e, "compute it in the query, and name that column", "this can fail, and then a result would have no partition")
	}
	return bound, nil
}

// hasTwins reports whether two values of a type can be one key, and yet differ to a function.
func hasTwins(t column.Type) bool { return t.IsFloat() || t.Kind == column.Interval }

// count returns the number of partitions that is asked for, or else the default.
func (t *Table) count(by *syntax.Partitioning, streaming bool) (int, error) {
	option := indexOption(t.create.Options, "partitions")
	counted := by.Count != nil || by.Kind != "HASH" && t.Strategy != stored.PerNode
	var at syntax.Name
	switch {
	// Beside a PARTITION BY that counts them, a streaming table's 'partitions' are only its pipeline's.
	case counted && option >= 0 && !streaming:
		return 0, t.invalid(t.create.Options[option].Key, "remove it", "the PARTITION BY of %s already gives its partitions", t.Name)
	case by.Count != nil:
		at = syntax.Name{Span: by.Count.Span, Text: by.Count.Text}
	case option >= 0 && !counted:
		at = t.option("partitions")
	default:
		return defaultCounts[t.Strategy], nil
	}
	count, err := strconv.Atoi(at.Text)
	if err != nil || count < 1 || count > stored.MaxPartitions {
		return 0, t.invalid(at, fmt.Sprintf("give from 1 to %d", stored.MaxPartitions), "a stored table cannot have %s partitions", at.Text)
	}
	return count, nil
}

// declare adds the partitions of a range or a list.
func (t *Table) declare(s *stored.Table, by *syntax.Partitioning, l *stored.Layout) error {
	if count := len(by.Partitions) * l.Buckets; count > stored.MaxPartitions {
		return t.invalid(by, fmt.Sprintf("it may have %d, and each bucket of each counts", stored.MaxPartitions), "a stored table cannot have %d partitions", count)
	} else if !by.Listed() && s.Strategy == stored.Fixed {
		return t.invalid(by, listPartitions+", or add WITH ('partitioning' = 'dynamic')", "this RANGE has no partitions, and a fixed table is never split")
	}
	d := &Log{}
	for i, e := range l.By {
		field, _ := e.AsColumn()
		if slices.Contains(d.Key, field) {
			return t.invalid(by.Key[i], "remove one", "the partition key has the column %s twice", t.Fields[field].Name)
		}
		d.Key = append(d.Key, field)
	}
	if err := t.divide(d, by); err != nil {
		return err
	}
	if l.Scheme, l.Names = d.Scheme, d.Names; s.Streaming {
		return t.checkTakesAll(d.Scheme)
	}
	return nil
}
