package query_test

import (
	"flag"
	"testing"

	"github.com/weirstream/weir/flowengine/sql/query"
	"github.com/weirstream/weir/test/internal/tablemodel"
)

var seeds = flag.Uint64("seeds", 1, "how many histories to try for each scheme")

func TestAgreesWithTheModel(t *testing.T) {
	for i, scheme := range tablemodel.Schemes() {
		if testing.Short() && i%3 != 0 {
			continue
		}
		t.Run(scheme.Name, func(t *testing.T) {
			for round := range *seeds {
				seed := 100*round + uint64(i)
				model := tablemodel.New("t", scheme, seed)
				db := newDatabase(t, seed, model.CreateTable())
				must(t, model.Run(db.exec, 70))
				for _, sql := range model.CreateIndexes() {
					db.do(sql)
				}
				db.rows.building[db.indexes["t"][seed%4]] = true
				must(t, model.Run(db.exec, 30))
				clear(db.rows.building)
				for _, db.env.Memory = range []int64{query.DefaultMemory, 2000} {
					must(t, model.Run(db.exec, 40))
				}
			}
		})
	}
}
