package hotkey

import (
	"math"
	"math/rand/v2"

	"github.com/weirstream/weir/flowengine/column"
)

// samples is about how many rows a Sampler looks at in each period of a steady stream,
// however fast. With no more rows than that it looks at all.
const samples = 2048

// Sampler summarizes one thread's rows by looking at a few. A period lasts from one Take to the next.
type Sampler struct {
	summary Summary
	random  *rand.Rand
	// rows counts this period's, and before the last one's.
	rows, before int
}

// NewSampler returns one whose choice of rows follows from a seed.
func NewSampler(seed uint64) *Sampler { return &Sampler{random: rand.New(rand.NewPCG(seed, 0))} }

// Observe takes a batch of n rows, given their key's columns. place returns the hash of a
// row's key.
func (s *Sampler) Observe(key []*column.Vector, n int, place func(row int) uint64) {
	s.rows += n
	// Each row is picked with a chance of one in stride, and then stands for that many. The
	// gaps are geometric, so no period in the input can fall in with them, and each batch
	// can start afresh with another stride.
	stride := max(float64(max(s.rows, s.before))/samples, 1)
	spread := -1 / math.Log1p(-1/stride)
	for row := s.gap(spread); row < n; row += 1 + s.gap(spread) {
		s.summary.Add(place(row), key, row, stride)
	}
}

func (s *Sampler) gap(spread float64) int { return int(s.random.ExpFloat64() * spread) }

// Take ends a period and returns its tally, if it had any rows.
func (s *Sampler) Take() (_ Tally, ok bool) {
	if s.before, s.rows = s.rows, 0; s.summary.rows == 0 {
		return Tally{}, false
	}
	defer s.summary.reset()
	return s.summary.Top(Carried), true
}
