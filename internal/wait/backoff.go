package wait

import (
	"math/rand/v2"
	"time"
)

// Backoff is the one policy for spacing out tries: the pause doubles from First up to Last, and
// up to half of it is left out at random, so that those who failed together do not return together.
type Backoff struct{ First, Last time.Duration }

// After returns the pause that follows so many failures in a row, from 1.
func (b Backoff) After(failures int) time.Duration {
	pause := b.First
	for ; failures > 1 && pause < b.Last; failures-- {
		pause *= 2
	}
	pause = min(pause, b.Last)
	return pause - rand.N(pause/2+1)
}
