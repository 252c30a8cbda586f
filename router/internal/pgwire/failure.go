package pgwire

import (
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/router/session"
)

// The codes that only the protocol has a use for, under PostgreSQL's names.
const (
	protocolViolation            sqlstate.Code = "08P01"
	invalidStatementName         sqlstate.Code = "26000"
	invalidAuthorization         sqlstate.Code = "28000"
	invalidPassword              sqlstate.Code = "28P01"
	invalidCursorName            sqlstate.Code = "34000"
	duplicateCursor              sqlstate.Code = "42P03"
	duplicatePreparedStatement   sqlstate.Code = "42P05"
	tooManyConnections           sqlstate.Code = "53300"
	objectNotInPrerequisiteState sqlstate.Code = "55000"
	adminShutdown                sqlstate.Code = "57P01"
)

var errCanceled = sqlstate.Errorf(sqlstate.QueryCanceled, "canceling statement due to user request")

// fail tells the client of an error that it can go on from.
func (c *conn) fail(err error) {
	if c.broken != nil {
		return
	}
	if errors.Is(context.Cause(c.link.ctx), errStopping) {
		c.broken = errStopping
	}
	response := report("ERROR", err)
	response.Detail = strings.TrimSpace(response.Detail + "\n" + c.session.Fail())
	c.send(response)
}

func report(severity string, err error) *pgproto3.ErrorResponse {
	e := session.Explain(err)
	response := &pgproto3.ErrorResponse{
		Severity: severity, SeverityUnlocalized: severity, Code: e.Sqlstate,
		Message: sendable(e.Message), Detail: sendable(e.Detail), Hint: sendable(e.Hint),
	}
	if placed, ok := errors.AsType[*syntax.Error](err); ok {
		response.Position = int32(placed.Position())
	}
	return response
}

// sendable returns text that a zero byte can end.
func sendable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\x00", "\ufffd")
}
