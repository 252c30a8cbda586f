package stored

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/rowkey"
	"github.com/weirstream/weir/partition"
)

// valueSize returns that of the value at the start of some key's bytes, or 0 if it is not whole.
func valueSize(key []byte, t column.Type) int {
	size := 9
	switch {
	case len(key) == 0 || key[0] > 1:
		return 0
	case key[0] == 0:
		return 1
	case t.Layout() == column.Wides:
		size = 17
	case t.Layout() == column.Texts:
		// Inside a text, 0xff follows every zero.
		end := bytes.Index(key, []byte{0, 1})
		if end < 0 || bytes.Count(key[:end], []byte{0}) != bytes.Count(key[:end], []byte{0, 0xff}) {
			return 0
		}
		size = end + 2
	}
	if size > len(key) {
		return 0
	}
	return size
}

func (k *Keyspace) afterPrefix(key []byte) []byte {
	if k.Prefixes == 0 {
		return key
	}
	return key[min(prefixSize, len(key)):]
}

// RowKey returns the end of an index's key, which is the row's key in its table.
func (k *Keyspace) RowKey(key []byte) []byte {
	key = k.afterPrefix(key)
	for _, i := range k.Columns {
		key = key[valueSize(key, k.Fields[i].Type):]
	}
	return key
}

// values spells those that are whole at the start of some bytes, and returns the other bytes.
func (k *Keyspace) values(fields []int, key []byte) (texts []string, rest []byte) {
	const longest = 60
	for _, i := range fields {
		v, size := column.NewVector(k.Fields[i].Type), valueSize(key, k.Fields[i].Type)
		if size == 0 {
			break
		}
		rowkey.Decode([]*column.Vector{v}, key[:size])
		key = key[size:]
		if v.Nulls.Has(0) {
			texts = append(texts, "NULL")
			continue
		}
		text := string(v.Format(nil, 0))
		if short := fmt.Sprintf("%.*s", longest, text); short != text {
			text = short + "…"
		}
		if !v.Type.IsNumber() && v.Type.Kind != column.Bool {
			text = "'" + strings.ReplaceAll(text, "'", "''") + "'"
		}
		texts = append(texts, text)
	}
	return texts, key
}

// equation spells some columns and their values, as in (a, b)=(1, 'x').
func (k *Keyspace) equation(fields []int, key []byte) string {
	values, _ := k.values(fields, key)
	var names []string
	for _, i := range fields[:len(values)] {
		names = append(names, k.Fields[i].Name)
	}
	return "(" + strings.Join(names, ", ") + ")=(" + strings.Join(values, ", ") + ")"
}

// Describe spells a whole key, as in (author, seq)=('ann', 7).
func (k *Keyspace) Describe(key []byte) string { return k.equation(k.Columns, k.afterPrefix(key)) }

// Bounds spells a partition's span, which may be cut at any bytes.
func (k *Keyspace) Bounds(s partition.Span) string {
	from, to := k.edge(s.From), k.edge(s.To)
	if len(s.From) == 0 {
		from = "MINVALUE"
	}
	if len(s.To) == 0 {
		to = "MAXVALUE"
		if k.Prefixes == 0 && k.limit() != nil {
			to = k.edge(k.limit())
		}
	}
	if k.Prefixes == 0 || len(s.From) > prefixSize || len(s.To) > prefixSize {
		return "from " + from + " below " + to
	}
	first, last := prefixOf(s.From), k.Prefixes-1
	if len(s.To) > 0 {
		last = prefixOf(s.To) - 1
	}
	if first >= last {
		return k.prefixName(first)
	}
	return k.prefixName(first) + " to " + k.prefixName(last)
}

func prefixOf(key []byte) int {
	var prefix [prefixSize]byte
	copy(prefix[:], key)
	return int(binary.BigEndian.Uint16(prefix[:]))
}

func (k *Keyspace) edge(key []byte) string {
	var parts []string
	if k.Prefixes > 0 {
		parts = append(parts, k.prefixName(prefixOf(key)))
	}
	values, rest := k.values(k.Columns, k.afterPrefix(key))
	if len(rest) > 0 {
		values = append(values, "…")
	}
	if values != nil {
		parts = append(parts, "("+strings.Join(values, ", ")+")")
	}
	return strings.Join(parts, " ")
}

func (k *Keyspace) prefixName(prefix int) string {
	switch {
	case k.Kind == partition.ByHash:
		return fmt.Sprint("slot ", prefix)
	case k.Kind == partition.ByRange:
		return fmt.Sprint("bucket ", prefix)
	case prefix >= k.Prefixes:
		return "MAXVALUE"
	}
	name := "DEFAULT"
	if keys := k.scheme.Keys[prefix/k.Buckets]; keys != nil {
		values, _ := k.values(slices.Repeat(k.byColumns, len(keys)), bytes.Join(keys, nil))
		name = "IN (" + strings.Join(values, ", ") + ")"
	}
	if k.Buckets > 1 {
		name += fmt.Sprint(" bucket ", prefix%k.Buckets)
	}
	return name
}
