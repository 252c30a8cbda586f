package node

import (
	"context"
	"encoding/json"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/internal/rowlog"
	"github.com/weirstream/weir/node/internal/leader"
	"github.com/weirstream/weir/partition/registry"
	peerv1 "github.com/weirstream/weir/proto/weir/peer/v1"
)

const (
	// producerMemory is how long after its last write a client's retry is still known for one.
	producerMemory = time.Hour
	// commitLimit is how long an owner waits for the leader, while the writes behind it wait too.
	commitLimit = 10 * time.Second
)

func (l local) Reader(d registry.Definition) *rowlog.Reader { return l.site.Reader(d.Log) }

func (l local) Append(ctx context.Context, d registry.Definition, w rowlog.Write) (repeated uint64, err error) {
	return l.appenders.Get(d.Log.ID, func() *rowlog.Appender {
		remember := producerMemory
		if d.Streaming {
			remember = 0 // A pipeline may publish an epoch again after any time, and has few producers.
		}
		return rowlog.NewAppender(l.site.RowLog(d.Log), remember, func(b rowlog.Batch) error { return l.commit(d.Log.ID, b) })
	}).Append(ctx, w)
}

// commit offers a batch to the leader, once.
func (l local) commit(id string, b rowlog.Batch) error {
	ctx, cancel := context.WithTimeout(context.Background(), commitLimit)
	defer cancel()
	if here := l.leader.Load(); here != nil {
		return here.Commit(ctx, id, b)
	}
	v := l.site.Mirror.View()
	if v.Leader == "" {
		return leader.ErrNotLeading
	}
	client, err := l.site.Peer(v.Nodes[v.Leader].Address)
	if err != nil {
		return err
	}
	batch, err := json.Marshal(b)
	if err != nil {
		return err
	}
	ctx, release := l.site.Mirror.While(ctx, leader.ErrNotLeading, func(now *registry.View) bool { return now.Term == v.Term })
	defer release()
	_, err = client.Commit(ctx, &peerv1.CommitRequest{TableId: id, Batch: batch})
	return err
}

// Commit is where that batch comes to, if the leader is another node.
func (p peer) Commit(ctx context.Context, request *peerv1.CommitRequest) (*peerv1.CommitResponse, error) {
	var b rowlog.Batch
	if err := json.Unmarshal(request.Batch, &b); err != nil {
		return nil, status.Errorf(codes.Internal, "the leader cannot read a batch: %v", err)
	}
	l := p.node.leader.Load()
	if l == nil {
		return nil, leader.ErrNotLeading
	}
	if err := l.Commit(ctx, request.TableId, b); err != nil {
		return nil, status.Error(codes.Unavailable, err.Error())
	}
	return &peerv1.CommitResponse{}, nil
}
