package tables

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/node/internal/tablelog"
	peerv1 "github.com/weirstream/weir/proto/weir/peer/v1"
)

var errNoKeeper = refusal("%v", tablelog.ErrStopped)

// keeper returns that of some rows, if this node leads.
func (h *Host) keeper(id string) (Leader, *tablelog.Keeper) {
	if l := h.Leader(); l != nil {
		return l, l.Keeper(id)
	}
	return nil, nil
}

// keeperError gives one of a keeper's its code.
func keeperError(err error) error {
	if errors.Is(err, tablelog.ErrStopped) {
		return errNoKeeper
	} else if err != nil {
		return status.Error(codes.Unavailable, err.Error())
	}
	return nil
}

// offer gives a batch to the leader, once.
func (h *Host) offer(ctx context.Context, id string, b *tablelog.Batch) (tablelog.Verdict, error) {
	if _, k := h.keeper(id); k != nil {
		v, err := k.Commit(ctx, b)
		if err != nil {
			return tablelog.Verdict{}, keeperError(err)
		}
		return v, nil
	}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(b); err != nil {
		return tablelog.Verdict{}, err
	}
	request := &peerv1.CommitRowsRequest{Table: id, Batch: encoded.Bytes()}
	v, err := askLeader(ctx, NewClient(h.Site, h), request, (*Host).CommitRows, peerv1.TableServiceClient.CommitRows)
	return tablelog.Verdict{Epoch: v.GetEpoch(), Stale: v.GetStale(), Attempt: v.GetAttempt()}, err
}

// CommitRows implements peerv1.TableServiceServer.
func (h *Host) CommitRows(ctx context.Context, request *peerv1.CommitRowsRequest) (*peerv1.CommitRowsResponse, error) {
	var b tablelog.Batch
	if err := gob.NewDecoder(bytes.NewReader(request.Batch)).Decode(&b); err != nil {
		return nil, refusal("the leader cannot read a batch: %v", err)
	}
	_, k := h.keeper(request.Table)
	if k == nil {
		return nil, errNoKeeper
	}
	v, err := k.Commit(ctx, &b)
	return &peerv1.CommitRowsResponse{Epoch: v.Epoch, Stale: v.Stale, Attempt: v.Attempt}, keeperError(err)
}

// Resolve implements peerv1.TableServiceServer.
func (h *Host) Resolve(ctx context.Context, request *peerv1.ResolveRequest) (*peerv1.ResolveResponse, error) {
	_, k := h.keeper(request.Table)
	if k == nil {
		return nil, errNoKeeper
	}
	epoch, changed, err := k.Resolve(ctx, request.Producer, request.Sequence)
	return &peerv1.ResolveResponse{Epoch: epoch, Changed: changed}, keeperError(err)
}

// AwaitIndex implements peerv1.TableServiceServer.
func (h *Host) AwaitIndex(ctx context.Context, request *peerv1.AwaitIndexRequest) (*peerv1.AwaitIndexResponse, error) {
	l, k := h.keeper(request.Table)
	if k == nil {
		return nil, errNoKeeper
	}
	stale := time.Duration(request.Stale)
	by := time.Now().Add(-stale)
	// A leader that has been deposed has heard of no later writes.
	if err := l.Confirm(ctx); err != nil {
		return nil, refusal("%v", err)
	}
	hold, err := k.Outbox.CatchUp(ctx, request.Index, by, request.Hold)
	return &peerv1.AwaitIndexResponse{Lag: int64(min(k.Outbox.Lag(request.Index), stale)), Hold: hold}, keeperError(err)
}

// ReleaseIndex implements peerv1.TableServiceServer.
func (h *Host) ReleaseIndex(ctx context.Context, request *peerv1.ReleaseIndexRequest) (*peerv1.ReleaseIndexResponse, error) {
	l, k := h.keeper(request.Table)
	return &peerv1.ReleaseIndexResponse{Held: k != nil && k.Outbox.Release(request.Index, request.Hold) && l.Confirm(ctx) == nil}, nil
}
