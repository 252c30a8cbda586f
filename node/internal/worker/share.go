package worker

import (
	"context"
	"io"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	peerv1 "github.com/weirstream/weir/proto/weir/peer/v1"
)

// share is a node's part in one attempt, and that part's dataflow.Peers.
type share struct {
	workers *Workers
	work    *peerv1.Work
	cancel  context.CancelFunc
	done    chan struct{}

	mu sync.Mutex
	// inlets are where a stream and the one who wants it meet, whichever comes first.
	inlets map[inlet]chan io.ReadCloser
}

type inlet struct {
	worker   int
	operator uint64
}

func (s *share) inlet(at inlet) chan io.ReadCloser {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.inlets[at] == nil {
		s.inlets[at] = make(chan io.ReadCloser, 1)
	}
	return s.inlets[at]
}

// admit leaves a stream for Accept. If that never comes, the stream's other end closes it.
func (s *share) admit(e *peerv1.Exchange, stream io.ReadCloser) error {
	select {
	case s.inlet(inlet{int(e.Worker), e.Operator}) <- stream:
		return nil
	default:
		return status.Error(codes.AlreadyExists, "that stream of rows is open already")
	}
}

// Accept implements dataflow.Peers.
func (s *share) Accept(ctx context.Context, worker int, operator uint64) (io.ReadCloser, error) {
	select {
	case stream := <-s.inlet(inlet{worker, operator}):
		return stream, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Dial implements dataflow.Peers.
func (s *share) Dial(ctx context.Context, worker int, operator uint64) (io.WriteCloser, error) {
	e := &peerv1.Exchange{Pipeline: s.work.Pipeline, Attempt: s.work.Attempt, Operator: operator, Worker: s.work.Worker}
	return s.workers.dial(ctx, s.work.Workers[worker], &peerv1.ConnectRequest{Part: &peerv1.ConnectRequest_Exchange{Exchange: e}})
}
