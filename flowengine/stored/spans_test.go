package stored_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/rowkey"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/partition"
)

// condition draws what is known of a column of single digits, and the same as a test.
func condition(t *testing.T, r *rand.Rand, of column.Type) (known stored.Known, passes func(string) bool) {
	digit := func() string { return strconv.Itoa(r.IntN(7)) }
	switch r.IntN(3) {
	case 0:
		return known, func(string) bool { return true }
	case 1:
		values := []string{digit(), digit(), digit(), ""}[:[]int{1, 1, 1, 2, 4, 0}[r.IntN(6)]]
		return stored.Known{Values: vector(t, of, values...)}, func(v string) bool { return slices.Contains(values, v) }
	}
	low, high, sides := digit(), digit(), 1+r.IntN(3)
	if sides&1 != 0 {
		known.Low = stored.Bound{Value: vector(t, of, low), Open: r.IntN(2) == 0}
	}
	if sides&2 != 0 {
		known.High = stored.Bound{Value: vector(t, of, high), Open: r.IntN(2) == 0}
	}
	return known, func(v string) bool {
		return v != "" && (sides&1 == 0 || v > low || v == low && !known.Low.Open) && (sides&2 == 0 || v < high || v == high && !known.High.Open)
	}
}

// entry is a row, its key, and its values for the keyspace's Columns.
type entry struct {
	values     []string
	key, order []byte
}

func entries(t *testing.T, table *stored.Table, k *stored.Keyspace) (all []entry) {
	var rows []string
	for i := range 36 {
		rows = append(rows, fmt.Sprintf("%d,%d,%s", i/6, i%6, []string{"", "1", "2", "3", "5"}[i%5]))
	}
	keys, encoded, err := table.NewEncoder().Encode(batch(t, table, rows...))
	if err != nil {
		t.Fatal(err)
	}
	b, keyer := batch(t, table, rows...), k.NewKeyer()
	for i, row := range rows {
		e := entry{values: strings.Split(row, ",")}
		if e.key, err = keyer.AppendKey(nil, encoded.Text(i)); err != nil {
			t.Fatal(err)
		}
		if rowKey := k.RowKey(e.key); k == table.Keyspace && !bytes.Equal(e.key, keys.Text(i)) || k != table.Keyspace && !bytes.Equal(rowKey, keys.Text(i)) {
			t.Fatalf("%s has the key %x, and %x", row, keys.Text(i), e.key)
		}
		for _, field := range k.Columns {
			if field < len(b.Cols) {
				e.order = rowkey.Append(e.order, b.Cols[field:field+1], i)
			}
		}
		all = append(all, e)
	}
	slices.SortFunc(all, func(a, b entry) int { return bytes.Compare(a.key, b.key) })
	return all
}

func TestSpansHaveEveryRowThatPasses(t *testing.T) {
	var tables []string
	for _, clause := range keyed {
		tables = append(tables, columns+clause, "(a INT, b VARCHAR, c INT) "+clause)
	}
	for seed, sql := range tables {
		table, r := define(t, sql), rand.New(rand.NewPCG(uint64(seed), 0))
		for _, k := range []*stored.Keyspace{table.Keyspace, stored.NewIndex("i", table, []int{2, 1}, false).Keyspace, stored.NewIndex("i", table, []int{2, 0}, true).Keyspace} {
			all := entries(t, table, k)
			for round := range 150 {
				known, tests := make([]stored.Known, 3), make([]func(string) bool, 3)
				for i := range known {
					known[i], tests[i] = condition(t, r, table.Fields[i].Type)
				}
				reach := k.Spans(known, round%2 == 0)
				if round%2 == 0 && k.Kind != "" && !reach.Ordered {
					t.Fatalf("%s, round %d: not ordered", sql, round)
				}
				if problem := checkReach(k, reach, all, tests); problem != "" {
					t.Fatalf("%s, by %v, round %d: %s in %+v", sql, k.Columns, round, problem, reach)
				}
			}
		}
	}
}

func checkReach(k *stored.Keyspace, reach stored.Reach, all []entry, tests []func(string) bool) string {
	for i, span := range reach.Spans {
		if !span.Below(span.From) || i > 0 && reach.Spans[i-1].Below(span.From) {
			return "spans are empty or overlap"
		}
	}
	narrowed := k.Columns[:reach.Pinned]
	if reach.Bounded {
		narrowed = k.Columns[:reach.Pinned+1]
	}
	var last entry
	lastSpan := -1
	for _, e := range all {
		span := slices.IndexFunc(reach.Spans, func(s partition.Span) bool { return s.Has(e.key) })
		fails := func(field int) bool { return !tests[field](e.values[field]) }
		switch {
		case span < 0 && !slices.ContainsFunc([]int{0, 1, 2}, fails):
			return fmt.Sprint(e.values, " is missed")
		case span < 0:
			continue
		case slices.ContainsFunc(narrowed, fails):
			return fmt.Sprint(e.values, " is read for nothing")
		case (reach.Together || reach.Ordered && span == lastSpan) && bytes.Compare(last.order, e.order) > 0:
			return fmt.Sprint(e.values, " is out of order")
		}
		last, lastSpan = e, span
	}
	return ""
}

func TestHowManySpans(t *testing.T) {
	ints, texts := column.Of(column.Int32), column.Of(column.Text)
	one, bounded := stored.Known{Values: vector(t, ints, "1")}, stored.Known{Low: stored.Bound{Value: vector(t, ints, "3")}}
	var digits []string
	for i := range 300 {
		digits = append(digits, strconv.Itoa(i))
	}
	many := []stored.Known{{Values: vector(t, ints, digits...)}, {Values: vector(t, texts, digits...)}}
	for _, c := range []struct {
		clause string
		known  []stored.Known
		want   int
	}{
		{"", nil, 1}, {"", []stored.Known{one}, 1}, {"", []stored.Known{bounded}, 16}, {buckets, []stored.Known{one}, 3},
		{lists, []stored.Known{bounded}, 2}, {ranges + buckets, nil, 1}, {"", many, 300},
	} {
		if got := len(define(t, columns+c.clause).Keyspace.Spans(c.known, false).Spans); got != c.want {
			t.Errorf("%s: %d spans, want %d", c.clause, got, c.want)
		}
	}
	for _, clause := range keyed {
		spans := define(t, columns+clause).Keyspace.Spans([]stored.Known{one, {Values: vector(t, texts, "x")}}, false).Spans
		if len(spans) != 1 || !spans[0].Single() {
			t.Errorf("%s: a whole key has the spans %x", clause, spans)
		}
	}
}

func BenchmarkSpanOfAKey(b *testing.B) {
	k := define(b, "(id BIGINT PRIMARY KEY, name VARCHAR)").Keyspace
	known := []stored.Known{{Values: vector(b, column.Of(column.Int64), "7")}}
	b.ReportAllocs()
	for b.Loop() {
		k.Spans(known, false)
	}
}
