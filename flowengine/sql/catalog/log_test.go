package catalog_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/syntax"
)

// define returns the table that a CREATE, and any ALTER after it, come to. For a
// streaming table that is its output, with the columns id and region.
func define(sql string) (t *catalog.Table, stored string, err error) {
	script := &syntax.Script{Name: "job.sql", Text: sql}
	statements, err := syntax.Parse(script)
	if err != nil {
		return nil, "", err
	}
	if create, ok := statements[0].(*syntax.CreateStreamingTable); ok {
		s, err := catalog.NewStreaming(script, create)
		if err == nil {
			t, err = s.Output([]column.Field{{Name: "id", Type: column.Of(column.Int64)}, {Name: "region", Type: column.Of(column.Text)}})
		}
		return t, s.SQL(catalog.WithSecrets), err
	}
	t, err = catalog.NewTable(script, statements[0].(*syntax.CreateTable), nil)
	if err == nil && len(statements) > 1 {
		t, err = t.Altered(script, statements[1].(*syntax.Alter))
	}
	if err != nil {
		return nil, "", err
	}
	return t, t.SQL(catalog.WithSecrets), nil
}

// expand spells out the shorthands of the cases.
var expand = strings.NewReplacer(
	"TABLE…", "CREATE TABLE t (id BIGINT, region VARCHAR, day DATE)", "STREAMING…", "CREATE STREAMING TABLE t", "AS…", "AS SELECT 1",
	"WITH…", "WITH ('connector' = 'grpc'", "BY…", "WITH ('connector' = 'grpc') PARTITION BY", "<", "VALUES LESS THAN",
).Replace

func describe(t *catalog.Table) string {
	text := fmt.Appendf(nil, "%s %v %d %s", t.Log.Scheme.Kind, t.Log.Key, t.Log.Scheme.Len(), t.Retention)
	for i, name := range t.Log.Names {
		text = fmt.Appendf(text, " %s%x", name, t.Log.Scheme.Keys[i])
	}
	return string(text)
}

func TestGRPCTables(t *testing.T) {
	for sql, want := range map[string]string{
		`TABLE… WITH…)`: "hash [] 32 24h0m0s",
		`TABLE… WITH…, 'key' = 'Region, "id"', 'partitions' = '1024', 'retention' = '1 hour')`:             "hash [1 0] 1024 1h0m0s",
		`TABLE… BY… HASH (region) PARTITIONS 64`:                                                           "hash [1] 64 24h0m0s",
		`TABLE… WITH…, 'partitions' = '8') PARTITION BY HASH (id)`:                                         "hash [0] 8 24h0m0s",
		`TABLE… BY… RANGE (id) (PARTITION a < (-1), PARTITION b < (42), PARTITION c < MAXVALUE)`:           "range [0] 3 24h0m0s a[017fffffffffffffff] b[01800000000000002a] c[]",
		`TABLE… BY… RANGE (region, day) (PARTITION a < ('m'), PARTITION b < ('m', DATE '1970-01-02'))`:     "range [1 2] 2 24h0m0s a[016d0001] b[016d0001018000000000000001]",
		`TABLE… BY… LIST (region) (PARTITION eu VALUES IN ('de', '', NULL), PARTITION other DEFAULT)`:      "list [1] 2 24h0m0s eu[0164650001 010001 00] other[]",
		`TABLE… BY… HASH (id) PARTITIONS 2; ALTER TABLE t SET ('retention' = '2 seconds')`:                 "hash [0] 2 2s",
		`STREAMING… WITH…, 'key' = 'region', 'partitions' = '8') AS…`:                                      "hash [1] 8 24h0m0s",
		`STREAMING… WITH…, 'partitions' = '4096') PARTITION BY HASH (id) PARTITIONS 4 AS…`:                 "hash [0] 4 24h0m0s",
		`STREAMING… WITH…, 'partitions' = '4096') PARTITION BY LIST (id) (PARTITION everyone DEFAULT) AS…`: "list [0] 1 24h0m0s everyone[]",
	} {
		table, stored, err := define(expand(sql))
		if err != nil {
			t.Error(err)
			continue
		}
		if got := describe(table); got != want {
			t.Errorf("%s\n got %s\nwant %s", sql, got, want)
		}
		// A cluster keeps only that text.
		if again, _, err := define(stored); err != nil || !reflect.DeepEqual(again.Log, table.Log) || !reflect.DeepEqual(again.Settings, table.Settings) {
			t.Errorf("%s is stored as another table, or gives %v:\n%s", sql, err, stored)
		}
	}
}

