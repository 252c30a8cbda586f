package leader

import (
	"cmp"
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/node/internal/statement"
	"github.com/weirstream/weir/partition/registry"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/session"
)

// ErrNotLeading is the answer of a node that is not, or is no longer, the leader.
var ErrNotLeading = status.Error(codes.Unavailable, "the cluster's leader has just changed")

// confirm returns a view from after the call, if this is still the leader in it.
func (l *Leader) confirm(ctx context.Context) (*registry.View, error) {
	v, err := l.Mirror.Refresh(ctx)
	if err != nil {
		return nil, status.Error(codes.Unavailable, err.Error())
	} else if v.Leader == "" || v.Term != l.term.Number {
		return nil, ErrNotLeading
	}
	return v, nil
}

// Execute runs a script: first all its changes, and then its questions in order.
func (l *Leader) Execute(ctx context.Context, request *weirv1.ExecuteRequest, send func(*weirv1.ExecuteResponse) error) error {
	script, err := syntax.NewScript(cmp.Or(request.Name, "sql"), []byte(request.Sql))
	if err != nil {
		return session.Status(codes.InvalidArgument, err)
	}
	outcome, err := l.define(ctx, request.Id, script)
	if err != nil {
		return err
	}
	for _, step := range outcome.Steps {
		if err := l.show(ctx, step, send); err != nil {
			return err
		}
	}
	return nil
}

func (l *Leader) show(ctx context.Context, step statement.Step, send session.Responder) error {
	switch {
	case step.Done != "":
		return send.Done(step.Done)
	case step.Text != "":
		return send.Text(step.Text)
	case step.Query != nil:
		return l.query(ctx, step.Query, &reply{send: send})
	}
	answer, err := step.Answer(l.runningIn(l.Mirror.View()))
	if err == nil {
		err = send.Columns(answer.Fields)
	}
	if err == nil {
		err = send.Rows(answer.Lines)
	}
	return err
}
