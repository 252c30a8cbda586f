package query_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/extension"
	"github.com/weirstream/weir/flowengine/sql/query"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/partition/usercode"
)

func newShop(t testing.TB) *database {
	return newDatabase(t, 1,
		`CREATE TABLE items (id INT PRIMARY KEY, name VARCHAR NOT NULL, price DECIMAL(8, 2), n BIGINT DEFAULT 0, at TIMESTAMP(0))`,
		`INSERT INTO items VALUES (1, 'pen', 1.23, 5, '2026-03-01'), (2, 'ink', 4.5, 0, NULL), (3, 'pad', NULL, 9223372036854775807, '2026-03-02')`,
		`CREATE TABLE sales (region VARCHAR, id BIGINT, item INT, PRIMARY KEY (region, id))
			PARTITION BY LIST (region) (PARTITION eu VALUES IN ('de', 'fr'), PARTITION us VALUES IN ('us'))`,
		`CREATE TABLE notes (at INT, body VARCHAR) PARTITION BY RANGE (at) (PARTITION low VALUES LESS THAN (10), PARTITION high VALUES LESS THAN MAXVALUE)`,
		`CREATE INDEX by_item ON sales (item) LOCAL`, `CREATE INDEX by_name ON items (name) GLOBAL`)
}

func TestAnswers(t *testing.T) {
	db := newShop(t)
	for _, c := range [][]string{
		{`SELECT 1 + 1, 'a', NULL`, "2|a|NULL"},
		{`SELECT count(*) WHERE FALSE`, "0"},
		{`SELECT count(*), sum(n), avg(price), min(name) FROM items WHERE id = 9`, "0|NULL|NULL|NULL"},
		{`SELECT count(*) FROM items WHERE id = 1.5`, "0"},
		{`SELECT avg(price), sum(n) FROM items`, "2.865|9223372036854775812"},
		{`SELECT id FROM items WHERE price = $1`, "", "1.234"},
		{`SELECT id FROM items WHERE id = $1`, "", "NULL"},
		{`SELECT $1, $1 || name FROM items ORDER BY id LIMIT $2 OFFSET $3`, "x|xink\nx|xpad", "x", "NULL", "1"},
		{`SELECT name AS id FROM items ORDER BY id`, "ink\npad\npen"},
		{`SELECT name AS id FROM items ORDER BY items.id DESC`, "pad\nink\npen"},
		{`SELECT DISTINCT length(name) FROM items ORDER BY length(name)`, "3"},
		{`SELECT count(DISTINCT t) FROM (SELECT now() AS t FROM items) WHERE t = now()`, "1"},
		{`SELECT id FROM items WHERE 10 / n = 2 AND n <> 0`, "1"},
		{`WITH s AS (SELECT left(name, 1) AS c, count(*) AS k FROM items GROUP BY 1) SELECT max(k), count(DISTINCT c) FROM s`, "2|2"},
		{`SELECT id FROM (SELECT id FROM items ORDER BY id DESC LIMIT 2) WHERE id < 3 ORDER BY id`, "2"},
		{`SELECT sum(id) FROM (SELECT id FROM items ORDER BY name LIMIT 2)`, "5"},
		{`INSERT INTO items (id, name, price, at) SELECT $1, 42, '2.005', $2`, "", "4", "2026-03-03"},
		{`INSERT INTO items VALUES (4, 'x') ON CONFLICT (id) DO UPDATE SET id = excluded.id, n = items.n + $1`, "", "3"},
		{`SELECT * FROM items WHERE id = 4`, "4|42|2.01|3|2026-03-03 00:00:00"},
		{`UPDATE items SET n = DEFAULT, price = n WHERE id = 4`, ""},
		{`SELECT n, price FROM items WHERE name = '42'`, "0|3.00"},
		{`INSERT INTO notes DEFAULT VALUES`, ""},
		{`INSERT INTO notes SELECT * FROM notes`, ""},
		{`SELECT * FROM notes WHERE at IS NULL`, "NULL|NULL\nNULL|NULL"},
		{`TRUNCATE items`, ""},
		{`SELECT count(*) FROM items`, "0"},
		{`INSERT INTO sales VALUES ('de', 9007199254740992, 1), ('de', 9007199254740993, 1)`, ""},
		{`SELECT count(*) FROM sales WHERE region = 'de' AND id = 9007199254740992e0`, "2"},
	} {
		db.expect(c[0], c[1], c[2:]...)
	}
}

