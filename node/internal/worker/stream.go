package worker

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"google.golang.org/grpc"

	"github.com/weirstream/weir/internal/rpc"
	peerv1 "github.com/weirstream/weir/proto/weir/peer/v1"
)

// messageBytes is the most that goes in one message.
const messageBytes = 256 << 10

// Call is a Connect call as its server has it.
type Call = grpc.BidiStreamingServer[peerv1.ConnectRequest, peerv1.ConnectResponse]

// stream is either end of a Connect call, as bytes. Close ends the call, and with it any
// Read or Write that waits.
type stream struct {
	send    func([]byte) error
	receive func() ([]byte, error)
	end     context.CancelFunc
	sent    *Sent
	unread  []byte
}

// Traffic counts what a node sends to others' coordinators and workers.
type Traffic struct {
	// Control is orders and notices, and Exchange rows, watermarks and barriers.
	Control, Exchange Sent
}

// Sent is some messages and their size.
type Sent struct{ Messages, Bytes atomic.Int64 }

// of returns the counts for a stream that was opened with some request.
func (t *Traffic) of(purpose *peerv1.ConnectRequest) *Sent {
	if purpose.GetWork() != nil {
		return &t.Control
	}
	return &t.Exchange
}

// errLost is the error of a stream that has ended. gRPC's own says only how, as in "context canceled".
var errLost = errors.New("the connection to another node has ended")

func (s *stream) Read(p []byte) (n int, err error) {
	for len(s.unread) == 0 && err == nil {
		s.unread, err = s.receive()
	}
	n = copy(p, s.unread)
	s.unread = s.unread[n:]
	if err != nil {
		err = errLost
	}
	return n, err
}

func (s *stream) Write(p []byte) (n int, err error) {
	for n < len(p) {
		next := min(n+messageBytes, len(p))
		if err := s.send(p[n:next]); err != nil {
			return n, errLost
		}
		s.sent.Messages.Add(1)
		s.sent.Bytes.Add(int64(next - n))
		n = next
	}
	return n, nil
}

func (s *stream) Close() error {
	s.end()
	return nil
}

// dial opens a stream to the node at an address, and returns once that has accepted it.
func (w *Workers) dial(ctx context.Context, address string, purpose *peerv1.ConnectRequest) (io.ReadWriteCloser, error) {
	peer, err := w.site.Peer(address)
	if err != nil {
		return nil, err
	}
	ctx, end := context.WithCancel(ctx)
	call, err := peer.Connect(ctx)
	if err == nil {
		_ = call.Send(purpose) // If this fails, Recv has the reason.
		_, err = call.Recv()
	}
	if err != nil {
		end()
		return nil, rpc.Plain(err)
	}
	return &stream{
		end: end, sent: w.Traffic.of(purpose),
		send: func(data []byte) error {
			return call.Send(&peerv1.ConnectRequest{Part: &peerv1.ConnectRequest_Data{Data: data}})
		},
		receive: func() ([]byte, error) {
			response, err := call.Recv()
			return response.GetData(), err
		},
	}, nil
}

// answer offers a call's stream to take. If that accepts it, answer waits until the
// stream is closed at either end, since a server can end a call only by returning.
func answer(call Call, sent *Sent, take func(io.ReadWriteCloser) error) error {
	ctx, end := context.WithCancel(call.Context())
	defer end()
	accepted := make(chan struct{})
	s := &stream{
		end: end, sent: sent,
		send: func(data []byte) error {
			<-accepted
			return call.Send(&peerv1.ConnectResponse{Data: data})
		},
		receive: func() ([]byte, error) {
			request, err := call.Recv()
			return request.GetData(), err
		},
	}
	err := take(s)
	if err == nil {
		err = call.Send(&peerv1.ConnectResponse{})
	}
	if close(accepted); err == nil {
		<-ctx.Done()
	}
	return err
}
