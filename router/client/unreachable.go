package client

import (
	"regexp"

	"google.golang.org/grpc/status"
)

// unreachable is ErrUnreachable, with the address and the cause.
type unreachable struct{ status *status.Status }

func (u unreachable) Error() string              { return u.status.Message() }
func (u unreachable) GRPCStatus() *status.Status { return u.status }
func (unreachable) Is(target error) bool         { return target == ErrUnreachable }

var dialWrapping = regexp.MustCompile(`^connection error: desc = "(?:transport: Error while dialing: )?(?:dial tcp(?: \S+)?: )?(?:connect: )?(.*)"$`)

// dialCause returns the cause of a failure to connect, less the layers that gRPC puts around it.
func dialCause(err error) string {
	return dialWrapping.ReplaceAllString(status.Convert(err).Message(), "$1")
}
