// Package session owns a client's SQL on a node or a router: its settings, its transaction
// block, and where each statement goes. One about stored rows is planned here and run by
// package query, and the rest are the leader's.
package session

import (
	"context"
	"errors"
	"sync/atomic"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/node/internal/site"
	front "github.com/weirstream/weir/router/session"
)

// The codes that only a session has a use for, under PostgreSQL's names.
const (
	activeTransaction   sqlstate.Code = "25001"
	readOnlyTransaction sqlstate.Code = "25006"
	cantChangeSetting   sqlstate.Code = "55P02"
)

var errTimeout = sqlstate.Errorf(sqlstate.QueryCanceled, "canceling statement due to statement timeout")

// Gateway is what a process's sessions share.
type Gateway struct {
	// Site needs only its Mirror and Set.
	Site *site.Site
	Rows stored.Rows
	// Scratch and Memory are for each statement, as in query.Env.
	Scratch string
	Memory  int64

	plans atomic.Pointer[plans]
	// finite counts the statements that are running, other than those that read a stream.
	finite atomic.Int64
}

// Busy reports whether a statement is running that will end by itself.
func (g *Gateway) Busy() bool { return g.finite.Load() > 0 }

// session is a front.Session.
type session struct {
	*Gateway
	client front.Client
	settings
	block front.Block
	// kept is what has been changed since PostgreSQL would have begun a transaction.
	kept changes
}

// Open is a front.Open.
func (g *Gateway) Open(client front.Client) (front.Session, error) {
	s := &session{Gateway: g, client: client, block: front.Idle}
	return s, s.begin(client)
}

// timed runs a statement under statement_timeout, and says why one that was ended was.
func (s *session) timed(ctx context.Context, run func(context.Context) error) error {
	if s.timeout > 0 {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeoutCause(ctx, s.timeout, errTimeout)
		defer stop()
	}
	err := run(ctx)
	if interrupted(ctx, err) {
		return context.Cause(ctx)
	}
	return err
}

// interrupted reports whether an error says no more than that ctx has ended.
func interrupted(ctx context.Context, err error) bool {
	if err == nil || ctx.Err() == nil {
		return false
	}
	code := status.Code(err)
	return errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx)) ||
		code == codes.Canceled || code == codes.DeadlineExceeded || code == codes.Unavailable
}

func codeOf(err error) sqlstate.Code { return sqlstate.Code(front.Explain(err).Sqlstate) }
