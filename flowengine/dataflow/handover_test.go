package dataflow_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestHandoversDoNotChangeTheAnswer(t *testing.T) {
	seconds := 60
	if testing.Short() {
		seconds = 24
	}
	const hop = "SELECT HOP(INTERVAL '10' SECOND, INTERVAL '30' SECOND) AS w, k % 20 AS g, COUNT(*) AS n FROM t GROUP BY w, g"
	// feed sends rows, of which some are late, and calls between after each second's.
	feed := func(r *rig, between func(second int)) {
		data := rand.New(rand.NewPCG(1, 1))
		r.config.ChunkBytes = 100
		for second := range seconds {
			for range 5 {
				r.a.send(second-data.IntN(8)/7*20, data.IntN(300))
				r.b.send(second, data.IntN(300))
			}
			between(second)
		}
	}
	for name, query := range map[string]string{
		"no state":    "SELECT k, ts FROM t",
		"tumble":      "SELECT TUMBLE(INTERVAL '20' SECOND) AS w, k % 20 AS g, SUM(k) AS n FROM t GROUP BY w, g",
		"hop":         hop,
		"session":     "SELECT SESSION(INTERVAL '5' SECOND) AS w, k % 50 AS g, COUNT(*) AS n, COUNT(DISTINCT k) AS d FROM t GROUP BY w, g",
		"window join": "WITH c AS (" + hop + ") SELECT a.w, a.g, b.n FROM c a LEFT JOIN c b ON a.w = b.w AND a.g = b.g + 1",
		"stream join": "SELECT a.k, a.ts AS first, b.ts AS second FROM t a JOIN t b ON a.k = b.k",
	} {
		synctest.Test(t, func(t *testing.T) {
			alone := newRig(t, query)
			feed(alone, func(int) {})
			alone.start()
			alone.finish()

			// A partition's next host has owned it, has followed it, or has nothing.
			f, random := newRig(t, query).onHosts(plenty, plenty, plenty), rand.New(rand.NewPCG(2, 2))
			feed(f.rig, func(second int) {
				if second%3 == 0 {
					f.place(func(int) int { return random.IntN(3) }, random.IntN(3), random.IntN(3))
					f.hosts[random.IntN(3)].copies.Follow(partitions(random.Perm(256)[:200]))
				}
				pass(time.Duration(random.IntN(800)) * time.Millisecond)
			})
			counts, got, want := f.drain().Counts, f.sink.rows(), alone.sink.rows()
			if len(want) == 0 || !slices.Equal(got, want) || counts != alone.Status().Counts || f.restarts() != 0 {
				t.Errorf("%s: undisturbed, the counts are %+v. With moves and %d restarts they are %+v, or the rows differ", name, alone.Status().Counts, f.restarts(), counts)
			}
		})
	}
}

func TestAnIdleSplitStaysIdleWhenItMoves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newRig(t, perMinute).onHosts(plenty, plenty)
		f.allOn(0)
		for range 15 {
			f.a.send(10, 1)
			pass(time.Second)
		}
		f.allOn(1)
		f.a.send(70, 1)
		pass(4 * time.Second) // Less than it takes to become idle again.
		f.expect(`{"m":0,"n":15}`)
	})
}

func TestTheWatermarkDoesNotGoBackAtAHandover(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newRig(t, perMinute).onHosts(plenty, plenty)
		f.allOn(0)
		f.a.send(10, 1)
		f.a.send(70, 1)
		pass(time.Minute)
		f.allOn(1)
		f.b.send(20, 1)
		late := f.drain().Late
		if f.expect(`{"m":0,"n":1}`, `{"m":1,"n":1}`); late != 1 {
			t.Errorf("%d rows were late, want the one for the closed window", late)
		}
	})
}

// holding returns a fleet whose first host has that many keys, all committed.
func holding(t *testing.T, n int, budgets ...int64) *fleet {
	f := newRig(t, perMinute+" GROUP BY k").onHosts(budgets...)
	f.a.send(0, keys(n)...)
	f.b.end()
	f.allOn(0)
	pass(2 * time.Second)
	return f
}

// expectGroups ends the input, and checks how many groups have each count from 1 up.
func (f *fleet) expectGroups(counts ...int) {
	f.t.Helper()
	f.drain()
	var want []string
	for i, groups := range counts {
		want = append(want, slices.Repeat([]string{`{"m":0,"n":` + string(rune('1'+i)) + `}`}, groups)...)
	}
	if got := f.sink.rows(); !slices.Equal(got, want) {
		f.t.Errorf("%d groups came out, of %v; want %v", len(got), slices.Compact(got), counts)
	}
}

func TestAHandoverReadsOnlyTheLastChanges(t *testing.T) {
	cost := func(n int) (ahead, inPause int64) {
		synctest.Test(t, func(t *testing.T) {
			f := holding(t, n, plenty, plenty)
			from, to := f.hosts[0], f.hosts[1]
			to.copies.Follow(everyPartition()[128:])
			pass(time.Second / 2)
			to.deaf.Store(true)
			f.a.send(0, keys(100)...)
			ahead = to.read.Swap(0)
			synctest.Wait()
			f.place(func(id int) int { return id / 128 }, 0, 1)
			if inPause = to.read.Load(); from.read.Load() > 0 {
				t.Errorf("the old owner read %d bytes", from.read.Load())
			}
			f.expectGroups(n-100, 100)
		})
		return ahead, inPause
	}
	_, small := cost(1000)
	ahead, large := cost(100_000)
	t.Logf("the pause reads %d bytes with 1,000 keys, and %d with 100,000, after %d ahead of it", small, large, ahead)
	if small == 0 || large > small+100 || ahead < 100*large {
		t.Error("what the pause reads should not depend on the state")
	}
}
