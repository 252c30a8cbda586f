package state_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/state"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/partition"
)

var shapes = []state.Shape{{Width: 1}, {Width: 1, Tail: true}, {Tail: true}}

type place struct {
	space state.Space
	time  int64
	key   string
}

func contents(p *state.Partition) map[place]string {
	all := map[place]string{}
	for space := range state.Space(len(shapes)) {
		for _, t := range p.Tables(space, math.MinInt64, math.MaxInt64) {
			for e := range t.All() {
				all[place{space, t.Time(), string(t.Key(e))}] = string(t.Value(e)) + string(t.Tail(e))
			}
		}
	}
	return all
}

func upsert(p *state.Partition, at place) (*state.Table, state.Entry) {
	t := p.Table(at.space, at.time)
	e, _ := t.Upsert(partition.Hash([]byte(at.key)), []byte(at.key), len(at.key))
	return t, e
}

func replay(t *testing.T, p *state.Partition, run []byte) {
	t.Helper()
	for r, err := range checkpoint.Records(run) {
		if err == nil {
			err = p.Apply(r)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	p.MarkSaved()
}

func TestChangesRebuildTheState(t *testing.T) {
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 0))
		p, follower, want := state.NewPartition(0, shapes), state.NewPartition(0, shapes), map[place]string{}
		for range 30 {
			for range r.IntN(200) {
				at := place{state.Space(r.IntN(3)), r.Int64N(4), fmt.Sprint(r.IntN(40))}
				text := strings.Repeat(fmt.Sprint(r.IntN(10)), 1+r.IntN(30))
				if r.IntN(100) == 0 {
					p.Drop(at.space, at.time)
					maps.DeleteFunc(want, func(k place, _ string) bool { return k.space == at.space && k.time == at.time })
					continue
				}
				switch table, e := upsert(p, at); {
				case r.Uint64N(10) < seed%10:
					table.Delete(e)
					delete(want, at)
				case at.space == 0:
					table.Value(e)[0], want[at] = text[0], text[:1]
				case at.space == 1, r.IntN(10) == 0:
					table.Set(e, []byte(text))
					want[at] = text
				default:
					table.AppendTail(e, []byte(text))
					want[at] += text
				}
			}
			replay(t, follower, p.TakeChanges())
			if !maps.Equal(contents(p), want) || !maps.Equal(contents(follower), want) {
				t.Fatalf("seed %d: the state or its follower differs from the model", seed)
			}
			if r.IntN(3) == 0 {
				p, follower = follower, p
			}
		}
	}
}

func TestADeltaHoldsOnlyWhatChanged(t *testing.T) {
	p := state.NewPartition(0, shapes)
	for i := range 10_000 {
		table, e := upsert(p, place{2, 0, fmt.Sprint(i % 10)})
		table.AppendTail(e, []byte("a row"))
		upsert(p, place{0, 0, fmt.Sprint(i)})
	}
	p.TakeChanges()
	if delta := p.TakeChanges(); len(delta) > 0 {
		t.Errorf("no change took %d bytes", len(delta))
	}
	table, e := upsert(p, place{2, 0, "7"})
	table.AppendTail(e, []byte("a row"))
	upsert(p, place{0, 0, "7"})
	if delta := p.TakeChanges(); len(delta) > 30 {
		t.Errorf("two changes took %d bytes", len(delta))
	}
}

func TestDeletedEntriesGiveTheirMemoryBack(t *testing.T) {
	p := state.NewPartition(0, shapes)
	for i := range 10_000 {
		table, e := upsert(p, place{2, 0, fmt.Sprint(i)})
		table.AppendTail(e, []byte("a row"))
	}
	p.TakeChanges()
	full := p.Bytes()
	for i := range 9_990 {
		table, e := upsert(p, place{2, 0, fmt.Sprint(i)})
		table.Delete(e)
	}
	if p.TakeChanges(); p.Bytes() > full/100 || len(contents(p)) != 10 {
		t.Errorf("%d entries take %d bytes, and 10,000 took %d", len(contents(p)), p.Bytes(), full)
	}
}

func TestDroppedTablesGiveTheirMemoryBack(t *testing.T) {
	p := state.NewPartition(0, shapes)
	for i := range 10_000 {
		upsert(p, place{0, int64(i / 1000), fmt.Sprint(i)})
	}
	if size := len(p.TakeChanges()); p.Bytes() < size {
		t.Errorf("%d bytes of memory are counted for a checkpoint of %d", p.Bytes(), size)
	}
	p.DropBefore(0, math.MaxInt64)
	if p.TakeChanges(); p.Bytes() != 0 {
		t.Errorf("%d bytes are left", p.Bytes())
	}
}

// Keys fill one after another, as a join's do, so each outgrows the rooms that the next needs.
func TestGrowingTailsReuseEachOthersRoom(t *testing.T) {
	p, row := state.NewPartition(0, shapes), strings.Repeat("r", 25)
	const keys, rows = 1000, 40
	for i := range keys * rows {
		table, e := upsert(p, place{2, 0, fmt.Sprint(i / rows)})
		table.AppendTail(e, []byte(row))
	}
	if used, data := p.Find(2, 0).Used(), keys*rows*len(row); used > 2*data {
		t.Errorf("%d bytes of tails use %d", data, used)
	}
	for at, value := range contents(p) {
		if value != strings.Repeat(row, rows) {
			t.Fatalf("%v has %q", at, value)
		}
	}
}

func TestInsertAllGivesEqualKeysOneEntry(t *testing.T) {
	keys, r := column.NewVector(column.Of(column.Text)), rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		keys.AppendText(fmt.Append(nil, strings.Repeat("\x00", r.IntN(30)), r.IntN(20)))
	}
	table, seen := state.NewTable(state.Shape{}), map[string]state.Entry{}
	for row, e := range table.InsertAll(nil, keys, 1) {
		key := string(keys.Text(row))
		if first, ok := seen[key]; ok && first != e || string(table.Key(e)) != key || table.Route(e) != len(key)-1 {
			t.Fatalf("%q has the entry %d, of %q", key, e, table.Key(e))
		}
		seen[key] = e
	}
	if table.Len() != len(seen) {
		t.Errorf("%d keys have %d entries", len(seen), table.Len())
	}
}

// Keys that grow side by side have no use for each other's rooms.
func TestOutgrownRoomsAreGivenBack(t *testing.T) {
	p, row := state.NewPartition(0, shapes), strings.Repeat("r", 25)
	for i := range 300 * 600 {
		table, e := upsert(p, place{2, 0, fmt.Sprint(i % 300)})
		table.AppendTail(e, []byte(row))
	}
	if data := len(p.TakeChanges()); p.Bytes() > data*5/2 || contents(p)[place{2, 0, "7"}] != strings.Repeat(row, 600) {
		t.Errorf("%d bytes of tails take %d, or have changed", data, p.Bytes())
	}
}
