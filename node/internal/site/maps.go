package site

import (
	"maps"
	"slices"

	"github.com/weirstream/weir/partition/registry"
	"github.com/weirstream/weir/rebalance"
)

// MapOf returns a stored map of count partitions, in the planner's form.
func MapOf(stored registry.Map, count int) rebalance.Map {
	m := rebalance.NewMap(count)
	m.Nodes, m.Owners = stored.Nodes, stored.Names(count)
	for _, node := range slices.Sorted(maps.Keys(stored.Followers)) {
		for _, id := range stored.Followers[node] {
			m.Followers[id] = append(m.Followers[id], node)
		}
	}
	for _, pair := range []struct {
		byNode map[string][]int
		byID   []string
	}{{stored.Incoming, m.Incoming}, {stored.Homes, m.Homes}} {
		for node, ids := range pair.byNode {
			for _, id := range ids {
				pair.byID[id] = node
			}
		}
	}
	return m
}

// Stored undoes MapOf.
func Stored(m rebalance.Map) registry.Map {
	stored := registry.NewMap(m.Nodes, m.Owners)
	stored.Followers, stored.Incoming, stored.Homes = map[string][]int{}, map[string][]int{}, map[string][]int{}
	add := func(to map[string][]int, node string, id int) {
		if node != "" {
			to[node] = append(to[node], id)
		}
	}
	for id, followers := range m.Followers {
		for _, node := range followers {
			add(stored.Followers, node, id)
		}
		add(stored.Incoming, m.Incoming[id], id)
		add(stored.Homes, m.Homes[id], id)
	}
	return stored
}
