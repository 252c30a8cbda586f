package router

import (
	"fmt"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/internal/rowlog"
)

func TestEtcdsCodesDoNotReachClients(t *testing.T) {
	for err, want := range map[error]codes.Code{
		nil: codes.OK,
		status.Error(codes.NotFound, "the table has been dropped"):                    codes.NotFound,
		fmt.Errorf("sequence 1: %w", rowlog.ErrTooOld):                                codes.OutOfRange,
		fmt.Errorf("cannot commit: %w", status.Error(codes.Unknown, "raft: stopped")): codes.Unavailable,
	} {
		if got := status.Code(statusOf(err)); got != want {
			t.Errorf("%v has the code %s, want %s", err, got, want)
		}
	}
}
