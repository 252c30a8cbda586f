package operator

import (
	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/state"
)

// hops emits HOP windows by combining their panes. A TUMBLE is a HOP of one pane.
type hops struct {
	panes
	// combined and union are the groups and the DISTINCT arguments of one window
	// in one partition.
	combined, union *state.Table
}

func newHops(g Grouping, env Env) *hops {
	h := &hops{panes: newPanes(g, env), union: state.NewTable(state.Shape{})}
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
	}
	return never, nil
}

// combine returns the groups of a window, which has the partition's oldest pane.
func (h *hops) combine(p *state.Partition, start, end int64) *state.Table {
	groups, overlap := p.Oldest(groupSpace), h.Size > h.Slide
	if overlap {
		groups = h.combined
		groups.Reset()
		h.union.Reset()
		for _, pane := range p.Tables(groupSpace, start, end) {
			for e := range pane.All() {
				h.accs.merge(groups, pane.Hash(e), pane.Key(e), pane.Value(e), pane.Tail(e))
			}
		}
	}
	for _, pane := range p.Tables(distinctSpace, start, end) {
		for e := range pane.All() {
			if overlap {
				if _, added := h.union.Insert(pane.Hash(e), pane.Key(e), 0); !added {
					continue
				}
			}
			h.takeIn(groups, groupOf(groups, pane, e), pane, e)
		}
	}
	return groups
}
