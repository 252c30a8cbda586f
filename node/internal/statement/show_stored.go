package statement

import (
	"slices"
	"strings"
	"time"

	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/sqlstate"
)

// StoredPartition is one of a stored table's or of a global index's.
type StoredPartition struct {
	stored.Partition
	Followers []string
	// Incoming is the node that it is moving to.
	Incoming    string
	Rows, Bytes int64
}

// IndexState says whether an index is complete, and how far a global one is behind its table.
type IndexState struct {
	Ready bool
	Lag   time.Duration
}

// keyspace returns that of a stored table or of a global index, or nil if a name is neither's.
func (a *application) keyspace(name syntax.Name) (*stored.Keyspace, error) {
	if t := a.Stored(name.Text); t != nil {
		return t.Keyspace, nil
	}
	switch index := a.Index(name.Text); {
	case index == nil:
		return nil, nil
	case index.Global:
		return index.Keyspace, nil
	default:
		return nil, a.script.Errorf(name, "name its table, "+index.Table.Name, "%s is a local index, and has no partitions of its own", index.Name).Coded(sqlstate.WrongObjectType)
	}
}

func (a *application) showStoredPartitions(name string, keys *stored.Keyspace) {
	type row = StoredPartition
	a.live(func(r Running) (Answer, error) {
		partitions, err := r.StoredPartitions(name)
		return tabulate(partitions,
			number("partition", func(p row) int64 { return int64(p.ID) }),
			text("name", func(p row) string { return keys.NameOf(p.From) }),
			text("bounds", func(p row) string { return keys.Bounds(p.Span) }),
			text("node", func(p row) string { return p.Owner }),
			text("followers", func(p row) string { return strings.Join(p.Followers, ",") }),
			number("rows", func(p row) int64 { return p.Rows }),
			number("bytes", func(p row) int64 { return p.Bytes }),
			text("moving_to", func(p row) string { return p.Incoming }),
		), err
	})
}

func (a *application) showIndexes(s *syntax.ShowIndexes) error {
	indexes := slices.Clone(a.indexes)
	if s.Table.Text != "" {
		if _, err := a.stored(a.script, s.Table, nil); err != nil {
			return err
		}
		indexes = a.IndexesOf(s.Table.Text)
	}
	type row struct {
		*stored.Index
		IndexState
	}
	a.live(func(r Running) (_ Answer, err error) {
		rows := make([]row, len(indexes))
		for i, index := range indexes {
			rows[i].Index = index
			if rows[i].IndexState, err = r.IndexState(index.Name); err != nil {
				return Answer{}, err
			}
		}
		return tabulate(rows,
			text("name", func(i row) string { return i.Name }),
			text("table", func(i row) string { return i.Table.Name }),
			text("columns", func(i row) string { return catalog.ColumnList(i.Table, i.Columns) }),
			text("kind", func(i row) string { return map[bool]string{false: "local", true: "global"}[i.Global] }),
			text("status", func(i row) string { return map[bool]string{false: "building", true: "ready"}[i.Ready] }),
			fraction("lag_seconds", func(i row) float64 { return float64(i.Lag.Milliseconds()) / 1e3 }),
		), nil
	})
	return a.needCluster(s)
}
