package node_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirstream/weir/flowengine"
	"github.com/weirstream/weir/flowengine/extension"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/node"
)

type reading struct {
	SensorID string
	N        int
	At       time.Time
}

type digest struct {
	Sensor   string
	Sum      int
	Greatest float64
	Last     time.Time
}

// runFlow runs a job until it ends or ctx does, and returns what it printed.
func runFlow(ctx context.Context, t *testing.T, dir, sql string, flow extension.Part) []string {
	set, err := node.Register(flow)
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	sql = fmt.Sprintf("CREATE TABLE readings (sensor_id VARCHAR, n BIGINT, at TIMESTAMP, pad VARCHAR, WATERMARK FOR at) WITH ('connector' = 'file', 'path' = '%s');%s", filepath.Join(dir, "in.json"), sql)
	job, err := node.OpenJob(&syntax.Script{Text: sql}, node.JobConfig{DataDir: filepath.Join(dir, "state"), StateBytes: 64 << 20, Stdout: &out, Set: set})
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(job.Run(ctx), job.Close()); err != nil {
		t.Fatal(err)
	}
	return strings.Fields(out.String())
}

func TestAFlowTakesEachKeysRowsOnceAndInOrder(t *testing.T) {
	// That is more than the budget, so the reading must wait for the flow.
	const sensors, rows = 7, 35_000
	dir, pad, want := t.TempDir(), strings.Repeat("x", 2000), make([]int, sensors)
	var input bytes.Buffer
	for i := range rows {
		fmt.Fprintf(&input, `{"sensor_id":"s%d","n":%d,"at":"2026-01-01 10:00:00.5","pad":"%s"}`+"\n", i%sensors, i, pad)
		want[i%sensors] = (31*want[i%sensors] + i) % 1_000_003
	}
	if err := os.WriteFile(filepath.Join(dir, "in.json"), input.Bytes(), 0o666); err != nil {
		t.Fatal(err)
	}
	first, interrupt := context.WithCancel(t.Context())
	var seen atomic.Int64
	flow := flowengine.Must(flowengine.From[reading]().
		Just(func(reading) {
			if seen.Add(1) == rows/3 {
				interrupt()
			}
		}).
		Fold(func() digest { return digest{Greatest: math.Inf(-1)} }, func(d digest, r reading) digest {
			return digest{r.SensorID, (31*d.Sum + r.N) % 1_000_003, d.Greatest, r.At}
		}).Named("digest").
		Close("digests"))

	const sql = "CREATE FLOW digests WITH ('run.key' = 'sensor_id') AS SELECT * FROM readings"
	got := append(runFlow(first, t, dir, sql, flow), runFlow(t.Context(), t, dir, sql, flow)...)
	slices.Sort(got)
	for i, sum := range want {
		line := fmt.Sprintf(`{"Sensor":"s%d","Sum":%d,"Greatest":"-Infinity","Last":"2026-01-01T10:00:00.500"}`, i, sum)
		if len(got) != sensors || got[i] != line {
			t.Fatalf("got %s, want %s", got, line)
		}
	}
}

func TestAQueryMustFitItsFlow(t *testing.T) {
	set, err := node.Register(flowengine.Must(flowengine.From[reading]().Close("f")))
	if err != nil {
		t.Fatal(err)
	}
	for columns, want := range map[string]string{"n AS nn": "did you mean N?", "n * 2": "fills no field", "n / 2.0 AS n": "takes BIGINT"} {
		sql := "CREATE TABLE t (sensor_id VARCHAR, n BIGINT) WITH ('connector' = 'file', 'path' = 'in.json');" +
			"CREATE FLOW f WITH ('run.key' = 'sensor_id') AS SELECT sensor_id, " + columns + " FROM t"
		if _, err := node.OpenJob(&syntax.Script{Text: sql}, node.JobConfig{Set: set}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", columns, err, want)
		}
	}
}

func TestAFlowTakesTheWindowsThatCloseWithTheInput(t *testing.T) {
	dir, input := t.TempDir(), `{"sensor_id":"a","n":1,"at":"2026-01-01 10:00"}`+"\n"+`{"sensor_id":"a","n":2,"at":"2026-01-01 12:00"}`
	if err := os.WriteFile(filepath.Join(dir, "in.json"), []byte(input), 0o666); err != nil {
		t.Fatal(err)
	}
	got := runFlow(t.Context(), t, dir,
		"CREATE FLOW lists WITH ('run.key' = 'sensor_id') AS SELECT sensor_id, SUM(n) AS value FROM readings GROUP BY sensor_id, TUMBLE('1 hour')",
		flowengine.Must(flowengine.From[int]().Buffer().Named("all").Close("lists")))
	if !slices.Equal(got, []string{`{"value":"[1,2]"}`}) {
		t.Errorf("got %s", got)
	}
}

func TestACallsIDIsTheSameOnlyForTheSameRow(t *testing.T) {
	dir := t.TempDir()
	flow := flowengine.Must(flowengine.From[reading]().
		Try(func(ctx context.Context, _ reading) (string, error) { return flowengine.CallOf(ctx).ID, nil }).Close("ids"))
	ids := func(row string) []string {
		if err := errors.Join(os.RemoveAll(filepath.Join(dir, "state")), os.WriteFile(filepath.Join(dir, "in.json"), []byte(row), 0o666)); err != nil {
			t.Fatal(err)
		}
		const half = "SELECT sensor_id, n, at FROM readings, UNNEST(ARRAY[1, 1]) AS copy"
		return slices.Sorted(slices.Values(runFlow(t.Context(), t, dir, "CREATE FLOW ids WITH ('run.key' = 'sensor_id') AS "+half+" UNION ALL "+half, flow)))
	}
	first, again, other := ids(`{"sensor_id":"s","n":1}`), ids(`{"sensor_id":"s","n":1}`), ids(`{"sensor_id":"s","n":2}`)
	if all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(first, other)))); len(all) != 8 || !slices.Equal(first, again) {
		t.Errorf("a row gave %s and then %s, and another in its place %s", first, again, other)
	}
}
