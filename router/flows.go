package router

import (
	"context"
	"maps"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/flowengine/runs"
	"github.com/weirstream/weir/internal/suggest"
	"github.com/weirstream/weir/partition/registry"
	"github.com/weirstream/weir/partition/usercode"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/internal/inbox"
)

// FindFlow returns a flow's definition, or else the answer to a call that names it.
func FindFlow(v *registry.View, name string) (registry.Definition, error) {
	d, exists := v.Find(name)
	_, advertised := v.AdvertisedFlow(name)
	switch {
	case d.Flow != nil:
		return d, nil
	case name == "" || len(name) > runs.MaxName:
		return d, status.Errorf(codes.InvalidArgument, "give the flow's name, in up to %d bytes", runs.MaxName)
	case exists:
		return d, status.Errorf(codes.InvalidArgument, "%s is a table, and not a flow", d.Name)
	case advertised:
		return d, status.Errorf(codes.NotFound, "the flow %s has not been created, so it has no runs: its first offer creates it", name)
	}
	var names []string
	for _, d := range v.InOrder() {
		if d.Flow != nil {
			names = append(names, d.Name)
		}
	}
	for _, n := range v.Joined() {
		names = slices.AppendSeq(names, maps.Keys(n.Flows))
	}
	return d, status.Errorf(codes.NotFound, "no flow %.200q: %s", name, suggest.Hint(name, names, "start a node whose binary registers it"))
}

// placesOf returns what any node's version of a flow has, so that an upgrade refuses
// neither the old names nor the new. With no such node, it goes by the stored signature.
func placesOf(v *registry.View, name string, stored *usercode.FlowSignature) (places inbox.Places) {
	advertised := false
	for _, n := range v.Joined() {
		if f, ok := n.Flows[strings.ToLower(name)]; ok {
			advertised, places.Steps, places.Blocks = true, union(places.Steps, f.Steps), union(places.Blocks, f.Blocks)
		}
	}
	if !advertised {
		return inbox.Places{Steps: stored.Steps, Blocks: stored.Blocks}
	}
	return places
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func (r *Router) createFlow(ctx context.Context, name string) error {
	sql := `CREATE FLOW IF NOT EXISTS "` + strings.ReplaceAll(name, `"`, `""`) + `"`
	switch err := r.execute(ctx, &weirv1.ExecuteRequest{Sql: sql}, func(*weirv1.ExecuteResponse) error { return nil }); status.Code(err) {
	case codes.InvalidArgument:
		return status.Error(codes.NotFound, status.Convert(err).Message())
	case codes.Aborted, codes.Unknown:
		// The leader does not know, or a try before this one did it. Another would do no harm.
		return status.Error(codes.Unavailable, status.Convert(err).Message())
	default:
		return err
	}
}
