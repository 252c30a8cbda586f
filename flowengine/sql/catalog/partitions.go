package catalog

import (
	"bytes"
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/rowkey"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/partition"
)

const listPartitions = "add (PARTITION name VALUES LESS THAN (value), …)"

// divide sets the Scheme and the Names of a range or a list, which has its Key.
func (t *Table) divide(d *Log, by *syntax.Partitioning) (err error) {
	if by.Kind == "LIST" && len(by.Key) > 1 {
		return t.invalid(by.Key[1], "keep one, or use RANGE", "a LIST has one column")
	}
	d.Scheme = partition.Scheme{Kind: partition.Kind(Fold(by.Kind))}
	named, listed := map[string]bool{}, map[string]bool{}
	for _, def := range by.Partitions {
		switch {
		case named[Fold(def.Name.Text)]:
			err = t.invalid(def.Name, "rename one", "there are two partitions named %q", def.Name.Text)
		case by.Kind == "LIST":
			err = t.addList(d, def, listed)
		default:
			err = t.addRange(d, def)
		}
		if err != nil {
			return err
		}
		d.Names, named[Fold(def.Name.Text)] = append(d.Names, def.Name.Text), true
	}
	return nil
}

// takesAll reports whether every key has a partition.
func takesAll(s partition.Scheme) bool {
	return slices.ContainsFunc(s.Keys, func(keys [][]byte) bool { return keys == nil })
}

// checkTakesAll is for a streaming table, since a result that is committed must have somewhere to go.
func (t *Table) checkTakesAll(s partition.Scheme) error {
	if takesAll(s) {
		return nil
	}
	return t.invalid(t.create.Partitioning, "add a MAXVALUE or DEFAULT partition", "some results would have no partition")
}

func (t *Table) addRange(d *Log, def syntax.PartitionDef) (err error) {
	var bound []byte
	for i, value := range def.Values {
		if i == len(d.Key) {
			return t.invalid(value, "remove it", "the bound has more values than the key has columns")
		}
		if bound, err = t.appendValue(bound, d.Key[i], value); err != nil {
			return err
		}
	}
	keys := &d.Scheme.Keys
	if n := len(*keys); n > 0 && ((*keys)[n-1] == nil || bound != nil && bytes.Compare((*keys)[n-1][0], bound) >= 0) {
		return t.invalid(def.Name, "list the partitions from the lowest bound up", "the bound of %s is not above that of %s", def.Name.Text, d.Names[n-1])
	}
	if *keys = append(*keys, nil); bound != nil {
		(*keys)[len(*keys)-1] = [][]byte{bound}
	}
	return nil
}

// addList adds a partition. listed has the keys so far, and "" for a DEFAULT.
func (t *Table) addList(d *Log, def syntax.PartitionDef, listed map[string]bool) error {
	if def.Values == nil && listed[""] {
		return t.invalid(def.Name, "keep one", "there are two DEFAULT partitions")
	}
	listed[""] = listed[""] || def.Values == nil
	var keys [][]byte
	for _, value := range def.Values {
		key, err := t.appendValue(nil, d.Key[0], value)
		if err != nil {
			return err
		}
		if listed[string(key)] {
			return t.invalid(value, "keep it in one partition", "%s is listed twice", t.script.Source(value))
		}
		listed[string(key)], keys = true, append(keys, key)
	}
	d.Scheme.Keys = append(d.Scheme.Keys, keys)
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
		return nil, t.invalid(e, "write a number or a string", "a partition's value must be a constant")
	}
	v := column.NewVector(f.Type)
	if literal.Kind == syntax.NullLiteral {
		v.AppendNull()
	} else if err := v.AppendParsed([]byte(literal.Text)); err != nil {
		return nil, t.invalid(e, err.Error(), "%s is no value for %s, which is %s", t.script.Source(e), f.Name, f.Type)
	}
	return rowkey.Append(key, []*column.Vector{v}, 0), nil
}
