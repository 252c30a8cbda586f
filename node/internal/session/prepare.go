package session

import (
	"context"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/sqlstate"
	front "github.com/weirstream/weir/router/session"
)

// Prepare implements front.Session.
func (s *session) Prepare(ctx context.Context, sql string, declared []column.Type) (front.Statement, error) {
	key := keyOf(defaultName, sql, declared)
	if p := s.cached(key); p != nil {
		return &rowsStatement{session: s, plan: p, described: true}, nil
	} else if asked := s.aboutCatalog(sql); asked != nil {
		return asked, nil
	}
	script, statements, err := parse(key)
	switch {
	case err != nil:
		return nil, err
	case len(statements) == 0:
		return &plainStatement{run: func(context.Context, front.Output) error { return nil }}, nil
	case len(statements) > 1:
		return nil, script.Errorf(statements[1], "send them one by one, or with no parameters as a simple query", "a prepared statement cannot have several statements").Coded(sqlstate.SyntaxError)
	}
	s.findPipelines(ctx, statements)
	node := statements[0]
	switch s.placeOf(ctx, node, nil) {
	case inSession:
		return &plainStatement{run: func(_ context.Context, out front.Output) error { return s.command(script, node, out) }, hasRows: showsSetting(node)}, nil
	case onLeader:
		e := errand{script: script, statements: statements, part: node.At()}
		return &plainStatement{run: func(ctx context.Context, out front.Output) error { return s.askLeader(ctx, e, out) }, hasRows: changeOf(node) == ""}, nil
	}
	if s.block == front.Failed {
		return nil, errFailedBlock
	}
	p, err := s.plan(ctx, source{script: script, node: node, declared: declared, alone: true})
	return &rowsStatement{session: s, plan: p, described: true}, err
}

func showsSetting(node syntax.Statement) bool {
	_, is := node.(*syntax.ShowSetting)
	return is
}