func TestMistakesInGRPCTables(t *testing.T) {
	for _, c := range [][3]string{
		{`TABLE… WITH…, 'key' = 'id, regoin')`, `no column "regoin" in t`, "did you mean region?"},
		{`TABLE… WITH…, 'key' = '')`, `no column "" in t`, "name a column"},
		{`TABLE… WITH…, 'key' = 'id') PARTITION BY HASH (id)`, "t has both a 'key' and a PARTITION BY", "remove it, or"},
		{`TABLE… WITH…, 'partitions' = '1025')`, "a grpc table cannot have 1025 partitions", "give from 1 to 1024"},
		{`TABLE… WITH…, 'partitions' = '2') PARTITION BY HASH (id) PARTITIONS 2`, "the PARTITION BY of t already gives its partitions", "remove it"},
		{`TABLE… WITH…, 'retention' = '5 milliseconds')`, `"5 milliseconds" is not a value for 'retention'`, "from 1s"},
		{`TABLE… WITH…, 'path' = 'x')`, "the grpc connector has no 'path'", "use 'connector' = 'file'"},
		{`TABLE… WITH ('connector' = 'file', 'path' = 'x', 'key' = 'id')`, "the file connector has no 'key'", "use 'connector' = 'grpc'"},
		{`TABLE… WITH ('connector' = 'file', 'path' = 'x', 'partitions' = '2')`, "a file table has no 'partitions'", "move it"},
		{`TABLE… WITH ('connector' = 'file', 'path' = 'x') PARTITION BY HASH (id)`, "PARTITION BY is only for a stored or grpc table", "remove it"},
		{`TABLE… BY… HASH (id) PARTITIONS 0`, "a grpc table cannot have 0 partitions", "give from 1"},
		{`TABLE… BY… HASH (id) PARTITIONS 1.5`, "a grpc table cannot have 1.5 partitions", "give from 1"},
		{`TABLE… BY… HASH (id + 1)`, "a grpc table's key cannot be an expression", "name a column"},
		{`TABLE… BY… RANGE (id) (PARTITION a < (5), PARTITION b < (5))`, "the bound of b is not above that of a", "lowest bound up"},
		{`TABLE… BY… RANGE (id) (PARTITION a < MAXVALUE, PARTITION b < MAXVALUE)`, "the bound of b is not above that of a", "lowest bound up"},
		{`TABLE… BY… RANGE (id) (PARTITION a < (1), PARTITION A < (2))`, `there are two partitions named "A"`, "rename one"},
		{`TABLE… BY… RANGE (id) (PARTITION a < (1, 2))`, "the bound has more values than the key has columns", "remove it"},
		{`TABLE… BY… RANGE (id) (PARTITION a < (1 + 1))`, "a partition's value must be a constant", "write a number"},
		{`TABLE… BY… RANGE (id) (PARTITION a < ('ten'))`, "'ten' is no value for id, which is BIGINT", ""},
		{`TABLE… BY… LIST (id, region) (PARTITION a DEFAULT)`, "a LIST has one column", "use RANGE"},
		{`TABLE… BY… LIST (id) (PARTITION a VALUES IN (1), PARTITION b VALUES IN ('1'))`, "'1' is listed twice", "one partition"},
		{`TABLE… BY… LIST (id) (PARTITION a DEFAULT, PARTITION b DEFAULT)`, "there are two DEFAULT partitions", "keep one"},
		{`TABLE… WITH…); ALTER TABLE t SET ('key' = 'id')`, "the 'key' of a grpc table cannot change", "drop the table"},
		{`TABLE… WITH…); ALTER TABLE t SET ('partitions' = '2')`, "the 'partitions' of a grpc table cannot change", "drop the table"},
		{`STREAMING… BY… RANGE (id) (PARTITION a < (1)) AS…`, "some results would have no partition", "add a MAXVALUE"},
		{`STREAMING… WITH ('connector' = 'stdout') PARTITION BY HASH (id) AS…`, "PARTITION BY is only for a stored or grpc table", "remove it"},
	} {
		_, _, err := define(expand(c[0]))
		if _, placed := errors.AsType[*syntax.Error](err); !placed || !strings.Contains(err.Error(), ": "+c[1]) || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s\ngot %v\nwant %s: %s", c[0], err, c[1], c[2])
		}
	}
}
