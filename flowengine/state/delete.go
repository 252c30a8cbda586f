package state

// The marks of an entry, at dirtyAt.
const (
	clean = iota
	dirty
	deleted
)

// Delete removes an entry. In a table where that is done, an Entry lasts only until the next barrier.
func (t *Table) Delete(e Entry) {
	t.Touch(e)
	_, slot := t.probe(t.Hash(e), t.Key(e))
	t.vacate(slot)
	if t.shape.Tail {
		t.tails.garbage += t.tailRef(e).get(tailRoomAt)
	}
	t.arena[e+dirtyAt] = deleted
	t.count--
	t.dead += t.keyAt + len(t.Key(e))
	t.noteChange()
}

// vacate empties a slot, and moves up those after it that a probe would no longer reach.
func (t *Table) vacate(hole int) {
	mask := len(t.slots) - 1
	for i := (hole + 1) & mask; t.slots[i] != 0; i = (i + 1) & mask {
		home := int(t.Hash(Entry(t.slots[i]&placeMask-1))) & mask
		if (i-home)&mask >= (i-hole)&mask {
			t.slots[hole], hole = t.slots[i], i
		}
	}
	t.slots[hole] = 0
}

// sweep frees the memory of deleted entries and outgrown tails, once those are a half or a third of it. The table must have no changes.
func (t *Table) sweep() {
	if 2*t.dead+3*t.tails.garbage <= t.Used() {
		return
	} else if t.shape.Tail {
		t.repackTails()
	}
	if t.dead == 0 {
		return // Entries keep their places.
	}
	arena := make([]byte, 0, len(t.arena)-t.dead)
	for e := range t.All() {
		arena = append(arena, t.arena[e:][:t.keyAt+len(t.Key(e))]...)
	}
	t.arena, t.dead = arena, 0
	slots := minSlots
	for slots < 2*t.count {
		slots *= 2
	}
	t.index(slots)
}
