package partition_test

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/weirstream/weir/partition"
)

// The encoding is stored, and clients in other languages repeat it.
func TestKeyEncodingIsFixed(t *testing.T) {
	key := partition.AppendInt(nil, -2)
	key = partition.AppendNull(key)
	key = partition.AppendText(key, []byte("a\x00"))
	key = partition.AppendFloat(key, 1.5)
	key = partition.AppendWide(key, 0, 7)
	const want = "017ffffffffffffffe" + "00" + "016100ff0001" + "01bff8000000000000" + "0180000000000000000000000000000007"
	if got := hex.EncodeToString(key); got != want {
		t.Errorf("key is %s, want %s", got, want)
	}
	if got := partition.Even(256, 1).Locate(partition.Hash(partition.AppendInt(nil, 42))); got != 225 {
		t.Errorf("42 is in partition %d", got)
	}
}

type values struct {
	text  []byte
	whole int64
	float float64
}

func (v values) key() []byte {
	return partition.AppendFloat(partition.AppendInt(partition.AppendText(nil, v.text), v.whole), v.float)
}

func TestKeysKeepOrderAndReadBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	ints := []int64{math.MinInt64, -1, 0, 1, math.MaxInt64}
	floats := []float64{math.Inf(-1), -2.5, -5e-324, 0, 5e-324, 1e300, math.Inf(1)}
	random := func() values {
		v := values{whole: ints[r.IntN(len(ints))], float: floats[r.IntN(len(floats))]}
		for range r.IntN(3) {
			v.text = append(v.text, []byte{0, 1, 0xff}[r.IntN(3)])
		}
		return v
	}
	for range 5000 {
		a, b := random(), random()
		want := cmp.Or(bytes.Compare(a.text, b.text), cmp.Compare(a.whole, b.whole), cmp.Compare(a.float, b.float))
		if got := bytes.Compare(a.key(), b.key()); got != want {
			t.Fatalf("keys of %v and %v compare as %d, want %d", a, b, got, want)
		}
		key := partition.KeyReader(a.key())
		if key.Null() || !bytes.Equal(key.Text(nil), a.text) || key.Int() != a.whole || key.Float() != a.float || len(key) > 0 {
			t.Fatalf("%v does not read back", a)
		}
	}
}

func TestEqualFloatsAreOneKey(t *testing.T) {
	for _, pair := range [][2]float64{{0, math.Copysign(0, -1)}, {math.NaN(), -math.NaN()}} {
		if !bytes.Equal(partition.AppendFloat(nil, pair[0]), partition.AppendFloat(nil, pair[1])) {
			t.Errorf("%v are two keys", pair)
		}
	}
	if partition.FloatRank(math.NaN()) <= partition.FloatRank(math.Inf(1)) {
		t.Error("NaN is not the greatest float")
	}
}

func TestMap(t *testing.T) {
	m := partition.Even(256, 3)
	owned := map[int]int{}
	for id := range partition.ID(m.Len()) {
		owned[m.Owner(id)]++
	}
	if owned[0] != 86 || owned[1] != 85 || owned[2] != 85 {
		t.Errorf("owners have %v", owned)
	}
	if m.Locate(0) != 0 || m.Locate(1<<56-1) != 0 || m.Locate(1<<56) != 1 || m.Locate(math.MaxUint64) != 255 {
		t.Error("the partitions are not equal ranges of the hash")
	}
}
