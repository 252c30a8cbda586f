package flowengine_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirstream/weir/flowengine"
)

func increment(n int) int { return n + 1 }
func double(n int) int    { return 2 * n }
func negate(n int) int    { return -n }
func add(sum, n int) int  { return sum + n }
func isEven(n int) bool   { return n%2 == 0 }

func upTo(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

func threeMaps() chain { return flowengine.From[int]().Map(increment).Map(double).Map(negate) }

// summing closes a chain with a step that reads every result, in order.
func summing(c chain, options ...flowengine.Option) *flowengine.Flow[int, int] {
	var total atomic.Int64
	return flowengine.Must(c.CloseWithBatch("sum", func(_ context.Context, batch []int) error {
		sum := 0
		for _, n := range batch {
			sum += n
		}
		total.Add(int64(sum))
		return nil
	}, options...))
}

// stream times one session of b.N records, and returns how many that is a second.
func stream(b *testing.B, c chain, offer func(*flowengine.Session[int]) error) float64 {
	session := summing(c).Open(b.Context())
	b.ReportAllocs()
	b.ResetTimer()
	if err := offer(session); err != nil {
		b.Fatal(err)
	}
	session.Complete()
	if err := session.Wait(b.Context()); err != nil {
		b.Fatal(err)
	}
	rate := float64(b.N) / b.Elapsed().Seconds()
	b.ReportMetric(rate, "records/s")
	return rate
}

func streamSlices(b *testing.B, c chain) float64 {
	records := upTo(1 << 16)
	return stream(b, c, func(s *flowengine.Session[int]) (err error) {
		for left := b.N; left > 0 && err == nil; left -= len(records) {
			err = s.Offer(b.Context(), records[:min(left, len(records))]...)
		}
		return err
	})
}

func BenchmarkThreeMaps(b *testing.B) {
	rate := streamSlices(b, threeMaps())
	b.StopTimer()
	const n = 1 << 20
	start := time.Now()
	throughChannels(n)
	b.ReportMetric(rate/20e6, "x-target")
	b.ReportMetric(rate*time.Since(start).Seconds()/n, "x-channels")
}

func BenchmarkThreeMapsWithChannels(b *testing.B) {
	throughChannels(b.N)
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "records/s")
}

// throughChannels is threeMaps with a goroutine for each step, and a batch's worth of buffer between them.
func throughChannels(records int) {
	stage := func(in <-chan int, convert func(int) int) <-chan int {
		out := make(chan int, 1024)
		go func() {
			defer close(out)
			for n := range in {
				out <- convert(n)
			}
		}()
		return out
	}
	sum := 0
	for n := range stage(stage(stage(counting(records), increment), double), negate) {
		sum += n
	}
	runtime.KeepAlive(sum)
}

func counting(records int) <-chan int {
	out := make(chan int, 1024)
	go func() {
		defer close(out)
		for n := range records {
			out <- n
		}
	}()
	return out
}

func BenchmarkOneRecordSessions(b *testing.B) {
	for _, together := range []int{1, 256} {
		b.Run(fmt.Sprint(together, "AtOnce"), func(b *testing.B) {
			flow, ctx := summing(threeMaps()), b.Context()
			runs := make([]*flowengine.Run, together)
			b.ReportAllocs()
			for i := range b.N + together {
				if run := runs[i%together]; run != nil && run.Wait(ctx) != nil {
					b.Fatal(run.Wait(ctx))
				}
				if i < b.N {
					runs[i%together] = flow.Offer(ctx, i)
				}
			}
			rate := float64(b.N) / b.Elapsed().Seconds()
			b.ReportMetric(rate, "sessions/s")
			b.ReportMetric(rate/200e3, "x-target")
		})
	}
}

// Batches that overlap perfectly give 16.
func BenchmarkSlowBatches(b *testing.B) {
	const batches, each = 16, 20 * time.Millisecond
	flow := summing(flowengine.From[int]().Just(func(int) { time.Sleep(each) }), flowengine.BatchSize(1))
	for b.Loop() {
		if err := flow.Offer(b.Context(), upTo(batches)...).Wait(b.Context()); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N)*batches*each.Seconds()/b.Elapsed().Seconds(), "overlapping")
}

func BenchmarkConditionsAlternating(b *testing.B) {
	from := flowengine.From[int]()
	streamSlices(b, from.Conditions(flowengine.Match(isEven, from.Map(increment)), flowengine.Others(from.Map(double))))
}

func BenchmarkParallel(b *testing.B) {
	from := flowengine.From[int]()
	streamSlices(b, from.Parallel(from.Map(increment), from.Map(double)).Join(nil, add))
}

func BenchmarkLoopOfFourTurns(b *testing.B) {
	streamSlices(b, flowengine.From[int]().
		Map(func(n int) int { return 4 * n }).
		Map(increment).Named("turn").
		Loop("turn", func(n int) bool { return n%4 != 0 }))
}

func BenchmarkKeyedReduce(b *testing.B) {
	streamSlices(b, flowengine.From[int]().
		KeyBy(func(n int) int { return n % 1000 }).Reduce(add).
		Map(func(sum flowengine.Keyed[int, int]) int { return sum.Value }))
}

func BenchmarkCountWindow(b *testing.B) {
	streamSlices(b, flowengine.From[int]().CountWindow(10).Reduce(add))
}

func BenchmarkOfferChan(b *testing.B) {
	stream(b, threeMaps(), func(s *flowengine.Session[int]) error { return s.OfferChan(b.Context(), counting(b.N)) })
}

func BenchmarkOfferSeq(b *testing.B) {
	stream(b, threeMaps(), func(s *flowengine.Session[int]) error {
		return s.OfferSeq(b.Context(), func(yield func(int) bool) {
			for n := 0; n < b.N && yield(n); {
				n++
			}
		})
	})
}

func TestMapsAllocateNothingForARecord(t *testing.T) {
	records := upTo(1 << 16)
	session := summing(threeMaps()).Open(t.Context())
	defer session.Cancel()
	allocations := testing.AllocsPerRun(10, func() {
		for batch := range slices.Chunk(records, 1024) {
			if err := session.Offer(t.Context(), batch...); err != nil {
				t.Fatal(err)
			}
		}
		if err := session.Settle(t.Context()); err != nil {
			t.Fatal(err)
		}
	})
	// There are a few for each batch, and more under the race detector, which empties pools.
	if each := allocations / float64(len(records)); each > 0.05 {
		t.Errorf("%.3f allocations for each record", each)
	}
}
