package operator

import "github.com/weirstream/weir/flowengine/state"

// ranks keeps a list for each key under its window's last instant, and emits it when the window closes.
type ranks struct {
	numbered
	list *shortlist
}

func (r *ranks) Process(b *Batch) error {
	in := b.Keyed()
	for row, t := range in.tables(r.State, in.Hashes.Ints) {
		key := in.Keys.Text(row)
		e, _ := t.Insert(uint64(in.Hashes.Ints[row]), key, len(key))
		r.list.offer(t, e, in.Values.Text(row))
	}
	return nil
}

func (r *ranks) Advance(watermark int64) error {
	err := fireDue(r.State, watermark, func(p *state.Partition) (int64, error) { return r.fire(p, watermark) })
	if err != nil {
		return err
	}
	if err := r.out.emit(r.Next); err != nil {
		return err
	}
	return r.Next.Advance(watermark)
}

func (r *ranks) fire(p *state.Partition, watermark int64) (due int64, err error) {
	for t := p.Oldest(0); t != nil; t = p.Oldest(0) {
		if t.Time() >= watermark {
			return t.Time() + 1, nil
		}
		for e := range t.All() {
			for _, one := range r.list.sorted(t.Tail(e)) {
				if err := r.add(one.row, one.number); err != nil {
					return 0, err
				}
			}
		}
		p.Drop(0, t.Time())
	}
	return never, nil
}

// standings is ranks with no window. Its one table has the time 0, and is never dropped.
type standings struct{ ranks }

func (s *standings) Advance(watermark int64) error { return s.Next.Advance(watermark) }

func (s *standings) Settle() (err error) {
	for _, p := range s.State.Owned() {
		if t := p.Find(0, 0); t != nil {
			t.EachChange(func(e state.Entry) {
				if err == nil {
					err = s.announce(t, e)
				}
			})
		}
	}
	if err == nil {
		err = s.out.emit(s.Next)
	}
	if err != nil {
		return err
	}
	return s.Next.Flush()
}

// announce emits the places of a list that have changed.
func (s *standings) announce(t *state.Table, e state.Entry) error {
	s.list.trim(t, e)
	fixed, rest := t.Value(e), t.Tail(e)
	for number := int64(1); len(rest) > 0; number++ {
		var one entrant
		if one, rest = cutEntrant(rest); number > announced.get(fixed) {
			if err := s.add(one.row, number); err != nil {
				return err
			}
		}
	}
	announced.set(fixed, listed.get(fixed))
	return nil
}
