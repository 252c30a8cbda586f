package flowengine

import "sync"

// pool lends the memory of batches.
type pool[T any] struct{ free sync.Pool }

func (p *pool[T]) get() *[]T {
	if batch, ok := p.free.Get().(*[]T); ok {
		return batch
	}
	// The length is written for each record, so it must share no cache line with another wave's.
	return &new(struct {
		batch []T
		_     [104]byte
	}).batch
}

func (p *pool[T]) put(batch *[]T) {
	empty(batch)
	p.free.Put(batch)
}

// empty lets go of a batch's records, and keeps its memory.
func empty[T any](batch *[]T) {
	clear(*batch)
	*batch = (*batch)[:0]
}
