package client

import (
	"context"
	"iter"

	"github.com/weirstream/weir/flowengine/runs"
	"github.com/weirstream/weir/internal/rpc"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// RunFilter picks the runs that match all of its fields that are set.
type RunFilter struct {
	Key    string
	Status runs.Status
}

// Runs yields those that match, by key and then by id. It sees every command that was
// durable before it began, and reads a page at a time, each as of its own commit.
// An error is the last thing yielded.
func (f RemoteFlow[In, Out]) Runs(ctx context.Context, filter RunFilter) iter.Seq2[State[Out], error] {
	return func(yield func(State[Out], error) bool) {
		for token, more := "", true; more; more = token != "" {
			page, err := f.page(ctx, filter, token, weirv1.MaxPageSize)
			if err != nil {
				yield(State[Out]{}, err)
				return
			}
			for _, run := range page.Runs {
				if !yield(stateOf[Out](run), nil) {
					return
				}
			}
			token = page.NextPageToken
		}
	}
}

// Count returns how many runs match.
func (f RemoteFlow[In, Out]) Count(ctx context.Context, filter RunFilter) (int, error) {
	page, err := f.page(ctx, filter, "", 1)
	return int(page.GetTotal()), err
}

func (f RemoteFlow[In, Out]) page(ctx context.Context, filter RunFilter, token string, size uint32) (page *weirv1.ListRunsResponse, err error) {
	request := &weirv1.ListRunsRequest{Flow: f.name, Key: filter.Key, Status: string(filter.Status), PageToken: token, PageSize: size}
	err = f.client.persist(ctx, func(ctx context.Context) (err error) {
		page, err = f.client.server.ListRuns(ctx, request)
		return err
	})
	return page, err
}

func (r Run[In, Out]) await(ctx context.Context, atRest bool) (State[Out], error) {
	c := r.flow.client
	for {
		response, err := c.server.AwaitRun(ctx, &weirv1.AwaitRunRequest{Flow: r.flow.name, Key: r.Key, Run: r.ID, AtRest: atRest})
		if ctx.Err() == nil && !c.away(err) {
			c.answered.Store(true)
		}
		if err == nil {
			return stateOf[Out](response.Run), nil
		} else if !rpc.Passing(err) || ctx.Err() != nil {
			return State[Out]{}, c.explain(ctx, err)
		}
		// A wait may last for days, so patience is spent only on a question that has a ready answer.
		if _, err := r.flow.Count(ctx, RunFilter{Key: r.Key}); err != nil {
			return State[Out]{}, err
		}
	}
}
