//go:build unix

package postgres_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/weirstream/weir/test/internal/cluster"
)

func testTypes(t *testing.T, node *cluster.Server) {
	c := connect(t, node)
	c.run(`CREATE TABLE kinds (id BIGINT PRIMARY KEY, b BOOLEAN, i8 TINYINT, i16 SMALLINT, i32 INT, u8 TINYINT UNSIGNED,
		u16 SMALLINT UNSIGNED, u32 INT UNSIGNED, u64 BIGINT UNSIGNED, f REAL, d DOUBLE, n DECIMAL(30, 12), s VARCHAR,
		at TIMESTAMP, day DATE, span INTERVAL)`)
	const insert = "INSERT INTO kinds VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)"
	const text = `t|-128|-32768|-2147483648|255|65535|4294967295|18446744073709551615|1.5|-0.1|-123456789012345678.000000000001|é'\|` +
		`1969-12-31 23:59:59.000001|1969-12-31|1 year 2 mons 3 days 00:00:04`
	at := time.Date(1969, 12, 31, 23, 59, 59, 1000, time.UTC)
	values := []any{
		true, -128, -32768, math.MinInt32, 255, 65535, math.MaxUint32, uint64(math.MaxUint64), 1.5, -0.1,
		"-123456789012345678.000000000001", `é'\`, at, at, pgtype.Interval{Months: 14, Days: 3, Microseconds: 4e6, Valid: true},
	}
	equal(t, c.run(insert, append([]any{1}, values...)...), "INSERT 0 1")
	texts := []any{pgx.QueryExecModeExec, "2"}
	for value := range strings.SplitSeq(text, "|") {
		texts = append(texts, value)
	}
	c.run(insert, texts...)
	c.run(insert, append([]any{3}, make([]any, len(values))...)...)

	// What was read in binary is written back in binary.
	rows, _ := c.Query(t.Context(), "SELECT * FROM kinds WHERE id = $1", 2)
	read, err := pgx.CollectExactlyOneRow(rows, pgx.CollectableRow.Values)
	cluster.Must(t, err)
	read[0] = 4
	c.run(insert, read...)

	results, err := c.PgConn().Exec(t.Context(), "SELECT * FROM kinds ORDER BY id").ReadAll()
	cluster.Must(t, err)
	var got []string
	for _, row := range results[0].Rows {
		var cells []string
		for _, cell := range row[1:] {
			cells = append(cells, string(cell))
		}
		got = append(got, strings.Join(cells, "|"))
	}
	equal(t, strings.Join(got, "\n"), strings.Join([]string{text, text, strings.Repeat("|", len(values)-1), text}, "\n"))
	c.want("[<nil> <nil>]", "SELECT s, n FROM kinds WHERE id = 3")
	c.fails("22003", "parameter $2", "INSERT INTO kinds (id, i8) VALUES ($1, $2)", 5, 200)

	// Declared types need not be the columns'.
	declared := c.PgConn().ExecParams(t.Context(), "SELECT COUNT(*) FROM kinds WHERE id > $1 AND id < $2 AND i8 <> $3",
		[][]byte{{0, 1}, []byte("4.0000000000000000001"), []byte("9000000000")}, []uint32{pgtype.Int2OID, pgtype.NumericOID, pgtype.Int8OID}, []int16{1, 0, 0}, nil).Read()
	cluster.Must(t, declared.Err)
	equal(t, string(declared.Rows[0][0]), "2")
}

func testErrors(t *testing.T, node *cluster.Server) {
	c := connect(t, node)
	cluster.Must(t, c.Ping(t.Context()))
	c.run("CREATE TABLE faults (id INT PRIMARY KEY, name VARCHAR NOT NULL); INSERT INTO faults VALUES (1, 'a')")
	c.fails("23505", "(id)=(1)", "INSERT INTO faults VALUES ($1, $2)", 1, "b")
	c.fails("23502", "name", "INSERT INTO faults VALUES ($1, $2)", 2, nil)
	c.fails("42P01", "did you mean faults", "SELECT * FROM fault")
	c.fails("42601", "", "SELEC 1")
	c.fails("42P02", "", "SELECT * FROM faults WHERE id = $1")
	c.fails("0A000", "pg_catalog", "SELECT relname FROM pg_catalog.pg_class")
	c.want("[pg_catalog.pg_class]", "SELECT 'pg_catalog.pg_class'")
	equal(t, c.fails("42703", "did you mean name", "SELECT 'é', nam FROM faults"), 13)
	// The leader's errors keep their codes, and point into the whole text.
	equal(t, c.fails("42P07", "", "SELECT 'é'; CREATE TABLE faults (id INT)"), 26)

	c.fails("23505", "1 row stays written", "INSERT INTO faults VALUES (2, 'b'); INSERT INTO faults VALUES (2, 'c'); INSERT INTO faults VALUES (9, 'z')")
	batch := &pgx.Batch{}
	for _, id := range []int{3, 4, 1, 8} {
		batch.Queue("INSERT INTO faults VALUES ($1, 'batch')", id)
	}
	wantError(t, c.SendBatch(t.Context(), batch).Close(), "23505", "2 rows stay written")
	c.want("[1] [2] [3] [4]", "SELECT id FROM faults ORDER BY id")

	equal(t, c.run("DROP TABLE IF EXISTS never_made"), "DROP TABLE")
	equal(t, fmt.Sprint(c.notices), "[There is no table named never_made]")
}

func testBlocks(t *testing.T, node *cluster.Server) {
	c, ctx := connect(t, node), t.Context()
	c.run("CREATE TABLE blocks (id INT PRIMARY KEY)")
	begin := func() pgx.Tx {
		tx, err := c.Begin(ctx)
		cluster.Must(t, err)
		equal(t, c.PgConn().TxStatus(), 'T')
		return tx
	}
	tx := begin()
	c.run("INSERT INTO blocks VALUES (1)")
	cluster.Must(t, tx.Commit(ctx))

	tx = begin()
	c.run("SET statement_timeout = '1 minute'")
	c.want("[1]", "SELECT * FROM blocks")
	cluster.Must(t, tx.Rollback(ctx))
	c.want("[0]", "SHOW statement_timeout")

	c.run("BEGIN; INSERT INTO blocks VALUES (2), (3)")
	c.fails("0A000", "2 rows stay written", "ROLLBACK")
	equal(t, c.PgConn().TxStatus(), 'I')

	tx = begin()
	c.run("INSERT INTO blocks VALUES (4)")
	c.fails("23505", "", "INSERT INTO blocks VALUES (4)")
	equal(t, c.PgConn().TxStatus(), 'E')
	c.fails("25P02", "", "INSERT INTO blocks VALUES (5)")
	wantError(t, tx.Commit(ctx), "0A000", "1 row stays written")

	c.run("BEGIN READ ONLY")
	c.fails("25006", "", "DELETE FROM blocks")
	equal(t, c.run("COMMIT"), "ROLLBACK")
	c.run("BEGIN; CREATE TABLE blocks_too (id INT)")
	c.fails("0A000", "1 change to the catalog stays made", "ROLLBACK")
	c.fails("0A000", "serializable", "BEGIN ISOLATION LEVEL SERIALIZABLE")
	c.want("[4]", "SELECT COUNT(*) FROM blocks")
}

func testSettings(t *testing.T, node *cluster.Server) {
	c := connect(t, node, "options=-c%20max_staleness%3D2s", "application_name=first", "max_protocol_version=3.2")
	c.want("[2s]", "SHOW max_staleness")
	c.run("SET max_staleness = '1500 milliseconds'; SET application_name = second; SET TIME ZONE 'Etc/UTC'; SET extra_float_digits = 3")
	c.want("[1500ms]", "SHOW max_staleness")
	c.want("[0]", "SHOW last_staleness")
	equal(t, c.PgConn().ParameterStatus("application_name"), "second")
	c.run("RESET ALL")
	c.want("[2s first public weir]", "SELECT current_setting('max_staleness'), current_setting('application_name'), current_schema(), current_user")
	c.fails("22023", "UTC", "SET TIME ZONE 'Europe/Paris'")
	c.fails("22023", "ISO", "SET DateStyle = German")
	c.fails("22023", "5 seconds", "SET max_staleness = soon")
	c.fails("42704", "max_staleness", "SET max_stalenes = 0")
	c.fails("55P02", "", "SET last_staleness = 0")
	_, err := pgx.Connect(t.Context(), node.PGURL()+"?client_encoding=LATIN1")
	wantError(t, err, "22023", "UTF8")
}

func testCopy(t *testing.T, node *cluster.Server) {
	c := connect(t, node)
	c.run("CREATE TABLE loads (id BIGINT PRIMARY KEY, name VARCHAR NOT NULL, n INT DEFAULT 7)")
	count, err := c.CopyFrom(t.Context(), pgx.Identifier{"loads"}, []string{"name", "id"}, pgx.CopyFromSlice(20_000, func(i int) ([]any, error) {
		return []any{fmt.Sprint("name ", i), i}, nil
	}))
	cluster.Must(t, err)
	equal(t, count, 20_000)
	load := func(data string) error {
		_, err := c.PgConn().CopyFrom(t.Context(), strings.NewReader(data), "COPY loads FROM STDIN (FORMAT csv, HEADER)")
		return err
	}
	cluster.Must(t, load("\ufeffid,name,n\r\n-1,\"a,\"\"b\"\"\",\r\n-2,c,3"))
	wantError(t, load("id,name,n\n-3,a,1\n-4,b,x\n"+strings.Repeat("-5,c,1\n", 100_000)), "22P02", "line 3, column n")
	wantError(t, load("id,name,n\n-3,\"a\nb\",1\n-4,,1\n"), "23502", "line 4")
	wantError(t, load("id,name,n\n-3,a,1\n5,b,1\n"), "23505", "(id)=(5)")
	c.want(`[-2 c 3] [-1 a,"b" <nil>] [0 name 0 7]`, "SELECT * FROM loads WHERE id <= 0 ORDER BY id")
}

// testStreams runs the leader's statements.
func testStreams(t *testing.T, node *cluster.Server) {
	c, ctx := connect(t, node), t.Context()
	c.run("CREATE TABLE ticks (n INT, at TIMESTAMP, note VARCHAR, WATERMARK FOR at) WITH ('connector' = 'grpc')")
	for sql, part := range map[string]string{"SHOW NODES": "n1", "SHOW CREATE TABLE ticks": "'grpc'", "EXPLAIN SELECT n FROM ticks": "ticks"} {
		if got, err := c.try(sql); err != nil || !strings.Contains(got, part) {
			t.Errorf("%s: %s %v", sql, got, err)
		}
	}
	node.Connect(t).Submit("ticks", `{"n": 1, "at": "2026-03-01T10:00:00", "note": "a\"b"}`)
	rows, _ := c.Query(ctx, "SELECT n, at, note, NULL AS nothing FROM ticks")
	if !rows.Next() {
		t.Fatal(rows.Err())
	}
	values, err := rows.Values()
	equal(t, fmt.Sprint(values, err), `[1 2026-03-01 10:00:00 +0000 UTC a"b <nil>] <nil>`)
	cluster.Must(t, c.PgConn().CancelRequest(ctx))
	rows.Close()
	wantError(t, rows.Err(), "57014", "user request")

	c.run("SET statement_timeout = 50")
	c.fails("57014", "statement timeout", "SELECT * FROM ticks")
}

// testPortals takes rows a few at a time, as JDBC does.
func testPortals(t *testing.T, node *cluster.Server) {
	c := connect(t, node)
	c.run("CREATE TABLE pages (id INT PRIMARY KEY); INSERT INTO pages VALUES (1), (2), (3); BEGIN")
	exchange := func(messages ...pgproto3.FrontendMessage) (replies string) {
		wire := c.PgConn().Frontend()
		for _, m := range append(messages, &pgproto3.Sync{}) {
			wire.Send(m)
		}
		for cluster.Must(t, wire.Flush()); ; {
			reply, err := wire.Receive()
			cluster.Must(t, err)
			switch r := reply.(type) {
			case *pgproto3.DataRow:
				replies += string(r.Values[0]) + " "
			case *pgproto3.PortalSuspended:
				replies += "…"
			case *pgproto3.CommandComplete:
				replies += string(r.CommandTag)
			case *pgproto3.ErrorResponse:
				replies += r.Code
			case *pgproto3.ReadyForQuery:
				return replies
			}
		}
	}
	two := &pgproto3.Execute{Portal: "p", MaxRows: 2}
	equal(t, exchange(&pgproto3.Parse{Query: "SELECT id FROM pages ORDER BY id"}, &pgproto3.Bind{DestinationPortal: "p"}, two), "1 2 …")
	c.want("[3]", "SELECT COUNT(*) FROM pages")
	equal(t, exchange(two), "3 SELECT 1")
	equal(t, exchange(&pgproto3.Parse{Query: "SELECT id FROM pages WHERE id = 1"}, &pgproto3.Bind{DestinationPortal: "q"}, &pgproto3.Execute{Portal: "q", MaxRows: 1}), "1 …")
	c.run("COMMIT")
	equal(t, exchange(&pgproto3.Execute{Portal: "q"}), "34000")
}

// TestRouter has one gateway use what another has just changed.
func TestRouter(t *testing.T) {
	t.Parallel()
	servers := cluster.Start(t, cluster.Options{Nodes: 1, Router: true})
	c, other := connect(t, servers.Router), connect(t, servers.Nodes[0])
	const lookup = "SELECT * FROM moving WHERE id = $1"
	other.run("CREATE TABLE moving (id INT PRIMARY KEY, v INT)")
	c.run("INSERT INTO moving VALUES ($1, $2)", 1, 10)
	c.want("[1 10]", lookup, 1)
	c.fails("23505", "(id)=(1)", "INSERT INTO moving VALUES (1, 0)")
	equal(t, c.fails("42P07", "", "CREATE TABLE moving (id INT)"), 14)

	other.run("DROP TABLE moving; CREATE TABLE moving (id INT PRIMARY KEY, v INT); INSERT INTO moving VALUES (1, 11)")
	c.want("[1 11]", lookup, 1)
	other.run("DROP TABLE moving; CREATE TABLE moving (id INT PRIMARY KEY, v VARCHAR); INSERT INTO moving VALUES (1, 'x')")
	_, err := c.try(lookup, 1)
	wantError(t, err, "0A000", "cached plan must not change result type")
	c.want("[1 x]", lookup, 1)
	other.run("DROP TABLE moving")
	_, err = c.try(lookup, 1)
	wantError(t, err, "42P01", "moving")

	servers.Router.Stop()
	_, err = c.PgConn().ReceiveMessage(t.Context())
	wantError(t, err, "57P01", "stopping")
}
