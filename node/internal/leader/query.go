package leader

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/flowengine/connector/stdout"
	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/store"
	"github.com/weirstream/weir/partition/registry"
	"github.com/weirstream/weir/router/session"
)

// query runs a SELECT in this process, for as long as its caller listens.
func (l *Leader) query(ctx context.Context, p *plan.Plan, to *reply) (err error) {
	v := l.Mirror.View()
	dropped := status.Error(codes.NotFound, "a table that the query reads has been dropped")
	holds := func(now *registry.View) bool {
		return !slices.ContainsFunc(p.Tables, func(t *catalog.Table) bool {
			was, _ := v.Find(t.Name)
			is, _ := now.Find(t.Name)
			return t.Log != nil && (was.Log == nil || was.ID != is.ID)
		})
	}
	if !holds(v) {
		return dropped
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(l.ctx, func() { cancel(ErrNotLeading) })()
	ctx, release := l.Mirror.While(ctx, dropped, holds)
	defer release()

	dir := filepath.Join(l.Scratch, checkpoint.NewID())
	defer func() { err = cmp.Or(err, os.RemoveAll(dir)) }()
	host := l.Host(ctx, v)
	host.Stdout, host.Peek = stdout.NewSink(to), true
	flow, err := dataflow.Open(p.Dataflow(host), dataflow.Config{
		Store: store.Dir(filepath.Join(dir, "objects")), Committer: checkpoint.CommitFile(filepath.Join(dir, "commit")), Budget: l.Budget,
	})
	if err != nil {
		return session.Status(codes.Aborted, err)
	}
	if err := to.send.Columns(p.Fields); err != nil {
		return cmp.Or(err, flow.Close())
	}
	if err := flow.Run(ctx); ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return session.Status(codes.Aborted, err)
	}
	return to.tellOfRejected(flow.Status())
}

// reply is the answer to a query.
type reply struct {
	send session.Responder
	// rest is the start of a line.
	rest []byte
}

// Write sends rows, in whole lines.
func (r *reply) Write(p []byte) (int, error) {
	whole := bytes.LastIndexByte(p, '\n') + 1
	if whole > 0 {
		if err := r.send.Rows(append(r.rest, p[:whole]...)); err != nil {
			return 0, err
		}
		r.rest = r.rest[:0]
	}
	r.rest = append(r.rest, p[whole:]...)
	return len(p), nil
}

// tellOfRejected keeps a query from leaving rows out in silence.
func (r *reply) tellOfRejected(s dataflow.Status) error {
	if s.Late+s.Bad == 0 {
		return nil
	}
	return r.send.Done(fmt.Sprintf("SELECT set aside %d late and %d bad rows", s.Late, s.Bad))
}
