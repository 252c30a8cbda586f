package state

// TimerOf is an entry, or what finds one, with the time at which it is due.
type TimerOf[E any] struct {
	Time  int64
	Entry E
}

// TimersOf is a heap, with the earliest first. container/heap would allocate for each.
type TimersOf[E any] []TimerOf[E]

// Timer is for an entry of one table.
type Timer = TimerOf[Entry]

// Timers is a heap of those.
type Timers = TimersOf[Entry]

// Push adds one.
func (h *TimersOf[E]) Push(t TimerOf[E]) {
	all, i := append(*h, t), len(*h)
	for ; i > 0 && t.Time < all[(i-1)/2].Time; i = (i - 1) / 2 {
		all[i] = all[(i-1)/2]
	}
	all[i], *h = t, all
}

// Pop takes the earliest out.
func (h *TimersOf[E]) Pop() TimerOf[E] {
	all, n := *h, len(*h)-1
	first, last, i := all[0], all[n], 0
	for child := 1; child < n; child = 2*i + 1 {
		if child+1 < n && all[child+1].Time < all[child].Time {
			child++
		}
		if last.Time <= all[child].Time {
			break
		}
		all[i], i = all[child], child
	}
	all[i], *h = last, all[:n]
	clear(all[n:])
	return first
}
