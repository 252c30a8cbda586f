package client_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/internal/rpc"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/client"
	"github.com/weirstream/weir/router/internal/inbox"
)

// flowServer has a flow with one block. It loses its first answer to each kind of call.
type flowServer struct {
	weirv1.UnimplementedWeirServiceServer
	// runs are by key.
	runs    map[string]*weirv1.Run
	awaited atomic.Bool

	mu     sync.Mutex
	latest uint64
	stored []string
}

func (s *flowServer) SendCommands(_ context.Context, r *weirv1.SendCommandsRequest) (*weirv1.SendCommandsResponse, error) {
	lines, names, err := inbox.Rows(r, inbox.Places{Steps: []string{"price"}, Blocks: []string{"manager"}})
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil && r.Sequence > s.latest {
		if s.latest == 0 {
			err = status.Error(codes.Unavailable, "lost")
		}
		s.latest, s.stored = r.Sequence, slices.AppendSeq(s.stored, strings.Lines(string(lines)))
	}
	return &weirv1.SendCommandsResponse{Runs: names}, err
}

func (s *flowServer) AwaitRun(_ context.Context, r *weirv1.AwaitRunRequest) (*weirv1.AwaitRunResponse, error) {
	if !s.awaited.Swap(true) {
		return nil, status.Error(codes.Unavailable, "the leader has changed")
	}
	return &weirv1.AwaitRunResponse{Run: s.runs[r.Key]}, nil
}

func (s *flowServer) ListRuns(_ context.Context, r *weirv1.ListRunsRequest) (*weirv1.ListRunsResponse, error) {
	next := map[string]string{"": "b", "b": "c"}[r.PageToken]
	return &weirv1.ListRunsResponse{Runs: []*weirv1.Run{{Key: r.PageToken + "."}}, NextPageToken: next, Total: 3}, nil
}

func (s *flowServer) dial(t *testing.T) *client.Client {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	server := rpc.NewServer()
	weirv1.RegisterWeirServiceServer(server, s)
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	t.Cleanup(func() { server.Stop(); serving.Wait() })
	return (&fake{address: listener.Addr().String()}).dial(t, client.Options{})
}

type order struct {
	Total int
	Limit time.Duration
}

func TestEachCallIsItsCommand(t *testing.T) {
	s, ctx := &flowServer{}, t.Context()
	orders := client.Flow[order, string](s.dial(t), "approval")
	run := orders.Run("k", "r")
	must(t, errors.Join(
		run.Offer(ctx, order{1, time.Second}, order{}), orders.At[int]("price").Run("k", "r").Add(ctx, 7), run.Complete(ctx),
		orders.Resume(ctx, "k", "", map[string]int{"b": 1, "a": 2}, client.ForRun("r"), client.ForRecord("x"), client.WithID("2")),
		orders.Release(ctx, "k", "manager"), run.Cancel(ctx), orders.Cancel(ctx, "k"),
	))
	const want = `{"key":"k","run":"r","action":"offer","payload":"{\"Total\":1,\"Limit\":1000000000}\n{\"Total\":0,\"Limit\":0}"}
{"key":"k","run":"r","action":"add","step":"price","payload":"7"}
{"key":"k","run":"r","action":"complete"}
{"key":"k","run":"r","action":"resume","step":"manager","payload":"{\"a\":2,\"b\":1}","record":"x","id":"2"}
{"key":"k","action":"resume","step":"manager"}
{"key":"k","run":"r","action":"cancel"}
{"key":"k","action":"cancel"}
`
	if got := strings.Join(s.stored, ""); got != want {
		t.Errorf("got\n%s", got)
	}
	if orders.Run("k", "").Cancel(ctx) == nil {
		t.Error("a run with no id cancelled all of its key's")
	}
}

func TestCallsShareRequestsButNotMistakes(t *testing.T) {
	s := &flowServer{}
	numbers := client.Flow[int, int](s.dial(t), "sum")
	var calls sync.WaitGroup
	ids := make([]string, 1000)
	for i := range ids {
		calls.Go(func() {
			if i%100 == 1 {
				if err := numbers.Release(t.Context(), "k", "manger"); fmt.Sprint(err) != `no block "manger": did you mean manager?` {
					t.Errorf("a wrong block gave %v", err)
				}
			}
			run, err := numbers.Offer(t.Context(), strconv.Itoa(i), i)
			if ids[i] = run.ID; err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	if len(s.stored) != len(ids) || s.latest > 500 {
		t.Errorf("%d commands came in %d requests", len(s.stored), s.latest)
	}
	for i, id := range ids {
		if !slices.Contains(s.stored, fmt.Sprintf(`{"key":"%d","run":%q,"action":"offer","payload":"%d"}`+"\n", i, id, i)) {
			t.Fatalf("offer %d was not stored as %s", i, id)
		}
	}
}

func TestOfferAllSaysHowFarItGot(t *testing.T) {
	s := &flowServer{}
	started, err := client.Flow[int, int](s.dial(t), "sum").OfferAll(t.Context(), func(yield func(string, int) bool) {
		for i := range 50_000 {
			yield(strconv.Itoa(i), i)
		}
		yield("", 0)
	})
	if !strings.HasPrefix(fmt.Sprint(err), "command 50001: the key is empty") || len(started) == 0 || len(started) != len(s.stored) {
		t.Errorf("%d started and %d stored, with %v", len(started), len(s.stored), err)
	}
}

func wantResults[Out comparable](t *testing.T, c *client.Client, key string, wantErr error, want ...Out) {
	t.Helper()
	if got, err := client.Flow[int, Out](c, "f").Run(key, "r").Wait(t.Context()); !slices.Equal(got, want) || !errors.Is(err, wantErr) {
		t.Errorf("%s gave %v and %v", key, got, err)
	}
}

func TestWaitGivesTypedResults(t *testing.T) {
	c := (&flowServer{runs: map[string]*weirv1.Run{
		"struct":    {Status: "finished", Results: `{"Total":1,"Limit":5}` + "\n"},
		"time":      {Status: "finished", Results: `{"value":"1970-01-01T00:00:01Z"}` + "\n"},
		"cut":       {Status: "finished", Results: `{"value":1}` + "\n" + `{"value":2}` + "\n", ResultsCut: true},
		"failed":    {Status: "failed"},
		"cancelled": {Status: "cancelled"},
	}}).dial(t)
	wantResults(t, c, "struct", nil, order{1, 5})
	wantResults(t, c, "time", nil, time.Unix(1, 0).UTC())
	wantResults(t, c, "cut", client.ErrResultsCut, 1, 2)
	wantResults[int](t, c, "failed", client.ErrFailed)
	wantResults[int](t, c, "cancelled", client.ErrCancelled)
	if got, err := client.Flow[int, int](c, "f").Run("struct", "r").Wait(t.Context()); err == nil {
		t.Errorf("a struct was read as %v", got)
	}
}

func TestRunsReadsEveryPage(t *testing.T) {
	var keys []string
	for state, err := range client.Flow[int, int]((&flowServer{}).dial(t), "f").Runs(t.Context(), client.RunFilter{}) {
		must(t, err)
		keys = append(keys, state.Key)
	}
	if !slices.Equal(keys, []string{".", "b.", "c."}) {
		t.Errorf("got %q", keys)
	}
}
