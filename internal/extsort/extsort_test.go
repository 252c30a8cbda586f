package extsort_test

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/extsort"
	"github.com/weirstream/weir/partition"
)

type record struct{ key, value string }

func closeSorter(t testing.TB, s *extsort.Sorter) {
	if err := s.Close(); err != nil {
		t.Error(err)
	}
}

func check(t *testing.T, records []record, memory int64) {
	dir := t.TempDir()
	s := extsort.New(dir, memory)
	defer closeSorter(t, s)
	added := 0
	// Reading in the middle must not upset what follows.
	for _, end := range []int{len(records) / 2, len(records), len(records)} {
		for ; added < end; added++ {
			if err := s.Add([]byte(records[added].key), []byte(records[added].value)); err != nil {
				t.Fatal(err)
			}
		}
		var got []record
		err := s.All(func(key, value []byte) bool {
			got = append(got, record{string(key), string(value)})
			return true
		})
		want := slices.SortedStableFunc(slices.Values(records[:end]), func(a, b record) int { return strings.Compare(a.key, b.key) })
		if err != nil || !slices.Equal(got, want) || s.Len() != int64(end) {
			t.Fatalf("%d records in %d bytes come back wrong: %v", end, memory, err)
		}
		var latest []record
		err = s.Latest(func(key, value []byte) bool {
			latest = append(latest, record{string(key), string(value)})
			return true
		})
		slices.Reverse(want)
		want = slices.CompactFunc(want, func(a, b record) bool { return a.key == b.key })
		if slices.Reverse(want); err != nil || !slices.Equal(latest, want) {
			t.Fatalf("the latest of %d records in %d bytes are wrong: %v", end, memory, err)
		}
	}
	if files, _ := os.ReadDir(dir); len(files) > 0 {
		t.Errorf("a crash would leave %s", files[0].Name())
	}
}

func TestAgreesWithAStableSort(t *testing.T) {
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		shared, alphabet, length := strings.Repeat("k", []int{0, 7, 15, 30, 300}[seed%5]), []int{1, 2, 256}[seed%3], 1+r.IntN(24)
		records := make([]record, r.IntN(3000))
		for i := range records {
			key := []byte(shared)
			for range r.IntN(length + 1) {
				key = append(key, byte(r.IntN(alphabet)))
			}
			value := binary.AppendUvarint(nil, uint64(i))
			if r.IntN(500) == 0 {
				value = append(value, make([]byte, 20_000)...)
			}
			records[i] = record{string(key), string(value)}
		}
		check(t, records, []int64{1 << 30, 20_000}[seed%2])
	}
}

func FuzzSort(f *testing.F) {
	f.Add([]byte("b,a\x00,a,,a"), uint16(100))
	f.Fuzz(func(t *testing.T, data []byte, memory uint16) {
		var records []record
		for i, key := range bytes.Split(data, []byte(",")) {
			records = append(records, record{string(key), string(rune(i))})
		}
		check(t, records, int64(memory))
	})
}

func TestNowhereToSpill(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	s := extsort.New(file, 1)
	defer closeSorter(t, s)
	if first, second := s.Add(nil, nil), s.Add(nil, nil); first != nil || second == nil {
		t.Errorf("got %v, and then %v", first, second)
	}
}

func BenchmarkSort(b *testing.B) {
	const count = 2_000_000
	for _, c := range []struct {
		name   string
		step   int64
		memory int64
	}{{"rising", 1, 1 << 30}, {"rising_spilled", 1, 32 << 20}, {"random", 0x1e3779b97f4a7c15, 1 << 30}, {"random_spilled", 0x1e3779b97f4a7c15, 32 << 20}} {
		b.Run(c.name, func(b *testing.B) {
			const size = 11
			var keys []byte
			for i := range int64(count) {
				key := partition.AppendInt(nil, i*c.step)
				keys = append(append(keys, 0, byte(partition.Hash(key)>>60)), key...)
			}
			value := make([]byte, 40)
			for b.Loop() {
				s := extsort.New(b.TempDir(), c.memory)
				for i := range int64(count) {
					if err := s.Add(keys[i*size:][:size], value); err != nil {
						b.Fatal(err)
					}
				}
				if err := s.All(func(_, _ []byte) bool { return true }); err != nil {
					b.Fatal(err)
				}
				closeSorter(b, s)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/count, "ns/record")
		})
	}
}
