package stored_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/partition"
)

var update = flag.Bool("update", false, "rewrite testdata")

const (
	columns = "(a INT, b VARCHAR, c INT, PRIMARY KEY (a, b)) "
	ranges  = "PARTITION BY RANGE (b) (PARTITION low VALUES LESS THAN ('2'), PARTITION mid VALUES LESS THAN ('4'), PARTITION high VALUES LESS THAN MAXVALUE) "
	lists   = "PARTITION BY LIST (a) (PARTITION odd VALUES IN (1, 3), PARTITION rest DEFAULT, PARTITION two VALUES IN (2)) "
	buckets = "WITH ('buckets' = '3')"
)

var keyed = []string{
	"", buckets, "PARTITION BY HASH (b) PARTITIONS 5", "PARTITION BY HASH (b, a) " + buckets, "PARTITION BY HASH (a % 3 + length(b))",
	"WITH ('partitioning' = 'dynamic', 'partitions' = '3', 'buckets' = '2')", ranges, ranges + buckets, lists, lists + buckets,
}

func define(t testing.TB, sql string) *stored.Table {
	t.Helper()
	script := &syntax.Script{Text: "CREATE TABLE t " + sql}
	statements, err := syntax.Parse(script)
	if err != nil {
		t.Fatal(err)
	}
	table, err := catalog.NewTable(script, statements[0].(*syntax.CreateTable), plan.Bind)
	if err != nil {
		t.Fatal(err)
	}
	return table.Stored
}

