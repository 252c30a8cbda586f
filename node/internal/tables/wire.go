package tables

import (
	"context"
	"errors"
	"strings"

	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/partition"
	peerv1 "github.com/weirstream/weir/proto/weir/peer/v1"
)

func toWire(spans ...partition.Span) []*peerv1.Span {
	wire := make([]*peerv1.Span, len(spans))
	for i, s := range spans {
		wire[i] = &peerv1.Span{From: s.From, To: s.To}
	}
	return wire
}

func spanOf(s *peerv1.Span) partition.Span { return partition.Span{From: s.GetFrom(), To: s.GetTo()} }

func spansOf(wire []*peerv1.Span) []partition.Span {
	spans := make([]partition.Span, len(wire))
	for i, s := range wire {
		spans[i] = spanOf(s)
	}
	return spans
}

// taskError is one that a statement has brought on itself, so that no other try would help.
type taskError struct{ error }

func (e taskError) Unwrap() error { return e.error }

func ofTask(err error) error {
	if err == nil {
		return nil
	}
	return taskError{err}
}

// faultOf takes a taskError apart from others, for a response.
func faultOf(err error) (*peerv1.Fault, error) {
	if _, ok := errors.AsType[taskError](err); !ok {
		return nil, err
	}
	e := sqlstate.Of(err, sqlstate.InternalError)
	return &peerv1.Fault{Code: string(e.Code), Message: valid(e.Message), Detail: valid(e.Detail), Hint: valid(e.Hint)}, nil
}

func valid(text string) string { return strings.ToValidUTF8(text, "\ufffd") }

// errorOf undoes faultOf.
func errorOf(f *peerv1.Fault, err error) error {
	if f == nil {
		return err
	}
	return taskError{&sqlstate.Error{Code: sqlstate.Code(f.Code), Message: f.Message, Detail: f.Detail, Hint: f.Hint}}
}

func recipeOf(t stored.Task) []byte {
	if t == nil {
		return nil
	}
	return t.Recipe()
}

// task makes one again from its recipe. The catalog that it was planned against may be newer than this node's.
func (r *replica) task(ctx context.Context, recipe []byte) (stored.Task, error) {
	l := r.current()
	if len(recipe) == 0 {
		return nil, nil
	} else if l.tasks == nil {
		return nil, refusal("node %s has no map yet", r.host.Name)
	}
	t, err := l.tasks.Make(recipe)
	if err == nil {
		return t, nil
	}
	if v, failed := r.host.Mirror.Refresh(ctx); failed != nil || v.Catalog != l.catalog {
		return nil, refusal("node %s is reading the catalog", r.host.Name)
	}
	return nil, taskError{err}
}
