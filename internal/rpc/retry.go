package rpc

import (
	"context"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/internal/wait"
)

var backoffOfCalls = wait.Backoff{First: 5 * time.Millisecond, Last: 200 * time.Millisecond}

// Passing reports whether a call failed for a reason that may pass: a node that is
// away, slow or full, a map that is stale, or a connection closed under the call.
func Passing(err error) bool {
	switch status.Code(err) {
	case codes.Unavailable, codes.FailedPrecondition, codes.ResourceExhausted, codes.DeadlineExceeded, codes.Canceled:
		return true
	default:
		return false
	}
}

// Refused reports whether a call failed for its token.
func Refused(err error) bool {
	return status.Code(err) == codes.Unauthenticated || status.Code(err) == codes.PermissionDenied
}

// Retry calls try until it succeeds or fails for good, until ctx ends, or until
// patience has run out. It returns the last error that says more than that ctx ended.
func Retry(ctx context.Context, patience time.Duration, try func() error) error {
	var last error
	for start, failures := time.Now(), 1; ; failures++ {
		err := try()
		if err != nil && last != nil && ctx.Err() != nil {
			return last
		}
		if last = err; !Passing(err) || time.Since(start) >= patience || !wait.Sleep(ctx, backoffOfCalls.After(failures)) {
			return err
		}
	}
}

// Gone is the error of a call to a node that has left the cluster meanwhile.
func Gone(node string) error {
	return status.Errorf(codes.Unavailable, "node %s has left the cluster", node)
}

// Prefix says where an error arose, and keeps its code.
func Prefix(err error, where string) error {
	s := status.Convert(err)
	return status.Errorf(s.Code(), "%s: %s", where, s.Message())
}

// Plain returns an error that reads as a status's message alone, and still has its code.
func Plain(err error) error {
	if s, ok := status.FromError(err); ok && err != nil {
		return plain{s}
	}
	return err
}

type plain struct{ status *status.Status }

func (p plain) Error() string              { return p.status.Message() }
func (p plain) GRPCStatus() *status.Status { return p.status }
