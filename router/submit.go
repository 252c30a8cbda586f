package router

import (
	"context"
	"errors"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/internal/rowlog"
	"github.com/weirstream/weir/internal/rpc"
	"github.com/weirstream/weir/partition/registry"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/internal/route"
)

// requestOverhead is about what a request holds beyond its rows.
const requestOverhead = 16 << 10

// Submit implements weirv1.WeirServiceServer.
func (r *Router) Submit(ctx context.Context, request *weirv1.SubmitRequest) (*weirv1.SubmitResponse, error) {
	request.Rows = &weirv1.SubmitRequest_Data{Data: request.Lines()}
	if err := check(request); err != nil {
		return nil, err
	}
	room, submit := r.forwarding, r.forward
	if request.TableId != "" {
		room, submit = r.storing, r.store
	}
	release, err := r.admit(room, len(request.Lines()))
	if err != nil {
		return nil, err
	}
	defer release()
	return submit(ctx, request)
}

func check(request *weirv1.SubmitRequest) error {
	switch size := len(request.Lines()); {
	case size > weirv1.MaxRowBytes:
		return status.Errorf(codes.InvalidArgument, "the request has %d bytes of rows, and the limit is %d MiB: send them in smaller requests", size, weirv1.MaxRowBytes>>20)
	case len(request.Producer) > weirv1.MaxProducerBytes:
		return status.Errorf(codes.InvalidArgument, "the producer's name is longer than the limit of %d bytes", weirv1.MaxProducerBytes)
	case (request.Producer == "") != (request.Sequence == 0):
		return status.Error(codes.InvalidArgument, "give both a producer and a sequence, which counts from 1, or neither")
	case request.TableId != "" && request.Producer == "":
		return status.Error(codes.InvalidArgument, "a request with a table_id needs a producer and a sequence")
	default:
		return nil
	}
}

// admit pushes back at once, since a request that waited would hold its rows meanwhile.
func (r *Router) admit(room *semaphore.Weighted, bytes int) (release func(), err error) {
	size := min(int64(bytes)+requestOverhead, weirv1.MaxRowBytes)
	if !room.TryAcquire(size) {
		r.metrics.pushedBack.Inc()
		return nil, status.Error(codes.ResourceExhausted, "the cluster is taking all the rows that it can: pause, and send these again")
	}
	return func() { room.Release(size) }, nil
}

// forward routes a client's rows.
func (r *Router) forward(ctx context.Context, request *weirv1.SubmitRequest) (*weirv1.SubmitResponse, error) {
	start, advice := time.Now(), ". Some rows may be stored: send the same request again"
	if request.Producer == "" {
		p := r.producers.Take()
		defer r.producers.Put(p)
		request.Producer, request.Sequence = p.Name, p.Sequence
		advice = ". Some rows may be stored: with a producer and a sequence, a request can safely be sent again"
	}
	response, err := route.Submit(ctx, routes{r, request.Producer}, request, patience)
	if err != nil {
		return nil, gaveUp(err, start, advice)
	}
	r.metrics.submitted(request.Table, response, time.Since(start))
	return response, nil
}

// Publish stores a pipeline's results in its log.
func (r *Router) Publish(ctx context.Context, table, producer string, sequence uint64, lines []byte) error {
	request := &weirv1.SubmitRequest{Table: table, Producer: producer, Sequence: sequence, Rows: &weirv1.SubmitRequest_Data{Data: lines}}
	response, err := route.Submit(ctx, routes{r, producer}, request, patience)
	switch {
	case status.Code(err) == codes.OutOfRange:
		return rowlog.ErrTooOld
	case err == nil && len(response.Refused) > 0:
		return errors.New(route.Describe(response.Refused[0]))
	default:
		return rpc.Plain(err)
	}
}

// routes is the route.Cluster of a router, for one producer.
type routes struct {
	*Router
	producer string
}

func (r routes) Map(ctx context.Context, table string, stale bool) (*route.Table, error) {
	d, t, err := r.table(ctx, table, stale)
	if err == nil && d.Streaming && !strings.HasPrefix(r.producer, d.ID+"/") {
		return nil, status.Errorf(codes.InvalidArgument, "%s is a streaming table, and only its query writes to it", d.Name)
	}
	return t, err
}

func (r routes) Deliver(ctx context.Context, t *route.Table, owner *weirv1.Partition, w rowlog.Write) (repeated uint64, err error) {
	if r.isLocal(owner.Node) {
		return r.append(ctx, t, w)
	}
	n := registry.Node{Name: owner.Node, Since: r.Mirror.View().Nodes[owner.Node].Since}
	err = r.callNode(ctx, n, func(ctx context.Context) (err error) {
		repeated, err = route.Send(ctx, r.Pool, t, owner, w)
		return err
	})
	return repeated, err
}
