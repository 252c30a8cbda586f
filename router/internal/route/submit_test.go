package route

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/internal/rowlog"
	"github.com/weirstream/weir/internal/rpc"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// cluster gives the next of its maps when told that the last was stale. Its nodes
// behave as their names say.
type cluster struct {
	maps []*Table

	mu sync.Mutex
	// delivered has table/partition for each delivery that took effect.
	delivered []string
}

func (c *cluster) Map(_ context.Context, _ string, stale bool) (*Table, error) {
	if stale && len(c.maps) > 1 {
		c.maps = c.maps[1:]
	}
	return c.maps[0], nil
}

func (c *cluster) Deliver(ctx context.Context, t *Table, owner *weirv1.Partition, w rowlog.Write) (repeated uint64, err error) {
	switch owner.Node {
	case "stale":
		return 0, status.Error(codes.FailedPrecondition, "not here")
	case "broken":
		return 0, status.Error(codes.DataLoss, "damaged")
	case "hanging":
		<-ctx.Done()
		return 0, status.FromContextError(ctx.Err()).Err()
	}
	if w.Producer != "p" || w.Sequence != 7 {
		return 0, status.Errorf(codes.Internal, "the write has become %s/%d", w.Producer, w.Sequence)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, part := range w.Parts {
		at := fmt.Sprint(t.TableId, "/", part.ID)
		if slices.Contains(c.delivered, at) {
			repeated += part.Rows
		}
		c.delivered = append(c.delivered, at)
	}
	if owner.Node == "unanswering" {
		return 0, status.Error(codes.Unavailable, "the connection broke")
	}
	return repeated, nil
}

func TestSubmitSendsAgainOnlyWhatMayNotBeStored(t *testing.T) {
	for _, c := range []struct {
		// maps are each a table's id and its two partitions' owners.
		maps, want string
	}{
		{"x,a,b", "x/0 x/1: 3 stored, 0 repeated"},
		{"x,a,stale x,b,stale x,b,c", "x/0 x/1: 3 stored, 0 repeated"},
		{"x,,hanging x,a,a", "x/0 x/1: 3 stored, 0 repeated"},
		{"x,a,unanswering x,a,b", "x/0 x/1 x/1: 3 stored, 2 repeated"},
		{"x,unanswering,stale x,a,stale y,a,b", "x/0 x/0 y/0 y/1: 3 stored, 0 repeated"},
		{"x,a,broken x,a,b", "x/0: DataLoss after 0s"},
		{"x,a,", "x/0: Unavailable after 1m0s"},
	} {
		synctest.Test(t, func(t *testing.T) {
			nodes, start := &cluster{}, time.Now()
			for m := range strings.FieldsSeq(c.maps) {
				words := strings.Split(m, ",")
				nodes.maps = append(nodes.maps, listed(t, words[0], words[1:]...))
			}
			rows := &weirv1.SubmitRequest_Text{Text: "{\"k\":1}\n{\"k\":0}\nbad\n{\"k\":1}"}
			response, err := Submit(t.Context(), nodes, &weirv1.SubmitRequest{Table: "t", Producer: "p", Sequence: 7, Rows: rows}, time.Minute)
			got := fmt.Sprintf("%d stored, %d repeated", response.Stored, response.Repeated)
			if err != nil {
				got = fmt.Sprintf("%s after %s", status.Code(err), time.Since(start).Truncate(time.Second))
			}
			if got = strings.Join(slices.Sorted(slices.Values(nodes.delivered)), " ") + ": " + got; got != c.want || len(response.Refused) != 1 {
				t.Errorf("%s: got %q and the refusals %v, want %q", c.maps, got, response.Refused, c.want)
			}
		})
	}
}

// owner stores one row of any request that is within the limit.
type owner struct {
	weirv1.UnimplementedWeirServiceServer
}

func (owner) Submit(_ context.Context, r *weirv1.SubmitRequest) (*weirv1.SubmitResponse, error) {
	if len(r.Lines()) > weirv1.MaxRowBytes {
		return nil, status.Error(codes.InvalidArgument, "too large")
	}
	return &weirv1.SubmitResponse{Stored: 1}, nil
}

func TestSendKeepsARequestWithinItsSizeAndChecksTheCount(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	server := rpc.NewServer()
	weirv1.RegisterWeirServiceServer(server, owner{})
	go func() { _ = server.Serve(listener) }() // It ends with Stop.
	defer server.Stop()
	pool := &rpc.Pool{}
	defer func() { must(t, pool.Close()) }()

	table := listed(t, "id", listener.Addr().String())
	parts := []rowlog.Part{{Lines: append(bytes.Repeat([]byte("x"), weirv1.MaxRowBytes), '\n'), Rows: 1}}
	_, err = Send(t.Context(), pool, table, table.Partitions[0], rowlog.Write{Parts: parts})
	must(t, err)
	parts[0] = rowlog.Part{Lines: []byte("a\nb\n"), Rows: 2}
	if _, err = Send(t.Context(), pool, table, table.Partitions[0], rowlog.Write{Parts: parts}); status.Code(err) != codes.Internal {
		t.Errorf("an owner that stored too few rows gives %v", err)
	}
}
