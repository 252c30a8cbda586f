package dataflow

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/weirstream/weir/flowengine/runs"
	"github.com/weirstream/weir/internal/fault"
	"github.com/weirstream/weir/internal/wait"
)

// Reply is the answer to a question, as of a commit.
type Reply struct {
	runs.Answer
	// Read has the committed position of each of the inbox's splits, by name.
	Read map[string][]byte
}

var errClosed = fault.Passing(errors.New("the pipeline has stopped"))

// inquiries are the questions that wait for an answer. They ride on a barrier, so the flow's
// threads answer as of that, and no owner needs a lease to be read.
type inquiries struct {
	mu      sync.Mutex
	waiting []*inquiry
	hurried wait.Signal
	closed  chan struct{}
	closing sync.Once
}

type inquiry struct {
	question runs.Question
	// ctx is its asker's.
	ctx   context.Context
	reply chan Reply
}

// Ask answers a question about the runs of the pipeline's flow, once the next epoch has
// committed. With hurry, that epoch ends now. It may be called at any time, and fails with
// a passing error when the coordinator is closed.
func (c *Coordinator) Ask(ctx context.Context, q runs.Question, hurry bool) (Reply, error) {
	in, all := &inquiry{q, ctx, make(chan Reply, 1)}, &c.inquiries
	all.mu.Lock()
	all.waiting = append(all.waiting, in)
	if all.mu.Unlock(); hurry {
		all.hurried.Raise()
	}
	select {
	case reply := <-in.reply:
		return reply, nil
	case <-all.closed:
		return Reply{}, errClosed
	case <-ctx.Done():
		return Reply{}, context.Cause(ctx)
	}
}

// take returns those whose askers are still there, for a barrier.
func (all *inquiries) take() (taken []*inquiry, questions []runs.Question) {
	all.mu.Lock()
	defer all.mu.Unlock()
	taken, all.waiting = slices.DeleteFunc(all.waiting, func(in *inquiry) bool { return in.ctx.Err() != nil }), nil
	for _, in := range taken {
		questions = append(questions, in.question)
	}
	return taken, questions
}

func (all *inquiries) close() { all.closing.Do(func() { close(all.closed) }) }

// reply answers the questions of an epoch that has committed. If it fails to, the coordinator is closed.
func (c *Coordinator) reply(asked []*inquiry, e epoch) {
	if len(asked) == 0 {
		return
	}
	read := map[string][]byte{}
	for _, at := range c.splits {
		if c.graph.sources[at.Source].Source.Inbox {
			read[at.Name] = at.Reader
		}
	}
	for i, in := range asked {
		in.reply <- Reply{e.flow.Answers[i], read}
	}
}
