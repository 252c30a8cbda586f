package client

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/internal/inbox"
)

// outbox sends a flow's commands, each once and in order. One request is in flight at a
// time while the next gathers, as in a Writer.
type outbox struct {
	client         *Client
	flow, producer string
	// sequence is drain's own.
	sequence uint64

	mu       sync.Mutex
	waiting  []*parcel
	draining bool
}

func (c *Client) outbox(flow string) *outbox {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.outboxes[flow] == nil {
		c.outboxes[flow] = &outbox{client: c, flow: flow, producer: "go-" + rand.Text()}
	}
	return c.outboxes[flow]
}

// send returns the names of a parcel's runs, once its commands are durable.
func (o *outbox) send(ctx context.Context, p *parcel) ([]*weirv1.RunName, error) {
	p.ctx, p.done = ctx, make(chan struct{})
	o.mu.Lock()
	if o.waiting = append(o.waiting, p); !o.draining {
		o.draining = true
		o.client.sending.Go(o.drain)
	}
	o.mu.Unlock()
	select {
	case <-p.done:
		return p.names, p.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (o *outbox) drain() {
	for batch := o.take(); len(batch) > 0; batch = o.take() {
		for len(batch) > 0 {
			batch = o.deliver(batch)
		}
	}
}

// take returns the first parcels that fit a request, less those whose callers have left.
func (o *outbox) take() (batch []*parcel) {
	o.mu.Lock()
	defer o.mu.Unlock()
	taken, size := 0, 0
	for _, p := range o.waiting {
		if size > 0 && size+p.size > batchBytes {
			break
		}
		if taken++; p.ctx.Err() == nil {
			batch, size = append(batch, p), size+p.size
		}
	}
	o.waiting, o.draining = slices.Delete(o.waiting, 0, taken), len(batch) > 0
	return batch
}

// deliver answers the parcels. If one has a wrong command, it answers that alone and returns the others.
func (o *outbox) deliver(batch []*parcel) (left []*parcel) {
	o.sequence++
	request := &weirv1.SendCommandsRequest{Flow: o.flow, Producer: o.producer, Sequence: o.sequence}
	for _, p := range batch {
		request.Commands = append(request.Commands, p.commands...)
	}
	var names []*weirv1.RunName
	err := o.client.persist(context.Background(), func(ctx context.Context) error {
		response, err := o.client.server.SendCommands(ctx, request)
		if names = response.GetRuns(); err == nil && len(names) != len(request.Commands) {
			return status.Errorf(codes.Internal, "the server answered %d of %d commands", len(names), len(request.Commands))
		}
		return err
	})
	if number, reason := inbox.Refused(err); number > 0 {
		for i, p := range batch {
			if number <= len(p.commands) {
				p.answer(nil, p.refusal(number, reason))
				return slices.Delete(batch, i, i+1)
			}
			number -= len(p.commands)
		}
	}
	for _, p := range batch {
		if err != nil {
			p.answer(nil, err)
			continue
		}
		p.answer(names[:len(p.commands)], nil)
		names = names[len(p.commands):]
	}
	return nil
}
