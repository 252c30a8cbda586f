package wait_test

import (
	"math"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/wait"
)

func TestPausesDoubleUpToTheLastAndVary(t *testing.T) {
	b := wait.Backoff{First: time.Second, Last: 5 * time.Second}
	for failures, most := range map[int]time.Duration{0: time.Second, 1: time.Second, 3: 4 * time.Second, 4: b.Last, math.MaxInt: b.Last} {
		seen := map[time.Duration]bool{}
		for range 100 {
			pause := b.After(failures)
			if seen[pause] = true; pause < most/2 || pause > most {
				t.Fatalf("after %d failures the pause is %s, want from half of %s to all", failures, pause, most)
			}
		}
		if len(seen) == 1 {
			t.Errorf("after %d failures the pause is always the same", failures)
		}
	}
}
