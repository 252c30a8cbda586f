package hotkey

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/flowengine/column"
)

const batchRows = 1000

// feeder gives a sampler batches of integer keys, each of which is its own hash.
type feeder struct {
	*Sampler
	cols []*column.Vector
}

func newFeeder(seed uint64) feeder {
	return feeder{NewSampler(seed), []*column.Vector{column.NewVector(column.Of(column.Int64))}}
}

func (f feeder) feed(rows int, key func(row int) int64) {
	v := f.cols[0]
	for row := 0; row < rows; {
		for v.Reset(); row < rows && len(v.Ints) < batchRows; row++ {
			v.Ints = append(v.Ints, key(row))
		}
		f.observe()
	}
}

func (f feeder) observe() {
	keys := f.cols[0].Ints
	f.Observe(f.cols, len(keys), func(row int) uint64 { return uint64(keys[row]) })
}

func wantShares(t *testing.T, got Tally, within float64, shares ...float64) {
	t.Helper()
	for i, want := range shares {
		if k := got.Keys[i]; k.Text != strconv.Itoa(i) || math.Abs(k.Rows/got.Rows-want) > within {
			t.Errorf("in place %d is %s with %.3f, want key %d with %.3f", i, k.Text, k.Rows/got.Rows, i, want)
		}
	}
}

func TestHeavyKeysStandOutOfMany(t *testing.T) {
	for seed := range uint64(5) {
		f, random := newFeeder(seed), rand.New(rand.NewPCG(seed, 1))
		var recent Recent
		const periods, rows = 10, 100_000
		for range periods {
			f.feed(rows, func(int) int64 {
				draw := random.Float64()
				for key, below := range []float64{0.3, 0.4, 0.44, 0.46} {
					if draw < below {
						return int64(key)
					}
				}
				return 100 + random.Int64N(1e9)
			})
			tally, _ := f.Take()
			if len(tally.Keys) > Carried {
				t.Fatalf("a tally has %d keys", len(tally.Keys))
			}
			recent.Merge(tally, time.Unix(1, 0))
		}
		got := recent.Top()
		wantShares(t, got, 0.01, 0.3, 0.1, 0.04, 0.02)
		if math.Abs(got.Rows/(periods*rows)-1) > 0.03 || len(got.Keys) != Shown {
			t.Errorf("got %d keys of %.0f rows", len(got.Keys), got.Rows)
		}
	}
}

func TestPeriodicInputDoesNotFoolTheSampler(t *testing.T) {
	for _, period := range []int{2, 4, 10} {
		f := newFeeder(1)
		var tally Tally
		for range 2 { // The second has one stride throughout, which the period divides.
			f.feed(100*samples, func(row int) int64 { return int64(min(row%period, 1) * (row + 1)) })
			tally, _ = f.Take()
		}
		wantShares(t, tally, 0.03, 1/float64(period))
	}
}

func TestFewRowsAreCountedExactly(t *testing.T) {
	f := newFeeder(1)
	f.feed(1e6, func(int) int64 { return 7 })
	f.Take()
	if _, ok := f.Take(); ok {
		t.Error("a period with no rows has a tally")
	}
	f.feed(samples, func(row int) int64 { return int64(row % 4 / 3) })
	if got, _ := f.Take(); fmt.Sprint(got) != "{2048 [{0 0 1536} {1 1 512}]}" {
		t.Errorf("got %v", got)
	}
}

func TestASummaryKeepsItsBounds(t *testing.T) {
	var s Summary
	truth, zipf := map[uint64]float64{}, rand.NewZipf(rand.New(rand.NewPCG(1, 1)), 1.1, 1, 1e6)
	for range 200_000 {
		hash := zipf.Uint64()
		truth[hash]++
		if s.Add(hash, nil, 0, 1); len(s.counters) > capacity || len(s.byHash) > capacity {
			t.Fatalf("it has %d counters and %d hashes", len(s.counters), len(s.byHash))
		}
	}
	got := map[uint64]float64{}
	for _, k := range s.Top(capacity).Keys {
		got[k.Hash] = k.Rows
	}
	for hash, want := range truth {
		if got[hash] > want || got[hash] < want-s.rows/Carried {
			t.Errorf("key %d has %.0f rows, and was counted %.0f", hash, want, got[hash])
		}
	}
}

func TestOldRowsFade(t *testing.T) {
	var r Recent
	for second := range int64(180) {
		key := Key{1, "1", 100}
		if second >= 120 {
			key = Key{0, "0", 100}
		}
		r.Merge(Tally{100, []Key{key}}, time.Unix(second, 0))
	}
	wantShares(t, r.Top(), 0.02, 0.75, 0.25)
	r.Merge(Tally{1, []Key{{2, "2", 1}}}, time.Unix(86400, 0))
	if got := fmt.Sprint(r.Top()); got != "{1 [{2 2 1}]}" {
		t.Errorf("a day later, got %s", got)
	}
}

func TestSamplingAllocatesNothing(t *testing.T) {
	f, next := newFeeder(1), int64(1e9)
	fresh := func(int) int64 { next++; return next }
	f.feed(100_000, fresh)
	if n := testing.AllocsPerRun(1, func() { f.feed(100_000, fresh) }); n > 0 {
		t.Errorf("got %v allocations", n)
	}
}

func TestKeysReadWell(t *testing.T) {
	text := func(value string) *column.Vector {
		v := column.NewVector(column.Of(column.Text))
		v.AppendText([]byte(value))
		return v
	}
	null := column.NewVector(column.Of(column.Text))
	null.AppendNull()
	long := "x" + strings.Repeat("é", 100)
	for want, key := range map[string][]*column.Vector{
		"it's": {text("it's")}, "''": {text("")}, "NULL": {null}, "'NULL'": {text("NULL")}, "()": nil,
		"('it''s', NULL)": {text("it's"), null}, long[:63] + "…": {text(long)},
	} {
		if got := string(appendKey(nil, key, 0)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// BenchmarkSampler has the worst keys, which all differ, at five million rows a period.
func BenchmarkSampler(b *testing.B) {
	const rows = 5_000_000
	f, hash := newFeeder(1), uint64(0)
	f.feed(rows, func(row int) int64 { return int64(row) })
	for b.Loop() {
		f.Take()
		for range rows / batchRows {
			f.Observe(f.cols, batchRows, func(int) uint64 { hash++; return hash })
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/rows, "ns/row")
}
