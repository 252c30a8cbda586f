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

	"github.com/weirstream/weir/internal/rpc"
	"github.com/weirstream/weir/partition/registry"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// forwardedHeader marks a call that a router has passed on, and that goes no further.
const forwardedHeader = "weir-forwarded"

// Execute implements weirv1.WeirServiceServer.
func (r *Router) Execute(request *weirv1.ExecuteRequest, stream grpc.ServerStreamingServer[weirv1.ExecuteResponse]) error {
	if len(request.Sql) > weirv1.MaxScriptBytes {
		return status.Errorf(codes.InvalidArgument, "the script is larger than the limit of %d MiB", weirv1.MaxScriptBytes>>20)
	}
	begun := false
	send := func(response *weirv1.ExecuteResponse) error {
		begun = true
		return stream.Send(response)
	}
	return r.toLeader(stream.Context(), &begun,
		func(ctx context.Context) error { return r.Local.Execute(ctx, request, send) },
		func(ctx context.Context, leader weirv1.WeirServiceClient) error {
			responses, err := leader.Execute(ctx, request)
			return relay(responses, err, send)
		})
}

// GetStatus implements weirv1.WeirServiceServer.
func (r *Router) GetStatus(ctx context.Context, request *weirv1.GetStatusRequest) (response *weirv1.GetStatusResponse, err error) {
	err = r.toLeader(ctx, new(bool),
		func(ctx context.Context) (err error) {
			response, err = r.Local.Status(ctx)
			return err
		},
		func(ctx context.Context, leader weirv1.WeirServiceClient) (err error) {
			response, err = leader.GetStatus(ctx, request)
			return err
		})
	return response, err
}

// toLeader has the leader answer a call, here or there. Until the answer has begun, it
// holds the call through an election.
func (r *Router) toLeader(ctx context.Context, begun *bool, here func(context.Context) error, there func(context.Context, weirv1.WeirServiceClient) error) error {
	if r.Local != nil && len(metadata.ValueFromIncomingContext(ctx, forwardedHeader)) > 0 {
		return here(ctx)
	}
	var final error
	start, stale := time.Now(), false
	err := rpc.Retry(ctx, patience, func() (err error) {
		v := r.Mirror.View()
		if stale {
			if v, err = r.Mirror.Refresh(ctx); err != nil {
				return status.Error(codes.Unavailable, err.Error())
			}
		}
		switch stale = true; {
		case v.Leader == "":
			return status.Error(codes.Unavailable, "the cluster has no leader: is any node up?")
		case r.isLocal(v.Leader):
			err = here(ctx)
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

func (r *Router) forwardTo(ctx context.Context, n registry.Node, call func(context.Context, weirv1.WeirServiceClient) error) error {
	conn, err := r.Pool.Conn(n.Address)
	if err != nil {
		return err
	}
	return r.callNode(metadata.AppendToOutgoingContext(ctx, forwardedHeader, "1"), n, func(ctx context.Context) error {
		err := call(ctx, weirv1.NewWeirServiceClient(conn))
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
