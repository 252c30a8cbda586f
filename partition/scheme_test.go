package partition_test

import (
	"encoding/hex"
	"slices"
	"testing"

	"github.com/weirstream/weir/partition"
)

// Clients in other languages check themselves against these figures.
func TestTheDocumentedKey(t *testing.T) {
	key := partition.AppendInt(nil, 42)
	id, ok := partition.Hashed(256).Locator()(key)
	if hex.EncodeToString(key) != "01800000000000002a" || partition.Hash(key) != 0xe1ed4000fb1b088e || id != 225 || !ok {
		t.Errorf("42 is %x, hashes to %#x and is in partition %d", key, partition.Hash(key), id)
	}
}

func TestAHashSchemeIsEvenAndAgreesWithTheMap(t *testing.T) {
	for _, count := range []int{1, 3, 32, 100} {
		locate, m, sizes := partition.Hashed(count).Locator(), partition.Even(count, 1), make([]int, count)
		for i := range int64(1000 * count) {
			key := partition.AppendInt(nil, i)
			id, _ := locate(key)
			if sizes[id]++; id != m.Locate(partition.Hash(key)) {
				t.Fatalf("of %d partitions, the map has %d in another", count, i)
			}
		}
		if slices.Min(sizes) < 850 || slices.Max(sizes) > 1150 {
			t.Errorf("the sizes are %v", sizes)
		}
	}
}

func TestRangesAndLists(t *testing.T) {
	const none = -1
	ints := func(values ...int64) (keys [][]byte) {
		for _, v := range values {
			keys = append(keys, partition.AppendInt(nil, v))
		}
		return keys
	}
	// The last is a longer key, of which a bound gives only the first value.
	keys := slices.Concat([][]byte{partition.AppendNull(nil)}, ints(-6, -5, 9, 10, 11), [][]byte{partition.AppendNull(ints(10)[0])})
	for _, c := range []struct {
		kind partition.Kind
		keys [][][]byte
		want []int
	}{
		{partition.ByRange, [][][]byte{ints(-5), ints(10), nil}, []int{0, 0, 1, 1, 2, 2, 2}},
		{partition.ByRange, [][][]byte{ints(-5), ints(10)}, []int{0, 0, 1, 1, none, none, none}},
		{partition.ByList, [][][]byte{ints(9, -6), nil, ints(10)}, []int{1, 0, 1, 0, 2, 1, 1}},
		{partition.ByList, [][][]byte{ints(9), keys[:1]}, []int{1, none, none, 0, none, none, none}},
	} {
		locate, got := partition.Scheme{Kind: c.kind, Keys: c.keys}.Locator(), slices.Repeat([]int{none}, len(keys))
		for i, key := range keys {
			if id, ok := locate(key); ok {
				got[i] = int(id)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("the %s %x gives %v, want %v", c.kind, c.keys, got, c.want)
		}
	}
}
