package tablelog_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/node/internal/tablelog"
)

func TestBulkListsAllThatTheRowsNeed(t *testing.T) {
	tablelog.SealAt(t, 300)
	for seed := range uint64(10) {
		r, x := rand.New(rand.NewPCG(seed, 1)), inMemory(t)
		write := func() { x.put(fmt.Sprintf("%02d", r.IntN(100)), fmt.Sprint(x.sequence), r.IntN(3) == 0) }
		for range 200 {
			switch r.IntN(100) {
			case 0:
				x.rebase(write)
			case 1, 2:
				x.cut, x.left = fmt.Sprint(r.IntN(10)), x.left+2
				x.place()
			default:
				write()
			}
		}
		x.batch("00", "never committed", true)
		x.stop()
		x.stop = func() {}

		last, err := x.log.Last()
		x.must(err)
		needed, err := tablelog.NewReader(x.log).Bulk(last)
		x.must(err)
		bulk := x.log.Store.Sub(tablelog.BulkDir)
		names, err := bulk.List()
		x.must(err)
		for _, name := range names {
			if !slices.ContainsFunc(needed, func(o checkpoint.Object) bool { return o.Name == name }) {
				x.must(bulk.Delete(name))
			}
		}
		got := rows{}
		x.must(tablelog.NewReader(x.log).CatchUp(t.Context(), []*tablelog.Copy{{}}, got))
		if !maps.Equal(got, x.rows) || len(needed) != len(names)-1 {
			t.Fatalf("seed %d: %d objects of %d give %d rows of %d", seed, len(needed), len(names), len(got), len(x.rows))
		}
	}
}
