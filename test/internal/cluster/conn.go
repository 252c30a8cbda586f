//go:build unix

package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"google.golang.org/grpc"

	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/client"
)

// Conn is a test's connection to one run of a server. Its own methods fail the test on an error.
type Conn struct {
	// Client sends rows straight to their owners.
	*client.Client
	// RPC makes bare calls over GRPC, and retries nothing.
	RPC  weirv1.WeirServiceClient
	GRPC *grpc.ClientConn

	t testing.TB
}

// Connect returns a connection that is closed when a test ends.
func (s *Server) Connect(t testing.TB) *Conn {
	t.Helper()
	direct, err := client.Dial(s.Listen(), s.cluster.Secrets.Client())
	Must(t, err)
	pool := s.cluster.Secrets.Pool()
	conn, err := pool.Conn(s.Listen())
	Must(t, err)
	t.Cleanup(func() { _, _ = direct.Close(), pool.Close() }) // They fail only if done twice.
	return &Conn{Client: direct, RPC: weirv1.NewWeirServiceClient(conn), GRPC: conn, t: t}
}

// Try runs a script to its end, and returns the lines of its answers: text, and rows as JSON.
func (c *Conn) Try(sql string) (lines []string, _ error) {
	ctx, cancel := context.WithTimeout(c.t.Context(), Patience)
	defer cancel()
	for part, err := range c.Execute(ctx, sql) {
		if err != nil {
			return lines, err
		}
		lines = append(lines, Lines(part.Text+string(part.Rows))...)
	}
	return lines, nil
}

// SQL is Try for a script that must succeed.
func (c *Conn) SQL(sql string) []string {
	c.t.Helper()
	lines, err := c.Try(sql)
	if err != nil {
		c.t.Fatalf("%s\n%v", sql, err)
	}
	return lines
}

// Row is a row of an answer. Numbers are json.Numbers.
type Row map[string]any

// Text returns a cell as text, and "" for NULL.
func (r Row) Text(column string) string {
	if r[column] == nil {
		return ""
	}
	return fmt.Sprint(r[column])
}

// Int returns a cell that is an integer, and otherwise -1.
func (r Row) Int(column string) int64 {
	number, _ := r[column].(json.Number)
	if n, err := number.Int64(); err == nil {
		return n
	}
	return -1
}

// Rows returns those of a SHOW, or of a SELECT that ends.
func (c *Conn) Rows(sql string) (rows []Row) {
	c.t.Helper()
	for _, line := range c.SQL(sql) {
		decoder, row := json.NewDecoder(strings.NewReader(line)), Row{}
		decoder.UseNumber()
		Must(c.t, decoder.Decode(&row))
		rows = append(rows, row)
	}
	return rows
}

// Submit sends JSON lines through the server in one request, all of which must be stored.
func (c *Conn) Submit(table string, lines ...string) {
	c.t.Helper()
	rows := &weirv1.SubmitRequest_Text{Text: strings.Join(lines, "\n")}
	response, err := c.RPC.Submit(c.t.Context(), &weirv1.SubmitRequest{Table: table, Rows: rows})
	if err != nil || len(response.Refused) > 0 {
		c.t.Fatalf("submit to %s: %v %v", table, response, err)
	}
}

// Read waits until a grpc table has at least count rows, and returns all that it then keeps.
func (c *Conn) Read(table string, count int) (lines []string) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), Patience)
	defer cancel()
	cursor := &client.Cursor{}
	for rows, err := range c.Tail(ctx, table, client.TailOptions{FromStart: true, Cursor: cursor}) {
		if err != nil {
			c.t.Fatalf("%s gave %d rows of %d: %v", table, len(lines), count, err)
		}
		if lines = append(lines, Lines(string(rows.Lines))...); len(lines) >= count && c.atEnd(table, cursor) {
			break
		}
	}
	return lines
}

// atEnd compares a cursor with the offsets at which a new tail begins.
func (c *Conn) atEnd(table string, cursor *client.Cursor) bool {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), Patience)
	defer cancel()
	stream, err := c.RPC.Tail(ctx, &weirv1.TailRequest{Table: table})
	Must(c.t, err)
	for range cursor.Offsets {
		end, err := stream.Recv()
		Must(c.t, err)
		if end.NextOffset > cursor.Offsets[end.Partition] {
			return false
		}
	}
	return true
}

// Await returns a streaming table's status once something is true of it.
func (c *Conn) Await(name string, holds func(*weirv1.Pipeline) bool) (found *weirv1.Pipeline) {
	c.t.Helper()
	Eventually(c.t, func() error {
		status, err := c.Status(c.t.Context())
		for _, found = range status.GetPipelines() {
			if found.Name == name && holds(found) {
				return nil
			} else if found.Name == name {
				return fmt.Errorf("the pipeline is still at %v", found)
			}
		}
		return fmt.Errorf("no streaming table %s (%v)", name, err) //nolint:errorlint // It may be nil.
	})
	return found
}

// Lines returns those of a text that are not empty.
func Lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}
