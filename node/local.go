package node

import (
	"context"
	"encoding/json"
	"time"

	"github.com/weirstream/weir/internal/rowlog"
	"github.com/weirstream/weir/node/internal/leader"
	"github.com/weirstream/weir/partition/registry"
	peerv1 "github.com/weirstream/weir/proto/weir/peer/v1"
	"github.com/weirstream/weir/router"
)

const (
	// producerMemory is how long after its last write a client's retry is still known for one.
	producerMemory = time.Hour
	// commitLimit is how long an owner waits for the leader, while the writes behind it wait too.
	commitLimit = 10 * time.Second
)

// local is the node as its router sees it.
type local struct{ *node }

func (l local) Name() string { return l.self.Name }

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

func (l local) Leader() (router.Leader, error) {
	if here := l.leader.Load(); here != nil {
		return here, nil
	}
	return nil, leader.ErrNotLeading
}
