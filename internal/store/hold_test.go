package store_test

import (
	"testing"

	"github.com/weirstream/weir/internal/store"
)

func TestAHoldPutsOffJustTheDeletionsThatItNeeds(t *testing.T) {
	var hold store.Hold
	root := hold.Over(open(t, t.TempDir()))
	table, dropped := root.Sub("table"), root.Sub("dropped")
	for _, name := range []string{"before", "early", "needed", "unneeded", "after"} {
		must(t, put(table, name, nil))
	}
	must(t, put(dropped, "any", nil))

	must(t, table.Delete("before"))
	hold.Begin()
	must(t, table.Delete("early"))
	hold.Narrow(map[string]bool{"table/needed": true, "table/after": true})
	must(t, table.Delete("needed"))
	must(t, table.Delete("unneeded"))
	must(t, dropped.Clear())
	wantNames(t, table.List, "after", "early", "needed")
	wantNames(t, dropped.List, "any")

	must(t, hold.End())
	must(t, table.Delete("after"))
	wantNames(t, table.List)
	wantNames(t, root.Subs, "table")
}
