package catalog

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/rowkey"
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
	// A result that is committed must have somewhere to go.
	if by := t.create.Partitioning; by != nil && !takesAll(t.Log.Scheme) {
		return nil, s.Script.Errorf(by, "add a MAXVALUE or DEFAULT partition", "some results would have no partition")
	}
	return t, nil
}

// takesAll reports whether every key has a partition.
func takesAll(s partition.Scheme) bool {
	return slices.ContainsFunc(s.Keys, func(keys [][]byte) bool { return keys == nil })
}

func (t *Table) setLog(defaultCount int) (err error) {
	by, options := t.create.Partitioning, t.create.Options
	if t.Connector != "grpc" {
		if by != nil {
			return t.script.Errorf(by, "remove it: each query partitions rows by its own keys", "PARTITION BY is only for a grpc table")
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
	case by.Kind == "LIST" && len(by.Key) > 1:
		return t.script.Errorf(by.Key[1], "keep one, or use RANGE", "a LIST has one column")
	}
	if err := t.setCount(by, strconv.Itoa(len(by.Partitions))); err != nil {
		return err
	}
	t.Log.Scheme = partition.Scheme{Kind: partition.Kind(Fold(by.Kind))}
	add, listed := t.addRange, map[string]bool{}
	if by.Kind == "LIST" {
		add = func(def syntax.PartitionDef) error { return t.addList(def, listed) }
	}
	for _, def := range by.Partitions {
		if slices.ContainsFunc(t.Log.Names, func(name string) bool { return Fold(name) == Fold(def.Name.Text) }) {
			return t.script.Errorf(def.Name, "rename one", "there are two partitions named %q", def.Name.Text)
		}
		if err := add(def); err != nil {
			return err
		}
		t.Log.Names = append(t.Log.Names, def.Name.Text)
	}
	return nil
}

func (t *Table) addRange(def syntax.PartitionDef) (err error) {
	var bound []byte
	for i, value := range def.Values {
		if i == len(t.Log.Key) {
			return t.script.Errorf(value, "remove it", "the bound has more values than the key has columns")
		}
		if bound, err = t.appendValue(bound, t.Log.Key[i], value); err != nil {
			return err
		}
	}
	keys := &t.Log.Scheme.Keys
	if n := len(*keys); n > 0 && ((*keys)[n-1] == nil || bound != nil && bytes.Compare((*keys)[n-1][0], bound) >= 0) {
		return t.script.Errorf(def.Name, "list the partitions from the lowest bound up", "the bound of %s is not above that of %s", def.Name.Text, t.Log.Names[n-1])
	}
	if *keys = append(*keys, nil); bound != nil {
		(*keys)[len(*keys)-1] = [][]byte{bound}
	}
	return nil
}

// addList adds a partition. listed has the keys so far, and "" for a DEFAULT.
func (t *Table) addList(def syntax.PartitionDef, listed map[string]bool) error {
	if def.Values == nil && listed[""] {
		return t.script.Errorf(def.Name, "keep one", "there are two DEFAULT partitions")
	}
	listed[""] = listed[""] || def.Values == nil
	var keys [][]byte
	for _, value := range def.Values {
		key, err := t.appendValue(nil, t.Log.Key[0], value)
		if err != nil {
			return err
		}
		if listed[string(key)] {
			return t.script.Errorf(value, "keep it in one partition", "%s is listed twice", t.script.Source(value))
		}
		listed[string(key)], keys = true, append(keys, key)
	}
	t.Log.Scheme.Keys = append(t.Log.Scheme.Keys, keys)
	return nil
}

// appendValue adds a constant to a key, as a value of a column.
func (t *Table) appendValue(key []byte, field int, e syntax.Expr) ([]byte, error) {
	f, value := t.Fields[field], e
	if cast, ok := e.(*syntax.Cast); ok {
		value = cast.Of
	}
	literal, ok := value.(*syntax.Literal)
	if !ok {
		return nil, t.script.Errorf(e, "write a number or a string", "a partition's value must be a constant")
	}
	v := column.NewVector(f.Type)
	if literal.Kind == syntax.NullLiteral {
		v.AppendNull()
	} else if err := v.AppendParsed([]byte(literal.Text)); err != nil {
		return nil, t.script.Errorf(e, err.Error(), "%s is no value for %s, which is %s", t.script.Source(e), f.Name, f.Type)
	}
	return rowkey.Append(key, []*column.Vector{v}, 0), nil
}
