package checkpoint

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/weirstream/weir/internal/store"
)

const (
	// maxObjects is how many objects a manifest may list before the newest are merged.
	maxObjects = 24
	// slackBytes is the garbage that is not worth a compaction, however small the state.
	slackBytes = 64 << 10
	// mergeBytes is how much a merge may preload, which spares it a request for each partition of each object.
	mergeBytes = 64 << 20
)

// planCompaction decides whether to merge objects[from:], given an upper bound on
// the size of the live state. Merging everything once half of it is garbage, and
// otherwise only objects no larger than those after them, keeps both the space and
// the bytes rewritten in proportion to the work.
func planCompaction(objects []Object, live int64) (from int, ok bool) {
	total := Size(objects)
	if len(objects) > 1 && total > 2*live+slackBytes {
		return 0, true
	}
	if len(objects) <= maxObjects {
		return 0, false
	}
	for from < len(objects)-maxObjects/4 && 2*objects[from].Size > total {
		total -= objects[from].Size
		from++
	}
	return from, true
}

// merge folds some of a snapshot's addresses into one new object, after any first
// sections. With older set, that will stand on top of other objects.
func (s *Snapshot) merge(ctx context.Context, to store.Store, name string, addresses []Address, older bool, first ...Section) (Object, error) {
	return writeObject(to, name, func(add func(Section) error) error {
		if err := addAll(first)(add); err != nil {
			return err
		}
		var changes Changes
		for _, at := range addresses {
			records, err := s.fold(at, older)
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			changes.Bytes = changes.Bytes[:0]
			for _, record := range records {
				changes.Add(record, nil)
			}
			if err := add(Section{at, changes.Bytes}); err != nil {
				return err
			}
		}
		return nil
	})
}

// fold returns the fewest records with the effect of all those at an address. With
// older set, they will be applied on top of others, so what they remove must be kept.
func (s *Snapshot) fold(at Address, older bool) ([]Record, error) {
	replay, err := s.load(at)
	if err != nil {
		return nil, err
	}
	// Most garbage is in dropped tables, so find those first and spare their keys the map.
	lastDrop, n := map[Table]int{}, 0
	err = replay(func(r Record) error {
		if n++; r.Op == Drop {
			lastDrop[r.Table] = n
		}
		return nil
	})
	if err != nil {
		return nil, err
	}

	tables, n := map[Table]*foldedTable{}, 0
	var table *foldedTable
	err = replay(func(r Record) error {
		if table == nil || table.id != r.Table {
			if table = tables[r.Table]; table == nil {
				table = &foldedTable{id: r.Table, lastDrop: lastDrop[r.Table]}
				tables[r.Table] = table
			}
		}
		if n++; n > table.lastDrop {
			table.apply(r)
		}
		return nil
	})

	var records []Record
	for _, table := range slices.SortedFunc(maps.Values(tables), (*foldedTable).compare) {
		records = table.appendTo(records, older)
	}
	return records, err
}

// foldedTable keeps one record for each key of a table.
type foldedTable struct {
	id       Table
	lastDrop int // counted from 1 among the address's records
	records  []Record
	index    map[string]int
}

func (t *foldedTable) apply(r Record) {
	i, seen := t.index[string(r.Key)]
	switch {
	case !seen:
		if t.index == nil {
			t.index = map[string]int{}
		}
		t.index[string(r.Key)] = len(t.records)
		t.records = append(t.records, r)
	case r.Op != Append:
		t.records[i] = r
	case t.records[i].Op == Delete:
		r.Op = Put
		t.records[i] = r
	default:
		t.records[i].Value = append(t.records[i].Value, r.Value...)
	}
}

func (t *foldedTable) appendTo(records []Record, older bool) []Record {
	if older && t.lastDrop > 0 {
		records = append(records, Record{Op: Drop, Table: t.id})
	}
	for _, r := range t.records {
		if !older && r.Op == Append {
			r.Op = Put
		}
		if older || r.Op == Put {
			records = append(records, r)
		}
	}
	return records
}

func (t *foldedTable) compare(other *foldedTable) int {
	return cmp.Or(cmp.Compare(t.id.Space, other.id.Space), cmp.Compare(t.id.Time, other.id.Time))
}
