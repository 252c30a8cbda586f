package leader

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/weirstream/weir/flowengine/runs"
	"github.com/weirstream/weir/internal/suggest"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// pageBytes keeps a page within the 4 MiB that a gRPC client takes by default.
const pageBytes = 3 << 20

var runStatuses = []string{
	string(runs.Running), string(runs.Parked), string(runs.Open), string(runs.Finished), string(runs.Failed), string(runs.Cancelled),
}

// pageQuestion asks for one run more than a page has, to learn whether another follows.
func pageQuestion(request *weirv1.ListRunsRequest) (q runs.Question, _ error) {
	if request.Status != "" && !slices.Contains(runStatuses, request.Status) {
		hint := suggest.Hint(request.Status, runStatuses, "the statuses are "+strings.Join(runStatuses, ", "))
		return q, status.Errorf(codes.InvalidArgument, "no status %.60q: %s", request.Status, hint)
	}
	if len(request.Key) > runs.MaxName {
		return q, status.Errorf(codes.InvalidArgument, "the key has %d bytes, and the limit is %d", len(request.Key), runs.MaxName)
	}
	after, ok := readToken(request.PageToken)
	if !ok {
		return q, status.Error(codes.InvalidArgument, "that is no page token: give the next_page_token of the page before, or none for the first")
	}
	size := min(cmp.Or(request.PageSize, weirv1.DefaultPageSize), weirv1.MaxPageSize)
	return runs.Question{Key: request.Key, Status: runs.Status(request.Status), After: after, Limit: int(size) + 1}, nil
}

// page returns the answer to a pageQuestion.
func page(q runs.Question, answer runs.Answer) *weirv1.ListRunsResponse {
	response, size := &weirv1.ListRunsResponse{Total: uint64(answer.Total)}, 0
	for i, run := range answer.Runs {
		described := describeRun(run)
		if size += proto.Size(described); i > 0 && (i == q.Limit-1 || size > pageBytes) {
			response.NextPageToken = token(answer.Runs[i-1].Name)
			break
		}
		response.Runs = append(response.Runs, described)
	}
	return response
}

var tokenEncoding = base64.RawURLEncoding

func token(last runs.Name) string {
	return tokenEncoding.EncodeToString([]byte(last.Key)) + "." + tokenEncoding.EncodeToString([]byte(last.Run))
}

func readToken(token string) (last runs.Name, ok bool) {
	first, second, cut := strings.Cut(token, ".")
	key, badKey := tokenEncoding.DecodeString(first)
	run, badRun := tokenEncoding.DecodeString(second)
	return runs.Name{Key: string(key), Run: string(run)}, token == "" || cut && badKey == nil && badRun == nil
}

func describeRun(r runs.Run) *weirv1.Run {
	// gRPC would refuse the whole answer for one stray byte, as in a panic's message.
	text := func(s string) string { return strings.ToValidUTF8(s, "\ufffd") }
	run := &weirv1.Run{
		Key: text(r.Key), Run: r.Run, Status: string(r.Status), Error: text(r.Error), Parked: map[string]uint64{},
		Started: r.Started.UnixMicro(), Changed: r.Changed.UnixMicro(), Results: text(r.Results), ResultsCut: r.Cut,
	}
	for block, count := range r.Parked {
		run.Parked[text(block)] = uint64(count)
	}
	return run
}
