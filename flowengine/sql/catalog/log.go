package catalog

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/rowlog"
	"github.com/weirstream/weir/partition"
)

// defaultLogPartitions is few enough that a slow stream keeps all its splits from idling.
const defaultLogPartitions = 32

// Log says how a grpc table's rows are divided.
type Log struct {
	// Key has the indexes of the key's columns, if there is one.
	Key    []int
	Scheme partition.Scheme
	// Names has those of a range's or list's partitions.
	Names []string
}

// Output returns the grpc table that a streaming table with these columns writes, or nil.
func (s *Streaming) Output(fields []column.Field) (*Table, error) {
	count := defaultLogPartitions
	t := &Table{Name: s.Name.Text, Time: operator.NoTime, Settings: s.Settings, script: s.Script}
	t.create = syntax.CreateTable{Name: s.Name, Options: s.options, Partitioning: s.partitioning}
	if s.Flow != nil {
		t.create.Partitioning, count = nil, defaultFlowLogPartitions // The PARTITION BY is its inbox's.
	}
	t.RejectBad = false // That option is the pipeline's, and not its readers'.
	for _, f := range fields {
		if f.Type.Kind == column.Window || f.Type.Kind == column.Null {
			f.Type = column.Of(column.Text)
		}
		t.Fields = append(t.Fields, f)
	}
	if err := t.setLog(count); err != nil || t.Log == nil {
		return nil, err
	}
	return t, t.checkTakesAll(t.Log.Scheme)
}

func (t *Table) setLog(defaultCount int) (err error) {
	by, options := t.create.Partitioning, t.create.Options
	if t.Connector != "grpc" {
		if by != nil {
			return t.script.Errorf(by, "remove it: each query partitions rows by its own keys", "PARTITION BY is only for a stored or grpc table")
		}
		return nil
	}
	t.Log = &Log{Scheme: partition.Hashed(defaultCount)}
	key, count := indexOption(options, "key"), indexOption(options, "partitions")
	// Beside a PARTITION BY that counts them, a streaming table's 'partitions' are only its pipeline's.
	counted := by != nil && (by.Count != nil || by.Kind != "HASH")
	switch {
	case by != nil && key >= 0:
		return t.script.Errorf(options[key].Key, "remove it, or the PARTITION BY", "%s has both a 'key' and a PARTITION BY", t.Name)
	case counted && count >= 0 && t.create.Columns != nil:
		return t.script.Errorf(options[count].Key, "remove it", "the PARTITION BY of %s already gives its partitions", t.Name)
	case !counted && count >= 0:
		err = t.setCount(options[count].Value, options[count].Value.Text)
	}
	if err == nil && by != nil {
		return t.setPartitioning(by)
	}
	if err == nil {
		t.Log.Key, err = t.keyColumns(options)
	}
	return err
}

const keyHint = "name a column, or several with commas between"

// keyColumns returns the indexes of those that the 'key' names, if there is one.
func (t *Table) keyColumns(options []syntax.Option) (key []int, err error) {
	option := indexOption(options, "key")
	if option < 0 {
		return nil, nil
	}
	at := options[option].Value
	for name := range strings.SplitSeq(at.Text, ",") {
		i, err := t.column(syntax.Name{Span: at.Span, Text: strings.Trim(name, " \t\"`")}, keyHint)
		if err != nil {
			return nil, err
		}
		key = append(key, i)
	}
	return key, nil
}

func (t *Table) setCount(at syntax.Node, text string) error {
	count, err := strconv.Atoi(text)
	if err != nil || count < 1 || count > rowlog.MaxPartitions {
		return t.script.Errorf(at, fmt.Sprintf("give from 1 to %d", rowlog.MaxPartitions), "a grpc table cannot have %s partitions", text)
	}
	t.Log.Scheme = partition.Hashed(count)
	return nil
}

func (t *Table) setPartitioning(by *syntax.Partitioning) error {
	for _, e := range by.Key {
		ref, ok := e.(*syntax.Ref)
		if !ok || len(ref.Parts) != 1 {
			return t.script.Errorf(e, "name a column", "a grpc table's key cannot be an expression, since clients must find its partitions too")
		}
		i, err := t.column(ref.Parts[0], keyHint)
		if err != nil {
			return err
		}
		t.Log.Key = append(t.Log.Key, i)
	}
	switch {
	case by.Kind == "HASH" && by.Count != nil:
		return t.setCount(by.Count, by.Count.Text)
	case by.Kind == "HASH":
		return nil
	case !by.Listed():
		return t.invalid(by, listPartitions, "this RANGE has no partitions")
	}
	if err := t.setCount(by, strconv.Itoa(len(by.Partitions))); err != nil {
		return err
	}
	return t.divide(t.Log, by)
}
