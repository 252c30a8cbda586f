package dataflow_test

import (
	"testing"
	"testing/synctest"
	"time"
)

// pass lets a bubble's clock run, and then the pipeline come to rest.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestASilentSplitHoldsWindowsOnlyUntilItIsIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, perMinute)
		r.start()
		r.a.send(10, 1, 2)
		pass(9 * time.Second)
		r.a.send(70, 1)
		pass(time.Second / 2)
		r.expect()
		pass(3 * time.Second) // The watermark may take two graces to get there.
		r.expect(`{"m":0,"n":2}`)

		r.b.send(20, 1)
		r.b.send(80, 1)
		r.finish()
		r.expect(`{"m":0,"n":2}`, `{"m":1,"n":2}`)
		if late := r.Status().Late; late != 1 {
			t.Errorf("%d rows were late, want the woken split's old one", late)
		}
	})
}

func TestRowsThatWakeIdleSplitsTogetherAreNotLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, perMinute)
		r.config.ChunkBytes = 1
		r.start()
		for round := range 2 {
			pass(time.Minute)
			for _, s := range []*stream{r.a, r.b} {
				for minute := range 100 {
					s.send(60*(100*round+minute), 1)
				}
				if pass(time.Second * 3 / 4); s.Remaining() > 0 {
					t.Error("the grace slowed the reading")
				}
			}
		}
		r.finish()
		if s := r.Status(); s.Late != 0 || s.Out != 200 {
			t.Errorf("%d rows were late and %d came out", s.Late, s.Out)
		}
	})
}

func TestWithAllSplitsIdleTheWatermarkRestsAtTheGreatest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, perMinute)
		r.start()
		r.a.send(10, 1)
		r.b.send(65, 1)
		pass(5 * time.Minute)
		r.expect(`{"m":0,"n":1}`)
		if !r.Status().Idle {
			t.Error("the status does not say that the watermark rests")
		}
	})
}

func TestIdleAdvanceFollowsTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, perMinute, "'idle_advance' = 'true'", "'idle_timeout' = '2 seconds'")
		r.start()
		r.a.send(30, 1)
		pass(31 * time.Second)
		r.expect()
		pass(3 * time.Second)
		r.expect(`{"m":0,"n":1}`)
	})
}

func TestBackPressureMakesNoSplitIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, stalled := newRig(t, perMinute), make(chan struct{})
		r.config.ChunkBytes = 1
		r.sink.write = func() error { <-stalled; return nil }
		for minute := range 1000 {
			r.a.send(60*minute, 1)
			r.b.send(60*minute, 1)
		}
		r.start()
		pass(100 * time.Second)
		if r.a.Remaining() == 0 || r.b.Remaining() == 0 {
			t.Error("a stalled sink did not stop the reading")
		}
		close(stalled)
		r.finish()
		if s := r.Status(); s.Late != 0 || s.Out != 1000 {
			t.Errorf("%d rows were late and %d came out", s.Late, s.Out)
		}
	})
}

func TestASplitFarAheadWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, perMinute)
		r.config.ChunkBytes = 1
		r.a.send(0, 1)
		for minute := range 50 {
			r.b.send(60*minute, 1)
		}
		r.start()
		pass(5 * time.Second)
		if in := r.Status().In; in > 8 {
			t.Errorf("%d rows were read while one split stood still", in)
		}
		r.a.send(30, 1)
		r.finish()
		if s := r.Status(); s.Late != 0 || s.In != 52 {
			t.Errorf("%d of %d rows were late", s.Late, s.In)
		}
	})
}

func TestAnInterruptClosesNoWindowAndTheWatermarkSurvivesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, perMinute)
		r.start()
		for _, s := range []*stream{r.a, r.b} {
			s.send(10, 1)
			s.send(70, 1)
		}
		synctest.Wait()
		r.interrupt()
		must(t, r.wait())
		r.expect(`{"m":0,"n":2}`)

		r.a.send(20, 1)
		r.a.send(80, 1)
		r.config.Threads = 2
		r.start()
		r.finish()
		r.expect(`{"m":0,"n":2}`, `{"m":1,"n":3}`)
	})
}
