package operator

import (
	"iter"
	"math"
	"slices"

	"github.com/DataDog/sketches-go/ddsketch"
	"github.com/axiomhq/hyperloglog"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/rowkey"
	"github.com/weirstream/weir/flowengine/state"
	"github.com/weirstream/weir/partition"
)

// A sketch's items are samples, of eight bytes, until there are too many. Then they are made into
// an encoded sketch, which is longer. Whether that has happened at the end depends only on the
// group's rows, and so does the sketch, so the result is the same however they were divided.
const (
	sampleSize = 8
	// ExactDistinct and ExactPercentile are the most values of which the result is exact.
	ExactDistinct   = 2048
	ExactPercentile = 256
	// PercentileError is relative to the true value.
	PercentileError = 0.01
)

// approxDistinct counts hashes, and beyond ExactDistinct has a HyperLogLog of 16,384 registers.
type approxDistinct struct {
	logged
	arg    [1]*column.Vector
	bytes  []byte
	hashes []uint64
}

func newApproxDistinct(call Aggregate, v *valueLayout) accumulator {
	a := new(approxDistinct)
	a.logged = v.logged("hashes", call, a.reduce)
	return a
}

func (*approxDistinct) resultType() column.Type { return column.Of(column.Int64) }

func (a *approxDistinct) update(t *state.Table, groups []state.Entry, arg *column.Vector, rows []int32) {
	a.arg[0] = arg
	for _, row := range rows {
		a.bytes = rowkey.Append(a.bytes[:0], a.arg[:], int(row))
		a.addWord(t, groups[row], partition.Hash(a.bytes))
	}
}

// gather returns a sketch of some items, or else nil, and leaves their distinct hashes in a.hashes.
func (a *approxDistinct) gather(items iter.Seq[[]byte]) (sketch *hyperloglog.Sketch) {
	a.hashes = a.hashes[:0]
	for item := range items {
		if len(item) == sampleSize {
			a.hashes = append(a.hashes, le.Uint64(item))
			continue
		}
		// It has passed its checksum, and all have one precision.
		other := new(hyperloglog.Sketch)
		if _ = other.UnmarshalBinary(item); sketch != nil {
			_ = other.Merge(sketch)
		}
		sketch = other
	}
	if sketch == nil {
		slices.Sort(a.hashes)
		if a.hashes = slices.Compact(a.hashes); len(a.hashes) <= ExactDistinct {
			return nil
		}
		sketch = hyperloglog.NewNoSparse() // When a sparse one becomes dense depends on the order of its input.
	}
	for _, hash := range a.hashes {
		sketch.InsertHash(hash)
	}
	return sketch
}

func (a *approxDistinct) reduce(items iter.Seq[[]byte], keep func([]byte)) {
	if sketch := a.gather(items); sketch != nil {
		encoded, _ := sketch.MarshalBinary() // It fails only for a wrong precision.
		keep(encoded)
		return
	}
	for _, hash := range a.hashes {
		a.bytes = le.AppendUint64(a.bytes[:0], hash)
		keep(a.bytes)
	}
}

func (a *approxDistinct) result(out *column.Vector, _, log []byte) bool {
	if sketch := a.gather(a.items(log)); sketch != nil {
		out.Ints = append(out.Ints, int64(sketch.Estimate()))
	} else {
		out.Ints = append(out.Ints, int64(len(a.hashes)))
	}
	return true
}

// approxPercentile keeps floats, and beyond ExactPercentile has a DDSketch.
type approxPercentile struct {
	logged
	fraction float64
	sketch   *ddsketch.DDSketch
	samples  []int64
	encoded  []byte
}

func newApproxPercentile(call Aggregate, v *valueLayout) accumulator {
	if call.ArgType.Kind != column.Float64 {
		return nil
	}
	a := &approxPercentile{fraction: call.Fraction}
	a.sketch, _ = ddsketch.LogUnboundedDenseDDSketch(PercentileError) // It fails only for a wrong error.
	a.logged = v.logged("sketch", Aggregate{Arg: call.Arg, Distinct: call.Distinct}, a.reduce)
	return a
}

func (*approxPercentile) resultType() column.Type { return column.Of(column.Float64) }

func (a *approxPercentile) update(t *state.Table, groups []state.Entry, arg *column.Vector, rows []int32) {
	for _, row := range rows {
		a.addWord(t, groups[row], uint64(partition.FloatRank(arg.Floats[row])))
	}
}

// gather reports whether it has put some items in a.sketch. If not, a.samples has them.
func (a *approxPercentile) gather(items iter.Seq[[]byte]) (sketched bool) {
	a.samples = a.samples[:0]
	a.sketch.Clear()
	for item := range items {
		if len(item) == sampleSize {
			a.samples = append(a.samples, int64(le.Uint64(item)))
		} else {
			sketched, _ = true, a.sketch.DecodeAndMergeWith(item) // It has passed its checksum.
		}
	}
	if !sketched && len(a.samples) <= ExactPercentile {
		return false
	}
	most := a.sketch.MaxIndexableValue()
	for _, rank := range a.samples {
		v := partition.RankedFloat(rank)
		if math.IsNaN(v) {
			v = most
		}
		_ = a.sketch.Add(min(max(v, -most), most)) // It takes all of those.
	}
	return true
}

func (a *approxPercentile) reduce(items iter.Seq[[]byte], keep func([]byte)) {
	if !a.gather(items) {
		keepAll(items, keep)
		return
	}
	a.encoded = a.encoded[:0]
	a.sketch.Encode(&a.encoded, false) // With its mapping, it is longer than a sample.
	keep(a.encoded)
}

func (a *approxPercentile) result(out *column.Vector, _, log []byte) bool {
	switch {
	case a.gather(a.items(log)):
		// The sketch counts places from 0 to n - 1, and rounds differently on each side of zero.
		n := a.sketch.GetCount()
		place := float64(discretePlace(a.fraction, int(n)))
		if place < a.sketch.GetNegativeValueStore().TotalCount() {
			place -= 0.25
		} else {
			place += 0.25
		}
		v, _ := a.sketch.GetValueAtQuantile(min(max(place/(n-1), 0), 1)) // It is not empty.
		out.Floats = append(out.Floats, v)
	case len(a.samples) == 0:
		out.AppendNull()
	default:
		slices.Sort(a.samples)
		out.Floats = append(out.Floats, partition.RankedFloat(a.samples[discretePlace(a.fraction, len(a.samples))]))
	}
	return true
}
