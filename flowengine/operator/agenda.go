package operator

import (
	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/state"
	"github.com/weirstream/weir/partition"
)

// agendaSpan is the time that one table of an agenda covers: about four seconds. It is stored.
const agendaSpan = 1 << 22

// agenda keeps values until the watermark has passed their times. A key is a routing key and
// a time. None is ever deleted: the watermark alone says which have been dealt with, and a
// table is dropped whole.
type agenda struct {
	space state.Space
	// watermark is the last that has been dealt with.
	watermark int64
	key       []byte
}

var agendaShape = state.Shape{Tail: true}

// add returns the entry of a routing key and a time, which the watermark must not have passed.
func (a *agenda) add(p *state.Partition, route []byte, time int64) (t *state.Table, e state.Entry, added bool) {
	t = p.Table(a.space, column.Floor(time, agendaSpan))
	a.enqueue(t)
	a.key = le.AppendUint64(append(a.key[:0], route...), uint64(time))
	if e, added = t.Upsert(partition.Hash(a.key), a.key, len(route)); added {
		t.Queue.Push(state.Timer{Time: time, Entry: e})
		p.Due = min(p.Due, time+1)
	}
	return t, e, added
}

// enqueue gives a table its queue, if it is new or has been restored.
func (a *agenda) enqueue(t *state.Table) {
	if t.Queue != nil {
		return
	}
	t.Queue = state.Timers{}
	for e := range t.All() {
		if time := int64(le.Uint64(t.Key(e)[t.Route(e):])); time >= a.watermark {
			t.Queue.Push(state.Timer{Time: time, Entry: e})
		}
	}
}

// fire visits, in order, a partition's entries that a watermark has passed, and returns when it
// is due again. The caller sets a.watermark once all partitions have been fired.
func (a *agenda) fire(p *state.Partition, watermark int64, visit func(route []byte, time int64, value []byte) error) (due int64, err error) {
	for t := p.Oldest(a.space); t != nil; t = p.Oldest(a.space) {
		for a.enqueue(t); len(t.Queue) > 0; {
			if next := t.Queue[0].Time; next >= watermark {
				return next + 1, nil
			}
			timer := t.Queue.Pop()
			route := t.Key(timer.Entry)[:t.Route(timer.Entry)]
			if err := visit(route, timer.Time, t.Tail(timer.Entry)); err != nil {
				return 0, err
			}
		}
		p.Drop(a.space, t.Time())
	}
	return never, nil
}
