package rebalance_test

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/weirstream/weir/rebalance"
)

func noneReady(string) bool { return false }
func allReady(string) bool  { return true }

func TestOwnersChangeOnlyWhenEveryTargetWasToldAndIsReady(t *testing.T) {
	m, g := placed(20, even(3)), even(5)
	told := rebalance.Step(m, g, allReady)
	if incoming := tally(told.Incoming); !told.SameWork(m) || incoming["n0003"] != 4 || incoming["n0004"] != 4 {
		t.Fatalf("the first step gives %+v", told)
	}
	if next := rebalance.Step(told, g, func(node string) bool { return node != "n0004" }); !next.Equal(told) {
		t.Errorf("with one target not ready, the map became %+v", next)
	}
	if want, _ := rebalance.Plan(m, g); !rebalance.Step(told, g, allReady).Equal(want) {
		t.Error("the second step is not the plan")
	}
}

func TestAnAbandonedMoveLeavesNoTrace(t *testing.T) {
	forSeeds(t, func(r *rand.Rand) error {
		g := anyGoal(r)
		m, _ := rebalance.Plan(anyMap(r), g)
		if !rebalance.Step(rebalance.Step(m, anyGoal(r), noneReady), g, allReady).SameWork(m) {
			return errors.New("the owners have changed")
		}
		return nil
	})
	m := placed(20, even(3))
	if back := rebalance.Step(rebalance.Step(m, even(4), noneReady), even(3), allReady); !back.Equal(m) {
		t.Errorf("the map became %+v", back)
	}
}

// Targets that changed while they made their copies would never be ready.
func TestAMoveKeepsItsTargetsAndEndsInTwoSteps(t *testing.T) {
	forSeeds(t, func(r *rand.Rand) error {
		g := anyGoal(r)
		told := rebalance.Step(anyMap(r), g, noneReady)
		if !rebalance.Step(told, g, noneReady).Equal(told) {
			return errors.New("the targets change while they are not ready")
		}
		done := rebalance.Step(told, g, allReady)
		if !rebalance.Step(done, g, allReady).Equal(done) {
			return errors.New("a third step changes the map")
		}
		return checkCounts(done, g)
	})
}
