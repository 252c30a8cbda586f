package leader

import (
	"bytes"
	"context"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/node/internal/tablelog"
	"github.com/weirstream/weir/partition"
	"github.com/weirstream/weir/partition/registry"
	"github.com/weirstream/weir/rebalance"
)

// cutting is a map whose partitions are being split or merged. That changes only the map: no row moves for it.
type cutting struct {
	placement
	// sizes has those of the new partitions, and of any that have been found to be other than was thought.
	sizes map[partition.ID]tablelog.Size
}

// cut returns the map as the table's strategy wants it, and no sizes if that is as it is.
func (p *placer) cut(ctx context.Context, v *registry.View, d definition, goal rebalance.Goal) (placement, map[partition.ID]tablelog.Size) {
	c := cutting{p.now, map[partition.ID]tablelog.Size{}}
	c.Ranges = slices.Clone(c.Ranges)
	homes, sizes := map[int]string{}, p.sizes(p.now.Layout)
	switch {
	case d.Strategy == stored.Dynamic:
		for i, size := range sizes {
			if size.Bytes > d.SplitBytes && size.Rows > 1 {
				homes[i] = ""
			}
		}
	case d.Strategy == stored.PerNode && goal.Even:
		homes = rebalance.Halves(p.now.Map, goal.Nodes, d.PerNode, p.bytes(p.now.Layout))
	}
	// Measuring takes as long as the partitions are large, and a failover must not wait for it.
	ctx, release := p.leader.whileSameNodes(ctx, v)
	defer release()
	for _, i := range slices.Backward(slices.Sorted(maps.Keys(homes))) {
		if len(c.Ranges) < stored.MaxPartitions {
			p.split(ctx, &c, d, i, homes[i])
		}
	}
	if d.Strategy == stored.Dynamic && len(c.sizes) == 0 {
		declared := func(i int) bool {
			_, found := slices.BinarySearchFunc(d.keyspace.Starts, c.Ranges[i].Start, bytes.Compare)
			return found
		}
		for _, i := range slices.Backward(rebalance.Merges(p.bytes(p.now.Layout), d.SplitBytes, declared)) {
			c.merge(i, sizes[i], sizes[i+1])
		}
	}
	if len(c.sizes) == 0 {
		return p.now, nil
	}
	return c.placement, c.sizes
}

// split cuts a partition at its median. One that cannot be measured now waits for the next look.
func (p *placer) split(ctx context.Context, c *cutting, d definition, i int, home string) {
	at, span := c.Ranges[i], p.now.Span(i)
	var given []byte
	before := p.keeper.Sizes()[at.ID]
	if d.Strategy == stored.PerNode && d.keyspace.Kind == partition.ByHash {
		given = middleSlot(span, d.keyspace.Prefixes)
	}
	if given == nil && (before.Rows < 2 || before.Bytes < 2*p.uncut[at.ID]) {
		return
	}
	key, sides, err := p.leader.Tables.Measure(ctx, p.now.Owners[i], p.Rows, span, given)
	if err != nil {
		return
	}
	// What has been written meanwhile is counted on the right, where rising keys go.
	sides[1] = sides[1].Plus(p.keeper.Sizes()[at.ID].Minus(before))
	whole := sides[0].Plus(sides[1])
	if len(key) == 0 {
		p.uncut[at.ID] = whole.Bytes
	}
	if len(key) == 0 || d.Strategy == stored.Dynamic && whole.Bytes <= d.SplitBytes {
		c.sizes[at.ID] = whole
		return
	}
	c.Map = c.Split(i, home)
	c.Ranges = slices.Replace(c.Ranges, i, i+1, c.newRange(at.Start, at.Since, sides[0]), c.newRange(key, at.Since, sides[1]))
}

// middleSlot returns the key that halves a span's hashes, which needs no rows to go by, or nil if it has only one.
func middleSlot(span partition.Span, slots int) []byte {
	slotOf := func(key []byte) int { return int(binary.BigEndian.Uint16(append(slices.Clone(key), 0, 0))) }
	from, to := slotOf(span.From), slots
	if len(span.To) > 0 {
		to = slotOf(span.To)
	}
	if to-from < 2 {
		return nil
	}
	return binary.BigEndian.AppendUint16(nil, uint16((from+to)/2))
}

// merge joins a partition and the next, where the larger is.
func (c *cutting) merge(i int, left, right tablelog.Size) {
	stays := i
	if right.Bytes > left.Bytes {
		stays++
	}
	c.Map = c.Merge(i, stays)
	c.Ranges = slices.Replace(c.Ranges, i, i+2, c.newRange(c.Ranges[i].Start, c.Ranges[stays].Since, left.Plus(right)))
}

func (c *cutting) newRange(start []byte, since uint64, size tablelog.Size) registry.Range {
	id := partition.ID(c.Next)
	c.Next, c.sizes[id] = c.Next+1, size
	return registry.Range{ID: id, Start: start, Since: since}
}
