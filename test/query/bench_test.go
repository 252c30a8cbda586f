package query_test

import (
	"cmp"
	"context"
	"testing"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/stored"
)

// bareRows does as little as it can, so that what is measured is the statement. It keeps no write.
type bareRows struct {
	*memoryRows
	entries []entry
}

func (b bareRows) Scan(_ context.Context, s stored.Scan, take func([]byte) (bool, error)) (_ stored.Staleness, err error) {
	entries := b.entries
	if s.Spans[0].Single() {
		entries = entries[:1]
	}
	for len(entries) > 0 && err == nil {
		sieve := s.Task.NewSieve()
		for n, full := 0, false; !full && n < 1<<16 && len(entries) > 0; n, entries = n+1, entries[1:] {
			full, _ = sieve.Add(entries[0].row) // Page fails too.
		}
		var page []byte
		if page, err = sieve.Page(); err == nil {
			_, err = take(page)
		}
	}
	return 0, err
}

func (b bareRows) Write(_ context.Context, w stored.Write) (changed int64, err error) {
	editor, edits := w.Task.NewEditor(), make([]stored.Edit, 1)
	failed := w.Rows(func(_, row []byte) bool {
		if edits[0] = (stored.Edit{New: row}); row == nil {
			edits[0].Old = b.entries[0].row
		}
		changed, err = changed+1, editor.Edit(edits)
		return err == nil
	})
	return changed, cmp.Or(err, failed)
}

func newBare(b *testing.B, rows int) *database {
	db := newEvents(b, "", rows)
	db.env.Rows = bareRows{db.rows, db.rows.tables[db.tables["events"]]}
	return db
}

func benchmark(b *testing.B, rows int, sql string, texts ...string) {
	db := newBare(b, rows)
	s := db.prepare(sql)
	var args []*column.Vector
	for i, text := range texts {
		args = append(args, column.NewVector(s.Params[i]))
		must(b, args[i].AppendParsed([]byte(text)))
	}
	b.ReportAllocs()
	for b.Loop() {
		if _, err := s.Run(context.Background(), db.env, args, func(*column.Batch) error { return nil }); err != nil {
			b.Fatal(err)
		}
	}
	if rows > 1 {
		b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
	}
}

func BenchmarkLookup(b *testing.B) { benchmark(b, 1, `SELECT * FROM events WHERE id = $1`, "1") }

func BenchmarkInsert(b *testing.B) {
	benchmark(b, 1, `INSERT INTO events VALUES ($1, $2, $3)`, "2", "2", "the body of an event")
}

func BenchmarkUpdate(b *testing.B) {
	benchmark(b, 1, `UPDATE events SET kind = kind + 1 WHERE id = $1`, "1")
}

func BenchmarkGroupBy(b *testing.B) {
	benchmark(b, 500_000, `SELECT kind, count(*), sum(id) FROM events GROUP BY kind`)
}

func BenchmarkGroupByUnique(b *testing.B) {
	benchmark(b, 500_000, `SELECT id, count(*) FROM events GROUP BY id`)
}

func BenchmarkUnprepared(b *testing.B) {
	db := newBare(b, 1)
	b.ReportAllocs()
	for b.Loop() {
		db.exec(`SELECT * FROM events WHERE id = 1`, nil)
	}
}

func BenchmarkCopy(b *testing.B) {
	const rows = 2_000_000
	db := newBare(b, 1)
	b.ReportAllocs()
	for b.Loop() {
		err := copyEvents(db, rows, func(line int) int64 { return int64(line) })
		must(b, err)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
}
