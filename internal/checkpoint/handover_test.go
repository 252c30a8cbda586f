package checkpoint_test

import (
	"errors"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/checkpoint/checkpointtest"
)

func begin(t *testing.T, m *checkpointtest.Memory) *checkpoint.Log {
	t.Helper()
	log, err := checkpoint.Open(m, m)
	must(t, err)
	t.Cleanup(log.Close)
	must(t, log.Begin(1))
	return log
}

func TestOnlyAnAttemptThatWasNotHandedOverIsARestart(t *testing.T) {
	m := &checkpointtest.Memory{}
	first := begin(t, m)
	must(t, first.Continue())
	must(t, first.HandOver())
	if last := begin(t, m).Last(); last.Attempt != 3 || last.Restarts() != 0 || last.Handed {
		t.Errorf("after two handovers, the commit is %+v", last)
	}
	if last := begin(t, m).Last(); last.Restarts() != 1 {
		t.Errorf("after a crash, the commit is %+v", last)
	}
	if continued, handed := first.Continue(), first.HandOver(); !errors.Is(continued, checkpoint.ErrFenced) || !errors.Is(handed, checkpoint.ErrFenced) {
		t.Errorf("a replaced log gets %v and %v", continued, handed)
	}
}

func TestHeldEpochsStayApartButNotForEver(t *testing.T) {
	const held = 10
	log, want, random := begin(t, &checkpointtest.Memory{}), model{}, rand.New(rand.NewPCG(1, 1))
	log.Hold(held)
	var released uint64
	for epoch := uint64(1); epoch <= 150; epoch++ {
		must(t, log.Append(checkpoint.Delta{Epoch: epoch, Sections: want.change(random)}, 0))
		if merged := log.Merged(); merged != nil {
			<-merged
		}
		var last uint64
		for _, o := range log.Last().Manifest {
			if o.First <= last || o.Last < o.First {
				t.Fatalf("the epochs of %v are out of order", log.Last().Manifest)
			}
			if last = o.Last; released == 0 && o.First < o.Last && o.Last > held {
				released = epoch
			}
		}
	}
	if got, err := read(log); released < 90 || err != nil || !maps.Equal(got, want) {
		t.Errorf("held epochs were merged at epoch %d, or the state is wrong: %v", released, err)
	}
}
