package state

// A tailRef is four numbers that place an entry's tail in Table.tails.
const (
	tailPlaceAt = 0
	tailSizeAt  = 8
	tailRoomAt  = 16
	tailSavedAt = 24 // how much of the tail is in a checkpoint
	tailRefSize = 32
)

type tailRef []byte

func (r tailRef) get(at int) int { return int(le.Uint64(r[at:])) }
func (r tailRef) set(at, v int)  { le.PutUint64(r[at:], uint64(v)) }
func (r tailRef) place() place   { return place(r.get(tailPlaceAt)) }

func (t *Table) tailRef(e Entry) tailRef {
	return t.arena[int(e)+t.keyAt-tailRefSize:][:tailRefSize]
}

// Tail returns the rest of an entry's value, until the table's next change.
func (t *Table) Tail(e Entry) []byte {
	if !t.shape.Tail {
		return nil
	}
	return t.tailOf(t.tailRef(e))
}

func (t *Table) tailOf(ref tailRef) []byte {
	if size := ref.get(tailSizeAt); size > 0 {
		return t.tails.at(ref.place(), size)
	}
	return nil
}

// SetTail replaces an entry's tail, after Upsert or Touch.
func (t *Table) SetTail(e Entry, tail []byte) {
	if !t.shape.Tail {
		return
	}
	ref := t.tailRef(e)
	ref.set(tailSizeAt, 0)
	ref.set(tailSavedAt, 0)
	t.AppendTail(e, tail)
}

// AppendTail adds to an entry's tail, after Upsert or Touch. If values have no
// fixed part, or keep it Apart, a checkpoint holds only what was added.
func (t *Table) AppendTail(e Entry, more []byte) {
	if len(more) == 0 {
		return
	}
	ref := t.tailRef(e)
	size := ref.get(tailSizeAt)
	if room := ref.get(tailRoomAt); size+len(more) > room {
		if outgrown := t.moveTail(ref, &t.tails, 2*size+len(more)); room > 0 {
			t.tails.give(outgrown, room)
		}
		t.recharge()
	}
	copy(t.tails.at(ref.place(), size+len(more))[size:], more)
	ref.set(tailSizeAt, size+len(more))
}

// moveTail gives a tail new room in a pool, and returns where it was.
func (t *Table) moveTail(ref tailRef, to *tailPool, size int) (from place) {
	where, room := to.take(size)
	copy(to.at(where, room), t.tailOf(ref))
	from = ref.place()
	ref.set(tailPlaceAt, int(where))
	ref.set(tailRoomAt, room)
	return from
}

// repackTails copies the tails to a new pool, and leaves the garbage behind.
func (t *Table) repackTails() {
	var packed tailPool
	packed.addBlock(t.tails.used - t.tails.garbage)
	for e := range t.All() {
		if ref := t.tailRef(e); ref.get(tailRoomAt) > 0 {
			t.moveTail(ref, &packed, ref.get(tailRoomAt))
		}
	}
	t.tails = packed
	t.recharge()
}
