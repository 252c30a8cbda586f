package dataflow_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weirstream/weir/flowengine/dataflow"
)

func TestTheGrowingPipelinePausesUntilMemoryIsFreed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		steady, growing := newRig(t, perMinute+" GROUP BY k"), newRig(t, perMinute+" GROUP BY k")
		steady.config.Budget = dataflow.NewBudget(9 << 20)
		growing.config.Budget, growing.config.ChunkBytes = steady.config.Budget, 4<<10
		steady.b.end()
		growing.b.end()
		steady.a.send(0, keys(100_000)...)
		steady.start()
		growing.start()
		pass(2 * time.Second)
		growing.a.send(0, keys(120_000)...)
		pass(5 * time.Second)
		if s := growing.Status(); s.Phase != dataflow.Paused || !strings.Contains(s.Reason, "aggregate [COUNT(*)] in TUMBLE") {
			t.Fatalf("the growing pipeline is %s: %s", s.Phase, s.Reason)
		}

		steady.a.send(1, 0)
		pass(2 * time.Second)
		if s := steady.Status(); s.Phase != dataflow.Running || s.In != 100_001 {
			t.Fatalf("the steady pipeline is %s after %d rows", s.Phase, s.In)
		}
		steady.finish()
		growing.finish()
		if out := growing.Status().Out; out != 120_000 {
			t.Errorf("%d groups came out", out)
		}
	})
}

func TestAPipelineThatCannotFitFailsAndLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, perMinute+" GROUP BY k")
		r.config.Budget, r.config.ChunkBytes = dataflow.NewBudget(1<<20), 4<<10
		r.a.send(0, keys(200_000)...)
		r.start()
		if err := r.wait(); err == nil || !strings.Contains(err.Error(), "memory budget") {
			t.Fatalf("the run ended with %v", err)
		}
		r.config.Budget = dataflow.NewBudget(1 << 30)
		r.start()
		r.finish()
		if s := r.Status(); s.Before.In == 0 || s.In != 200_000 || s.Out != 200_000 {
			t.Errorf("after resuming at row %d, %d rows came in and %d out", s.Before.In, s.In, s.Out)
		}
	})
}
