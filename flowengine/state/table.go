// Package state owns operators' keyed state: flat, pointer-free hash tables, held
// by partition, that know what has changed since the last barrier. It gives values
// no meaning, and operators write no checkpoint code.
package state

import (
	"encoding/binary"
	"iter"

	"github.com/weirstream/weir/internal/checkpoint"
)

// Shape is the form of a table's values.
type Shape struct {
	// Width is the size of the fixed part, which starts as zeros.
	Width int
	// Tail gives each value a part of any length as well.
	Tail bool
	// Apart checkpoints the tails apart from the fixed parts, so that one which grows is not written whole again.
	Apart bool
}

// Entry is the place of a key in a table. It stays valid as the table grows.
type Entry int

// An entry in the arena is a header, the fixed part of the value, a tailRef if the
// shape has one, and the key, so that a probe touches one slot and one entry.
const (
	hashAt     = 0
	keySizeAt  = 8
	routeAt    = 12
	dirtyAt    = 16
	headerSize = 17

	// A slot is some bits of the hash above the entry's place plus one.
	placeBits = 40
	placeMask = 1<<placeBits - 1
	minSlots  = 4
)

var le = binary.LittleEndian

// Table maps keys to values. Most are dropped whole, and never have a key deleted.
type Table struct {
	// Queue is for the operator to order entries in. It moves with the table, and
	// is not checkpointed: a restored table has none.
	Queue Timers

	id    checkpoint.Table
	shape Shape
	keyAt int
	count int
	slots []uint64
	arena []byte
	dead  int // bytes of arena in deleted entries
	tails tailPool

	owner   *Partition // nil for a scratch table
	charged int        // bytes that owner has counted
	saved   int        // the entries in arena[:saved] are in a checkpoint
	touched []Entry    // those of them that have changed
	listed  bool       // whether it is in owner.changed
}

// NewTable returns a scratch table, which belongs to no partition and is not checkpointed.
func NewTable(shape Shape) *Table {
	t := &Table{shape: shape, keyAt: headerSize + shape.Width, slots: make([]uint64, minSlots)}
	if shape.Tail {
		t.keyAt += tailRefSize
	}
	return t
}

// Time returns the time under which the table's partition keeps it.
func (t *Table) Time() int64 { return t.id.Time }

// Len returns the number of keys.
func (t *Table) Len() int { return t.count }

// Used returns the size of the keys and values.
func (t *Table) Used() int { return len(t.arena) + t.tails.used }

// Find looks a key up. Any one hash function will do for a scratch table; a
// partition's tables take partition.Hash of the key.
func (t *Table) Find(hash uint64, key []byte) (Entry, bool) {
	e, _ := t.probe(hash, key)
	return e, e >= 0
}

// probe returns the key's entry, or else -1 and the slot in which it belongs.
func (t *Table) probe(hash uint64, key []byte) (Entry, int) {
	mask, tag := len(t.slots)-1, tagOf(hash)
	for i := int(hash) & mask; ; i = (i + 1) & mask {
		slot := t.slots[i]
		if slot == 0 {
			return -1, i
		}
		if e := Entry(slot&placeMask - 1); slot&^placeMask == tag && string(t.Key(e)) == string(key) {
			return e, i
		}
	}
}

// tagOf takes bits that pick neither the partition (the top) nor the slot (the bottom).
func tagOf(hash uint64) uint64 { return hash << 12 &^ placeMask }

// Upsert is Insert for a value that is about to change.
func (t *Table) Upsert(hash uint64, key []byte, route int) (e Entry, added bool) {
	e, added = t.Insert(hash, key, route)
	t.Touch(e)
	return e, added
}

// Insert finds or adds a key, whose first route bytes are its routing key.
func (t *Table) Insert(hash uint64, key []byte, route int) (e Entry, added bool) {
	e, slot := t.probe(hash, key)
	if e >= 0 {
		return e, false
	}
	return t.add(slot, hash, key, route), true
}

// add makes an entry for a key, in the empty slot at which its probe ended.
func (t *Table) add(slot int, hash uint64, key []byte, route int) Entry {
	e := Entry(len(t.arena))
	size := t.keyAt + len(key)
	if cap(t.arena)-len(t.arena) < size {
		t.arena = grown(t.arena, size)
		t.recharge()
	}
	t.arena = t.arena[:len(t.arena)+size]
	entry := t.arena[e:]
	le.PutUint64(entry[hashAt:], hash)
	le.PutUint32(entry[keySizeAt:], uint32(len(key)))
	le.PutUint32(entry[routeAt:], uint32(route))
	clear(entry[dirtyAt:t.keyAt])
	copy(entry[t.keyAt:], key)

	t.slots[slot] = tagOf(hash) | uint64(e+1)
	if t.count++; 2*t.count > len(t.slots) {
		t.index(2 * len(t.slots))
	}
	t.noteChange()
	return e
}

// grown returns a copy of b with room for n more bytes. It doubles small buffers,
// and adds half to large ones, where unused room costs more than copying.
func grown(b []byte, n int) []byte {
	room := len(b)
	if room > 1<<20 {
		room /= 2
	}
	return append(make([]byte, 0, len(b)+max(n, room)), b...)
}

// index makes so many slots, and fills them.
func (t *Table) index(slots int) {
	t.slots = make([]uint64, slots)
	mask := len(t.slots) - 1
	for e := range t.All() {
		hash := t.Hash(e)
		i := int(hash) & mask
		for t.slots[i] != 0 {
			i = (i + 1) & mask
		}
		t.slots[i] = tagOf(hash) | uint64(e+1)
	}
	t.recharge()
}

// All yields the entries in the order in which they were added.
func (t *Table) All() iter.Seq[Entry] { return t.from(0) }

func (t *Table) from(first Entry) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for e := first; int(e) < len(t.arena) && (t.arena[e+dirtyAt] == deleted || yield(e)); {
			e += Entry(t.keyAt) + Entry(le.Uint32(t.arena[e+keySizeAt:]))
		}
	}
}

// Hash returns the hash with which an entry was added.
func (t *Table) Hash(e Entry) uint64 { return le.Uint64(t.arena[e+hashAt:]) }

// Key returns an entry's key.
func (t *Table) Key(e Entry) []byte {
	return t.arena[int(e)+t.keyAt:][:le.Uint32(t.arena[e+keySizeAt:])]
}

// Route returns the length of the routing key with which an entry's key begins.
func (t *Table) Route(e Entry) int { return int(le.Uint32(t.arena[e+routeAt:])) }

// Value returns the fixed part of an entry's value, until the next key is added.
// It may be written to once it has been added or touched, up to the next barrier.
func (t *Table) Value(e Entry) []byte { return t.arena[e+headerSize:][:t.shape.Width] }

// Reset empties a scratch table and keeps its memory.
func (t *Table) Reset() {
	// Clearing costs by the slot, so let go of slots that one large use left behind.
	if len(t.slots) > 16*t.count+64 {
		t.slots = make([]uint64, len(t.slots)/8)
	} else {
		clear(t.slots)
	}
	t.tails.reset()
	t.arena, t.touched, t.Queue = t.arena[:0], t.touched[:0], nil
	t.count, t.dead, t.saved = 0, 0, 0
}
