package dashboard

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/internal/secure"
	"github.com/weirstream/weir/partition/registry"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// leaderPatience is short, since the page would rather say that the leader is away than wait for it.
const leaderPatience = 3 * time.Second

type clusterReply struct {
	// Now is the server's time, in microseconds since 1970.
	Now      int64 `json:"now"`
	ReadOnly bool  `json:"read_only"`
	// Trouble says why the leader has not answered. There are then no pipelines, and the nodes are as the mirror has them.
	Trouble   string             `json:"trouble,omitempty"`
	Nodes     []*weirv1.Node     `json:"nodes"`
	Pipelines []*weirv1.Pipeline `json:"pipelines"`
}

// cluster describes the nodes and pipelines, and gives the steps of the one that is named as detail.
func (a API) cluster(w http.ResponseWriter, r *http.Request) {
	answer, trouble := a.askLeader(r.Context(), r.URL.Query().Get("detail"))
	body := clusterReply{
		Now: time.Now().UnixMicro(), ReadOnly: secure.ReadOnly(r.Context()), Trouble: trouble,
		Nodes: answer.GetNodes(), Pipelines: answer.GetPipelines(),
	}
	if trouble != "" {
		body.Nodes = members(a.Mirror.View())
	}
	reply(w, body)
}

func (a API) askLeader(ctx context.Context, detail string) (_ *weirv1.GetStatusResponse, trouble string) {
	leader := a.Mirror.View().Leader
	if leader == "" {
		return nil, "The cluster has no leader."
	}
	ctx, cancel := context.WithTimeout(ctx, leaderPatience)
	defer cancel()
	answer, err := a.Status(ctx, &weirv1.GetStatusRequest{Detail: detail})
	if err != nil {
		return nil, fmt.Sprintf("The leader, %s, does not answer: %s.", leader, status.Convert(err).Message())
	}
	return answer, ""
}

func members(v *registry.View) (nodes []*weirv1.Node) {
	for _, name := range slices.Sorted(maps.Keys(v.Nodes)) {
		n := v.Nodes[name]
		nodes = append(nodes, &weirv1.Node{Name: name, Status: string(n.State), Leader: name == v.Leader, Address: n.Address, Zone: n.Zone})
	}
	return nodes
}
