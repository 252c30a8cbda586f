package state

import (
	"math/bits"
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/partition"
)

// InsertAll finds or adds each key in a scratch table, and returns their entries in dst's memory. All of
// a key but a suffix of so many bytes is its routing key. It hashes the keys itself, so a table that
// it fills cannot be searched in any other way.
func (t *Table) InsertAll(dst []Entry, keys *column.Vector, suffix int) []Entry {
	ends, start := keys.Offsets[1:], 0
	entries := slices.Grow(dst[:0], len(ends))[:len(ends)]
	for row, end := range ends {
		key := keys.Bytes[start:end]
		hash := quickHash(key)
		e, slot := t.probe(hash, key)
		if e < 0 {
			e = t.add(slot, hash, key, len(key)-suffix)
		}
		entries[row], start = e, end
	}
	return entries
}

// quickHash is for tables that are never stored or routed, so it need not be partition.Hash.
func quickHash(key []byte) uint64 {
	if len(key) < 8 {
		return partition.Hash(key)
	}
	hash := le.Uint64(key[len(key)-8:])
	for ; len(key) > 8; key = key[8:] {
		hash = mix(hash) + le.Uint64(key)
	}
	return mix(hash)
}

func mix(hash uint64) uint64 {
	hi, lo := bits.Mul64(hash^0x2d358dccaa6c78a5, 0x9e3779b97f4a7c15)
	return hi ^ lo
}

// WarmRows is how many probes are worth warming at once.
const WarmRows = 32

// Warm loads what a probe of each table for its hash will need. A probe waits for memory twice
// in a row, while these loads all wait together. The result only keeps them from being left out.
//
//go:noinline
func Warm(tables []*Table, hashes []int64) (noise byte) {
	var slots [WarmRows]uint64
	for i, t := range tables {
		slots[i] = t.slots[int(hashes[i])&(len(t.slots)-1)]
	}
	for i, t := range tables {
		// An empty slot means an insertion, which writes at the end.
		if at := min(uint(slots[i]&placeMask-1)+uint(t.keyAt), uint(len(t.arena))); at < uint(cap(t.arena)) {
			noise += t.arena[:at+1][at]
		}
	}
	return noise
}

// Sift calls found for those of another table's entries whose keys t has too, and returns
// the rest in the same memory.
func (t *Table) Sift(other *Table, entries []Entry, found func(Entry)) []Entry {
	rest := entries[:0]
	if len(entries) >= len(t.slots)/8 {
		sweepIn(t.slots)
	}
	for _, e := range entries {
		if at, _ := t.probe(other.Hash(e), other.Key(e)); at >= 0 {
			found(e)
		} else {
			rest = append(rest, e)
		}
	}
	return rest
}

// sweepIn loads all slots in order, which is far quicker than missing the cache for each line of them.
//
//go:noinline
func sweepIn(slots []uint64) (noise uint64) {
	for i := 0; i < len(slots); i += 8 {
		noise += slots[i]
	}
	return noise
}
