package state

// A tailRef is four numbers that place an entry's tail in Table.tails.
const (
	tailOffsetAt = 0
	tailSizeAt   = 8
	tailRoomAt   = 16
	tailSavedAt  = 24 // how much of the tail is in a checkpoint
	tailRefSize  = 32
)

type tailRef []byte

func (r tailRef) get(at int) int { return int(le.Uint64(r[at:])) }
func (r tailRef) set(at, v int)  { le.PutUint64(r[at:], uint64(v)) }

func (t *Table) tailRef(e Entry) tailRef {
	return t.arena[int(e)+t.keyAt-tailRefSize:][:tailRefSize]
}

// Tail returns the rest of an entry's value, until the table's next change.
func (t *Table) Tail(e Entry) []byte {
	if !t.shape.Tail {
		return nil
	}
	ref := t.tailRef(e)
	return t.tails[ref.get(tailOffsetAt):][:ref.get(tailSizeAt)]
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
	ref := t.tailRef(e)
	size := ref.get(tailSizeAt)
	if size+len(more) > ref.get(tailRoomAt) {
		t.moveTail(ref, 2*size+len(more))
	}
	copy(t.tails[ref.get(tailOffsetAt)+size:], more)
	ref.set(tailSizeAt, size+len(more))
}

// moveTail gives a tail new room, at the end of tails.
func (t *Table) moveTail(ref tailRef, room int) {
	if cap(t.tails)-len(t.tails) < room {
		t.repackTails(room)
	}
	offset := len(t.tails)
	if ref.get(tailOffsetAt)+ref.get(tailRoomAt) == offset {
		offset = ref.get(tailOffsetAt) // It is at the end already.
	} else {
		t.garbage += ref.get(tailRoomAt)
	}
	t.tails = t.tails[:offset+room]
	t.placeTail(ref, t.tails, offset)
	ref.set(tailRoomAt, room)
}

// repackTails copies the tails to a larger buffer, and leaves the garbage behind.
func (t *Table) repackTails(room int) {
	kept := len(t.tails) - t.garbage
	// The second term pays for the walk over the entries, however short their tails.
	packed := make([]byte, kept, 2*kept+room+t.count)
	offset := 0
	for e := range t.All() {
		ref := t.tailRef(e)
		t.placeTail(ref, packed, offset)
		offset += ref.get(tailRoomAt)
	}
	t.tails, t.garbage = packed, 0
	t.recharge()
}

func (t *Table) placeTail(ref tailRef, in []byte, offset int) {
	copy(in[offset:], t.tails[ref.get(tailOffsetAt):][:ref.get(tailSizeAt)])
	ref.set(tailOffsetAt, offset)
}
