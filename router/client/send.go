package client

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/internal/rowlog"
	"github.com/weirstream/weir/internal/rpc"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/internal/route"
)

// forwardTimeout is how long the dialled server may take before a request is sent again.
const forwardTimeout = 40 * time.Second

// sender sends one producer's requests to one table, one at a time. It is the
// route.Cluster of a client.
type sender struct {
	client          *Client
	table, producer string
	sequence        uint64
	known           *route.Table
	// touched says that some of the latest request's rows may be stored.
	touched atomic.Bool
}

// send makes the next request, and retries it for as long as the client's patience lasts.
func (s *sender) send(ctx context.Context, lines []byte) (response *weirv1.SubmitResponse, err error) {
	c := s.client
	s.sequence++
	s.touched.Store(false)
	request := &weirv1.SubmitRequest{Table: s.table, Producer: s.producer, Sequence: s.sequence, Rows: &weirv1.SubmitRequest_Data{Data: lines}}
	if !c.options.ThroughServer {
		response, err = route.Submit(ctx, s, request, c.options.Patience)
		return response, rpc.Plain(err)
	}
	err = c.retry(ctx, func() (err error) {
		ctx, cancel := context.WithTimeout(ctx, forwardTimeout)
		defer cancel()
		response, err = c.server.Submit(ctx, request)
		s.note(err)
		return err
	})
	return response, err
}

// note takes the outcome of a call that carried rows.
func (s *sender) note(err error) {
	if code := status.Code(err); code != codes.NotFound && code != codes.InvalidArgument && !rpc.Refused(err) {
		s.touched.Store(true)
	}
}

// Deliver implements route.Cluster.
func (s *sender) Deliver(ctx context.Context, t *route.Table, owner *weirv1.Partition, w rowlog.Write) (uint64, error) {
	repeated, err := route.Send(ctx, &s.client.pool, t, owner, w)
	s.note(err)
	return repeated, err
}

// Map implements route.Cluster. While the dialled server is away, the owners are asked.
func (s *sender) Map(ctx context.Context, _ string, stale bool) (*route.Table, error) {
	if s.known != nil && !stale {
		return s.known, nil
	}
	m, err := s.getMap(ctx, s.client.address)
	if s.known != nil && rpc.Passing(err) {
		for _, address := range s.owners() {
			if other, failed := s.getMap(ctx, address); failed == nil {
				m, err = other, nil
				break
			}
		}
	}
	if err != nil {
		return nil, err
	}
	if s.known == nil || m.TableId != s.known.TableId || m.Version != s.known.Version {
		s.known, err = route.NewTable(s.table, m)
	}
	return s.known, err
}

func (s *sender) owners() (addresses []string) {
	for _, p := range s.known.Partitions {
		if p.Address != "" && p.Address != s.client.address && !slices.Contains(addresses, p.Address) {
			addresses = append(addresses, p.Address)
		}
	}
	return addresses
}

func (s *sender) getMap(ctx context.Context, address string) (*weirv1.GetMapResponse, error) {
	conn, err := s.client.pool.Conn(address)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	return weirv1.NewWeirServiceClient(conn).GetMap(ctx, &weirv1.GetMapRequest{Table: s.table})
}
