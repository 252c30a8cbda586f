package leader

import (
	"slices"

	"github.com/weirstream/weir/flowengine/hotkey"
	"github.com/weirstream/weir/node/internal/site"
	"github.com/weirstream/weir/node/internal/statement"
	"github.com/weirstream/weir/partition"
	"github.com/weirstream/weir/partition/registry"
	peerv1 "github.com/weirstream/weir/proto/weir/peer/v1"
)

// tableNamed returns the stored rows of a name, or nil: a script may have gone on to drop them.
func (l *Leader) tableNamed(v *registry.View, name string) *table {
	d, _ := v.Find(name)
	t, _ := l.tables.Find(d.Rows)
	return t
}

func (l *Leader) storedPartitions(v *registry.View, name string) (all []statement.StoredPartition, _ error) {
	t := l.tableNamed(v, name)
	if t == nil {
		return nil, nil
	}
	d, err := t.definition(v)
	if err != nil {
		return nil, err
	}
	stored := v.Maps[t.ID]
	m, sizes := site.MapOf(stored, len(stored.Ranges)), t.sizes(stored.Layout)
	for i, at := range stored.Ranges {
		all = append(all, statement.StoredPartition{
			ID: at.ID, Span: stored.Span(i), Name: d.keyspace.NameOf(at.Start), Owner: m.Owners[i],
			Followers: m.Followers[i], Incoming: m.Incoming[i], Rows: sizes[i].Rows, Bytes: sizes[i].Bytes,
		})
	}
	return all, nil
}

// storedHotKeys gathers those of the owners and the followers that answer.
func (l *Leader) storedHotKeys(v *registry.View, name string) (keys []statement.HotKey, _ error) {
	t := l.tableNamed(v, name)
	if t == nil {
		return nil, nil
	}
	m := v.Maps[t.ID]
	nodes := slices.Clone(m.Nodes)
	for node := range m.Followers {
		nodes = append(nodes, node)
	}
	slices.Sort(nodes)
	var total float64
	for node, answer := range t.inspect(l.ctx, slices.Compact(nodes), &peerv1.InspectRequest{Table: t.ID, HotKeys: true}) {
		total += answer.Operations
		for _, k := range answer.HotKeys {
			if slices.ContainsFunc(m.Ranges, func(at registry.Range) bool { return at.ID == partition.ID(k.Partition) }) {
				keys = append(keys, statement.HotKey{Text: k.Text, Rows: k.Operations, Partition: int(k.Partition), Node: node})
			}
		}
	}
	for i := range keys {
		keys[i].Share = keys[i].Rows / total
	}
	slices.SortFunc(keys, func(a, b statement.HotKey) int { return hotkey.Heavier(a.Key, b.Key) })
	return keys[:min(len(keys), hotkey.Shown)], nil
}

func (l *Leader) indexState(v *registry.View, name string) (state statement.IndexState, _ error) {
	index, _ := v.Find(name)
	on, _ := v.Find(index.On)
	state.Ready = slices.Contains(v.Maps[on.Rows].Indexes, site.RowsID(index))
	if keeper := l.Keeper(on.Rows); keeper != nil {
		state.Lag = keeper.Outbox.Lag(index.Rows)
	}
	return state, nil
}
