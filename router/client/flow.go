package client

import (
	"context"
	"iter"

	"github.com/weirstream/weir/flowengine/runs"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/internal/inbox"
)

// RemoteFlow is a Go flow on the cluster, which takes records of type In and gives results
// of type Out. Any number of goroutines may use it, and calls that overlap share a commit.
//
// A call that sends a command returns once that is durable, which is before the flow has
// acted on it. If its context or the client's patience ends first, it may be stored or not.
type RemoteFlow[In, Out any] struct {
	client     *Client
	name, step string
}

// Flow returns the flow that nodes have registered under a name. Its first offer or resume
// creates it, unless CREATE FLOW has.
func Flow[In, Out any](c *Client, name string) RemoteFlow[In, Out] {
	return RemoteFlow[In, Out]{client: c, name: name}
}

// At returns the same flow, with offers going to a named step that takes records of type T.
func (f RemoteFlow[In, Out]) At[T any](step string) RemoteFlow[T, Out] {
	return RemoteFlow[T, Out]{f.client, f.name, step}
}

// Run returns the run with a key and an id, whether or not it has begun.
func (f RemoteFlow[In, Out]) Run(key, id string) Run[In, Out] {
	return Run[In, Out]{Key: key, ID: id, flow: f}
}

// Offer starts a run with some records, and no more to come. To choose its id, use Run.Offer.
func (f RemoteFlow[In, Out]) Offer(ctx context.Context, key string, records ...In) (Run[In, Out], error) {
	id, err := f.Run(key, "").give(ctx, runs.Offer, records)
	return f.Run(key, id), err
}

// Open starts a run with any records, which takes more by Run.Add until Run.Complete.
func (f RemoteFlow[In, Out]) Open(ctx context.Context, key string, records ...In) (Run[In, Out], error) {
	run := f.Run(key, inbox.NewRunID())
	return run, run.Add(ctx, records...)
}

// OfferAll starts a run for each key and record, thousands to a commit. With an error, it
// returns the first runs, which are durable.
func (f RemoteFlow[In, Out]) OfferAll(ctx context.Context, records iter.Seq2[string, In]) (started []Run[In, Out], err error) {
	names, err := sendAll(ctx, f.outbox(), records, func(key string, record In) (*weirv1.Command, error) {
		return f.Run(key, "").command(runs.Offer, []In{record})
	})
	for _, name := range names {
		started = append(started, f.Run(name.Key, name.Run))
	}
	return started, err
}

// Cancel ends all of a key's open runs.
func (f RemoteFlow[In, Out]) Cancel(ctx context.Context, key string) error {
	return f.Run(key, "").tell(ctx, runs.Cancel)
}

func (f RemoteFlow[In, Out]) outbox() *outbox { return f.client.outbox(f.name) }
