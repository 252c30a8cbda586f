package state

// Timer is an entry with the time at which it is due.
type Timer struct {
	Time  int64
	Entry Entry
}

// Timers is a heap, with the earliest first. container/heap would allocate for each.
type Timers []Timer

// Push adds one.
func (h *Timers) Push(t Timer) {
	all, i := append(*h, t), len(*h)
	for ; i > 0 && t.Time < all[(i-1)/2].Time; i = (i - 1) / 2 {
		all[i] = all[(i-1)/2]
	}
	all[i], *h = t, all
}

// Pop takes the earliest out.
func (h *Timers) Pop() Timer {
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
	return first
}
