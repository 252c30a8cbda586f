package operator

import (
	"cmp"
	"slices"

	"github.com/weirstream/weir/flowengine/state"
	"github.com/weirstream/weir/partition"
)

// sessions emits SESSION windows. Its panes are one gap long, so all of a key's
// rows in a pane share a session, and a session is a run of neighbouring panes.
// When a group's gap has passed, it is either carried into the next pane or
// emitted. So no key is ever deleted: a pane is dropped whole, and the watermark
// alone says which of its groups have been dealt with.
type sessions struct{ panes }

// sessionLag is how far the output's watermark stays behind. A row exactly at a
// session's end still joins it, so the session is emitted one instant after a
// TUMBLE with the same end would be, and that must wait for it downstream.
const sessionLag = 1

func (s *sessions) Advance(watermark int64) error { return s.advance(watermark, sessionLag, s.fire) }

func (s *sessions) fire(p *state.Partition, watermark int64) (due int64, err error) {
	for pane := p.Oldest(groupSpace); pane != nil; pane = p.Oldest(groupSpace) {
		end := pane.Time() + s.Size
		if watermark < end {
			return end, nil
		}
		if pane.Queue == nil {
			s.countDistinct(p, pane)
			s.enqueue(pane)
		}
		next := p.Find(groupSpace, end)
		for ; len(pane.Queue) > 0; pane.Queue = pane.Queue[1:] {
			timer := pane.Queue[0]
			if watermark <= timer.Time {
				return timer.Time + 1, nil
			}
			if err := s.carryOrEmit(pane, timer, next); err != nil {
				return 0, err
			}
		}
		if next == nil {
			p.DropBefore(countedSpace, never)
		}
		p.Drop(groupSpace, pane.Time())
	}
	return never, nil
}

// enqueue orders the groups of a pane that can get no more rows by their ends.
func (s *sessions) enqueue(pane *state.Table) {
	pane.Queue = make([]state.Timer, 0, pane.Len())
	for e := range pane.All() {
		if end := s.accs.last.kept.get(pane.Value(e)) + s.Size; end >= s.Watermark {
			pane.Queue = append(pane.Queue, state.Timer{Time: end, Entry: e})
		}
	}
	slices.SortFunc(pane.Queue, func(a, b state.Timer) int { return cmp.Compare(a.Time, b.Time) })
}

func (s *sessions) start(pane *state.Table, group state.Entry) int64 {
	return s.accs.first.kept.get(pane.Value(group))
}

func (s *sessions) carryOrEmit(pane *state.Table, timer state.Timer, next *state.Table) error {
	e, end := timer.Entry, timer.Time
	if next != nil {
		if later, ok := next.Find(pane.Hash(e), pane.Key(e)); ok && s.start(next, later) <= end {
			s.accs.merge(next, pane.Hash(e), pane.Key(e), pane.Value(e), pane.Tail(e))
			return nil
		}
	}
	return s.emitGroup(pane, e, s.start(pane, e), end)
}

// countDistinct gives a pane's DISTINCT arguments to their aggregates, unless the
// session has had them before. By now the pane before has been carried, so each
// group knows when its session started.
func (s *sessions) countDistinct(p *state.Partition, pane *state.Table) {
	if distinct := p.Find(distinctSpace, pane.Time()); distinct != nil {
		counted := p.Oldest(countedSpace)
		if counted == nil {
			counted = p.Table(countedSpace, 0)
		}
		for e := range distinct.All() {
			group := groupOf(pane, distinct, e)
			c, added := counted.Insert(distinct.Hash(e), distinct.Key(e), distinct.Route(e))
			if start := s.start(pane, group); added || only.get(counted.Value(c)) != start {
				counted.Touch(c)
				only.set(counted.Value(c), start)
				s.accs.counted.n.add(pane.Value(group), 1)
				s.takeIn(pane, group, distinct, e)
			}
		}
		p.Drop(distinctSpace, pane.Time())
	}
	if counted := p.Oldest(countedSpace); counted != nil {
		s.sweep(p, pane, counted)
	}
}

// sweep rebuilds countedSpace once most of it belongs to sessions that have ended,
// which are all but those in pane.
func (s *sessions) sweep(p *state.Partition, pane, counted *state.Table) {
	var live int64
	for group := range pane.All() {
		live += s.accs.counted.n.get(pane.Value(group))
	}
	if int64(counted.Len()) <= 2*live {
		return
	}
	for c := range counted.All() {
		key, start := counted.Key(c), only.get(counted.Value(c))
		route := key[:counted.Route(c)]
		if group, ok := pane.Find(partition.Hash(route), route); ok && s.start(pane, group) == start {
			swept := p.Table(countedSpace, counted.Time()+1)
			e, _ := swept.Insert(counted.Hash(c), key, len(route))
			only.set(swept.Value(e), start)
		}
	}
	p.Drop(countedSpace, counted.Time())
}
