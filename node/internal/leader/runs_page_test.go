package leader

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/weirstream/weir/flowengine/runs"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

func TestPagesHaveEachRunOnce(t *testing.T) {
	for _, c := range []struct{ count, size, errorBytes, pages int }{
		{0, 0, 0, 1}, {200, 0, 0, 2}, {201, 0, 0, 3}, {3, 1, 0, 3}, {10_001, 1 << 30, 0, 2}, {100, 0, 64 << 10, 3},
	} {
		var all []runs.Run
		for i := range c.count {
			all = append(all, runs.Run{Key: "a.\xff", Run: fmt.Sprintf("%06d", i), Error: strings.Repeat("x", c.errorBytes)})
		}
		request, pages, got := &weirv1.ListRunsRequest{PageSize: uint32(c.size)}, 0, 0
		for more := true; more; more = request.PageToken != "" {
			q, err := pageQuestion(request)
			if err != nil {
				t.Fatal(err)
			}
			after := slices.DeleteFunc(slices.Clone(all), func(r runs.Run) bool { return r.Compare(q.After) <= 0 })
			response := page(q, runs.Answer{}.And(runs.Answer{Runs: after, Total: len(all)}, q.Limit))
			if wire, err := proto.Marshal(response); err != nil || len(wire) > 4<<20 || response.Total != uint64(c.count) {
				t.Fatalf("%v: a page of %d bytes with a total of %d: %v", c, len(wire), response.Total, err)
			}
			for _, run := range response.Runs {
				if got++; run.Run != all[got-1].Run {
					t.Fatalf("%v: run %d is %s", c, got, run.Run)
				}
			}
			request.PageToken, pages = response.NextPageToken, pages+1
		}
		if got != c.count || pages != c.pages {
			t.Errorf("%v: got %d runs in %d pages", c, got, pages)
		}
	}
}

func TestAWrongListIsRefused(t *testing.T) {
	for want, request := range map[string]*weirv1.ListRunsRequest{
		"did you mean cancelled?": {Status: "canceled"},
		"no page token":           {PageToken: "2"},
		"the limit is 1024":       {Key: strings.Repeat("k", runs.MaxName+1)},
	} {
		if _, err := pageQuestion(request); status.Code(err) != codes.InvalidArgument || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
