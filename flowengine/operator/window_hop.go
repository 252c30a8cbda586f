package operator

import (
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/state"
	"github.com/weirstream/weir/partition"
)

// hops emits HOP windows by combining their panes. A TUMBLE is a HOP of one pane.
type hops struct {
	panes
	// combined has the groups of one window in one partition.
	combined *state.Table
	unseen   []state.Entry
}

func newHops(g Grouping, env Env) *hops {
	h := &hops{panes: newPanes(g, env)}
	h.combined = state.NewTable(h.accs.shape)
	return h
}

func (h *hops) Advance(watermark int64) error { return h.advance(watermark, 0, h.fire) }

// fire emits a partition's windows that end after the last watermark and by this one.
func (h *hops) fire(p *state.Partition, watermark int64) (due int64, err error) {
	end := NoWatermark
	if h.Watermark != NoWatermark {
		end = column.Floor(h.Watermark, h.Slide)
	}
	for oldest := p.Oldest(groupSpace); oldest != nil; oldest = p.Oldest(groupSpace) {
		// Skip straight to the next window that has a pane, however long the silence.
		if end = max(end, oldest.Time()) + h.Slide; end > watermark {
			return end, nil
		}
		start := end - h.Size
		groups := h.combine(p, start, end)
		for group := range groups.All() {
			if err := h.emitGroup(groups, group, start, end); err != nil {
				return 0, err
			}
		}
		p.Drop(groupSpace, start)
		p.Drop(distinctSpace, start)
		p.Drop(freshSpace, start)
	}
	return never, nil
}

// combine returns the groups of a window, which has the partition's oldest pane.
func (h *hops) combine(p *state.Partition, start, end int64) *state.Table {
	if h.Size == h.Slide {
		groups := p.Oldest(groupSpace)
		if pane := p.Find(distinctSpace, start); pane != nil {
			for e := range pane.All() {
				h.takeIn(groups, groupOf(groups, pane, e), pane, e)
			}
		}
		return groups
	}
	groups := h.combined
	groups.Reset()
	for _, pane := range p.Tables(groupSpace, start, end) {
		for e := range pane.All() {
			h.accs.merge(groups, pane.Hash(e), pane.Key(e), pane.Value(e), pane.Tail(e))
		}
	}
	panes := p.Tables(distinctSpace, start, end)
	for i, pane := range panes {
		fresh := p.Find(freshSpace, pane.Time())
		if fresh == nil {
			fresh = h.sumUp(p, pane, panes[:i])
		}
		for e := range fresh.All() {
			if key, route := fresh.Key(e), fresh.Route(e); int64(le.Uint64(key[route:])) <= start {
				h.accs.merge(groups, partition.Hash(key[:route]), key[:route], fresh.Value(e), fresh.Tail(e))
			}
		}
	}
	return groups
}

// sumUp makes a pane's table in freshSpace, given the panes before it that share a window with it.
// An argument counts in the first pane of a window that has it. So each is looked at once,
// and not once for every window.
func (h *hops) sumUp(p *state.Partition, pane *state.Table, before []*state.Table) *state.Table {
	fresh := p.Table(freshSpace, pane.Time())
	takeIn := func(e state.Entry, from int64) {
		route := pane.Route(e)
		h.key = le.AppendUint64(append(h.key[:0], pane.Key(e)[:route]...), uint64(from))
		group, _ := fresh.Upsert(partition.Hash(h.key), h.key, route)
		h.takeIn(fresh, group, pane, e)
	}
	unseen := slices.AppendSeq(h.unseen[:0], pane.All())
	for _, earlier := range slices.Backward(before) {
		unseen = earlier.Sift(pane, unseen, func(e state.Entry) { takeIn(e, earlier.Time()+h.Slide) })
	}
	for _, e := range unseen {
		takeIn(e, NoWatermark)
	}
	h.unseen = unseen
	return fresh
}
