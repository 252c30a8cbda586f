package client

import (
	"context"
	"errors"
	"fmt"

	"github.com/weirstream/weir/flowengine/runs"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

var errNoID = errors.New("the run's id is empty: give the one that its offer returned")

// Run is one run of a flow. It holds only a name, so any client can make it again by RemoteFlow.Run.
type Run[In, Out any] struct {
	Key, ID string
	flow    RemoteFlow[In, Out]
}

// Offer starts the run with some records, and no more to come. If the run exists it does
// nothing, so it is safe to repeat.
func (r Run[In, Out]) Offer(ctx context.Context, records ...In) error {
	if r.ID == "" {
		return errNoID
	}
	_, err := r.give(ctx, runs.Offer, records)
	return err
}

// Add gives records to a run that stays open, and starts it if need be.
func (r Run[In, Out]) Add(ctx context.Context, records ...In) error {
	_, err := r.give(ctx, runs.Add, records)
	return err
}

// Complete says that no more will be added.
func (r Run[In, Out]) Complete(ctx context.Context) error { return r.tell(ctx, runs.Complete) }

// Cancel ends the run, unless it has ended.
func (r Run[In, Out]) Cancel(ctx context.Context) error {
	if r.ID == "" {
		return errNoID
	}
	return r.tell(ctx, runs.Cancel)
}

// Wait returns the run's results once it has ended, through any moves and failovers. For
// one that did not finish, or whose results were cut, it returns what there is with State.Err.
func (r Run[In, Out]) Wait(ctx context.Context) ([]Out, error) {
	state, err := r.Ended(ctx)
	if err != nil {
		return nil, err
	}
	return state.Results()
}

// Ended waits until the run has ended, and describes it.
func (r Run[In, Out]) Ended(ctx context.Context) (State[Out], error) { return r.await(ctx, false) }

// AtRest waits until the run is parked, open with nothing to do, or ended, and describes it.
func (r Run[In, Out]) AtRest(ctx context.Context) (State[Out], error) { return r.await(ctx, true) }

// String names the run in a message.
func (r Run[In, Out]) String() string { return describeRun(r.Key, r.ID) }

func describeRun(key, id string) string { return fmt.Sprintf("run %q of key %q", id, key) }

func (r Run[In, Out]) tell(ctx context.Context, action runs.Action) error {
	_, err := r.flow.outbox().sendOne(ctx, &weirv1.Command{Action: string(action), Key: r.Key, Run: r.ID})
	return err
}

func (r Run[In, Out]) give(ctx context.Context, action runs.Action, records []In) (id string, _ error) {
	c, err := r.command(action, records)
	if err != nil {
		return "", err
	}
	return r.flow.outbox().sendOne(ctx, c)
}

func (r Run[In, Out]) command(action runs.Action, records []In) (*weirv1.Command, error) {
	payload, err := encodePayload(records)
	return &weirv1.Command{Action: string(action), Key: r.Key, Run: r.ID, Step: r.flow.step, Payload: payload}, err
}
