package sql_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/test/internal/cases"
)

// The groups' sizes lie on both sides of those at which samples become sketches.
func TestSketchesAreCloseAndTheSameEverywhere(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	var lines []string
	sizes := []int{operator.ExactPercentile, operator.ExactPercentile + 1, operator.ExactDistinct, operator.ExactDistinct + 1, 20_000}
	for _, size := range sizes {
		for id := range size {
			lines = append(lines, fmt.Sprintf(`{"size":%d,"id":%d,"v":%g,"ts":%d}`, size, id, math.Sinh(random.NormFloat64()*4), 1_700_000_000+random.IntN(30)))
		}
	}
	random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	c := &cases.Case{
		Tables: []cases.Table{{Name: "t", Columns: "(size INT, id INT, v DOUBLE, ts TIMESTAMP, WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE)", Files: []string{strings.Join(lines, "\n")}}},
		Streams: []cases.Stream{{Name: "result", Query: `SELECT size, COUNT(*) AS count, APPROX_DISTINCT(id) AS estimate,
			APPROX_PERCENTILE(v, 0.1) AS low, QUANTILE_DISC(v, 0.1) AS truelow, APPROX_PERCENTILE(v, 0.99) AS high, QUANTILE_DISC(v, 0.99) AS truehigh
			FROM t GROUP BY HOP('20 seconds', '1 minute'), size`}},
	}
	var first []string
	for _, attempts := range [][]attempt{{{threads: 1}}, {{threads: 3, chunkBytes: 9000, stop: stop{kind: interrupted, chunks: 50}}, {threads: 2, chunkBytes: 20_000}}} {
		dir := t.TempDir()
		o, _ := runCase(t, c, dir, attempts...)
		rows, err := cases.ReadSink(filepath.Join(dir, "out", "result"))
		if o.Err != nil || err != nil || len(rows) != 4*len(sizes) {
			t.Fatal(o.Err, err, rows)
		} else if first == nil {
			first = rows
		} else if err := cases.SameRows(rows, first); err != nil {
			t.Error(err)
		}
	}
	for _, line := range first {
		var r struct{ Count, Estimate, Low, TrueLow, High, TrueHigh float64 }
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatal(err)
		}
		near := func(got, want, exactUpTo, relative float64) bool {
			return got == want || r.Count > exactUpTo && math.Abs(got/want-1) <= relative
		}
		if !near(r.Estimate, r.Count, operator.ExactDistinct, 3*0.0081) ||
			!near(r.Low, r.TrueLow, operator.ExactPercentile, operator.PercentileError) || !near(r.High, r.TrueHigh, operator.ExactPercentile, operator.PercentileError) {
			t.Error(line)
		}
	}
}
