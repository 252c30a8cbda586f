package client

import (
	"regexp"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// unreachable is ErrUnreachable, with the address and the cause.
type unreachable struct{ status *status.Status }

func (c *Client) unreachable(cause string) error {
	return unreachable{status.Newf(codes.Unavailable, "%v at %s: %s", ErrUnreachable, c.address, cause)}
}

func (u unreachable) Error() string              { return u.status.Message() }
func (u unreachable) GRPCStatus() *status.Status { return u.status }
func (unreachable) Is(target error) bool         { return target == ErrUnreachable }

var dialWrapping = regexp.MustCompile(`^connection error: desc = "(?:transport: Error while dialing: )?(?:dial tcp(?: \S+)?: )?(?:connect: )?(.*)"$`)

// dialCause returns the cause of a failure to connect, less the layers that gRPC puts around it.
func dialCause(err error) string {
	cause := dialWrapping.ReplaceAllString(status.Convert(err).Message(), "$1")
	if strings.Contains(cause, "server preface") {
		return "it closed the connection: is that its gRPC port, and does it need TLS?"
	} else if _, why, ok := strings.Cut(cause, "authentication handshake failed: "); ok {
		return "TLS has failed: " + strings.TrimPrefix(why, "tls: ")
	}
	return cause
}