func TestErrors(t *testing.T) {
	db := newShop(t)
	before := db.do(`SELECT * FROM items ORDER BY id`)
	for _, c := range [][3]string{
		{`SELECT nme FROM items`, "42703", "did you mean name?"},
		{`SELECT *`, "42601", "needs a table"},
		{`SELECT * FROM items JOIN sales ON item = items.id`, "0A000", "cannot be joined"},
		{`SELECT TUMBLE(INTERVAL '1' DAY), count(*) FROM items`, "0A000", "date_bin"},
		{`SELECT name, count(*) FROM items`, "42803", "neither grouped"},
		{`SELECT name FROM items ORDER BY count(*)`, "42803", "neither grouped"},
		{`SELECT id FROM items ORDER BY 2`, "42P10", "no position"},
		{`SELECT id AS x, n AS x FROM items ORDER BY x`, "42702", "ambiguous"},
		{`SELECT DISTINCT id FROM items ORDER BY n`, "42P10", "only by what it selects"},
		{`SELECT id FROM items LIMIT -1`, "2201W", "negative"},
		{`SELECT id FROM items OFFSET -1`, "2201X", "negative"},
		{`SELECT id FROM items LIMIT id`, "42703", "reads no table"},
		{`SELECT id FROM items WHERE id = 'x'`, "22P02", "not a number"},
		{`SELECT id FROM items WHERE id = name`, "42883", "cannot compare"},
		{`SELECT id FROM items WHERE id = 1 / 0`, "22012", "division by zero"},
		{`SELECT name::int FROM items`, "22P02", "not a number"},
		{`SELECT $1`, "42P02", "1 parameters"},
		{`INSERT INTO items VALUES (7, 'a'), (1, 'b')`, "23505", "Key (id)=(1) already exists."},
		{`INSERT INTO items VALUES (7, 'a'), (7, 'b')`, "23505", "Key (id)=(7) already exists."},
		{`INSERT INTO items VALUES (7, 'a'), (7, 'b') ON CONFLICT (id) DO UPDATE SET n = 1`, "21000", "a second time"},
		{`INSERT INTO items VALUES (7, 'a') ON CONFLICT (name) DO NOTHING`, "42P10", "ON CONFLICT (id)"},
		{`INSERT INTO items VALUES (1, 'a') ON CONFLICT (id) DO UPDATE SET name = NULL`, "23502", `"name"`},
		{`INSERT INTO items VALUES (7, 'a'), (NULL, 'b')`, "23502", `"id"`},
		{`INSERT INTO items VALUES (TRUE, 'a')`, "42804", "id is of type INT"},
		{`INSERT INTO items VALUES ('x', 'a')`, "22P02", "not a number"},
		{`INSERT INTO items VALUES (3000000000, 'a')`, "22003", "overflow"},
		{`INSERT INTO items VALUES ('3000000000', 'a')`, "22003", "out of range"},
		{`INSERT INTO items (id, name, at) VALUES (7, 'a', 'noon')`, "22007", "noon"},
		{`INSERT INTO items (id, name) VALUES (7)`, "42601", "1 values for 2 columns"},
		{`INSERT INTO items (id, id) VALUES (7, 7)`, "42701", "twice"},
		{`INSERT INTO sales VALUES ('de', 1, 1), ('jp', 1, 1)`, "23514", "'jp'"},
		{`UPDATE items SET n = n + 1`, "22003", "overflow"},
		{`UPDATE items SET id = 9`, "0A000", "primary key"},
		{`UPDATE notes SET at = 9`, "0A000", "partitioning"},
		{`DELETE FROM items WHERE 5 / n = 1`, "22012", "division by zero"},
	} {
		if got := db.exec(c[0], nil); got.Code != c[1] || !strings.Contains(got.Message, c[2]) {
			t.Errorf("%s gives %s, want %s with %q", c[0], text(got), c[1], c[2])
		}
	}
	db.expect(`SELECT * FROM items ORDER BY id`, before)
}

func TestParameterTypes(t *testing.T) {
	db := newShop(t)
	for sql, want := range map[string]string{
		`SELECT $1, $2::int, $4`:                                        "[VARCHAR INT VARCHAR VARCHAR]",
		`SELECT $1 FROM items WHERE $1 = id LIMIT $2`:                   "[INT BIGINT]",
		`SELECT 1 FROM items WHERE $1 IS NULL OR n IN ($1, $2) OR $3`:   "[BIGINT BIGINT BOOLEAN]",
		`SELECT price * $1, $2 + n, substr(name, $3) FROM items`:        "[DECIMAL(38, 9) BIGINT BIGINT]",
		`SELECT 1 FROM items WHERE at BETWEEN $1 AND now() + $2`:        "[TIMESTAMP INTERVAL]",
		`SELECT id + $1 FROM items GROUP BY id + $1 HAVING count(*)>$2`: "[INT BIGINT]",
		`INSERT INTO items VALUES ($1, $2, $3, coalesce($4, 0), $5)`:    "[INT VARCHAR DECIMAL(38, 9) INT TIMESTAMP]",
		`UPDATE items SET n = n + $1 WHERE name LIKE $2`:                "[BIGINT VARCHAR]",
	} {
		if got := fmt.Sprint(db.prepare(sql).Params); got != want {
			t.Errorf("%s takes %s, want %s", sql, got, want)
		}
	}
	hinted := db.prepare(`SELECT name FROM items WHERE id IN ($1, $2)`, column.Of(column.Int64))
	if got := text(db.run(hinted, "4294967297", "2")); got != "ink" {
		t.Errorf("a BIGINT beside an INT gives %q", got)
	}
}

