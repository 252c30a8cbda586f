// Package roster reads from a view which nodes can work, which should, and which may lead.
// It is pure, so every node comes to the same verdict.
package roster

import (
	"maps"
	"slices"

	"github.com/weirstream/weir/partition/registry"
)

// Fit returns the members that can take part in a pipeline, by name: all that have joined,
// but for those cut off from the store or from peers that the others reach.
func Fit(v *registry.View) map[string]registry.Node {
	fit := maps.Clone(v.Nodes)
	maps.DeleteFunc(fit, func(_ string, n registry.Node) bool { return n.State == registry.Joining })
	// If none reaches the store, it is the store that is away.
	if slices.ContainsFunc(slices.Collect(maps.Values(fit)), func(n registry.Node) bool { return !n.NoStore }) {
		maps.DeleteFunc(fit, func(_ string, n registry.Node) bool { return n.NoStore })
	}
	for worst := worstLinked(fit, v.Leader); worst != ""; worst = worstLinked(fit, v.Leader) {
		delete(fit, worst)
	}
	return fit
}

// worstLinked returns the node that has the most broken links, or "" if there are none.
func worstLinked(nodes map[string]registry.Node, leader string) (worst string) {
	links := map[[2]string]bool{}
	for name, n := range nodes {
		for _, other := range n.Unreachable {
			if _, ok := nodes[other]; ok {
				links[[2]string{min(name, other), max(name, other)}] = true
			}
		}
	}
	broken := map[string]int{}
	for link := range links {
		broken[link[0]]++
		broken[link[1]]++
	}
	for _, name := range slices.Sorted(maps.Keys(broken)) {
		if broken[name] > broken[worst] || broken[name] == broken[worst] && name != leader {
			worst = name
		}
	}
	return worst
}

// Eligible returns, by name, the nodes that should have work which only some may do, or any
// if allowed is nil. One that was drained keeps what no other can take.
func Eligible(v *registry.View, allowed func(registry.Node) bool) []registry.Node {
	var willing, drained []registry.Node
	fit := Fit(v)
	for _, name := range slices.Sorted(maps.Keys(fit)) {
		switch n := fit[name]; {
		case n.State != registry.Up || allowed != nil && !allowed(n):
		case slices.Contains(v.Settings.Drained, name):
			drained = append(drained, n)
		default:
			willing = append(willing, n)
		}
	}
	if willing == nil {
		return drained
	}
	return willing
}

// MayLead reports whether a node is eligible, or none is.
func MayLead(v *registry.View, name string) bool {
	eligible := Eligible(v, nil)
	return eligible == nil || slices.ContainsFunc(eligible, func(n registry.Node) bool { return n.Name == name })
}

// Relieved reports whether a node has nothing left that another could take.
func Relieved(v *registry.View, name string) bool {
	others := func(allowed func(registry.Node) bool) bool {
		return slices.ContainsFunc(Eligible(v, allowed), func(n registry.Node) bool { return n.Name != name })
	}
	for _, d := range v.Definitions {
		for _, id := range d.IDs() {
			if slices.Contains(v.Maps[id].Nodes, name) && others(d.Allowed(id)) {
				return false
			}
		}
	}
	return v.Leader != name || !others(nil)
}

// Status returns a member's, as SHOW NODES gives it.
func Status(v *registry.View, fit map[string]registry.Node, n registry.Node) string {
	switch _, ok := fit[n.Name]; {
	case n.State != registry.Up:
		return string(n.State)
	case !ok:
		return "cut off"
	case !slices.Contains(v.Settings.Drained, n.Name):
		return string(registry.Up)
	case v.Leader == n.Name || slices.ContainsFunc(slices.Collect(maps.Keys(v.IDs())), func(id string) bool { return slices.Contains(v.Maps[id].Nodes, n.Name) }):
		return string(registry.Draining)
	default:
		return "drained"
	}
}
