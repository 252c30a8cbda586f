package checkpoint

import (
	"slices"
	"testing"
)

// Each step seals a segment, expires some, or begins an attempt.
func FuzzSegmentsKeepTheirNames(f *testing.F) {
	f.Add([]byte{0, 0, 2, 0, 1, 0, 7, 0, 1, 2, 0, 2, 2, 0, 4})
	f.Fuzz(func(t *testing.T, steps []byte) {
		c, used := Commit{Incarnation: NewID(), Attempt: 1}, map[string]bool{}
		var want []string
		for _, step := range steps[:min(len(steps), 100)] {
			switch step % 3 {
			case 0:
				c.Segments = c.Segments.with(c.Attempt)
				name := c.Segment(len(want))
				if used[name] || AttemptOf(name) != c.Attempt {
					t.Fatalf("attempt %d names a segment %q", c.Attempt, name)
				}
				want, used[name] = append(want, name), true
			case 1:
				n := min(int(step/3)+1, len(want))
				c.Segments, want = c.Segments.from(n), want[n:]
			default:
				c.Attempt++
			}
			if got := c.objectNames(); !slices.Equal(got, want) || len(c.Segments) > max(len(want), 1) {
				t.Fatalf("%v stands for %q, want %q", c.Segments, got, want)
			}
		}
	})
}
