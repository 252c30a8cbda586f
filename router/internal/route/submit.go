package route

import (
	"bytes"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/internal/rowlog"
	"github.com/weirstream/weir/internal/rpc"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// tryTimeout is how long an owner may take before its rows are sent again.
const tryTimeout = 10 * time.Second

// Cluster is what routing needs of the cluster. Its errors are gRPC statuses.
type Cluster interface {
	// Map returns a table's map. With stale set, the last that it gave has failed.
	Map(ctx context.Context, table string, stale bool) (*Table, error)
	// Deliver gives an owner its rows, and returns how many it had already.
	Deliver(ctx context.Context, t *Table, owner *weirv1.Partition, w rowlog.Write) (repeated uint64, err error)
}

// Submit stores a numbered request's rows with their owners. It keeps trying through
// stale maps, lost nodes and push-back, for as long as patience says.
func Submit(ctx context.Context, c Cluster, r *weirv1.SubmitRequest, patience time.Duration) (*weirv1.SubmitResponse, error) {
	s := &submission{cluster: c, request: r, response: &weirv1.SubmitResponse{}}
	err := rpc.Retry(ctx, patience, func() error { return s.try(ctx) })
	s.response.Repeated = s.repeated.Load()
	return s.response, err
}

type submission struct {
	cluster  Cluster
	request  *weirv1.SubmitRequest
	response *weirv1.SubmitResponse
	repeated atomic.Uint64
	stale    bool
	// tableID is set once the rows have their partitions, which no retry changes.
	tableID string
	left    []rowlog.Part
}

func (s *submission) try(ctx context.Context) error {
	t, err := s.cluster.Map(ctx, s.request.Table, s.stale)
	if s.stale = true; err != nil {
		return err
	}
	// Rows that went to a table of this name before it was dropped are gone with it.
	if s.tableID != t.TableId {
		if s.left, s.response.Refused, err = t.Split(s.request.Producer, s.request.Lines()); err != nil {
			return err
		}
		s.tableID, s.response.Stored = t.TableId, rowlog.Write{Parts: s.left}.Rows()
		s.repeated.Store(0)
	}

	byOwner := map[string][]rowlog.Part{}
	for _, part := range s.left {
		owner := t.Partitions[part.ID].Node
		byOwner[owner] = append(byOwner[owner], part)
	}
	ctx, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	var group errgroup.Group
	done := make([]bool, len(t.Partitions))
	for _, parts := range byOwner {
		group.Go(func() error {
			owner := t.Partitions[parts[0].ID]
			if owner.Address == "" {
				return status.Errorf(codes.Unavailable, "no node that is up owns partition %d of %s", parts[0].ID, t.Name)
			}
			repeated, err := s.cluster.Deliver(ctx, t, owner, rowlog.Write{Producer: s.request.Producer, Sequence: s.request.Sequence, Parts: parts})
			s.repeated.Add(repeated)
			for _, part := range parts {
				done[part.ID] = err == nil
			}
			return err
		})
	}
	err = group.Wait()
	s.left = slices.DeleteFunc(s.left, func(part rowlog.Part) bool { return done[part.ID] })
	return err
}

// Send is Cluster.Deliver over the network.
func Send(ctx context.Context, pool *rpc.Pool, t *Table, owner *weirv1.Partition, w rowlog.Write) (repeated uint64, err error) {
	conn, err := pool.Conn(owner.Address)
	if err != nil {
		return 0, err
	}
	lines := make([][]byte, len(w.Parts))
	for i, part := range w.Parts {
		lines[i] = part.Lines
	}
	data := slices.Concat(lines...)
	if len(data) > weirv1.MaxRowBytes {
		data = bytes.TrimSuffix(data, []byte("\n")) // Split added it to a request that was full.
	}
	response, err := weirv1.NewWeirServiceClient(conn).Submit(ctx, &weirv1.SubmitRequest{
		Table: t.Name, TableId: t.TableId, Producer: w.Producer, Sequence: w.Sequence,
		Rows: &weirv1.SubmitRequest_Data{Data: data},
	})
	if err != nil {
		return 0, rpc.Prefix(err, "node "+owner.Node)
	}
	if response.Stored != w.Rows() {
		return 0, status.Errorf(codes.Internal, "node %s stored %d of %d rows that fit %s here: do both run the same version of Weir?", owner.Node, response.Stored, w.Rows(), t.Name)
	}
	return response.Repeated, nil
}
