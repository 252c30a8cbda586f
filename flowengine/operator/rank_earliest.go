package operator

import (
	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/state"
	"github.com/weirstream/weir/partition"
)

// The spaces of an Earliest ranking's state.
const (
	// seenSpace has the keys whose first row has been emitted. With a TTL they are in
	// TTL-long generations, each with the time of that row.
	seenSpace state.Space = iota
	// waitingSpace is an agenda of the best entrant for each key and time.
	waitingSpace
)

func (r Ranking) earliestShapes() []state.Shape {
	shapes := []state.Shape{seenSpace: {}, waitingSpace: agendaShape}
	if r.TTL > 0 {
		shapes[seenSpace] = wordShape
	}
	return shapes
}

// earliest de-duplicates. A row waits for the watermark, since until then an earlier one may come.
type earliest struct {
	numbered
	waiting agenda
}

func newEarliest(n numbered) *earliest {
	return &earliest{numbered: n, waiting: agenda{space: waitingSpace, watermark: n.Watermark}}
}

func (d *earliest) Process(b *Batch) error {
	in := b.Keyed()
	for row, hash := range in.Hashes.Ints {
		p, key, time, value := d.State.Of(uint64(hash)), in.Keys.Text(row), in.Times.Ints[row], in.Values.Text(row)
		if d.seen(p, uint64(hash), key, time) {
			continue
		}
		t, e, better := d.waiting.add(p, key, time)
		if !better {
			one, _ := cutEntrant(value)
			kept, _ := cutEntrant(t.Tail(e))
			better = one.compare(kept) < 0
		}
		if better {
			t.SetTail(e, value)
		}
	}
	return nil
}

func (d *earliest) generation(time int64) int64 {
	if d.TTL == 0 {
		return 0
	}
	return column.Floor(time, d.TTL)
}

// seen reports whether a row that has been emitted keeps one out.
func (d *earliest) seen(p *state.Partition, hash uint64, key []byte, time int64) bool {
	for _, t := range p.Tables(seenSpace, d.generation(time)-d.TTL, never) {
		if e, ok := t.Find(hash, key); ok && (d.TTL == 0 || time-only.get(t.Value(e)) <= d.TTL) {
			return true
		}
	}
	return false
}

func (d *earliest) Advance(watermark int64) error {
	err := fireDue(d.State, watermark, func(p *state.Partition) (int64, error) { return d.fire(p, watermark) })
	if err != nil {
		return err
	}
	d.waiting.watermark = watermark
	if err := d.out.emit(d.Next); err != nil {
		return err
	}
	return d.Next.Advance(watermark)
}

func (d *earliest) fire(p *state.Partition, watermark int64) (due int64, err error) {
	due, err = d.waiting.fire(p, watermark, func(key []byte, time int64, value []byte) error {
		hash := partition.Hash(key)
		if d.seen(p, hash, key, time) {
			return nil
		}
		t := p.Table(seenSpace, d.generation(time))
		if e, _ := t.Upsert(hash, key, len(key)); d.TTL > 0 {
			only.set(t.Value(e), time)
		}
		one, _ := cutEntrant(value)
		return d.add(one.row, 1)
	})
	if d.TTL > 0 {
		due = min(due, expire(p, seenSpace, watermark, 2*d.TTL))
	}
	return due, err
}

// expire drops the tables of a space whose times are at least some age, and returns when the next will be.
func expire(p *state.Partition, space state.Space, watermark, age int64) (due int64) {
	for t := p.Oldest(space); t != nil; t = p.Oldest(space) {
		if t.Time()+age > watermark {
			return t.Time() + age
		}
		p.Drop(space, t.Time())
	}
	return never
}
