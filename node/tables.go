package node

import (
	"github.com/weirstream/weir/node/internal/tables"
	peerv1 "github.com/weirstream/weir/proto/weir/peer/v1"
)

// serveTables gives the node its stored rows. Their cache takes a part of the memory that is not for state.
func (n *node) serveTables() {
	n.tables = tables.NewHost(tables.Config{
		Site: n.site, Dir: n.dir.tables(), Home: n.self.Home, Memory: n.config.StateBytes / 4, CopyRate: n.config.MoveRate,
		Leader: func() tables.Leader {
			if l := n.leader.Load(); l != nil {
				return l
			}
			return nil
		},
	})
	n.rows = tables.NewClient(n.site, n.tables)
	n.site.Rows = n.rows
	peerv1.RegisterTableServiceServer(n.server.GRPC, n.tables)
}