func TestALongListOfParameters(t *testing.T) {
	db := newShop(t)
	var list, args []string
	for i := range 3000 {
		list, args = append(list, fmt.Sprint("$", i+1)), append(args, fmt.Sprint(i+2))
	}
	sql := `SELECT id, id IN (` + strings.Join(list, ", ") + `) FROM items ORDER BY id`
	db.expect(sql, "1|false\n2|true\n3|true", args...)
	args[0] = "NULL"
	db.expect(sql, "1|NULL\n2|NULL\n3|true", args...)
	if got := db.exec(`SELECT $1 / (id - 1) FROM items`, []string{"42"}); !strings.Contains(got.Message, "42 / 0") {
		t.Errorf("a fault is told as %s", text(got))
	}
}

func TestManyGoroutinesShareAStatement(t *testing.T) {
	db := newShop(t)
	add, get := db.prepare(`UPDATE items SET n = n + $1 WHERE id = $2`), db.prepare(`SELECT name, $2 FROM items WHERE id = $1 ORDER BY n`)
	var group sync.WaitGroup
	for client := range 8 {
		group.Go(func() {
			for range 100 {
				mark := fmt.Sprint(client)
				if got := text(db.run(add, mark, "2")) + text(db.run(get, "2", mark)); got != "ink|"+mark {
					t.Errorf("client %d got %s", client, got)
				}
			}
		})
	}
	group.Wait()
	db.expect(`SELECT n FROM items WHERE id = 2`, "2800")
}

func TestAWriteLooksAtTheRowAgain(t *testing.T) {
	db := newShop(t)
	db.rows.scanned = func() {
		db.rows.scanned = nil
		db.do(`UPDATE items SET n = 100 WHERE id = 1`)
		db.do(`DELETE FROM items WHERE id = 2`)
	}
	if got := db.exec(`UPDATE items SET name = 'few' WHERE n < 10`, nil); got.Count != 0 || got.Code != "" {
		t.Errorf("got %+v", got)
	}
	db.expect(`SELECT name FROM items ORDER BY id`, "pen\npad")
}

func TestAFunctionRunsWhereItsCodeIs(t *testing.T) {
	db := newShop(t)
	signature := usercode.FunctionSignature{Args: []string{"BIGINT"}, Result: "BIGINT"}
	db.catalog.Library.Functions = map[string]*extension.Function{"twice": {FunctionSignature: signature}}
	db.tasks = query.NewTasks(db.catalog)
	if got := db.exec(`SELECT twice(count(*)) FROM items`, nil); got.Code != "42883" || !strings.Contains(got.Message, "twice(3)") {
		t.Errorf("without the code: %s", text(got))
	}
	db.catalog.Library.Functions["twice"].Over = func(args []*column.Vector, out *column.Vector) extension.Call {
		return func(row int) error {
			out.Ints = append(out.Ints, 2*args[0].Ints[row])
			return nil
		}
	}
	db.expect(`SELECT twice(count(*)) FROM items`, "6")
}

// FuzzRecipe has an owner work from any bytes.
func FuzzRecipe(f *testing.F) {
	db := newShop(f)
	db.rows.recipes = func(recipe []byte) { f.Add(recipe) }
	db.do(`SELECT name, count(*) FROM items WHERE price > $1 GROUP BY 1`, "1")
	db.do(`SELECT name FROM items ORDER BY n LIMIT 1`)
	db.do(`INSERT INTO items VALUES (1, 'a') ON CONFLICT (id) DO UPDATE SET name = $1`, "b")
	db.do(`DELETE FROM items WHERE n = 0`)
	f.Fuzz(func(_ *testing.T, recipe []byte) {
		if task, err := db.tasks.Make(recipe); err == nil {
			row := db.rows.tables[db.tables["items"]][0].row
			sieve := task.NewSieve()
			_, _ = sieve.Add(row)
			_, _ = sieve.Page()
			_ = task.NewEditor().Edit([]stored.Edit{{Old: row, New: row}})
		}
	})
}
