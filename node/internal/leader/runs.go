package leader

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/flowengine/runs"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// ListRuns implements router.Leader.
func (l *Leader) ListRuns(ctx context.Context, request *weirv1.ListRunsRequest) (*weirv1.ListRunsResponse, error) {
	q, err := pageQuestion(request)
	if err != nil {
		return nil, err
	}
	answer, err := l.inquire(ctx, request.Flow, q, func(runs.Answer) bool { return true })
	if err != nil {
		return nil, err
	}
	return page(q, answer), nil
}

// AwaitRun implements router.Leader.
func (l *Leader) AwaitRun(ctx context.Context, request *weirv1.AwaitRunRequest) (*weirv1.AwaitRunResponse, error) {
	if request.Key == "" || request.Run == "" || max(len(request.Key), len(request.Run)) > runs.MaxName {
		return nil, status.Errorf(codes.InvalidArgument, "give the run's key and its id, each in up to %d bytes", runs.MaxName)
	}
	q := runs.Question{Key: request.Key, Run: request.Run, Limit: 1}
	answer, err := l.inquire(ctx, request.Flow, q, func(a runs.Answer) bool {
		return len(a.Runs) == 0 || a.Runs[0].Status.Ended() || request.AtRest && a.Runs[0].Status != runs.Running
	})
	if err != nil {
		return nil, err
	} else if len(answer.Runs) == 0 {
		return nil, status.Errorf(codes.NotFound, "%s has no run %q of key %q: it was never offered, or it ended so long ago that it is forgotten", request.Flow, request.Run, request.Key)
	}
	return &weirv1.AwaitRunResponse{Run: describeRun(answer.Runs[0])}, nil
}
