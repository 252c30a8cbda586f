package client

import (
	"context"
	"iter"

	"github.com/weirstream/weir/flowengine/runs"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// ResumeOption narrows a resume, or tells it from another.
type ResumeOption func(*weirv1.Command)

// ForRun resumes only the key's run with an id.
func ForRun(id string) ResumeOption { return func(c *weirv1.Command) { c.Run = id } }

// ForRecord resumes only the records that have a key at their block.
func ForRecord(key string) ResumeOption { return func(c *weirv1.Command) { c.Record = key } }

// WithID tells a resume from an equal one before it, to give the same decision twice in a loop.
func WithID(id string) ResumeOption { return func(c *weirv1.Command) { c.Id = id } }

// Resume releases the records at a block, with a value, in all of a key's open runs. The
// block may be "" if the flow has only one. A resume that comes first waits for its
// record, and of equal ones for a key only the first counts, so it is safe to repeat.
func (f RemoteFlow[In, Out]) Resume[V any](ctx context.Context, key, block string, value V, options ...ResumeOption) error {
	return f.resume(ctx, key, block, []V{value}, options)
}

// Release is Resume with no value.
func (f RemoteFlow[In, Out]) Release(ctx context.Context, key, block string, options ...ResumeOption) error {
	return f.resume(ctx, key, block, []struct{}{}, options)
}

// ResumeAll is Resume for each key and value, thousands to a commit. After an error, call it again.
func (f RemoteFlow[In, Out]) ResumeAll[V any](ctx context.Context, block string, values iter.Seq2[string, V], options ...ResumeOption) error {
	_, err := sendAll(ctx, f.outbox(), values, func(key string, value V) (*weirv1.Command, error) {
		return resumeCommand(key, block, []V{value}, options)
	})
	return err
}

func (f RemoteFlow[In, Out]) resume[V any](ctx context.Context, key, block string, value []V, options []ResumeOption) error {
	c, err := resumeCommand(key, block, value, options)
	if err == nil {
		_, err = f.outbox().sendOne(ctx, c)
	}
	return err
}

func resumeCommand[V any](key, block string, value []V, options []ResumeOption) (c *weirv1.Command, err error) {
	c = &weirv1.Command{Action: string(runs.Resume), Key: key, Step: block}
	for _, option := range options {
		option(c)
	}
	c.Payload, err = encodePayload(value)
	return c, err
}
