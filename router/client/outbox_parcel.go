package client

import (
	"context"
	"iter"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/weirstream/weir/internal/rpc"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/internal/inbox"
)

// rowOverhead is about what a command's row has beyond its fields.
const rowOverhead = 100

// parcel is one caller's commands, which travel in one request.
type parcel struct {
	commands []*weirv1.Command
	size     int
	// bulk says that the caller has many commands, and before how many came ahead of these.
	bulk   bool
	before int

	ctx   context.Context
	done  chan struct{}
	names []*weirv1.RunName
	err   error
}

func sizeOf(c *weirv1.Command) int { return proto.Size(c) + rowOverhead }

// add refuses what it can, since gRPC would refuse some commands along with all that share their request.
func (p *parcel) add(c *weirv1.Command) error {
	if err := inbox.Row(c).Check(); err != nil {
		return p.refusal(len(p.commands)+1, err.Error())
	}
	p.commands, p.size = append(p.commands, c), p.size+sizeOf(c)
	return nil
}

// refusal numbers a wrong command as its caller would.
func (p *parcel) refusal(number int, reason string) error {
	if p.bulk {
		return rpc.Plain(inbox.Refuse(p.before+number, reason))
	}
	return rpc.Plain(status.Error(codes.InvalidArgument, reason))
}

func (p *parcel) answer(names []*weirv1.RunName, err error) {
	p.names, p.err = names, err
	close(p.done)
}

// sendOne returns the id of a command's run.
func (o *outbox) sendOne(ctx context.Context, c *weirv1.Command) (id string, _ error) {
	p := &parcel{}
	if err := p.add(c); err != nil {
		return "", err
	}
	names, err := o.send(ctx, p)
	if err != nil {
		return "", err
	}
	return names[0].Run, nil
}

// sendAll sends a command for each key and value, and returns the runs of those that are durable.
func sendAll[V any](
	ctx context.Context, o *outbox, values iter.Seq2[string, V], command func(string, V) (*weirv1.Command, error),
) (names []*weirv1.RunName, _ error) {
	p := &parcel{bulk: true}
	flush := func() error {
		sent, err := o.send(ctx, p)
		names = append(names, sent...)
		p = &parcel{bulk: true, before: len(names)}
		return err
	}
	for key, value := range values {
		c, err := command(key, value)
		if err == nil && p.size > 0 && p.size+sizeOf(c) > batchBytes {
			err = flush()
		}
		if err == nil {
			err = p.add(c)
		}
		if err != nil {
			return names, err
		}
	}
	if p.size == 0 {
		return names, nil
	}
	err := flush()
	return names, err
}
