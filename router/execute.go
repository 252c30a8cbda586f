package router

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/format/jsonl"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/rpc"
	"github.com/weirstream/weir/internal/secure"
	"github.com/weirstream/weir/internal/sqlstate"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/session"
)

// Execute implements weirv1.WeirServiceServer.
func (r *Router) Execute(request *weirv1.ExecuteRequest, stream grpc.ServerStreamingServer[weirv1.ExecuteResponse]) error {
	return r.run(stream.Context(), request, stream.Send)
}

// run runs a script in a session of its own.
func (r *Router) run(ctx context.Context, request *weirv1.ExecuteRequest, send func(*weirv1.ExecuteResponse) error) error {
	if r.forwarded(ctx) || len(request.Sql) > weirv1.MaxScriptBytes {
		return r.execute(ctx, request, send)
	}
	client := session.Client{ReadOnly: secure.ReadOnly(ctx)}
	if request.Settings != nil {
		client.Resumed = map[string]string{}
		maps.Copy(client.Resumed, request.Settings.Values)
	}
	s, err := r.open(client)
	if err != nil {
		return failure(err, "")
	}
	out := &responses{send: send, session: s, settings: client.Resumed}
	if err := s.Run(ctx, session.Script{Name: request.Name, Text: request.Sql, ID: request.Id, Relay: send}, out); err != nil {
		return failure(err, s.Fail())
	}
	return nil
}

// open begins a session, which reaches the leader through this router.
func (r *Router) open(client session.Client) (session.Session, error) {
	client.Leader = r.execute
	return r.Sessions(client)
}

// execute has the leader run a script.
func (r *Router) execute(ctx context.Context, request *weirv1.ExecuteRequest, answer func(*weirv1.ExecuteResponse) error) error {
	if len(request.Sql) > weirv1.MaxScriptBytes {
		return status.Errorf(codes.InvalidArgument, "the script is larger than the limit of %d MiB", weirv1.MaxScriptBytes>>20)
	}
	request.Id = cmp.Or(request.Id, checkpoint.NewID()) // The router itself tries again.
	begun := false
	send := func(response *weirv1.ExecuteResponse) error {
		begun = true
		return answer(response)
	}
	return r.toLeader(ctx, &begun,
		func(leader Leader) error { return leader.Execute(ctx, request, send) },
		func(ctx context.Context, leader services) error {
			ctx, stop := context.WithCancel(ctx) // A session's may long outlive the call.
			defer stop()
			responses, err := leader.Execute(ctx, request)
			return relay(responses, err, send)
		})
}

// failure returns the status of a script that has failed. Once something has been changed, that
// is never one which invites a retry or says that nothing was.
func failure(err error, remark string) error {
	if remark != "" {
		err = fmt.Errorf("%w\n  %s", rpc.Plain(err), remark)
	} else if _, is := status.FromError(err); is {
		return err
	}
	code := codes.Aborted
	switch state := session.Explain(err).Sqlstate; {
	case state == string(sqlstate.StatementCompletionUnknown):
		code = codes.Unknown
	case remark != "":
	case state == string(sqlstate.InsufficientPrivilege):
		code = codes.PermissionDenied
	case strings.HasPrefix(state, "2"), strings.HasPrefix(state, "42"), strings.HasPrefix(state, "0A"):
		code = codes.InvalidArgument
	case state == string(sqlstate.QueryCanceled):
		code = codes.Canceled
	}
	return session.Status(code, err)
}

// responses is the session.Output of a call.
type responses struct {
	send    session.Responder
	session session.Session
	// settings are as the client has them, if it keeps any.
	settings map[string]string
	// encoder is set while a statement gives rows.
	encoder *jsonl.Encoder
	lines   []byte
}

func (r *responses) Columns(fields []column.Field) error {
	r.encoder = jsonl.NewEncoder(fields)
	return r.send.Columns(fields)
}

func (r *responses) Rows(b *column.Batch) error {
	r.lines = r.encoder.Encode(r.lines[:0], b)
	return r.send.Rows(r.lines)
}

func (r *responses) Flush() error { return nil }

func (r *responses) Done(command string, count int64) error {
	if r.encoder != nil {
		r.encoder = nil
		return nil
	} else if count != session.NoCount {
		command = fmt.Sprint(command, " ", count)
	}
	if err := r.Notice(session.Notice, command); err != nil || r.settings == nil || maps.Equal(r.settings, r.session.Changed()) {
		return err
	}
	r.settings = r.session.Changed()
	return r.send(&weirv1.ExecuteResponse{Part: &weirv1.ExecuteResponse_Settings{Settings: &weirv1.Settings{Values: r.settings}}})
}

func (r *responses) Notice(_ session.Severity, message string) error {
	return r.send.Done(message)
}

func (r *responses) CopyIn(context.Context, *syntax.Copy, []column.Field, func(*column.Batch, int64) error) error {
	return &sqlstate.Error{
		Code: sqlstate.FeatureNotSupported, Message: "COPY needs the PostgreSQL port",
		Hint: `Run it with psql, as in: psql -h 127.0.0.1 -p 7072 -c "\copy t FROM 'rows.csv' CSV HEADER"`,
	}
}

func (r *responses) Deallocate(string) error { return nil }
