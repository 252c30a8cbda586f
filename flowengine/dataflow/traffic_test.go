package dataflow_test

import (
	"math"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weirstream/weir/flowengine/sql/plan"
)

func (r *rig) step(role plan.Role) uint64 {
	s := r.plan.Graph()
	for s.Role != role {
		s = s.Inputs[0]
	}
	return s.ID
}

func TestRatesFollowTheRowsThroughEachStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "SELECT k, COUNT(*) AS n FROM t WHERE k < 10 GROUP BY k, TUMBLE(INTERVAL '1' HOUR)")
		r.start()
		pass(time.Second / 2)
		for second := range 30 {
			r.a.send(second, keys(100)[:50]...)
			r.b.send(second, keys(100)[50:]...)
			pass(time.Second)
		}
		traffic := r.Status().Traffic
		read, crossed := traffic.Steps[r.step(plan.Source)], traffic.Steps[r.step(plan.Exchange)]
		if read.Rows != 3000 || crossed.Rows != 300 || math.Round(read.Rate) != 100 || math.Round(crossed.Rate) != 10 || read.Rate != traffic.InRate {
			t.Errorf("%+v was read and %+v crossed, of %+v", read, crossed, traffic)
		}
		if kept := traffic.Steps[r.step(plan.Keyed)]; kept.Rows != 0 || kept.StateBytes != r.Status().StateBytes {
			t.Errorf("the open window has %+v, of %d bytes", kept, r.Status().StateBytes)
		}
		if pass(40 * time.Second); r.Status().Traffic.InRate != 0 {
			t.Errorf("an idle pipeline has %+v", r.Status().Traffic)
		}
	})
}

func TestASlowStepShowsAsBackPressureBeforeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "SELECT COUNT(*) AS n FROM t GROUP BY TUMBLE(INTERVAL '1' SECOND)")
		var slow atomic.Bool
		r.config.Threads, r.sink.write = 1, func() error {
			if slow.Load() {
				time.Sleep(100 * time.Millisecond)
			}
			return nil
		}
		r.start()
		second := 0
		pressure := func(seconds int) float64 {
			for range 100 * seconds {
				second++
				r.a.send(second, 1)
				r.b.send(second, 1)
				pass(10 * time.Millisecond)
			}
			return r.Status().Traffic.Steps[r.step(plan.Exchange)].BackPressure
		}
		if got := pressure(2); got != 0 {
			t.Errorf("with a fast sink it is %v", got)
		}
		slow.Store(true)
		if got := pressure(8); got < 0.5 || got != r.Status().Traffic.BackPressure() {
			t.Errorf("with a slow sink it is %v", got)
		}
		slow.Store(false)
	})
}
