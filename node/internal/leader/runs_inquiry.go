package leader

import (
	"context"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/flowengine/connector/grpclog"
	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/flowengine/runs"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/fault"
	"github.com/weirstream/weir/internal/wait"
	"github.com/weirstream/weir/partition/registry"
	"github.com/weirstream/weir/router"
)

const (
	// stallLimit is how long a call waits for a pipeline that has a reason not to run. A failover takes less.
	stallLimit = 10 * time.Second
	stallPoll  = 500 * time.Millisecond
)

// askBackoff spaces out the asks of a call whose pipeline is behind, or between coordinators.
var askBackoff = wait.Backoff{First: 2 * time.Millisecond, Last: 200 * time.Millisecond}

// inquiry is one call's questions to a flow's pipeline.
type inquiry struct {
	*pipeline
	// inbox had the rows from starts to ends when the call began.
	inbox        grpclog.Source
	starts, ends []checkpoint.End
}

// inquire asks about a flow's runs until an answer is enough, and takes in every command stored before the call.
func (l *Leader) inquire(ctx context.Context, flow string, q runs.Question, enough func(runs.Answer) bool) (runs.Answer, error) {
	in, err := l.openInquiry(ctx, flow)
	if err != nil {
		return runs.Answer{}, err
	}
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watching.Go(func() { cancel(in.watch(ctx)) })

	for hurry, failures := true, 0; ; {
		reply, err := in.ask(ctx, q, hurry)
		switch {
		case ctx.Err() != nil:
		case err != nil && !fault.IsPassing(err):
			return runs.Answer{}, status.Errorf(codes.Aborted, "cannot read the runs of %s: %v", in.name, err)
		case err != nil || !in.caughtUp(reply):
			hurry, failures = true, failures+1
		case enough(reply.Answer):
			return reply.Answer, nil
		default:
			hurry, failures = false, 0
			continue
		}
		if !wait.Sleep(ctx, askBackoff.After(failures)) {
			return runs.Answer{}, endOf(ctx)
		}
	}
}

// endOf returns why a call's context has ended, as a status.
func endOf(ctx context.Context) error {
	if _, ok := status.FromError(context.Cause(ctx)); ok {
		return context.Cause(ctx)
	}
	return status.FromContextError(ctx.Err()).Err()
}

func (l *Leader) openInquiry(ctx context.Context, flow string) (inquiry, error) {
	v, err := l.confirm(ctx)
	if err != nil {
		return inquiry{}, err
	}
	d, err := router.FindFlow(v, flow)
	if err != nil {
		return inquiry{}, err
	} else if d.Paused {
		return inquiry{}, status.Errorf(codes.Aborted, "the flow %s is paused\n  Its commands and runs are kept: ask again after ALTER FLOW %[1]s RESUME", d.Name)
	}
	inbox, _ := v.Find(runs.Inbox(d.Name))
	p, started := l.pipelines.Find(d.ID)
	keeper := l.keeper(inbox.ID)
	if !started || keeper == nil {
		return inquiry{}, status.Errorf(codes.Unavailable, "the flow %s is starting", d.Name)
	}
	// The keeper may not yet have heard of a commit in which an owner has found a retry's rows.
	last, _, err := l.LastCommit(inbox.ID)
	if err != nil {
		return inquiry{}, status.Error(codes.Unavailable, err.Error())
	}
	starts, _ := keeper.Extent()
	return inquiry{p, grpclog.Source{Table: inbox.Name, ID: inbox.Log.ID}, starts, last.Ends}, nil
}

func (in inquiry) ask(ctx context.Context, q runs.Question, hurry bool) (dataflow.Reply, error) {
	in.mu.Lock()
	c := in.coordinator
	in.mu.Unlock()
	if c == nil {
		return dataflow.Reply{}, fault.Passing(errChanged)
	}
	return c.Ask(ctx, q, hurry)
}

func (in inquiry) caughtUp(reply dataflow.Reply) bool {
	read := in.inbox.Offsets(in.starts, reply.Read)
	for id, end := range in.ends {
		if read[id] < end.Rows() {
			return false
		}
	}
	return true
}

// watch returns why the pipeline will give no answer, or nil when ctx ends.
func (in inquiry) watch(ctx context.Context) error {
	for working := time.Now(); ; {
		switch s := in.status(); {
		case s.Phase == dataflow.Failed && in.settled(in.leader.Mirror.View()):
			return status.Errorf(codes.Aborted, "the flow %s has failed: %s", in.name, s.Reason)
		case s.Phase == dataflow.Running || s.Reason == "":
			working = time.Now()
		case time.Since(working) >= stallLimit:
			return status.Errorf(codes.Aborted, "the flow %s is %s: %s\n  Its commands and runs are kept: ask again once it runs", in.name, s.Phase, s.Reason)
		}
		select {
		case <-time.After(wait.UntilBeat(stallPoll)):
		case <-in.ended:
			return in.farewell(in.leader.Mirror.View())
		case <-ctx.Done():
			return nil
		}
	}
}

func (in inquiry) farewell(v *registry.View) error {
	if d, _ := v.Find(in.name); d.ID != in.id {
		return status.Errorf(codes.NotFound, "the flow %s has been dropped", in.name)
	}
	return ErrNotLeading
}
