package session

import (
	"context"
	"errors"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/sqlstate"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// stateOfCode is for a gRPC error that has no SQLSTATE of its own.
var stateOfCode = map[codes.Code]sqlstate.Code{
	codes.InvalidArgument:   sqlstate.SyntaxOrAccessViolation,
	codes.NotFound:          sqlstate.UndefinedTable,
	codes.Unavailable:       sqlstate.CannotConnectNow,
	codes.ResourceExhausted: sqlstate.OutOfMemory,
	codes.Canceled:          sqlstate.QueryCanceled,
	codes.DeadlineExceeded:  sqlstate.QueryCanceled,
	codes.Aborted:           sqlstate.SystemError,
	codes.Unknown:           sqlstate.StatementCompletionUnknown,
}

// Explain returns the parts of any error.
func Explain(err error) *weirv1.SqlError {
	if e, ok := errors.AsType[*syntax.Error](err); ok {
		return &weirv1.SqlError{
			Sqlstate: string(e.SQLState()), Message: e.Summary(), Hint: e.Hint,
			Script: e.Script.Name, Start: uint32(e.Span.From), End: uint32(e.Span.To),
		}
	}
	otherwise := sqlstate.InternalError
	if s, ok := status.FromError(err); ok {
		for _, detail := range s.Details() {
			if e, ok := detail.(*weirv1.SqlError); ok {
				return e
			}
		}
		if code, ok := stateOfCode[s.Code()]; ok {
			otherwise = code
		}
		err = errors.New(s.Message())
	} else if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		otherwise = sqlstate.QueryCanceled
	}
	e := sqlstate.Of(err, otherwise)
	return &weirv1.SqlError{Sqlstate: string(e.Code), Message: e.Message, Detail: e.Detail, Hint: e.Hint}
}

// Status returns a gRPC error that reads as err does, and from which Explain gets err's parts.
func Status(code codes.Code, err error) error {
	e := Explain(err)
	if e.Sqlstate == string(sqlstate.InternalError) && stateOfCode[code] != "" {
		e.Sqlstate = string(stateOfCode[code])
	}
	for _, text := range []*string{&e.Message, &e.Detail, &e.Hint} {
		*text = strings.ToValidUTF8(*text, "\ufffd")
	}
	plain := status.New(code, strings.ToValidUTF8(status.Convert(err).Message(), "\ufffd"))
	if detailed, err := plain.WithDetails(e); err == nil {
		return detailed.Err()
	}
	return plain.Err()
}
