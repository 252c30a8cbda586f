package leader

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/internal/suggest"
	"github.com/weirstream/weir/node/internal/roster"
	"github.com/weirstream/weir/node/internal/site"
	"github.com/weirstream/weir/partition/registry"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/rebalance"
)

var modes = map[registry.Mode]weirv1.Mode{
	registry.Automatic: weirv1.Mode_MODE_AUTOMATIC, registry.Manual: weirv1.Mode_MODE_MANUAL, registry.Once: weirv1.Mode_MODE_ONCE,
}

// GetPlan returns the moves that would balance the cluster.
func (l *Leader) GetPlan(ctx context.Context, _ *weirv1.GetPlanRequest) (*weirv1.GetPlanResponse, error) {
	v, err := l.confirm(ctx)
	if err != nil {
		return nil, err
	}
	return &weirv1.GetPlanResponse{Mode: modes[v.Settings.Rebalancing], Guarded: l.guarded(), Moves: l.moves(v)}, nil
}

// moves returns them in groups that have the same ends and reason.
func (l *Leader) moves(v *registry.View) (all []*weirv1.Moves) {
	for _, name := range slices.Sorted(maps.Keys(v.Definitions)) {
		d := v.Definitions[name]
		for _, id := range d.IDs() {
			now := site.MapOf(v.Maps[id], len(v.Maps[id].Owners))
			goal, sizes := l.goalOf(v, d.Name, id), []int64(nil)
			var trouble func(node string) string // nil for what is moved with no copying
			if p, ok := l.pipelines.Find(id); ok {
				goal, sizes, trouble = p.Goal(now), p.status().Sizes, p.troubleOf
			} else if g, ok := l.logs.Find(id); ok {
				goal = g.goal(now)
			} else if t, ok := l.tables.Find(id); ok {
				goal, sizes, trouble = t.goal(v, placement{now, v.Maps[id].Layout}), t.bytes(v.Maps[id].Layout), t.troubleOf
			}
			goal.Return, goal.Even = true, true
			_, moves := rebalance.Plan(now, goal)
			groups := map[rebalance.Move]*weirv1.Moves{}
			for _, m := range moves {
				key := rebalance.Move{From: m.From, To: m.To, Reason: m.Reason}
				if groups[key] == nil {
					groups[key] = &weirv1.Moves{Table: d.Name, Log: d.Log != nil && id == d.Log.ID, From: m.From, To: m.To, Reason: string(m.Reason)}
					all = append(all, groups[key])
				}
				g, number := groups[key], uint32(m.Partition)
				if ranges := v.Maps[id].Ranges; ranges != nil {
					number = uint32(ranges[m.Partition].ID)
				}
				if g.Partitions = append(g.Partitions, number); m.Partition < len(sizes) {
					g.Bytes += uint64(sizes[m.Partition])
				}
				if trouble != nil && now.Incoming[m.Partition] == m.To {
					g.Begun, g.Trouble = true, trouble(m.To)
				}
			}
		}
	}
	return all
}

// SetMode says when partitions move for balance.
func (l *Leader) SetMode(ctx context.Context, request *weirv1.SetModeRequest) (*weirv1.SetModeResponse, error) {
	return &weirv1.SetModeResponse{}, l.changeSettings(ctx, func(_ *registry.View, s *registry.Settings) error {
		for mode, named := range modes {
			if named == request.Mode {
				// An automatic cluster is applying its plan already.
				if mode != registry.Once || s.Rebalancing != registry.Automatic {
					s.Rebalancing = mode
				}
				return nil
			}
		}
		return status.Error(codes.InvalidArgument, "give a mode")
	})
}

// Drain has a node give up its work, or take work again.
func (l *Leader) Drain(ctx context.Context, request *weirv1.DrainRequest) (*weirv1.DrainResponse, error) {
	return &weirv1.DrainResponse{}, l.changeSettings(ctx, func(v *registry.View, s *registry.Settings) error {
		name := request.Node
		if _, ok := v.Nodes[name]; !ok && !slices.Contains(s.Drained, name) {
			return status.Errorf(codes.NotFound, "no node %.200q: %s", name, suggest.Hint(name, slices.Collect(maps.Keys(v.Nodes)), "weir status lists them"))
		}
		if s.Drained = slices.DeleteFunc(slices.Clone(s.Drained), func(other string) bool { return other == name }); request.Undo {
			return nil
		}
		s.Drained = append(s.Drained, name)
		stranded := func(allowed func(registry.Node) bool) bool {
			return !slices.ContainsFunc(roster.Eligible(v, allowed), func(n registry.Node) bool { return !slices.Contains(s.Drained, n.Name) })
		}
		if stranded(nil) {
			return status.Errorf(codes.InvalidArgument, "no other node is there to take the work of %s: start one first", name)
		}
		for _, d := range v.InOrder() {
			switch allowed := d.Allowed(d.ID); {
			case !stranded(allowed):
			case d.NeedsCode() && allowed(v.Nodes[name]) && stranded(func(n registry.Node) bool { return n.Lacks(d) == nil }):
				return status.Errorf(codes.InvalidArgument, "no other node has the Go code that %s needs: start one first", d.Name)
			case slices.Contains(d.Nodes, name) && v.Nodes[name].Lacks(d) == nil:
				return status.Errorf(codes.InvalidArgument, "%s may run on no other node that is there: first change its 'nodes'", d.Name)
			}
		}
		return nil
	})
}

func (l *Leader) changeSettings(ctx context.Context, change func(*registry.View, *registry.Settings) error) error {
	l.setting.Lock()
	defer l.setting.Unlock()
	v, err := l.confirm(ctx)
	if err != nil {
		return err
	}
	settings := v.Settings
	if err := change(v, &settings); err != nil {
		return err
	}
	if err := l.term.PutSettings(ctx, settings); errors.Is(err, registry.ErrFenced) {
		return ErrNotLeading
	} else if err != nil {
		return status.Error(codes.Unavailable, err.Error())
	}
	return nil
}

// finishApplying goes back to manual mode whenever a plan has been applied, until the term ends.
func (l *Leader) finishApplying() {
	for {
		v, changed := l.Mirror.Watch()
		l.guarded() // The guard must see every change, even with no pipeline to ask it.
		if v.Settings.Rebalancing == registry.Once && len(l.moves(v)) == 0 {
			_ = l.changeSettings(l.ctx, func(_ *registry.View, s *registry.Settings) error { // If it fails, it is tried again.
				if s.Rebalancing == registry.Once {
					s.Rebalancing = registry.Manual
				}
				return nil
			})
		}
		select {
		case <-changed:
		case <-time.After(replanPace):
		case <-l.ctx.Done():
			return
		}
	}
}
