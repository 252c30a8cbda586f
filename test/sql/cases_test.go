package sql_test

import (
	"strings"
	"testing"

	"github.com/weirstream/weir/test/internal/cases"
)

// ways returns the ways in which every case runs, given its number of input lines.
func ways(lines int) map[string][]attempt {
	third := max(lines/3, 1)
	return map[string][]attempt{
		"1 thread":  {{threads: 1}},
		"2 threads": {{threads: 2, chunkBytes: 100, partitions: 1}},
		"5 threads": {{threads: 5, chunkBytes: oneLine, partitions: 7}},
		"interrupted": {
			{threads: 2, chunkBytes: oneLine, partitions: 16, stop: stop{kind: interrupted, chunks: third}},
			{threads: 5, chunkBytes: oneLine, stop: stop{kind: interrupted, chunks: third}},
			{threads: 1},
		},
		"crashed": {
			{threads: 1, chunkBytes: oneLine, partitions: 3, stop: stop{kind: objectLost, chunks: third, write: 2}},
			{threads: 5, chunkBytes: oneLine, stop: stop{kind: replyLost, chunks: third, write: 2}},
			{threads: 1, chunkBytes: oneLine, stop: stop{kind: commitLost, chunks: third, write: 2}},
			{threads: 2},
		},
	}
}

func TestCases(t *testing.T) {
	all, err := cases.Load("testdata/*.cases")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range all {
		t.Run(strings.TrimSuffix(c.File, ".cases")+"/"+c.Name, func(t *testing.T) {
			t.Parallel()
			for name, attempts := range ways(c.Lines()) {
				t.Run(name, func(t *testing.T) { testCase(t, c, attempts) })
			}
		})
	}
}

func testCase(t *testing.T, c *cases.Case, attempts []attempt) {
	dir := t.TempDir()
	o, stops := runCase(t, c, dir, attempts...)
	if err := c.Check(dir, o); err != nil {
		t.Fatalf("%s:%d: %v", c.File, c.Line, err)
	}
	if len(attempts) == 1 {
		if err := c.CheckPrinted(dir, o); err != nil {
			t.Errorf("%s:%d: %v", c.File, c.Line, err)
		}
	} else if stops == 0 && o.Err == nil && len(c.Streams) > 0 && c.Lines() > 1 {
		t.Error("the run was not cut short, so no restore was tested")
	}
}
