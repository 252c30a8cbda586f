package router

import (
	"context"
	"errors"
	"slices"
	"syscall"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/rowlog"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/internal/route"
)

// store takes rows that a client or another router has routed here.
func (r *Router) store(ctx context.Context, request *weirv1.SubmitRequest) (*weirv1.SubmitResponse, error) {
	for _, stale := range []bool{false, true} {
		t, err := routes{r, request.Producer}.Map(ctx, request.Table, stale)
		if err != nil {
			return nil, err
		} else if t.TableId != request.TableId {
			continue
		}
		w, response := rowlog.Write{Producer: request.Producer, Sequence: request.Sequence}, &weirv1.SubmitResponse{}
		if w.Parts, response.Refused, err = t.Split(request.Producer, request.Lines()); err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(w.Parts, func(p rowlog.Part) bool { return !r.isLocal(t.Partitions[p.ID].Node) }) {
			if response.Stored = w.Rows(); response.Stored > 0 {
				response.Repeated, err = r.append(ctx, t, w)
			}
			return response, err
		}
	}
	return nil, status.Errorf(codes.FailedPrecondition, "the map of %s has changed, and some of these rows belong elsewhere", request.Table)
}

func (r *Router) append(ctx context.Context, t *route.Table, w rowlog.Write) (repeated uint64, err error) {
	d, _ := r.Mirror.View().Find(t.Name)
	if d.Log == nil || d.Log.ID != t.TableId {
		return 0, status.Errorf(codes.FailedPrecondition, "the table %s has been dropped", t.Name)
	}
	repeated, err = r.Local.Append(ctx, d, w)
	if err == nil {
		r.metrics.stored.WithLabelValues(label(t.Name)).Add(float64(w.Rows() - repeated))
	}
	return repeated, statusOf(err)
}

// statusOf gives a log's error its code.
func statusOf(err error) error {
	// A status that is wrapped is etcd's, whose codes mean nothing to Weir's clients.
	if _, ok := err.(interface{ GRPCStatus() *status.Status }); ok || err == nil {
		return err
	}
	code := codes.Unavailable
	switch {
	case errors.Is(err, rowlog.ErrTooOld), errors.Is(err, rowlog.ErrExpired):
		code = codes.OutOfRange
	case errors.Is(err, checkpoint.ErrDamaged):
		code = codes.DataLoss
	case errors.Is(err, syscall.ENOSPC):
		code = codes.ResourceExhausted
	}
	return status.Error(code, err.Error())
}
