//go:build unix

// Package postgres_test has real clients of PostgreSQL, on their default settings, use real servers.
package postgres_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirstream/weir/test/internal/cluster"
	"github.com/weirstream/weir/test/internal/weir"
)

func TestMain(m *testing.M) { weir.Main(m) }

// TestOneNode shares a node among its cases, whose tables have different names.
func TestOneNode(t *testing.T) {
	t.Parallel()
	node := cluster.Start(t, cluster.Options{Alone: true}).Nodes[0]
	for name, test := range map[string]func(*testing.T, *cluster.Server){
		"types": testTypes, "nested": testNested, "errors": testErrors, "blocks": testBlocks, "settings": testSettings, "copy": testCopy,
		"streams": testStreams, "portals": testPortals, "grpc": testGRPC, "psql": testPsql, "psycopg": testPsycopg,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, node)
		})
	}
}

// client is pgx, with methods that fail the test.
type client struct {
	*pgx.Conn
	t       *testing.T
	notices []string
}

func connect(t *testing.T, server *cluster.Server, parameters ...string) *client {
	t.Helper()
	config, err := pgx.ParseConfig(server.PGURL() + "?" + strings.Join(parameters, "&"))
	cluster.Must(t, err)
	c := &client{t: t}
	config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) { c.notices = append(c.notices, n.Message) }
	c.Conn, err = pgx.ConnectConfig(t.Context(), config)
	cluster.Must(t, err)
	t.Cleanup(func() { _ = c.PgConn().Conn().Close() })
	return c
}

// run returns a statement's tag.
func (c *client) run(sql string, args ...any) string {
	c.t.Helper()
	tag, err := c.Exec(c.t.Context(), sql, args...)
	if err != nil {
		c.t.Fatalf("%s: %v", sql, err)
	}
	return tag.String()
}

// try returns a query's rows, as in "[1 a] [2 b]".
func (c *client) try(sql string, args ...any) (string, error) {
	rows, _ := c.Query(c.t.Context(), sql, args...) // The rows have the error too.
	all, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (string, error) {
		values, err := row.Values()
		return fmt.Sprint(values), err
	})
	return strings.Join(all, " "), err
}

func (c *client) want(rows, sql string, args ...any) {
	c.t.Helper()
	if got, err := c.try(sql, args...); err != nil || got != rows {
		c.t.Errorf("%s\n got %s %v\nwant %s", sql, got, err, rows)
	}
}

func (c *client) fails(code, text, sql string, args ...any) (position int32) {
	c.t.Helper()
	_, err := c.Exec(c.t.Context(), sql, args...)
	return wantError(c.t, err, code, text)
}

// wantError checks an error's code, and that its message, detail or hint has a text.
func wantError(t *testing.T, err error, code, text string) (position int32) {
	t.Helper()
	e, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || e.Code != code || !strings.Contains(e.Message+"\n"+e.Detail+"\n"+e.Hint, text) {
		t.Errorf("got %v: %+v\nwant %s with %q", err, e, code, text)
		return 0
	}
	return e.Position
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
