package client

import (
	"cmp"
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// Status describes the cluster's nodes and pipelines.
func (c *Client) Status(ctx context.Context) (*weirv1.GetStatusResponse, error) {
	return ask(ctx, c, c.server.GetStatus, &weirv1.GetStatusRequest{})
}

// Plan lists the moves that would balance the cluster.
func (c *Client) Plan(ctx context.Context) (*weirv1.GetPlanResponse, error) {
	return ask(ctx, c, c.server.GetPlan, &weirv1.GetPlanRequest{})
}

// SetMode says when partitions move for balance.
func (c *Client) SetMode(ctx context.Context, mode weirv1.Mode) error {
	_, err := ask(ctx, c, c.server.SetMode, &weirv1.SetModeRequest{Mode: mode})
	return err
}

// Drain starts to move all work off a node or, with undo, lets it have work again.
func (c *Client) Drain(ctx context.Context, node string, undo bool) error {
	_, err := ask(ctx, c, c.server.Drain, &weirv1.DrainRequest{Node: node, Undo: undo})
	return err
}

func ask[Request, Response proto.Message](
	ctx context.Context, c *Client, call func(context.Context, Request, ...grpc.CallOption) (Response, error), request Request,
) (response Response, err error) {
	var refusal error
	err = c.retry(ctx, func() (err error) {
		ctx, cancel := context.WithTimeout(ctx, askTimeout)
		defer cancel()
		// A server that is there has done its own trying.
		if response, err = call(ctx, request); c.conn.GetState() == connectivity.Ready || status.Code(err) != codes.Unavailable {
			refusal, err = err, nil
		}
		return err
	})
	return response, cmp.Or(err, c.explain(ctx, refusal))
}
