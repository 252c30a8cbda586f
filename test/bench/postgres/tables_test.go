//go:build linux

package postgres_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/test/internal/cluster"
)

// An account has ordersEach orders, and so has a product.
const (
	ordersEach = 10
	rangeRows  = 100
	regions    = 100
)

const columns = "(id BIGINT PRIMARY KEY, account BIGINT, product BIGINT, region INT, amount BIGINT, note VARCHAR)"

func BenchmarkWeir(b *testing.B)       { measure(b, startWeir(b)) }
func BenchmarkPostgreSQL(b *testing.B) { measure(b, startPostgreSQL(b)) }

// work is one call by one client.
type work func(ctx context.Context, conn *pgx.Conn, r *rand.Rand) error

func measure(b *testing.B, s system) {
	conns := make([]*pgx.Conn, *clients)
	for i := range conns {
		var err error
		conns[i], err = pgx.Connect(b.Context(), s.url)
		cluster.Must(b, err)
		b.Cleanup(func() { _ = conns[i].Close(context.Background()) })
	}
	run := func(statements ...string) {
		for _, sql := range statements {
			_, err := conns[0].Exec(b.Context(), sql)
			cluster.Must(b, err)
		}
	}
	rate := func(name string, conns []*pgx.Conn, do work) {
		b.Run(name, func(b *testing.B) { b.ReportMetric(callsPerSecond(b, conns, do), "calls/s") })
	}
	// Any part can be run by itself, so all do what they need first.
	once := func(name string, do func()) {
		start := time.Now()
		do()
		took := time.Since(start)
		b.Run(name, func(b *testing.B) { b.ReportMetric(float64(took.Nanoseconds()), "ns/op") })
	}
	n := int64(*rows)
	data := orders(n)
	run("CREATE TABLE orders "+columns, "CREATE TABLE fresh "+columns)
	once("copy", func() {
		_, err := conns[0].PgConn().CopyFrom(b.Context(), bytes.NewReader(data), "COPY orders FROM STDIN (FORMAT csv)")
		cluster.Must(b, err)
	})
	run(s.settle...)

	lookup := reads("SELECT * FROM orders WHERE id = $1", n, 1)
	rate("lookup", conns, lookup)
	rate("lookup, one client", conns[:1], lookup)
	rate("range", conns, reads(fmt.Sprintf("SELECT * FROM orders WHERE id >= $1 AND id < $1 + %d ORDER BY id", rangeRows), n-rangeRows, rangeRows))
	rate("group by", conns[:1], func(ctx context.Context, conn *pgx.Conn, _ *rand.Rand) error {
		return read(ctx, conn, regions, "SELECT region, COUNT(*), MAX(amount) FROM orders GROUP BY region")
	})
	var inserted atomic.Int64
	rate("insert", conns, func(ctx context.Context, conn *pgx.Conn, r *rand.Rand) error {
		// Keys come in no order, and never twice.
		id := inserted.Add(1) * 0x1e3779b97f4a7c15
		return writes(ctx, conn, "INSERT INTO fresh VALUES ($1, $2, $3, $4, $5, $6)", id, r.Int64N(n), r.Int64N(n), r.IntN(regions), r.Int64N(10_000), "a new order")
	})
	rate("update", conns, func(ctx context.Context, conn *pgx.Conn, r *rand.Rand) error {
		return writes(ctx, conn, "UPDATE orders SET amount = amount + 1 WHERE id = $1", r.Int64N(n))
	})

	for _, index := range [...]struct{ name, column, scope string }{{"local", "account", s.local}, {"global", "product", s.global}} {
		b.Run(index.name+" index", func(b *testing.B) {
			start := time.Now()
			run(fmt.Sprintf("CREATE INDEX by_%s ON orders (%[1]s) %s", index.column, index.scope))
			query := fmt.Sprintf("SELECT * FROM orders WHERE %s = ", index.column)
			awaitIndex(b, conns[0], query+"1", "by_"+index.column)
			b.ReportMetric(time.Since(start).Seconds(), "build-s")
			run(s.settle...)
			b.ReportMetric(callsPerSecond(b, conns, reads(query+"$1", n/ordersEach, ordersEach)), "calls/s")
		})
	}
}

// orders returns some as CSV, in the order of their keys.
func orders(n int64) (data []byte) {
	r := rand.New(rand.NewPCG(1, 1))
	accounts, products := r.Perm(int(n)), r.Perm(int(n))
	for id := range n {
		data = fmt.Appendf(data, "%d,%d,%d,%d,%d,order number %d\n", id, accounts[id]/ordersEach, products[id]/ordersEach, r.IntN(regions), r.IntN(10_000), id)
	}
	return data
}

// awaitIndex waits until a query's plan uses one.
func awaitIndex(b *testing.B, conn *pgx.Conn, query, index string) {
	for ; ; time.Sleep(20 * time.Millisecond) {
		rows, _ := conn.Query(b.Context(), "EXPLAIN "+query, pgx.QueryExecModeSimpleProtocol) // The rows have the error too.
		lines, err := pgx.CollectRows(rows, pgx.RowTo[[]byte])
		if cluster.Must(b, err); bytes.Contains(bytes.Join(lines, nil), []byte(index)) {
			return
		}
	}
}

func callsPerSecond(b *testing.B, conns []*pgx.Conn, do work) float64 {
	var calls atomic.Int64
	var all errgroup.Group
	start := time.Now()
	for i, conn := range conns {
		all.Go(func() error {
			// pgx starts a goroutine for each call whose context can end.
			for r := rand.New(rand.NewPCG(2, uint64(i))); time.Since(start) < *period; calls.Add(1) {
				if err := do(context.Background(), conn, r); err != nil {
					return err
				}
			}
			return nil
		})
	}
	cluster.Must(b, all.Wait())
	b.ReportMetric(0, "ns/op")
	return float64(calls.Load()) / time.Since(start).Seconds()
}

// reads is a query of a random number below a limit, which must give so many rows.
func reads(sql string, limit int64, want int) work {
	return func(ctx context.Context, conn *pgx.Conn, r *rand.Rand) error {
		return read(ctx, conn, want, sql, r.Int64N(limit))
	}
}

func read(ctx context.Context, conn *pgx.Conn, want int, sql string, args ...any) error {
	rows, _ := conn.Query(ctx, sql, args...) // The rows have the error too.
	got := 0
	for rows.Next() {
		got++
	}
	if rows.Err() == nil && got != want {
		return fmt.Errorf("%s with %v gave %d rows, not %d", sql, args, got, want)
	}
	return rows.Err()
}

func writes(ctx context.Context, conn *pgx.Conn, sql string, args ...any) error {
	tag, err := conn.Exec(ctx, sql, args...)
	if err == nil && tag.RowsAffected() != 1 {
		return fmt.Errorf("%s with %v gave %s", sql, args, tag)
	}
	return err
}
