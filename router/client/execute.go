package client

import (
	"context"
	"errors"
	"io"
	"iter"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/internal/rpc"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// Part is a part of a script's answers. Exactly one of its fields is set.
type Part struct {
	// Done names a statement that changed something, such as "CREATE TABLE clicks".
	Done string
	// Text is the answer to EXPLAIN or SHOW CREATE.
	Text string
	// Columns start an answer that has rows.
	Columns []*weirv1.Column
	// Rows are some of that answer's rows, as JSON lines.
	Rows []byte
}

// Execute runs a script when it is ranged over, and yields the answers as they come.
// An error is the last thing yielded. Leaving the loop cancels a SELECT, which may
// otherwise give rows for ever. A script waits for a server that is restarting, but is never sent twice.
func (c *Client) Execute(ctx context.Context, sql string) iter.Seq2[Part, error] {
	return c.ExecuteNamed(ctx, "sql", sql)
}

// ExecuteNamed is Execute for a script that errors should call by a name, such as its file's.
func (c *Client) ExecuteNamed(ctx context.Context, name, sql string) iter.Seq2[Part, error] {
	return c.execute(ctx, name, sql, nil)
}

// Session runs scripts one after another, and a SET in one lasts for those after it.
type Session struct {
	client   *Client
	settings weirv1.Settings
}

// NewSession returns one with the default settings. It holds nothing on the server.
func (c *Client) NewSession() *Session { return &Session{client: c} }

// Execute is as the Client's.
func (s *Session) Execute(ctx context.Context, sql string) iter.Seq2[Part, error] {
	return s.client.execute(ctx, "sql", sql, &s.settings)
}

// execute keeps settings up to date, if there are any.
func (c *Client) execute(ctx context.Context, name, sql string, settings *weirv1.Settings) iter.Seq2[Part, error] {
	return func(yield func(Part, error) bool) {
		if !utf8.ValidString(sql) {
			yield(Part{}, rpc.Plain(status.Errorf(codes.InvalidArgument, "%s: this text is not UTF-8: save the script as UTF-8", name)))
			return
		}
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		stream, err := c.server.Execute(ctx, &weirv1.ExecuteRequest{Sql: sql, Name: strings.ToValidUTF8(name, "?"), Settings: settings}, c.awaitServer(ctx, cancel))
		for err == nil {
			var r *weirv1.ExecuteResponse
			// A part of a kind that came after this version is left out.
			if r, err = stream.Recv(); r.GetSettings() != nil && settings != nil {
				settings.Values = r.GetSettings().Values
			} else if r.GetPart() != nil {
				c.answered.Store(true)
				part := Part{Done: r.GetDone(), Text: r.GetText(), Columns: r.GetColumns().GetColumns()}
				if rows := r.GetRows(); rows != "" {
					part.Rows = []byte(rows)
				}
				if !yield(part, nil) {
					return
				}
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(Part{}, c.explain(ctx, err))
		}
	}
}

// awaitServer has a call wait for a server that has answered before, and ends it when patience runs out.
func (c *Client) awaitServer(ctx context.Context, end context.CancelCauseFunc) grpc.CallOption {
	limit := time.AfterFunc(c.options.Patience, func() {
		if c.conn.GetState() == connectivity.TransientFailure {
			end(c.unreachable("it has been away for " + c.options.Patience.String()))
		}
	})
	context.AfterFunc(ctx, func() { limit.Stop() })
	return grpc.WaitForReady(c.answered.Load())
}

// Run runs a script to its end, such as one of CREATE statements, and drops the answers.
func (c *Client) Run(ctx context.Context, sql string) error {
	for _, err := range c.Execute(ctx, sql) {
		if err != nil {
			return err
		}
	}
	return nil
}
