package leader

import (
	"context"
	"maps"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/node/internal/roster"
	"github.com/weirstream/weir/node/internal/site"
	"github.com/weirstream/weir/node/internal/statement"
	"github.com/weirstream/weir/partition/registry"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// GetStatus describes the cluster.
func (l *Leader) GetStatus(ctx context.Context, request *weirv1.GetStatusRequest) (*weirv1.GetStatusResponse, error) {
	v, err := l.confirm(ctx)
	if err != nil {
		return nil, err
	}
	response := &weirv1.GetStatusResponse{Nodes: l.Nodes(v)}
	for _, name := range slices.Sorted(maps.Keys(v.Definitions)) {
		if d := v.Definitions[name]; d.Streaming {
			s := l.StatusOf(d)
			if d.Paused || s.Phase != dataflow.Running && s.Phase != dataflow.Paused {
				s.Traffic = s.Traffic.Stopped()
			}
			p := describePipeline(d.Name, s)
			if name == catalog.Fold(request.Detail) {
				l.addDetail(p, v, s)
			}
			response.Pipelines = append(response.Pipelines, p)
		}
	}
	return response, nil
}

// StatusOf returns that of a streaming table.
func (l *Leader) StatusOf(d registry.Definition) dataflow.Status {
	if p, ok := l.pipelines.Find(d.ID); ok {
		return p.status()
	}
	return unstarted
}

func describePipeline(name string, s dataflow.Status) *weirv1.Pipeline {
	p := &weirv1.Pipeline{
		Name: name, Status: string(s.Phase), Error: validText(s.Reason), Restarts: s.Restarts,
		RowsIn: uint64(s.In), RowsOut: uint64(s.Out), LateRows: uint64(s.Late), BadRows: uint64(s.Bad),
		LagBytes: uint64(s.LagBytes), LagRows: uint64(s.LagRows), StateBytes: uint64(s.StateBytes),
		InRate: s.Traffic.InRate, OutRate: s.Traffic.OutRate, BackPressure: s.Traffic.BackPressure(), Idle: s.Idle,
	}
	if !s.Traffic.At.IsZero() {
		p.Age = time.Since(s.Traffic.At).Seconds()
	}
	if s.Watermark != operator.NoWatermark {
		p.Watermark = &s.Watermark
	}
	return p
}

// Nodes describes those in a view.
func (l *Leader) Nodes(v *registry.View) (nodes []*weirv1.Node) {
	owned, fit := map[string]uint32{}, roster.Fit(v)
	for id := range v.IDs() {
		m := v.Maps[id]
		for _, owner := range m.Owners {
			owned[m.Nodes[owner]]++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(v.Nodes)) {
		n := v.Nodes[name]
		news, state := l.News(n), roster.Status(v, fit, n)
		if news.Silent {
			state = "suspect"
		}
		nodes = append(nodes, &weirv1.Node{
			Name: name, Status: state, Leader: name == v.Leader, Address: n.Address, Zone: n.Zone, Weight: n.Weight, Partitions: owned[name],
			StateBytes: uint64(news.StateBytes), StateBudget: uint64(news.StateBudget),
		})
	}
	return nodes
}

// runningIn returns what SHOW needs to know, of the tables in a view.
func (l *Leader) runningIn(v *registry.View) statement.Running {
	return statement.Running{
		Nodes:            func() []*weirv1.Node { return l.Nodes(v) },
		Partitions:       func(name string) ([]statement.Partition, error) { return l.partitions(v, name) },
		HotKeys:          func(log *catalog.Table) ([]statement.HotKey, error) { return l.hotKeys(v, log) },
		StoredPartitions: func(name string) ([]statement.StoredPartition, error) { return l.storedPartitions(v, name) },
		StoredHotKeys:    func(name string) ([]statement.HotKey, error) { return l.storedHotKeys(v, name) },
		IndexState:       func(name string) (statement.IndexState, error) { return l.indexState(v, name) },
		Status: func(name string) (dataflow.Status, bool) {
			d, _ := v.Find(name)
			return l.StatusOf(d), d.Streaming
		},
		Rejected: func(name string) ([]operator.Rejection, error) {
			d, _ := v.Find(name)
			if !d.Streaming {
				return nil, nil
			}
			saved, err := l.readSaved(d.ID)
			if err != nil {
				return nil, err
			}
			return saved.Rejected()
		},
	}
}

// partitions returns those of a pipeline's state, or of a grpc table's rows.
func (l *Leader) partitions(v *registry.View, name string) ([]statement.Partition, error) {
	d, _ := v.Find(name)
	m := site.MapOf(v.Maps[d.ID], len(v.Maps[d.ID].Owners))
	partitions := make([]statement.Partition, len(m.Owners))
	for id, owner := range m.Owners {
		partitions[id] = statement.Partition{ID: id, Node: owner, Followers: m.Followers[id], Incoming: m.Incoming[id]}
	}
	if d.Streaming || len(partitions) == 0 {
		for id, size := range l.StatusOf(d).Sizes {
			if id < len(partitions) {
				partitions[id].Bytes = size
			}
		}
		return partitions, nil
	}
	starts, ends, err := l.Reader(d.Log).Extent()
	if err != nil {
		return nil, status.Errorf(codes.Unavailable, "cannot read the log of %s: %v", d.Name, err)
	}
	for id := range partitions {
		p := &partitions[id]
		p.First, p.Next, p.Bytes = starts[id].Rows(), ends[id].Rows(), int64(ends[id].Bytes()-starts[id].Bytes())
	}
	return partitions, nil
}
