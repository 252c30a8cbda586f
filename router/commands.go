package router

import (
	"context"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/flowengine/runs"
	"github.com/weirstream/weir/partition/registry"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/internal/inbox"
	"github.com/weirstream/weir/router/internal/route"
)

// SendCommands implements weirv1.WeirServiceServer.
func (r *Router) SendCommands(ctx context.Context, request *weirv1.SendCommandsRequest) (*weirv1.SendCommandsResponse, error) {
	submit := &weirv1.SubmitRequest{Table: runs.Inbox(request.Flow), Producer: request.Producer, Sequence: request.Sequence}
	if err := check(submit); err != nil {
		return nil, err
	}
	lines, names, err := rowsOf(r.Mirror.View(), request)
	if err != nil {
		lines, names, err = r.rowsAfresh(ctx, request)
	}
	if err == nil {
		err = r.checkKeys(ctx, submit.Table, lines)
	}
	if err != nil {
		return nil, err
	}
	submit.Rows = &weirv1.SubmitRequest_Data{Data: lines}
	stored, err := r.Submit(ctx, submit)
	if err != nil {
		return nil, err
	} else if len(stored.Refused) > 0 {
		first := stored.Refused[0]
		return nil, status.Errorf(codes.Internal, "%s refused command %d, and stored those that it did not: %s", submit.Table, first.Line, route.Describe(first))
	}
	return &weirv1.SendCommandsResponse{Runs: names}, nil
}

func rowsOf(v *registry.View, request *weirv1.SendCommandsRequest) ([]byte, []*weirv1.RunName, error) {
	d, err := FindFlow(v, request.Flow)
	if err != nil {
		return nil, nil, err
	}
	return inbox.Rows(request, placesOf(v, request.Flow, d.Flow))
}

// rowsAfresh is rowsOf by a view that cannot be stale. It creates the flow for commands that may.
func (r *Router) rowsAfresh(ctx context.Context, request *weirv1.SendCommandsRequest) ([]byte, []*weirv1.RunName, error) {
	v, err := r.refresh(ctx)
	if err != nil {
		return nil, nil, err
	}
	if _, err := FindFlow(v, request.Flow); status.Code(err) != codes.NotFound || !slices.ContainsFunc(request.Commands, creates) {
		return rowsOf(v, request)
	}
	// A wrong request must leave nothing behind.
	if _, advertised := v.AdvertisedFlow(request.Flow); advertised {
		_, _, err = inbox.Rows(request, placesOf(v, request.Flow, nil))
	}
	if err == nil {
		err = r.createFlow(ctx, request.Flow)
	}
	if err == nil {
		v, err = r.refresh(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	return rowsOf(v, request)
}

func creates(c *weirv1.Command) bool {
	action := runs.Action(c.Action)
	return action != runs.Complete && action != runs.Cancel
}

// checkKeys refuses a key that no partition takes. Submit would too, but would store the other rows.
func (r *Router) checkKeys(ctx context.Context, table string, lines []byte) error {
	_, t, err := r.table(ctx, table, false)
	if err != nil || t.Scheme == weirv1.Scheme_SCHEME_HASH {
		return err
	}
	_, refused, err := t.Split("", lines)
	if len(refused) > 0 {
		return inbox.Refuse(int(refused[0].Line), route.Describe(refused[0]))
	}
	return err
}
