package sql_test

import (
	"testing"

	"github.com/weirstream/weir/test/internal/cases"
)

// TestLaterRuns runs each file's cases one after another, on one data directory.
func TestLaterRuns(t *testing.T) {
	for _, name := range []string{"new_files", "rejecting", "changed_query", "replaced"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runs, err := cases.Load("testdata/later/" + name + ".cases")
			if err != nil {
				t.Fatal(err)
			}
			dir := t.TempDir()
			for i, c := range runs {
				o, _ := runCase(t, c, dir, attempt{threads: 1 + i})
				if err := c.Check(dir, o); err != nil {
					t.Fatalf("%s:%d: %v", c.File, c.Line, err)
				}
			}
		})
	}
}
