package checkpoint

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"maps"
	"math/bits"
	"slices"
)

// fold gives the fewest records with the effect of all those at an address. With
// older set, they will be applied on top of others, so what they remove must be kept.
func (s *Snapshot) fold(at Address, older bool, give func(Record)) error {
	replay, err := s.load(at)
	if err != nil {
		return err
	}
	tables := map[Table]*foldedTable{}
	var last *foldedTable
	tableOf := func(id Table) *foldedTable {
		if last == nil || last.id != id {
			if last = tables[id]; last == nil {
				last = &foldedTable{id: id}
				tables[id] = last
			}
		}
		return last
	}
	// Most garbage is in dropped tables, so find those first and spare their keys the index.
	err = replay(func(r Record) error {
		t := tableOf(r.Table)
		if t.count++; r.Op == Drop {
			t.dropped, t.count = t.dropped+t.count, 0
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := replay(func(r Record) error { tableOf(r.Table).apply(r); return nil }); err != nil {
		return err
	}
	for _, t := range slices.SortedFunc(maps.Values(tables), (*foldedTable).compare) {
		t.each(older, give)
	}
	return nil
}

// foldedTable keeps one record for each key of a table.
type foldedTable struct {
	id Table
	// dropped is how many records there are up to its last Drop, and count how many after.
	dropped, count int
	skipped        int
	records        []foldedRecord
	// index has one more than the place of each record, by linear probing. A map would copy each key.
	index []int32
}

type foldedRecord struct {
	op         Op
	route      int32
	key, value []byte
}

var foldSeed = maphash.MakeSeed()

func (t *foldedTable) apply(r Record) {
	if t.skipped < t.dropped {
		t.skipped++
		return
	} else if t.index == nil {
		t.records, t.index = make([]foldedRecord, 0, t.count), make([]int32, 2<<bits.Len(uint(t.count)))
	}
	mask := uint64(len(t.index) - 1)
	slot := maphash.Bytes(foldSeed, r.Key) & mask
	for t.index[slot] != 0 && !bytes.Equal(t.records[t.index[slot]-1].key, r.Key) {
		slot = (slot + 1) & mask
	}
	next := foldedRecord{r.Op, int32(r.Route), r.Key, r.Value}
	if t.index[slot] == 0 {
		t.records = append(t.records, next)
		t.index[slot] = int32(len(t.records))
		return
	}
	switch kept := &t.records[t.index[slot]-1]; {
	case r.Op != Append:
		*kept = next
	case kept.op == Delete:
		*kept, kept.op = next, Put
	default:
		kept.value = append(kept.value, r.Value...)
	}
}

func (t *foldedTable) each(older bool, give func(Record)) {
	if older && t.dropped > 0 {
		give(Record{Op: Drop, Table: t.id})
	}
	for _, r := range t.records {
		if !older && r.op == Append {
			r.op = Put
		}
		if older || r.op == Put {
			give(Record{Op: r.op, Table: t.id, Key: r.key, Route: int(r.route), Value: r.value})
		}
	}
}

func (t *foldedTable) compare(other *foldedTable) int {
	return cmp.Or(cmp.Compare(t.id.Space, other.id.Space), cmp.Compare(t.id.Time, other.id.Time))
}
