package router

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/internal/rowlog"
	"github.com/weirstream/weir/internal/rpc"
	"github.com/weirstream/weir/partition"
	"github.com/weirstream/weir/partition/registry"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// tailBytes is the most rows in a response, unless one is larger.
const tailBytes = 1 << 20

// Tail implements weirv1.WeirServiceServer. Any node can serve it, from the store. Each
// call reads for itself and holds no retention back, so one that stalls disturbs nothing.
func (r *Router) Tail(request *weirv1.TailRequest, stream grpc.ServerStreamingServer[weirv1.TailResponse]) error {
	ctx := stream.Context()
	d, _, err := r.find(ctx, request.Table, true)
	if err != nil {
		return err
	}
	dropped := status.Errorf(codes.NotFound, "the table %s has been dropped", d.Name)
	if request.TableId != "" && request.TableId != d.Log.ID {
		return dropped
	}
	if r.Local == nil {
		return r.forwardTail(ctx, request, stream.Send)
	}
	ctx, stop := r.Mirror.While(ctx, dropped, func(v *registry.View) bool {
		now, _ := v.Find(d.Name)
		return now.ID == d.ID
	})
	defer stop()
	cursors, err := openCursors(r.Local.Reader(d), request)
	defer func() {
		for _, c := range cursors {
			c.Close()
		}
	}()
	if err == nil {
		err = follow(ctx, cursors, func(id int, rows []byte) error {
			return stream.Send(&weirv1.TailResponse{TableId: d.Log.ID, Partition: uint32(id), NextOffset: cursors[id].Offset(), Rows: string(rows)})
		})
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return statusOf(err)
}

// forwardTail has any node serve a tail, and another go on from the same place if that one leaves.
func (r *Router) forwardTail(ctx context.Context, request *weirv1.TailRequest, send func(*weirv1.TailResponse) error) error {
	told := map[uint32]bool{}
	if request.Offsets == nil {
		request.Offsets = map[uint32]uint64{}
	}
	pass := func(response *weirv1.TailResponse) error {
		request.TableId, request.Offsets[response.Partition] = response.TableId, response.NextOffset
		if response.Rows == "" && told[response.Partition] {
			return nil
		}
		told[response.Partition] = true
		return send(response)
	}
	for {
		// A node that has served for a while is not part of the outage that ends it.
		var ended bool
		err := rpc.Retry(ctx, patience, func() error {
			up, start := slices.DeleteFunc(r.Mirror.View().Up(), func(n registry.Node) bool { return n.NoStore }), time.Now()
			if len(up) == 0 {
				return status.Error(codes.Unavailable, "no node is up that reaches the store")
			}
			n := up[rand.N(len(up))]
			// Its reads may hang for long after the others have gone on without it.
			reading, release := r.Mirror.While(ctx, nil, func(v *registry.View) bool { return !v.Nodes[n.Name].NoStore })
			defer release()
			err := r.forwardTo(reading, n, func(ctx context.Context, node services) error {
				responses, err := node.Tail(ctx, request)
				return relay(responses, err, pass)
			})
			if ended = rpc.Passing(err) && ctx.Err() == nil && time.Since(start) > time.Second; ended {
				return nil
			}
			return err
		})
		if !ended {
			return err
		}
	}
}

func openCursors(reader *rowlog.Reader, request *weirv1.TailRequest) (cursors []*rowlog.Cursor, err error) {
	starts, ends, err := reader.Extent()
	if err != nil {
		return nil, err
	}
	for id, offset := range request.Offsets {
		if int(id) >= len(ends) {
			return nil, status.Errorf(codes.OutOfRange, "the table has no partition %d", id)
		} else if offset < starts[id].Rows() || offset > ends[id].Rows() {
			return nil, status.Errorf(codes.OutOfRange, "partition %d has the offsets from %d to %d, and not %d", id, starts[id].Rows(), ends[id].Rows(), offset)
		}
	}
	for id := range ends {
		offset, given := request.Offsets[uint32(id)]
		if !given && request.FromStart {
			offset = starts[id].Rows()
		} else if !given {
			offset = ends[id].Rows()
		}
		cursors = append(cursors, reader.Cursor(partition.ID(id), offset))
	}
	return cursors, nil
}

// follow sends each cursor's offset, and then the rows of whichever have some, in turn.
func follow(ctx context.Context, cursors []*rowlog.Cursor, send func(id int, rows []byte) error) error {
	// A cursor is in ready, in hand or waiting to be woken, so there is always room.
	ready := make(chan int, len(cursors))
	for id := range cursors {
		ready <- id
		if err := send(id, nil); err != nil {
			return err
		}
	}
	var rows []byte
	for {
		select {
		case id := <-ready:
			var err error
			if rows, err = cursors[id].Read(rows[:0], tailBytes, func() { ready <- id }); err == nil && len(rows) > 0 {
				ready <- id
				err = send(id, rows)
			}
			if err != nil {
				return err
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
