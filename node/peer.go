package node

import (
	"context"
	"io/fs"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/node/internal/worker"
	peerv1 "github.com/weirstream/weir/proto/weir/peer/v1"
)

// peer serves weir.peer.v1.PeerService.
type peer struct {
	peerv1.UnimplementedPeerServiceServer
	node *node
}

func (p peer) Connect(call worker.Call) error { return p.node.workers.Connect(call) }

func (p peer) Probe(ctx context.Context, request *peerv1.ProbeRequest) (_ *peerv1.ProbeResponse, err error) {
	response := &peerv1.ProbeResponse{Boot: p.node.self.Boot}
	if request.Node == "" {
		return response, nil
	}
	if !strings.HasPrefix(request.Object, probePrefix) || !fs.ValidPath(request.Object) {
		return nil, status.Errorf(codes.InvalidArgument, "%.100q is not the name of a probe", request.Object)
	}
	response.Objection, err = p.node.objection(ctx, request)
	return response, err
}

func (p peer) GetProgress(_ context.Context, request *peerv1.GetProgressRequest) (*peerv1.GetProgressResponse, error) {
	return p.node.workers.GetProgress(request), nil
}
