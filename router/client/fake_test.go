package client_test

import (
	"context"
	"net"
	"sync"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/internal/rowlog"
	"github.com/weirstream/weir/internal/rpc"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/client"
	"github.com/weirstream/weir/router/internal/route"
)

// fake is a server with one table, t (id BIGINT), of one partition.
type fake struct {
	weirv1.UnimplementedWeirServiceServer
	address string
	stop    func()
	// before and after may fail a Submit, on either side of storing its rows.
	before, after func(context.Context, *weirv1.SubmitRequest) error
	tail          func(*weirv1.TailRequest, grpc.ServerStreamingServer[weirv1.TailResponse]) error
	execute       func(*weirv1.ExecuteRequest, grpc.ServerStreamingServer[weirv1.ExecuteResponse]) error

	mu       sync.Mutex
	owner    string
	version  int64
	requests []*weirv1.SubmitRequest
	latest   uint64
	stored   []byte
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func serve(t *testing.T, f *fake) *fake {
	f.start()
	t.Cleanup(f.stop)
	return f
}

// startServer starts the server of the examples.
func startServer() (address string, stop func()) {
	f := &fake{
		execute: func(_ *weirv1.ExecuteRequest, s grpc.ServerStreamingServer[weirv1.ExecuteResponse]) error {
			return s.Send(&weirv1.ExecuteResponse{Part: &weirv1.ExecuteResponse_Rows{Rows: `{"name":"t"}` + "\n"}})
		},
		tail: func(_ *weirv1.TailRequest, s grpc.ServerStreamingServer[weirv1.TailResponse]) error {
			return s.Send(&weirv1.TailResponse{NextOffset: 1, Rows: row, TableId: "t1"})
		},
	}
	f.start()
	return f.address, f.stop
}

func (f *fake) start() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	server := rpc.NewServer()
	f.address = listener.Addr().String()
	f.moveTo(f.address)
	weirv1.RegisterWeirServiceServer(server, f)
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	f.stop = func() { server.Stop(); serving.Wait() }
}

func (f *fake) dial(t *testing.T, options client.Options) *client.Client {
	c, err := client.Dial(f.address, options)
	must(t, err)
	t.Cleanup(func() { must(t, c.Close()) })
	return c
}

func (f *fake) moveTo(owner string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.owner, f.version = owner, f.version+1
}

func (f *fake) state() (stored string, requests []*weirv1.SubmitRequest) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return string(f.stored), f.requests
}

func (f *fake) GetMap(_ context.Context, r *weirv1.GetMapRequest) (*weirv1.GetMapResponse, error) {
	if r.Table != "t" {
		return nil, status.Error(codes.NotFound, "no table "+r.Table)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return &weirv1.GetMapResponse{
		TableId: "t1", Version: f.version, Columns: []*weirv1.Column{{Name: "id", Type: "BIGINT"}}, Key: []uint32{0},
		Scheme: weirv1.Scheme_SCHEME_HASH, Partitions: []*weirv1.Partition{{Node: f.owner, Address: f.owner}},
	}, nil
}

func (f *fake) Submit(ctx context.Context, r *weirv1.SubmitRequest) (*weirv1.SubmitResponse, error) {
	if f.before != nil {
		if err := f.before(ctx, r); err != nil {
			return nil, err
		}
	}
	m, _ := f.GetMap(ctx, &weirv1.GetMapRequest{Table: "t"})
	if r.TableId != "" && m.Partitions[0].Address != f.address {
		return nil, status.Error(codes.FailedPrecondition, "not the owner")
	}
	table, _ := route.NewTable("t", m)
	parts, refused, err := table.Split(r.Producer, r.Lines())
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	if f.requests = append(f.requests, r); r.Sequence > f.latest && len(parts) > 0 {
		f.latest, f.stored = r.Sequence, append(f.stored, parts[0].Lines...)
	}
	f.mu.Unlock()
	if f.after != nil {
		err = f.after(ctx, r)
	}
	return &weirv1.SubmitResponse{Stored: rowlog.Write{Parts: parts}.Rows(), Refused: refused}, err
}

func (f *fake) Tail(r *weirv1.TailRequest, s grpc.ServerStreamingServer[weirv1.TailResponse]) error {
	return f.tail(r, s)
}

func (f *fake) Execute(r *weirv1.ExecuteRequest, s grpc.ServerStreamingServer[weirv1.ExecuteResponse]) error {
	return f.execute(r, s)
}
