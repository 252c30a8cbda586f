package query_test

import (
	"flag"
	"os"
	"strings"
	"testing"
	"time"
)

var update = flag.Bool("update", false, "write what EXPLAIN says to testdata")

// TestExplain reads a file in which each paragraph is a statement and then its plan.
func TestExplain(t *testing.T) {
	const path = "testdata/explain.txt"
	want, err := os.ReadFile(path)
	must(t, err)
	db := newShop(t)
	var got []string
	for paragraph := range strings.SplitSeq(string(want), "\n\n") {
		sql, _, _ := strings.Cut(paragraph, "\n")
		if db.env.Stale = 0; strings.HasSuffix(sql, "-- stale") {
			db.env.Stale = 5 * time.Second
		}
		got = append(got, sql+"\n"+db.do("EXPLAIN "+sql)+"\n")
	}
	if all := strings.Join(got, "\n"); *update {
		must(t, os.WriteFile(path, []byte(all), 0o600))
	} else if all != string(want) {
		t.Errorf("the plans differ from those in %s:\n%s", path, all)
	}
}
