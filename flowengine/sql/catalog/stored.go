package catalog

import (
	"cmp"
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/rowcodec"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/sqlstate"
)

// Limits of a stored table's definition.
const (
	MaxKeyColumns = 32
	MaxIndexes    = 32
	MaxColumns    = 1600
)

// IsStored reports whether the rows are kept in the cluster, as they are with no connector.
func (s Settings) IsStored() bool { return s.Connector == "" }

// checkNotStored refuses what only a stored table can have.
func (t *Table) checkNotStored() error {
	if key := t.create.PrimaryKey; key != nil && !t.hasMessageKey() {
		return t.script.Errorf(key, "remove it: any other table with a 'connector' is a stream of rows, and has no key", "PRIMARY KEY is only for a stored table or a kafka sink").Coded(sqlstate.FeatureNotSupported)
	}
	for _, def := range t.create.Columns {
		if def.Default != nil {
			return t.script.Errorf(def.Default, "a missing value is NULL: write COALESCE(column, value) in the query", "DEFAULT is only for a stored table").Coded(sqlstate.FeatureNotSupported)
		}
	}
	return nil
}

func (t *Table) setStored() (err error) {
	if w := t.create.Watermark; w != nil {
		return t.script.Errorf(w, "remove it, or "+addConnector[reading], "%s has no 'connector', and a stored table has no watermark", t.Name).Coded(sqlstate.InvalidTableDefinition)
	} else if len(t.Fields) > MaxColumns {
		return t.script.Errorf(t.create.Columns[MaxColumns].Name, "make it two tables", "a stored table may have %d columns", MaxColumns).Coded(sqlstate.ProgramLimitExceeded)
	}
	var key []int
	if pk := t.create.PrimaryKey; pk != nil {
		if key, err = t.columns(pk.Columns, "a primary key"); err != nil {
			return err
		}
	}
	for _, i := range key {
		t.Fields[i].NotNull = true
	}
	if t.Stored, err = t.store(t.Fields, key, false); err != nil {
		return err
	}
	for i, def := range t.create.Columns {
		if t.Stored.Defaults[i], err = t.defaultOf(def); err != nil {
			return err
		}
	}
	return nil
}

// columns returns the indexes of those of a key.
func (t *Table) columns(names []syntax.Name, of string) (columns []int, err error) {
	for _, name := range names {
		i, err := t.column(name, "name one of the table's columns")
		switch {
		case err != nil:
			return nil, err
		case slices.Contains(columns, i):
			return nil, t.script.Errorf(name, "remove one", "%s has the column %s twice", of, name.Text).Coded(sqlstate.DuplicateColumn)
		case len(columns) == MaxKeyColumns:
			return nil, t.script.Errorf(name, "use fewer", "%s may have %d columns", of, MaxKeyColumns).Coded(sqlstate.ProgramLimitExceeded)
		}
		columns = append(columns, i)
	}
	return columns, nil
}

// Store returns the table that a streaming table with no connector keeps up to date. SQL sees
// the first visible of the fields. With no key, its rows get hidden ids.
func (s *Streaming) Store(fields []column.Field, visible int, key []int, bind Binder) (*stored.Table, error) {
	fields = slices.Clone(fields)
	for i, f := range fields {
		if f.Type.Kind == column.Null {
			fields[i].Type = column.Of(column.Text)
		}
	}
	for i := s.Library.Width(s.Name.Text, visible); i < visible; i++ {
		fields[i].Added = rowcodec.AddedNull
	}
	// Times go last: all of a window's rows come at once, and must not go to one partition.
	rank := map[column.Kind]int{column.Window: 1, column.Timestamp: 1}
	key = slices.SortedStableFunc(slices.Values(key), func(a, b int) int { return cmp.Compare(rank[fields[a].Type.Kind], rank[fields[b].Type.Kind]) })
	t := &Table{Name: s.Name.Text, Fields: fields[:visible], Time: operator.NoTime, Settings: s.Settings, script: s.Script, binder: bind}
	t.create = syntax.CreateTable{Name: s.Name, Options: s.options, Partitioning: s.partitioning}
	return t.store(fields, key, true)
}

// store returns the stored table whose fields begin with t's.
func (t *Table) store(fields []column.Field, key []int, streaming bool) (*stored.Table, error) {
	s := &stored.Table{
		Name: t.Name, Fields: slices.Clip(fields), Visible: len(t.Fields), Defaults: make([]*expr.Expr, len(t.Fields)),
		Key: key, HiddenID: -1, Written: -1, Streaming: streaming,
		Strategy: t.Strategy, SplitBytes: t.SplitBytes, Followers: t.Followers,
	}
	if len(key) == 0 {
		s.HiddenID, s.Fields = len(s.Fields), append(s.Fields, stored.IDField)
		s.Key = []int{s.HiddenID}
	}
	if streaming {
		s.Written, s.Fields = len(s.Fields), append(s.Fields, stored.WrittenField)
	}
	if indexOption(t.create.Options, "retention") >= 0 {
		s.Retention = t.Retention
	}
	layout, err := t.layout(s)
	if err != nil {
		return nil, err
	}
	s.Keyspace = stored.NewKeyspace(s, layout)
	return s, nil
}
