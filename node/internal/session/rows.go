package session

import (
	"context"
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/sql/query"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/sqlstate"
	front "github.com/weirstream/weir/router/session"
)

var errResultChanged = &sqlstate.Error{
	// Drivers know this code and these words, and prepare the statement again.
	Code: sqlstate.FeatureNotSupported, Message: "cached plan must not change result type",
	Hint: "A table has changed since the statement was prepared: prepare it again.",
}

// rowsStatement is a prepared one about stored rows.
type rowsStatement struct {
	session *session
	plan    *plan
	// described says that the client may rely on the types that it has.
	described bool
}

func (r *rowsStatement) Params() []column.Type { return r.plan.Params }

func (r *rowsStatement) Fields(context.Context) ([]column.Field, error) {
	if writesRows(r.plan.node) {
		return nil, nil
	}
	return r.plan.Fields, nil
}

func (r *rowsStatement) Run(ctx context.Context, args []*column.Vector, out front.Output) error {
	s := r.session
	if err := s.allow(r.plan.node); err != nil {
		return err
	}
	if r.plan.catalog != s.Site.Mirror.View().Catalog {
		if err := r.replan(ctx); err != nil {
			return err
		}
	}
	e := &execution{out: out}
	err := r.try(ctx, args, e)
	// The owners may know of a change to the catalog before the mirror does.
	if err != nil && !e.begun && codeOf(err) == sqlstate.UndefinedTable && s.refreshed(ctx).Catalog != r.plan.catalog {
		if err = r.replan(ctx); err == nil {
			err = r.try(ctx, args, e)
		}
	}
	if err != nil {
		return err
	}
	command, counted := commandOf(r.plan.node)
	if !counted {
		e.count = front.NoCount
	}
	return out.Done(command, e.count)
}

func (r *rowsStatement) replan(ctx context.Context) error {
	p, err := r.session.plan(ctx, r.plan.source)
	if err != nil {
		return err
	}
	if r.described && (!slices.Equal(p.Params, r.plan.Params) || !writesRows(p.node) && !sameColumns(p.Fields, r.plan.Fields)) {
		return errResultChanged
	}
	r.plan = p
	return nil
}

func sameColumns(a, b []column.Field) bool {
	return slices.EqualFunc(a, b, func(a, b column.Field) bool { return a.Name == b.Name && a.Type == b.Type })
}

// execution is one run of a statement.
type execution struct {
	out    front.Output
	fields []column.Field
	count  int64
	// begun says that something has come of it, so that it cannot be tried again.
	begun bool
}

func (e *execution) begin() error {
	if e.begun {
		return nil
	}
	e.begun = true
	return e.out.Columns(e.fields)
}

func (e *execution) emit(b *column.Batch) error {
	if err := e.begin(); err != nil {
		return err
	}
	return e.out.Rows(b)
}

func (r *rowsStatement) try(ctx context.Context, args []*column.Vector, e *execution) error {
	s, p := r.session, r.plan
	env := query.Env{Rows: s.Rows, Scratch: s.Scratch, Memory: s.Memory, Stale: s.maxStaleness}
	e.fields = p.Fields
	s.finite.Add(1)
	defer s.finite.Add(-1)
	return s.timed(ctx, func(ctx context.Context) error {
		if c, ok := p.node.(*syntax.Copy); ok {
			return s.load(ctx, c, p.Load(env), e)
		}
		result, err := p.Run(ctx, env, args, e.emit)
		if writesRows(p.node) {
			return s.wrote(ctx, e, result.Count, err)
		} else if err != nil {
			return err
		}
		e.count, s.lastStaleness = result.Count, result.Stale
		return e.begin()
	})
}

func (s *session) load(ctx context.Context, c *syntax.Copy, loader *query.Loader, e *execution) error {
	defer loader.Close()
	e.begun = true
	if err := e.out.CopyIn(ctx, c, e.fields, loader.Add); err != nil {
		return err
	}
	count, err := loader.Commit(ctx)
	return s.wrote(ctx, e, count, err)
}

// wrote notes the outcome of a write, and returns its error.
func (s *session) wrote(ctx context.Context, e *execution, count int64, err error) error {
	e.count, e.begun = count, e.begun || count > 0
	s.kept.rows += count
	if err != nil && (ctx.Err() != nil || codeOf(err) == sqlstate.StatementCompletionUnknown) {
		s.kept.unsure = true
	}
	return err
}
