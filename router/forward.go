package router

import (
	"context"
	"errors"
	"io"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/weirstream/weir/internal/rpc"
	"github.com/weirstream/weir/internal/secure"
	"github.com/weirstream/weir/partition/registry"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// forwardedHeader marks a call that a router has passed on, and that goes no further.
const forwardedHeader = "weir-forwarded"

// forwarded believes only those who may write, since such a call has no session to refuse one.
func (r *Router) forwarded(ctx context.Context) bool {
	return r.Local != nil && !secure.ReadOnly(ctx) && len(metadata.ValueFromIncomingContext(ctx, forwardedHeader)) > 0
}

// GetStatus implements weirv1.WeirServiceServer.
func (r *Router) GetStatus(ctx context.Context, request *weirv1.GetStatusRequest) (*weirv1.GetStatusResponse, error) {
	return ask(ctx, r, request, Leader.GetStatus, weirv1.WeirServiceClient.GetStatus)
}

// GetPlan implements weirv1.WeirServiceServer.
func (r *Router) GetPlan(ctx context.Context, request *weirv1.GetPlanRequest) (*weirv1.GetPlanResponse, error) {
	return ask(ctx, r, request, Leader.GetPlan, weirv1.WeirServiceClient.GetPlan)
}

// SetMode implements weirv1.WeirServiceServer.
func (r *Router) SetMode(ctx context.Context, request *weirv1.SetModeRequest) (*weirv1.SetModeResponse, error) {
	return ask(ctx, r, request, Leader.SetMode, weirv1.WeirServiceClient.SetMode)
}

// Drain implements weirv1.WeirServiceServer.
func (r *Router) Drain(ctx context.Context, request *weirv1.DrainRequest) (*weirv1.DrainResponse, error) {
	return ask(ctx, r, request, Leader.Drain, weirv1.WeirServiceClient.Drain)
}

// ListRuns implements weirv1.WeirServiceServer.
func (r *Router) ListRuns(ctx context.Context, request *weirv1.ListRunsRequest) (*weirv1.ListRunsResponse, error) {
	return ask(ctx, r, request, Leader.ListRuns, weirv1.WeirServiceClient.ListRuns)
}

// AwaitRun implements weirv1.WeirServiceServer.
func (r *Router) AwaitRun(ctx context.Context, request *weirv1.AwaitRunRequest) (*weirv1.AwaitRunResponse, error) {
	return ask(ctx, r, request, Leader.AwaitRun, weirv1.WeirServiceClient.AwaitRun)
}

// ask is toLeader for a call that has one response, and can be repeated.
func ask[Request, Response proto.Message](
	ctx context.Context, r *Router, request Request,
	here func(Leader, context.Context, Request) (Response, error),
	there func(weirv1.WeirServiceClient, context.Context, Request, ...grpc.CallOption) (Response, error),
) (response Response, err error) {
	err = r.toLeader(ctx, new(bool),
		func(leader Leader) (err error) {
			response, err = here(leader, ctx, request)
			return err
		},
		func(ctx context.Context, leader services) (err error) {
			response, err = there(leader, ctx, request)
			return err
		})
	return response, err
}

// toLeader has the leader answer a call, here or there. Until the answer has begun, it
// holds the call through an election.
func (r *Router) toLeader(ctx context.Context, begun *bool, local func(Leader) error, there func(context.Context, services) error) error {
	here := func() error {
		leader, err := r.Local.Leader()
		if err != nil {
			return err
		}
		return local(leader)
	}
	if r.forwarded(ctx) {
		return here()
	}
	var final error
	start, stale := time.Now(), false
	err := rpc.Retry(ctx, patience, func() (err error) {
		v := r.Mirror.View()
		if stale {
			if v, err = r.refresh(ctx); err != nil {
				return err
			}
		}
		switch stale = true; {
		case v.Leader == "":
			return status.Error(codes.Unavailable, "the cluster has no leader: is any node up?")
		case r.isLocal(v.Leader):
			err = here()
		default:
			err = r.forwardTo(ctx, v.Nodes[v.Leader], there)
		}
		if *begun {
			final, err = err, nil
		}
		return err
	})
	if err != nil {
		return gaveUp(err, start, "")
	}
	return final
}

// services are those of another node.
type services struct {
	weirv1.WeirServiceClient
	weirv1.BackupServiceClient
}

func (r *Router) forwardTo(ctx context.Context, n registry.Node, call func(context.Context, services) error) error {
	conn, err := r.Pool.Conn(n.Address)
	if err != nil {
		return err
	}
	return r.callNode(metadata.AppendToOutgoingContext(ctx, forwardedHeader, "1"), n, func(ctx context.Context) error {
		err := call(ctx, services{weirv1.NewWeirServiceClient(conn), weirv1.NewBackupServiceClient(conn)})
		if rpc.Passing(err) {
			return status.Errorf(codes.Unavailable, "node %s: %s", n.Name, status.Convert(err).Message())
		}
		return err
	})
}

// relay passes on the responses of a call that was opened with an error or none.
func relay[T weirv1.ExecuteResponse | weirv1.TailResponse](from grpc.ServerStreamingClient[T], err error, send func(*T) error) error {
	for err == nil {
		var response *T
		if response, err = from.Recv(); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = send(response)
		}
	}
	return err
}