// vector has a NULL for each "".
func vector(t testing.TB, of column.Type, texts ...string) *column.Vector {
	v := column.NewVector(of)
	for _, text := range texts {
		if text == "" {
			v.AppendNull()
		} else if err := v.AppendParsed([]byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	return v
}

// batch takes rows with commas between their values.
func batch(t testing.TB, table *stored.Table, rows ...string) *column.Batch {
	b := &column.Batch{Len: len(rows)}
	for i := range strings.Count(rows[0], ",") + 1 {
		var texts []string
		for _, row := range rows {
			texts = append(texts, strings.Split(row, ",")[i])
		}
		b.Cols = append(b.Cols, vector(t, table.Fields[i].Type, texts...))
	}
	return b
}

// Tables outlive binaries, so nothing in the fixture may change.
func TestStoredBytes(t *testing.T) {
	var got bytes.Buffer
	show := func(sql string, rows ...string) {
		table := define(t, sql)
		fmt.Fprintln(&got, strings.TrimSpace(sql))
		keys, encoded, err := table.NewEncoder().Encode(batch(t, table, rows...))
		if err != nil {
			t.Fatal(err)
		}
		for i, row := range rows {
			fmt.Fprintf(&got, "  %s\n    key %x\n    row %x\n", row, keys.Text(i), encoded.Text(i))
			for _, global := range []bool{false, true} {
				key, _ := stored.NewIndex("i", table, []int{2}, global).Keyspace.NewKeyer().AppendKey(nil, encoded.Text(i))
				fmt.Fprintf(&got, "    index %x\n", key)
			}
		}
		fmt.Fprintf(&got, "  starts %x\n", table.Keyspace.Starts)
	}
	for _, clause := range keyed {
		show(columns+clause, "1,3,-7", "-2,é,")
	}
	show("(a DECIMAL(10, 2), b DOUBLE, c TIMESTAMP, d DATE, e BOOLEAN, f INTERVAL, g BIGINT UNSIGNED, h REAL, i VARCHAR, PRIMARY KEY (a, b, d, e, f, g))",
		"-1.25,2.5,2024-03-01 10:00:00,1969-12-31,true,1 month 2 seconds,18446744073709551615,0.5,")
	show("(a INT, b VARCHAR, c INT) PARTITION BY HASH (b) PARTITIONS 3", "1,x,2,31415926535897932384626433832795028")
	const path = "testdata/bytes.txt"
	if *update {
		if err := os.WriteFile(path, got.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || !bytes.Equal(got.Bytes(), want) {
		t.Errorf("the bytes differ from %s (%v):\n%s", path, err, &got)
	}
}

func TestRowsThatAreRefused(t *testing.T) {
	long := strings.Repeat("x", stored.MaxKey)
	for _, c := range []struct{ sql, row, want string }{
		{columns, ",x,1", `23502 null value in column "a" of t violates its NOT NULL constraint`},
		{columns, "1," + long + ",1", "54000 a key of t has 4110 bytes, and the most is 4096"},
		{"(a INT, b VARCHAR, c INT)", "1," + strings.Repeat(long, stored.MaxRow/stored.MaxKey) + ",1", "54000 a row of t has 16777239 bytes, and the most is 16777216"},
		{columns + "PARTITION BY LIST (b) (PARTITION p VALUES IN ('1'))", "1,it's,1", "23514 no partition of t takes the row with (b)=('it''s')"},
		{columns + "PARTITION BY RANGE (a, b) (PARTITION p VALUES LESS THAN (5))", "5,x,1", "23514 no partition of t takes the row with (a, b)=(5, 'x')"},
		{columns + "PARTITION BY HASH (1 / a)", "0,x,1", "22000 cannot compute the partition key of a row of t: division by zero: 1 / 0"},
	} {
		table := define(t, c.sql)
		_, rows, err := table.NewEncoder().Encode(batch(t, table, "1,1,1", c.row, "2,,1"))
		if err == nil {
			t.Fatalf("%s takes the row", c.sql)
		}
		if e := sqlstate.Of(err, ""); string(e.Code)+" "+e.Message != c.want || rows.Len() != 1 {
			t.Errorf("%s, after %d rows: %s %s", c.sql, rows.Len(), e.Code, e.Message)
		}
	}
}

func TestHiddenIDsRise(t *testing.T) {
	v := column.NewVector(stored.IDField.Type)
	for range 100 {
		stored.AppendIDs(v, 50)
	}
	for i := 1; i < v.Len(); i++ {
		if v.Wides[i-1].Compare(v.Wides[i]) >= 0 {
			t.Fatalf("id %d is not above the one before", i)
		}
	}
}

func TestBucketsSpreadAHotKey(t *testing.T) {
	for _, clause := range []string{buckets, lists + buckets, "WITH ('partitioning' = 'per_node', 'buckets' = '3')", "PARTITION BY RANGE (a) WITH ('partitioning' = 'dynamic', 'buckets' = '3')"} {
		table := define(t, columns+clause)
		var rows []string
		for i := range 300 {
			rows = append(rows, "7,"+strconv.Itoa(i)+",0")
		}
		keys, _, _ := table.NewEncoder().Encode(batch(t, table, rows...))
		counts := map[int]int{}
		for i := range rows {
			for id, span := range spansOf(table.Keyspace) {
				if span.Has(keys.Text(i)) {
					counts[id]++
				}
			}
		}
		for _, count := range counts {
			if len(counts) != 3 || count < 70 {
				t.Errorf("%s: the partitions have %v", clause, counts)
			}
		}
	}
}

func spansOf(k *stored.Keyspace) []partition.Span {
	spans := make([]partition.Span, len(k.Starts))
	for i, start := range k.Starts {
		if spans[i].From = start; i > 0 {
			spans[i-1].To = start
		}
	}
	return spans
}

func TestBounds(t *testing.T) {
	for clause, want := range map[string]string{
		"PARTITION BY HASH (a) PARTITIONS 2":                                   " slot 0; slot 1",
		"WITH ('partitioning' = 'dynamic', 'partitions' = '2')":                " slot 0 to slot 127; slot 128 to slot 255",
		"PARTITION BY RANGE (a) (PARTITION p VALUES LESS THAN (5))":            "p from MINVALUE below (5)",
		"PARTITION BY LIST (a) (PARTITION p VALUES IN (1)) " + buckets:         "p IN (1) bucket 0;p IN (1) bucket 1;p IN (1) bucket 2",
		"PARTITION BY RANGE (a) (PARTITION p VALUES LESS THAN (5)) " + buckets: "p bucket 0;p bucket 1;p bucket 2",
		ranges: "low from MINVALUE below ('2');mid from ('2') below ('4');high from ('4') below MAXVALUE",
		lists:  "odd IN (1, 3);rest DEFAULT;two IN (2)",
	} {
		k := define(t, columns+clause).Keyspace
		var got []string
		for _, span := range spansOf(k) {
			got = append(got, k.NameOf(span.From)+" "+k.Bounds(span))
		}
		if got := strings.Join(got, ";"); got != want {
			t.Errorf("%s: %s", clause, got)
		}
	}
}

func FuzzBounds(f *testing.F) {
	spaces := []*stored.Keyspace{define(f, "(a DECIMAL, b TIMESTAMP, c DATE, d INTERVAL, e REAL, PRIMARY KEY (b, a, c, d, e))").Keyspace}
	for _, clause := range keyed {
		spaces = append(spaces, define(f, columns+clause).Keyspace)
	}
	f.Add([]byte{0, 1, 1, 0x80}, []byte{1, 0, 0, 1})
	f.Add([]byte{0xff, 0xff}, bytes.Repeat([]byte{1}, 70))
	f.Fuzz(func(t *testing.T, from, to []byte) {
		for _, k := range spaces {
			if k.Bounds(partition.Span{From: from, To: to})+k.Describe(from)+k.NameOf(from) == "" {
				t.Error("no text")
			}
		}
	})
}

func BenchmarkEncode(b *testing.B) {
	table := define(b, "(id BIGINT PRIMARY KEY, name VARCHAR, n INT, at TIMESTAMP)")
	var rows []string
	for i := range 1024 {
		rows = append(rows, fmt.Sprintf("%d,customer number %d,%d,2024-03-01 10:00:00", i, i, i))
	}
	in, e := batch(b, table, rows...), table.NewEncoder()
	for b.Loop() {
		if _, _, err := e.Encode(in); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*in.Len), "ns/row")
}
