package router

import (
	"context"
	"maps"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/internal/suggest"
	"github.com/weirstream/weir/partition/registry"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/internal/route"
)

// find returns a grpc table's definition, and the view that it is from. It asks etcd
// if told that the mirror is stale, and before it says that there is no such table.
func (r *Router) find(ctx context.Context, name string, stale bool) (d registry.Definition, v *registry.View, err error) {
	v = r.Mirror.View()
	if d, _ = v.Find(name); stale || d.Log == nil || len(v.Maps[d.Log.ID].Owners) == 0 {
		if v, err = r.refresh(ctx); err != nil {
			return d, v, err
		}
	}
	d, ok := v.Find(name)
	switch {
	case !ok:
		hint := suggest.Hint(name, slices.Collect(maps.Keys(v.Definitions)), "create it first, with CREATE TABLE … WITH ('connector' = 'grpc')")
		return d, v, status.Errorf(codes.NotFound, "no table %.200q: %s", name, hint)
	case d.Log == nil:
		return d, v, status.Errorf(codes.InvalidArgument, "%s has no log of rows: that takes 'connector' = 'grpc'", d.Name)
	default:
		return d, v, nil
	}
}

// table returns a grpc table's map, ready to route by.
func (r *Router) table(ctx context.Context, name string, stale bool) (registry.Definition, *route.Table, error) {
	d, v, err := r.find(ctx, name, stale)
	if err != nil {
		return d, nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if v.Changed > r.tablesAt {
		r.tables, r.tablesAt = map[string]*route.Table{}, v.Changed
	}
	t := r.tables[d.Log.ID]
	if t == nil {
		if t, err = route.NewTable(d.Name, describe(d.Log, v)); err == nil && v.Changed == r.tablesAt {
			r.tables[d.Log.ID] = t
		}
	}
	return d, t, err
}

func describe(log *registry.Log, v *registry.View) *weirv1.GetMapResponse {
	m := &weirv1.GetMapResponse{TableId: log.ID, Version: v.Changed, TimestampUnit: int64(log.TimestampUnit), Scheme: route.Schemes[log.Scheme]}
	for _, c := range log.Columns {
		m.Columns = append(m.Columns, &weirv1.Column{Name: c.Name, Type: c.Type, NotNull: c.NotNull})
	}
	for _, i := range log.Key {
		m.Key = append(m.Key, uint32(i))
	}
	for id, owner := range v.Maps[log.ID].Names(len(log.Keys)) {
		m.Partitions = append(m.Partitions, &weirv1.Partition{Node: owner, Address: v.Nodes[owner].Address, Keys: log.Keys[id]})
	}
	return m
}

// GetMap implements weirv1.WeirServiceServer. A client asks when its map has failed, so this one is fresh.
func (r *Router) GetMap(ctx context.Context, request *weirv1.GetMapRequest) (*weirv1.GetMapResponse, error) {
	_, t, err := r.table(ctx, request.Table, true)
	if err != nil {
		return nil, err
	}
	return t.GetMapResponse, nil
}
