package query_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/sql/query"
)

const createEvents = `CREATE TABLE events (id BIGINT PRIMARY KEY, kind INT NOT NULL, body VARCHAR, at TIMESTAMP DEFAULT now()) `

// copyEvents loads the rows with some ids, as lines 1 and on.
func copyEvents(db *database, rows int, id func(line int) int64) error {
	loader := db.prepare(`COPY events (id, kind, body) FROM STDIN`).Load(db.env)
	defer loader.Close()
	b := column.NewBatch(column.Of(column.Int64), column.Of(column.Int32), column.Of(column.Text))
	for line := 1; line <= rows; line++ {
		n := id(line)
		if b.Cols[0].Ints = append(b.Cols[0].Ints, n); n < 0 {
			b.Cols[1].AppendNull()
		} else {
			b.Cols[1].Ints = append(b.Cols[1].Ints, n%1000)
		}
		b.Cols[2].Bytes = strconv.AppendInt(append(b.Cols[2].Bytes, "the body of event "...), n%7000, 10)
		b.Cols[2].EndText()
		if b.Len++; b.Len == 1000 || line == rows {
			if err := loader.Add(&b, int64(line-b.Len+1)); err != nil {
				return err
			}
			b.Reset()
		}
	}
	count, err := loader.Commit(context.Background())
	if err == nil && count != int64(rows) {
		db.t.Errorf("COPY counts %d of %d rows", count, rows)
	}
	return err
}

func newEvents(t testing.TB, partitioning string, rows int) *database {
	db := newDatabase(t, 1, createEvents+partitioning)
	err := copyEvents(db, rows, func(line int) int64 { return int64(line) })
	must(t, err)
	return db
}

func TestCopyNamesTheLine(t *testing.T) {
	db := newEvents(t, "", 10)
	db.env.Memory = 20_000
	for id, want := range map[int64]string{-1: `null value in column "kind"`, 7: "Key (id)=(7) already", 105: "Key (id)=(105) already"} {
		err := copyEvents(db, 3000, func(line int) int64 {
			if line == 2345 {
				return id
			}
			return int64(100 + line)
		})
		if got := fmt.Sprint(err); !strings.HasPrefix(got, "COPY events, line 2345: ") || !strings.Contains(got, want) {
			t.Errorf("the id %d gives %v", id, err)
		}
	}
	db.expect(`SELECT count(*), count(DISTINCT at) FROM events`, "10|1")
}

func TestWhatOutgrowsMemoryIsSpilled(t *testing.T) {
	db := newEvents(t, "", 15_000)
	for _, sql := range []string{
		`SELECT id, body FROM events ORDER BY body DESC, id`,
		`SELECT id FROM events ORDER BY body, id LIMIT 5000 OFFSET 10`,
		`SELECT body, count(*), max(body), sum(DISTINCT kind), count(DISTINCT id) FROM events GROUP BY 1 ORDER BY 1`,
		`SELECT count(DISTINCT body), sum(DISTINCT id), min(body) FROM events`,
		`SELECT count(*), sum(n) FROM (SELECT n, id FROM (SELECT id, count(*) AS n FROM events GROUP BY id) GROUP BY 1, 2)`,
	} {
		db.env.Memory, db.env.Scratch = query.DefaultMemory, "/dev/null/none"
		want := db.do(sql)
		if db.env.Memory = 50_000; db.exec(sql, nil).Code == "" {
			t.Errorf("%s has not spilled", sql)
		}
		db.env.Scratch = t.TempDir()
		db.expect(sql, want)
	}
}

func TestOnlyTheRowsThatMatterAreRead(t *testing.T) {
	const ranges = `PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN (1000), PARTITION high VALUES LESS THAN MAXVALUE)`
	for partitioning, spans := range map[string]int{"": 16, ranges: 1, ranges + ` WITH ('buckets' = '4')`: 4} {
		db := newEvents(t, partitioning, 3000)
		db.do(`CREATE INDEX by_kind ON events (kind) LOCAL`)
		db.do(`CREATE INDEX by_body ON events (body) GLOBAL`)
		db.rows.plain = true
		for sql, most := range map[string]int{
			`SELECT * FROM events WHERE id = 7.0 OR id IN (8, '9', 1e1, 3.5)`: 5,
			`SELECT * FROM events WHERE id > 10 AND id > 990 AND 1010 >= id`:  20,
			`SELECT * FROM events ORDER BY id DESC LIMIT 2 OFFSET 1`:          3 * spans,
			`SELECT * FROM events LIMIT 2`:                                    2,
			`SELECT * FROM events WHERE kind = 5`:                             3,
			`SELECT * FROM events WHERE body LIKE 'the body of event 299%'`:   11,
			`SELECT * FROM events ORDER BY body NULLS FIRST LIMIT 1`:          16,
			`UPDATE events SET kind = 0 WHERE body = 'the body of event 77'`:  1,
		} {
			db.rows.sieved = 0
			if db.do(sql); db.rows.sieved > most {
				t.Errorf("%s: %s reads %d rows, want %d at most", partitioning, sql, db.rows.sieved, most)
			}
		}
	}
}

func TestAResultStreams(t *testing.T) {
	db, enough := newEvents(t, "", 40_000), errors.New("enough")
	db.rows.plain = true
	_, err := db.prepare(`SELECT * FROM events`).Run(t.Context(), db.env, nil, func(*column.Batch) error { return enough })
	if !errors.Is(err, enough) || db.rows.sieved > 20_000 {
		t.Errorf("got %v after %d rows", err, db.rows.sieved)
	}
}
