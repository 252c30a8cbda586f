package dataflow_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weirstream/weir/partition"
)

func TestMovesDoNotChangeTheAnswer(t *testing.T) {
	const hop = "SELECT HOP(INTERVAL '10' SECOND, INTERVAL '30' SECOND) AS w, k % 50 AS g, COUNT(DISTINCT k) AS n FROM t GROUP BY w, g"
	for _, query := range []string{
		hop,
		"SELECT SESSION(INTERVAL '5' SECOND) AS w, k % 50 AS g, COUNT(*) AS n, COUNT(DISTINCT k) AS d FROM t GROUP BY w, g",
		"SELECT a.k, a.ts AS first, b.ts AS second FROM t a JOIN t b ON a.k = b.k",
		"WITH c AS (" + hop + ") SELECT a.w, a.g, b.n FROM c a LEFT JOIN c b ON a.w = b.w AND a.g = b.g + 1",
	} {
		var answers [2][]string
		for moving := range answers {
			synctest.Test(t, func(t *testing.T) {
				r, data, moves := newRig(t, query), rand.New(rand.NewPCG(1, 1)), rand.New(rand.NewPCG(2, 2))
				r.config.ChunkBytes = 100
				r.start()
				for second := range 60 {
					for range 10 {
						r.a.send(second, data.IntN(500))
						r.b.send(second, data.IntN(500))
					}
					if moving == 1 {
						must(t, r.Move(moves.IntN(3), partitions(moves.Perm(256)[:100])...))
					}
				}
				r.finish()
				answers[moving] = r.sink.rows()
			})
		}
		if len(answers[0]) == 0 || !slices.Equal(answers[0], answers[1]) {
			t.Errorf("%s gives %d rows unmoved, and %d others when moved", query, len(answers[0]), len(answers[1]))
		}
	}
}

func partitions(numbers []int) (ids []partition.ID) {
	for _, n := range numbers {
		ids = append(ids, partition.ID(n))
	}
	return ids
}

// loaded returns a running pipeline that holds that many keys, all committed.
func loaded(t testing.TB, n int) *rig {
	r := newRig(t, perMinute+" GROUP BY k")
	r.a.send(0, keys(n)...)
	r.b.end()
	r.start()
	for r.Status().In < int64(n) {
		must(t, r.Move(0))
	}
	return r
}

// A move that copied, encoded or stored state would allocate in proportion to it.
// BenchmarkMove has the times.
func TestAMoveCostsTheSameWhateverTheSize(t *testing.T) {
	cost := func(n int) (allocated uint64) {
		synctest.Test(t, func(t *testing.T) {
			r := loaded(t, n)
			pass(3 * time.Second)
			committed, err := r.config.Committer.Last()
			must(t, err)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			must(t, r.Move(1, partitions(keys(256))...))
			synctest.Wait()
			runtime.ReadMemStats(&after)
			allocated = after.TotalAlloc - before.TotalAlloc

			if last, _ := r.config.Committer.Last(); last.Sequence != committed.Sequence {
				t.Error("the move wrote a checkpoint")
			}
			r.a.send(1, 0)
			r.finish()
			if rows := r.sink.rows(); len(rows) != n || rows[n-1] != `{"m":0,"n":2}` {
				t.Errorf("%d groups came out of %d, ending in %s", len(rows), n, rows[len(rows)-1])
			}
		})
		return allocated
	}
	if small, large := cost(1000), cost(200_000); large > 2*small {
		t.Errorf("moving 1,000 keys allocated %d bytes, and 200,000 keys %d", small, large)
	}
}

func BenchmarkMove(b *testing.B) {
	for _, n := range []int{1000, 10_000_000} {
		b.Run(fmt.Sprintf("keys=%d", n), func(b *testing.B) {
			r, all, thread := loaded(b, n), partitions(keys(256)), 0
			for b.Loop() {
				thread = 1 - thread
				must(b, r.Move(thread, all...))
			}
			b.ReportMetric(float64(r.Status().StateBytes)/1e6, "MB-state")
		})
	}
}
